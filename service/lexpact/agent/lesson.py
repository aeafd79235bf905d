"""What the agent is given."""

from dataclasses import dataclass
from enum import StrEnum

import torch


class KindName(StrEnum):
    PHOTO = "photo"
    COLOR = "color"


@dataclass(frozen=True)
class Context:
    kind: KindName
    vectors: torch.Tensor  # (objects, dimensions), from the kind's encoder
    keys: tuple[str, ...]  # empty for an object without one


@dataclass(frozen=True)
class Lesson:
    """The partner used these words for the target; or, without one, for none of `excluded`."""

    context: Context
    phrases: tuple[str, ...]  # the whole utterance, then its sub-phrases
    target: int | None
    excluded: tuple[int, ...]
    seed: int
