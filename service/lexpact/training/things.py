"""Reads what teaches a prior about single things: names, people's expressions and boxes."""

import json
import random
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from lexpact.errors import LexpactError
from lexpact.games.files import read_lines
from lexpact.language.deny_list import DenyList
from lexpact.language.text import plain
from lexpact.training.vectors import Crop

_WRITTEN = json.loads(Path(__file__).with_name("things.json").read_bytes())
LOOKS: dict[str, list[str]] = _WRITTEN["looks"]  # within a group, one excludes the others
BROADER = {name: broad for broad, names in _WRITTEN["names"].items() for name in names}

_NAME_WORDS = 3
_CROP_SIDE, _CROPS_PER_CATEGORY = 48, 24  # pixels at least; and at most
_PLACE_RATIO, _PLACE_COUNT = 4, 10


class _Names(BaseModel):
    names: list[str]


class _Expression(BaseModel):
    target: str
    utterance: str
    source: str


class _Layout(BaseModel):
    coco_id: int
    boxes: dict[str, tuple[float, float, float, float]]
    categories: dict[str, str]
    refs: list[_Expression]


class _Frame(_Layout):
    image: str


@dataclass(frozen=True)
class Things:
    nouns: list[str]
    listings: Counter[str]  # how often each is listed, which tells the usual names
    expressions: list[list[str]]  # for each of some objects, what people said of its looks
    crops: list[Crop]  # of other objects
    frames: list[Crop]  # whole scenes that aren't square, so that padding doesn't mean a thing


def read_names(data: Path) -> list[list[str]]:
    """Each thing's synonyms, the usual one first."""
    paths = sorted(data.glob("names/*.jsonl"))
    return [row.names for path in paths for row in read_lines(path, _Names)]


def read_things(data: Path) -> Things:
    if not (listed := [plain(names[0]) for names in read_names(data) if names]):
        raise LexpactError(f"{data} has no names/*.jsonl.")
    denied, names = DenyList(), Counter([*listed, *{*BROADER, *BROADER.values()}])
    nouns = sorted(n for n in names if len(n.split()) <= _NAME_WORDS and not denied.forbids(n))
    frames = _training_frames(data)
    return Things(
        nouns,
        Counter({noun: names[noun] for noun in nouns}),
        _of_looks(read_lines(data / "refcoco/layouts.jsonl", _Layout)),
        _crops(frames, data / "refcoco"),
        list(map(Crop, whole_frames(data))),
    )


def whole_frames(data: Path) -> list[Path]:
    """Scenes that aren't square, and so are padded as crops are."""
    return [data / "refcoco" / frame.image for frame in _training_frames(data)]


def _training_frames(data: Path) -> list[_Frame]:
    """The odd ones are left for benchmarks."""
    return [f for f in read_lines(data / "refcoco/frames.jsonl", _Frame) if f.coco_id % 2 == 0]


def sample_phrases(things: Things) -> list[str]:
    """A phrase for each noun, for the text student to learn from."""
    draw, looks = random.Random(0), [look for group in LOOKS.values() for look in group]
    starts = (
        [draw.choice(["", "the", "the", "a"]), draw.choice(["", draw.choice(looks)])]
        for _ in things.nouns
    )
    return [plain(" ".join([*s, noun])) for s, noun in zip(starts, things.nouns, strict=True)]


def _of_looks(layouts: list[_Layout]) -> list[list[str]]:
    """RefCOCO+ forbade words of place, so those are the ones that it lacks and RefCOCO has."""
    said = [(layout.coco_id, ref) for layout in layouts for ref in layout.refs]
    free, forbidden = (
        Counter(word for _, ref in said if ref.source == source for word in ref.utterance.split())
        for source in ("refcoco", "refcoco+")
    )
    places = {w for w, n in free.items() if n > _PLACE_COUNT + _PLACE_RATIO * forbidden[w]}
    objects: dict[tuple[int, str], list[str]] = {}
    for photo, ref in said:
        if (text := plain(ref.utterance)) and not places.intersection(text.split()):
            objects.setdefault((photo, ref.target), []).append(text)
    return list(objects.values())


def _crops(frames: list[_Frame], folder: Path) -> list[Crop]:
    crops, counts = [], Counter[str]()
    for frame in frames:
        for name, box in frame.boxes.items():
            (left, top, right, bottom), category = map(round, box), frame.categories[name]
            is_large = min(right - left, bottom - top) >= _CROP_SIDE
            if is_large and counts[category] < _CROPS_PER_CATEGORY:
                counts[category] += 1
                crops.append(Crop(folder / frame.image, (left, top, right, bottom)))
    return crops
