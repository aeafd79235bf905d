"""Weighs which object an utterance means, and whether to act on it."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import StrEnum

import torch

from lexpact.agent.adapted import Adapted
from lexpact.agent.evidence import Evidence
from lexpact.agent.lesson import Context
from lexpact.agent.questions import Question
from lexpact.agent.reading import read
from lexpact.language.text import plain
from lexpact.model.prior import log_mean

_MATCH_CONFIDENCE = 0.7
_WHOLLY, _SURELY_SEEN, _DOUBTFUL_ODDS = 0.9, 0.8, 1.2
_ASIDE_NATS, _ASIDE_SCALE = 1.0, 0.3  # what is said beside the point counts for little


class Outcome(StrEnum):
    MATCH = "MATCH"
    UNSURE = "UNSURE"
    NO_MATCH = "NO_MATCH"


@dataclass(frozen=True)
class Belief:
    """Where a trial has got to. Trials store it as JSON, so it is part of the store's format."""

    point: str  # of the first description, as it was typed
    words: str  # the same, mended
    scores: list[float]  # for each object: the log of its chance, up to a constant
    presences: list[float]  # for each object: the log odds that it is what is meant at all
    rejected: tuple[int, ...] = ()
    question: Question | None = None  # the latest
    asked: tuple[str, ...] = ()  # the words of all questions so far

    @property
    def ranking(self) -> list[int]:
        """The objects that are left, from the likeliest."""
        left = (row for row in range(len(self.scores)) if row not in self.rejected)
        return sorted(left, key=lambda row: -self.scores[row])

    @property
    def guess(self) -> int | None:
        return next(iter(self.ranking), None)

    def without(self, rows: Collection[int]) -> "Belief":
        return replace(self, rejected=tuple(sorted({*self.rejected, *rows})))


def evidence_for(adapted: Adapted, text: str, context: Context) -> Evidence:
    return Evidence(adapted, [text], adapted.meanings.of(text), context)


def listen(adapted: Adapted, utterance: str, context: Context) -> Belief:
    reading, method = read(adapted, utterance, context), adapted.method
    evidence = evidence_for(adapted, plain(reading.words), context)
    scores, taught = evidence.blended(method.listener)[0], evidence["taught"][0]
    if (holders := taught * evidence["words"][0] > _WHOLLY).sum() > 1:
        scores[holders] = scores[holders].max()  # a shared name says nothing of which is meant
    if reading.rest:
        aside = Evidence.guessed(adapted, [reading.rest], context)["lexicon"][0].clamp(min=0)
        scores += _ASIDE_NATS * (_ASIDE_SCALE * aside).tanh()
    presences = evidence.blended(method.in_view)[0]
    # Teach saw no look-alikes, so one that is only fairly like its views is worth a question.
    resembles = (taught > 0) & (evidence["known"][0] < _SURELY_SEEN)
    presences[resembles] = presences[resembles].clamp(max=math.log(_DOUBTFUL_ODDS * len(scores)))
    return Belief(reading.point, reading.words, scores.tolist(), presences.tolist())


def decide(belief: Belief) -> tuple[Outcome, list[float]]:
    """With the probabilities, given that the meant object is in view."""
    scores, left = torch.tensor(belief.scores, dtype=torch.double), belief.ranking
    if not left:
        return Outcome.NO_MATCH, scores.softmax(0).tolist()
    scores[list(belief.rejected)] = -torch.inf
    probabilities = scores.softmax(0)
    in_view = log_mean(torch.tensor(belief.presences)[left]).sigmoid().item()
    if in_view * probabilities.max().item() >= _MATCH_CONFIDENCE:
        outcome = Outcome.MATCH
    else:  # who rejects a guess expects another
        outcome = Outcome.UNSURE if in_view >= 0.5 or belief.rejected else Outcome.NO_MATCH
    return outcome, probabilities.tolist()
