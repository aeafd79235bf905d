"""Reads data in COCO's caption format."""

import random
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from lexpact.errors import LexpactError
from lexpact.games.files import first_problem
from lexpact.language.text import plain
from lexpact.text_files import read_text

_HELD_OUT_SHARE, _HELD_OUT_MOST = 0.1, 200


class _Image(BaseModel, coerce_numbers_to_str=True):
    id: str
    file_name: str


class _Annotation(BaseModel, coerce_numbers_to_str=True):
    image_id: str
    caption: str


class _Captions(BaseModel):
    images: list[_Image]
    annotations: list[_Annotation]


@dataclass(frozen=True)
class Scene:
    """One image. Either its file or its captions may be missing."""

    photo: Path | None
    captions: list[str]


def read_splits(data: Path, images: Path | None) -> tuple[list[Scene], list[Scene]]:
    """Training scenes, and held-out ones that have both a photo and captions.

    `data` is a captions file, or a folder in COCO's layout.
    """
    if data.is_file():
        return _hold_out(read_scenes(data, images or data.parent))
    train, val = (_split_file(data, split) for split in ("train", "val"))
    if train is None:
        raise LexpactError(f"{data} has no annotations/captions_train*.json.")
    scenes = read_scenes(train, images or data / train.stem.removeprefix("captions_"))
    if val is None:
        return _hold_out(scenes)
    held_out = _paired(read_scenes(val, images or data / val.stem.removeprefix("captions_")))
    return scenes, held_out[:_HELD_OUT_MOST]


def paired_first(scenes: list[Scene]) -> list[Scene]:
    """Those with both a photo and captions, then those with a photo, then the rest."""
    return sorted(scenes, key=lambda scene: (scene.photo is None, not scene.captions))


def read_scenes(path: Path, images: Path) -> list[Scene]:
    try:
        content = _Captions.model_validate_json(read_text(path))
    except ValidationError as error:
        message = f"{path} is not in COCO's caption format: {first_problem(error)}"
        raise LexpactError(message) from error
    captions: dict[str, list[str]] = {}
    for annotation in content.annotations:
        if text := plain(annotation.caption):
            captions.setdefault(annotation.image_id, []).append(text)
    scenes = []
    for image in sorted(content.images, key=lambda image: image.file_name):
        photo = images / image.file_name
        scenes.append(Scene(photo if photo.is_file() else None, captions.pop(image.id, [])))
    scenes += [Scene(None, texts) for texts in captions.values()]
    if not _paired(scenes):
        raise LexpactError(f"No captioned image of {path} is in {images}. Set --images.")
    return scenes


def _split_file(data: Path, split: str) -> Path | None:
    found = sorted(data.glob(f"annotations/captions_{split}*.json"))
    if len(found) > 1:
        raise LexpactError(f"{data} has several {split} files. Name one instead of the folder.")
    return found[0] if found else None


def _paired(scenes: list[Scene]) -> list[Scene]:
    return [scene for scene in scenes if scene.photo and scene.captions]


def _hold_out(scenes: list[Scene]) -> tuple[list[Scene], list[Scene]]:
    paired = _paired(scenes)
    count = min(max(1, int(len(paired) * _HELD_OUT_SHARE)), _HELD_OUT_MOST)
    held_out = random.Random(0).sample(paired, count)
    photos = {scene.photo for scene in held_out}
    return [scene for scene in scenes if scene.photo not in photos], held_out
