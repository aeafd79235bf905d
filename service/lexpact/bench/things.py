"""The objects that the scorer practises on, with words that are true and false of each."""

import json
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from lexpact.bench.local import Shown
from lexpact.games.cases import views_of
from lexpact.games.colors import Round
from lexpact.games.files import read_lines
from lexpact.perception.photos import open_photo

_CROP_SIDE, _CROPS_PER_CATEGORY = 110, 7  # pixels at least; and at most


@dataclass(frozen=True, eq=False)
class Thing:
    views: Sequence[Shown]
    category: str = ""
    nouns: Sequence[str] = ()
    colours: Sequence[str] = ()
    not_colours: Sequence[str] = ()
    descriptions: Sequence[str] = ()


class _Frame(BaseModel):
    image: str
    boxes: dict[str, tuple[float, float, float, float]]
    categories: dict[str, str]


class _Product(BaseModel):
    image: str
    category: str
    kind: str


def household_things(data: Path) -> list[Thing]:
    """objects.json is model-labelled."""
    labels = json.loads(Path(__file__).with_name("objects.json").read_bytes())
    return [
        Thing(views_of(data / "objects" / name), name.split("/")[1], **fields)
        for name, fields in labels.items()
    ]


def groceries(data: Path) -> list[Thing]:
    folder = data / "products/grocery"
    products = read_lines(folder / "items.jsonl", _Product)
    fresh = [product for product in products if product.kind != "Packages"]
    return [Thing([folder / p.image], p.category, [p.category.replace("-", " ")]) for p in fresh]


def boxed_things(data: Path, scratch: Path) -> list[Thing]:
    """What a detector gives a robot. The crops are written to `scratch`."""
    things: list[Thing] = []
    for frame in read_lines(data / "refcoco/frames.jsonl", _Frame):
        for name, (left, top, right, bottom) in frame.boxes.items():
            noun, path = frame.categories[name], scratch / f"{len(things)}.png"
            is_wanted = sum(thing.category == noun for thing in things) < _CROPS_PER_CATEGORY
            if (
                is_wanted
                and min(right - left, bottom - top) >= _CROP_SIDE
                and noun != "dining table"
            ):
                open_photo(data / "refcoco" / frame.image).crop((left, top, right, bottom)).save(
                    path
                )
                things.append(Thing([path], noun, [noun]))
    return things


def colours(rounds: Sequence[Round], draw: random.Random) -> list[Thing]:
    """Each is also seen a shade off, and is of the category of its part of the hue circle."""

    def thing(hue: float, saturation: float, lightness: float) -> Thing:
        shade = ((hue + draw.uniform(-4, 4)) % 360, saturation, lightness + draw.uniform(-2, 2))
        return Thing([(hue, saturation, lightness), shade], str(hue // 40))

    return [thing(*played.colors[0]) for played in rounds if played.colors[0][1] > 40]
