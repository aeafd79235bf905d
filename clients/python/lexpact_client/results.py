"""What the calls return. Timings are in milliseconds, under the proto's field names."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime, timezone
from enum import Enum
from typing import Any

from lexpact_client.v1 import lexpact_pb2 as pb


class Outcome(str, Enum):
    MATCH = "MATCH"
    UNSURE = "UNSURE"
    NO_MATCH = "NO_MATCH"

    def __str__(self) -> str:
        return self.value


class Doubt(str, Enum):
    """Why a reply is no MATCH."""

    NOT_A_REQUEST = "NOT_A_REQUEST"
    SEVERAL = "SEVERAL"
    LOOK_ALIKES = "LOOK_ALIKES"
    UNKNOWN_NAME = "UNKNOWN_NAME"
    NOT_IN_VIEW = "NOT_IN_VIEW"
    UNCLEAR = "UNCLEAR"
    NEEDS_POSITION = "NEEDS_POSITION"
    CATCHING_UP = "CATCHING_UP"

    def __str__(self) -> str:
        return self.value


_DOUBTS = {pb.Doubt.Value(f"DOUBT_{doubt}"): doubt for doubt in Doubt}


@dataclass(frozen=True)
class Question:
    text: str  # such as "the blue bottle or the white one?"
    options: dict[str, str]  # id -> words for it, from the likeliest

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Heard:
    outcome: Outcome
    choice: str | None  # set only on MATCH
    probabilities: dict[str, float]  # given that the meant object is in view
    trial_id: str | None  # None with record=False
    expires_at: datetime | None
    catching_up: bool  # the session is being rebuilt, and goes by none of its names yet
    timings: dict[str, float]
    question: Question | None = None  # on UNSURE, if words can tell the leaders apart
    understood_as: str = ""  # the words for the wanted thing, with their typos mended
    reason: Doubt | None = None  # None on MATCH
    choices: list[str] = field(default_factory=list)  # to act on; several for "both mugs"

    @property
    def guess(self) -> str | None:
        """The likeliest object, even on UNSURE. Ask about it, and act only on `choice`."""
        if self.outcome is Outcome.NO_MATCH:
            return None
        return max(self.probabilities, key=self.probabilities.__getitem__)

    @classmethod
    def from_message(cls, reply: pb.ListenResponse) -> Heard:
        options = {option.id: option.words for option in reply.question.options}
        return cls(
            Outcome(pb.Outcome.Name(reply.outcome).removeprefix("OUTCOME_")),
            reply.choice or None,
            {candidate.id: candidate.probability for candidate in reply.candidates},
            question=Question(reply.question.text, options) if options else None,
            understood_as=reply.understood_as,
            reason=None if reply.choice else _DOUBTS.get(reply.reason, Doubt.UNCLEAR),
            choices=[reply.choice] if reply.choice else list(reply.choices),
            **_trial(reply),
        )


@dataclass(frozen=True)
class Said:
    utterance: str
    alternatives: list[str]  # the next best, best first
    confusable: list[str]  # the ids of other objects that the utterance fits as well
    trial_id: str | None  # None with record=False
    expires_at: datetime | None
    catching_up: bool  # the session is being rebuilt, and goes by none of its names yet
    timings: dict[str, float]

    @property
    def ambiguous(self) -> bool:
        return bool(self.confusable)

    @classmethod
    def from_message(cls, reply: pb.SpeakResponse) -> Said:
        return cls(
            reply.utterance, list(reply.alternatives), list(reply.confusable_ids), **_trial(reply)
        )


@dataclass(frozen=True)
class Receipt:
    event_number: int  # where the trial's latest feedback stands in the session's log
    timings: dict[str, float]

    @classmethod
    def from_message(cls, reply: pb.FeedbackResponse) -> Receipt:
        return cls(reply.event_number, _fields(reply.timings))


@dataclass(frozen=True)
class Taught:
    trial_id: str  # for undo
    event_number: int
    timings: dict[str, float]

    @classmethod
    def from_message(cls, reply: pb.TeachResponse) -> Taught:
        return cls(reply.trial_id, reply.event_number, _fields(reply.timings))


@dataclass(frozen=True)
class Info:
    version: str
    preset: str
    priors: dict[str, str]  # kind of object -> SHA-256
    encoders: dict[str, str]  # kind of object -> name and revision
    device: str
    providers: list[str]
    limits: dict[str, float]

    @classmethod
    def from_message(cls, reply: pb.InfoResponse) -> Info:
        return cls(
            reply.version,
            reply.preset,
            {prior.kind: prior.sha256 for prior in reply.priors},
            {prior.kind: prior.encoder for prior in reply.priors},
            reply.device,
            list(reply.providers),
            _fields(reply.limits),
        )


def _trial(reply: pb.ListenResponse | pb.SpeakResponse) -> dict[str, Any]:
    expires_at = reply.expire_time.ToDatetime(timezone.utc) if reply.trial_id else None
    timings = _fields(reply.timings)
    return {
        "trial_id": reply.trial_id or None,
        "expires_at": expires_at,
        "catching_up": reply.catching_up,
        "timings": timings,
    }


def _fields(message: Any) -> dict[str, float]:
    return {each.name: getattr(message, each.name) for each in message.DESCRIPTOR.fields}
