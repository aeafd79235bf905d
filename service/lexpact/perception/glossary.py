"""The words for things and their looks, with the text tower's vectors of them."""

import json
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Self

import torch
from safetensors import safe_open
from safetensors.torch import save
from torch.nn import functional

FILE = "glossary.safetensors"


@dataclass(frozen=True, eq=False)
class Glossary:
    nouns: list[str]
    broader: dict[str, str]  # as "bottle" is of "wine bottle"
    broad: list[str]  # between them, these cover most things
    groups: dict[str, list[str]]  # of looks; within one, each excludes the others
    noun_priors: torch.Tensor  # (nouns,) in nats: people use the usual word
    noun_vectors: torch.Tensor  # (nouns, dimensions)
    look_vectors: torch.Tensor  # (looks, dimensions) what each adds to a noun's vector

    @property
    def looks(self) -> list[str]:
        return [look for group in self.groups.values() for look in group]

    def meanings(self, nouns: torch.Tensor, looks: torch.Tensor) -> torch.Tensor:
        """From nouns' vectors and (things, looks) weights: directions from the mean noun."""
        return functional.normalize(nouns + looks @ self.look_vectors - self._center, dim=-1)

    @cached_property
    def _center(self) -> torch.Tensor:
        return self.noun_vectors.mean(0)

    @classmethod
    def read(cls, folder: Path) -> Self:
        with safe_open(folder / FILE, "pt") as file:
            vectors = {name: file.get_tensor(name).float() for name in file.keys()}  # noqa: SIM118
            return cls(**json.loads(file.metadata()["words"]), **vectors)

    def write(self, folder: Path) -> None:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        vectors = {k: v.half() for k, v in values.items() if isinstance(v, torch.Tensor)}
        words = {k: v for k, v in values.items() if k not in vectors}
        (folder / FILE).write_bytes(save(vectors, {"words": json.dumps(words)}))
