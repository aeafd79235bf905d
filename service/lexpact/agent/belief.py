"""Where a trial has got to, and whether to act on that."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

import torch

from lexpact.model.prior import log_mean

_TIE = 1e-3  # nats; a smaller lead is rounding
_LOOK_ALIKE = 0.2  # the runner-up's chance


class Outcome(StrEnum):
    MATCH = "MATCH"
    UNSURE = "UNSURE"
    NO_MATCH = "NO_MATCH"


class Doubt(StrEnum):
    """Why there is no MATCH. The proto's Doubt documents each one."""

    NOT_A_REQUEST = "NOT_A_REQUEST"
    SEVERAL = "SEVERAL"
    LOOK_ALIKES = "LOOK_ALIKES"
    UNKNOWN_NAME = "UNKNOWN_NAME"
    NOT_IN_VIEW = "NOT_IN_VIEW"
    UNCLEAR = "UNCLEAR"
    NEEDS_POSITION = "NEEDS_POSITION"
    CATCHING_UP = "CATCHING_UP"


@dataclass(frozen=True)
class Option:
    row: int
    words: str


@dataclass(frozen=True)
class Question:
    text: str
    options: tuple[Option, ...]


@dataclass(frozen=True)
class Belief:
    """Trials store it as JSON, so it is part of the store's format."""

    words: str  # that it rests on, mended
    scores: list[float]  # for each object: the log of its chance, up to a constant
    presences: list[float]  # for each object: the log odds that it is what is meant at all
    typed: str | None = None  # the words that may become a pact; empty if there are none
    mended: str | None = None  # the same without their plain slips
    obstacle: Doubt | None = None  # that rules out a MATCH, whatever the scores
    unknown: bool = False  # whether the words seem to be a name that nothing has
    several: tuple[int, ...] = ()
    rejected: tuple[int, ...] = ()
    question: Question | None = None  # the latest
    asked: tuple[str, ...] = ()  # the words of all questions so far

    @property
    def ranking(self) -> list[int]:
        """The objects that are left, from the likeliest. Ties keep the context's order."""
        left = (row for row in range(len(self.scores)) if row not in self.rejected)
        return sorted(left, key=(-self._untied).tolist().__getitem__)

    @property
    def guess(self) -> int | None:
        return next(iter(self.ranking), None)

    @property
    def probabilities(self) -> list[float]:
        """Given that the meant object is in view."""
        out = torch.tensor(self.rejected if self.ranking else (), dtype=torch.long)
        return self._untied.index_fill(0, out, -torch.inf).softmax(0).tolist()

    @property
    def in_view(self) -> float:
        left = self.ranking
        return log_mean(torch.tensor(self.presences)[left]).sigmoid().item() if left else 0.0

    @property
    def _untied(self) -> torch.Tensor:
        scores = torch.tensor(self.scores, dtype=torch.double)
        return torch.where((scores[:, None] - scores).abs() < _TIE, scores, -torch.inf).amax(1)

    def without(self, rows: Collection[int]) -> "Belief":
        return replace(self, rejected=tuple(sorted({*self.rejected, *rows})))


class Hearing(NamedTuple):
    outcome: Outcome
    reason: Doubt | None
    several: tuple[int, ...]  # the objects to act on, if more than one is asked for
    belief: Belief


def decide(belief: Belief, threshold: float) -> Hearing:
    best, runner_up, *_ = sorted([*belief.probabilities, 0.0], reverse=True)
    in_view, obstacle = belief.in_view, belief.obstacle
    if obstacle is Doubt.NOT_A_REQUEST or not belief.ranking:
        return Hearing(Outcome.NO_MATCH, obstacle or Doubt.NOT_IN_VIEW, (), belief)
    if obstacle:
        several = belief.several if obstacle is Doubt.SEVERAL and not belief.rejected else ()
        return Hearing(Outcome.UNSURE, obstacle, several, belief)
    if in_view * best >= threshold:
        return Hearing(Outcome.MATCH, None, (), belief)
    if in_view >= 0.5 or belief.rejected:  # who rejects a guess expects another
        reason = Doubt.LOOK_ALIKES if runner_up >= _LOOK_ALIKE else Doubt.UNCLEAR
        is_unknown = belief.unknown and in_view < threshold and not belief.rejected
        return Hearing(Outcome.UNSURE, Doubt.UNKNOWN_NAME if is_unknown else reason, (), belief)
    reason = Doubt.UNKNOWN_NAME if belief.unknown else Doubt.NOT_IN_VIEW
    return Hearing(Outcome.NO_MATCH, reason, (), belief)
