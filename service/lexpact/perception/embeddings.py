"""What an encoder makes of some objects."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self

import torch


class ObjectEmbeddings(NamedTuple):
    vectors: torch.Tensor  # (objects, dimensions) what each one is, for the decoder and lexicon
    looks: torch.Tensor  # (objects, dimensions) which one it is, for pacts
    parts: torch.Tensor  # (objects, parts, dimensions); there may be none

    @classmethod
    def of(cls, vectors: torch.Tensor) -> Self:
        """For an encoder that has one vector for an object."""
        return cls(vectors, vectors, vectors[:, None][:, :0])

    def at(self, rows: Sequence[int]) -> "ObjectEmbeddings":
        return ObjectEmbeddings(*(tensor[list(rows)] for tensor in self))


class Encoder(Protocol):
    name: str
    dimensions: int

    def see(self, contents: Sequence[bytes], /) -> ObjectEmbeddings: ...
