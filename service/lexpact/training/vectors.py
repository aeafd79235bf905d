"""Encodes a training set into shards on disk, so that no photo or text is encoded twice."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file, save_file
from tqdm import tqdm

from lexpact.perception.embeddings import Encoder, TextTower
from lexpact.perception.photos import Box, normalize_crop, read_photo, upright

_SHARD = 128


class Crop(NamedTuple):
    path: Path
    box: Box | None = None

    def read(self) -> bytes:
        if self.box is None:
            return read_photo(self.path)
        return normalize_crop(upright(self.path.read_bytes()), self.box)

    @property
    def stamp(self) -> str:
        stat = self.path.stat()
        return f"{self.path.resolve()} {stat.st_size} {stat.st_mtime_ns} {self.box}"


def photo_vectors(encoder: Encoder, crops: Sequence[Crop], work: Path) -> torch.Tensor:
    def encode(rows: list[int]) -> torch.Tensor:
        return encoder.see([crops[row].read() for row in rows]).vectors

    return _kept([crop.stamp for crop in crops], encode, work / encoder.name, "photo")


def text_vectors(tower: TextTower, texts: Sequence[str], work: Path) -> torch.Tensor:
    def encode(rows: list[int]) -> torch.Tensor:
        return tower.encode_texts([texts[row] for row in rows])

    return _kept(texts, encode, work / tower.name, "text")


def _kept(
    identities: Sequence[str], encode: Callable[[list[int]], torch.Tensor], folder: Path, unit: str
) -> torch.Tensor:
    folder.mkdir(parents=True, exist_ok=True)
    keys = [int(hashlib.sha256(each.encode()).hexdigest()[:15], 16) for each in identities]
    known: dict[int, torch.Tensor] = {}
    for shard in map(load_file, folder.glob(f"{unit}s-*.safetensors")):
        known.update(zip(shard["keys"].tolist(), shard["vectors"], strict=True))
    missing = list({key: row for row, key in enumerate(keys) if key not in known}.values())
    with tqdm(total=len(missing), desc=f"Encoding {unit}s", unit=unit, disable=not missing) as bar:
        for start in range(0, len(missing), _SHARD):
            rows = missing[start : start + _SHARD]
            new, vectors = [keys[row] for row in rows], encode(rows).half()
            path = folder / f"{unit}s-{new[0]:x}.safetensors"
            save_file({"keys": torch.tensor(new), "vectors": vectors}, path.with_suffix(".partial"))
            path.with_suffix(".partial").replace(path)
            known.update(zip(new, vectors, strict=True))
            bar.update(len(rows))
    return torch.stack([known[key] for key in keys]).float()
