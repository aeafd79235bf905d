"""What the agent is given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import torch

from lexpact.perception.sights import Sights


class KindName(StrEnum):
    PHOTO = "photo"
    COLOR = "color"


@dataclass(frozen=True)
class Context:
    kind: KindName
    sights: Sights
    keys: tuple[str, ...]  # empty for an object without one

    @property
    def vectors(self) -> torch.Tensor:
        return self.sights.vectors

    def at(self, rows: Sequence[int]) -> "Context":
        return Context(self.kind, self.sights.at(rows), tuple(self.keys[row] for row in rows))

    def nearest(self, row: int, count: int) -> list[int]:
        """The other objects that look most like this one."""
        distances = (self.sights.looks - self.sights.looks[row]).norm(dim=1)
        return [other for other in distances.argsort().tolist() if other != row][:count]


@dataclass(frozen=True)
class Lesson:
    """These words stood for the target; or, without one, for none of `excluded`."""

    context: Context  # without parts, which would be slow to load for a long log
    phrases: tuple[str, ...]  # the whole utterance, then its sub-phrases
    target: int | None
    excluded: tuple[int, ...]
    seed: int
    missed: bool = False  # the agent said them of `excluded[0]`, and the partner didn't pick it
    number: int = 0  # the caller's, by which it can tell where a pact came from


@dataclass(frozen=True)
class Naming:
    """The context's objects are views of one thing, and these words are its name."""

    lesson: Lesson
    add: bool  # whether the name's holders keep it too

    @property
    def context(self) -> Context:
        return self.lesson.context

    def views(self) -> list[Lesson]:
        rows = range(len(self.context.keys))
        return [replace(self.lesson, context=self.context.at([row]), target=0) for row in rows]
