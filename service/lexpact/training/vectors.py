"""Encodes a training set in shards on disk, so that an interrupted run resumes."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from tqdm import tqdm

from lexpact.perception.embeddings import Encoder
from lexpact.perception.photos import read_photo
from lexpact.perception.siglip import Siglip

_SHARD = 128


def photo_vectors(encoder: Encoder, paths: Sequence[Path], work: Path) -> torch.Tensor:
    def encode(start: int) -> torch.Tensor:
        return encoder.see([read_photo(path) for path in paths[start : start + _SHARD]]).vectors

    stamps = [f"{path.resolve()} {path.stat().st_size} {path.stat().st_mtime_ns}" for path in paths]
    return _in_shards(stamps, encode, work / encoder.name, "photo")


def text_vectors(encoder: Siglip, texts: Sequence[str], work: Path) -> torch.Tensor:
    def encode(start: int) -> torch.Tensor:
        return encoder.encode_texts(texts[start : start + _SHARD])

    return _in_shards(texts, encode, work / encoder.name, "text")


def _in_shards(
    identities: Sequence[str], encode: Callable[[int], torch.Tensor], folder: Path, unit: str
) -> torch.Tensor:
    folder.mkdir(parents=True, exist_ok=True)
    shards = []
    with tqdm(total=len(identities), desc=f"Encoding {unit}s", unit=unit) as progress:
        for start in range(0, len(identities), _SHARD):
            content = "\0".join(identities[start : start + _SHARD]).encode()
            path = folder / f"{unit}-{hashlib.sha256(content).hexdigest()[:24]}.safetensors"
            if not path.exists():
                save_file({"vectors": encode(start).half()}, path.with_suffix(".partial"))
                path.with_suffix(".partial").replace(path)
            shards.append(load_file(path)["vectors"].float())
            progress.update(len(shards[-1]))
    return torch.cat(shards)
