"""What the agent is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch

from lexpact.kinds import KindName
from lexpact.perception.embeddings import ObjectEmbeddings


@dataclass(frozen=True)
class Context:
    kind: KindName
    embeddings: ObjectEmbeddings
    keys: tuple[str, ...]  # empty for an object without one

    @property
    def vectors(self) -> torch.Tensor:
        return self.embeddings.vectors

    @cached_property
    def appearances(self) -> torch.Tensor:
        """For identity. The parts tell look-alikes apart; the whole outlasts a new viewpoint."""
        return (self.embeddings.looks + self.embeddings.vectors) / 2

    def at(self, rows: Sequence[int]) -> "Context":
        return Context(self.kind, self.embeddings.at(rows), tuple(self.keys[row] for row in rows))

    def distances(self, row: int) -> torch.Tensor:
        return (self.appearances - self.appearances[row]).norm(dim=1)

    def nearest(self, row: int, count: int) -> list[int]:
        """The other objects that look most like this one."""
        order = self.distances(row).argsort(stable=True).tolist()
        return [other for other in order if other != row][:count]


@dataclass(frozen=True)
class FeedbackEvent:
    """These words stood for the target; or, without one, for none of `excluded`."""

    context: Context  # without parts, which would be slow to load for a long log
    phrases: tuple[str, ...]  # the lasting words, then their sub-phrases
    target: int | None
    excluded: tuple[int, ...] = ()
    seed: int = 0
    number: int = 0  # the caller's, by which it can tell where a pact came from
    missed: bool = False  # the agent said them of `excluded[0]`, and the partner didn't pick it
    taught: bool = False  # the context's objects are all views of the target
    add: bool = False  # a taught name stays with its holders too
