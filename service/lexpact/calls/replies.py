"""What the calls answer. Receipts keep these as JSON, so they are part of the store's format."""

from collections.abc import Sequence
from dataclasses import dataclass

from lexpact.agent.belief import Doubt, Outcome, Question


@dataclass(frozen=True)
class Heard:
    outcome: Outcome
    probabilities: dict[str, float]
    understood_as: str
    question: Question | None = None
    reason: Doubt | None = None
    several: Sequence[int] = ()  # positions in the context
    trial_id: str | None = None
    expires_at: float | None = None
    catching_up: bool = False


@dataclass(frozen=True)
class Said:
    utterances: list[str]
    confusable: Sequence[int] = ()  # positions in the context
    trial_id: str | None = None
    expires_at: float | None = None
    catching_up: bool = False


@dataclass(frozen=True)
class Acknowledged:
    event_number: int


@dataclass(frozen=True)
class Taught:
    trial_id: str
    event_number: int


@dataclass(frozen=True)
class Changed:
    count: int  # of what the call is about: trials, sessions or events
