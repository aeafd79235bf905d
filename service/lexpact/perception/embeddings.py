"""What an encoder makes of some objects."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self

import numpy as np
import torch


class ObjectEmbeddings(NamedTuple):
    vectors: torch.Tensor  # (objects, dimensions) what each one is, for the decoder and lexicon
    looks: torch.Tensor  # (objects, dimensions) which one it is, for pacts
    parts: torch.Tensor  # (objects, parts, dimensions); there may be none

    @classmethod
    def of(cls, vectors: torch.Tensor) -> Self:
        """For an encoder that has one vector for an object."""
        return cls(vectors, vectors, vectors[:, None][:, :0])

    @classmethod
    def from_rows(cls, rows: Sequence[bytes], width: int) -> Self:
        """Rows that were cut after their heads give embeddings without parts."""
        heads = torch.tensor(np.stack([np.frombuffer(row, "<f4", 2 * width) for row in rows]))
        parts = np.stack([np.frombuffer(row, "<f2")[4 * width :] for row in rows])
        shape = len(rows), parts.shape[1] // width, width
        return cls(heads[:, :width], heads[:, width:], torch.from_numpy(parts).float().view(shape))

    def rows(self) -> list[bytes]:
        """To store: a head of the vector and the look in float32, then the parts in float16."""
        heads = torch.cat([self.vectors, self.looks], dim=1).numpy().astype("<f4")
        parts = self.parts.numpy().astype("<f2")
        return [head.tobytes() + rest.tobytes() for head, rest in zip(heads, parts, strict=True)]

    def at(self, rows: Sequence[int]) -> "ObjectEmbeddings":
        return ObjectEmbeddings(*(tensor[list(rows)] for tensor in self))


def head_bytes(width: int) -> int:
    return 2 * 4 * width


class Likeness(NamedTuple):
    """The distance between two appearances from which they show different objects."""

    strict: float  # for an object that was seen among look-alikes
    lenient: float  # for one that wasn't


class Encoder(Protocol):
    name: str
    dimensions: int
    likeness: Likeness

    def see(self, contents: Sequence[bytes], /) -> ObjectEmbeddings: ...


class TextTower(Protocol):
    """Puts texts in the space of an encoder's photos."""

    name: str
    logit_scale: float

    def encode_texts(self, texts: Sequence[str], /) -> torch.Tensor: ...
