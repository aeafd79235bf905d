"""What the log holds."""

import hashlib
import time
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from lexpact.kinds import KindName


class SessionKey(NamedTuple):
    tenant: str
    session_id: str


class LogKey(NamedTuple):
    tenant: str
    log_id: str

    def bound(self) -> dict[str, object]:
        """The values for `statements.of_log`."""
        return {"of_tenant": self.tenant, "of_log": self.log_id}


class Head(NamedTuple):
    """Identifies a state of a session's log."""

    log_id: str
    last_event: int


class Role(StrEnum):
    SPEAK = "speak"
    LISTEN = "listen"
    TEACH = "teach"


@dataclass(frozen=True)
class Look:
    """An appearance in its stored form, with what an encoder made of it."""

    kind: KindName
    content: bytes
    encoder: str
    vector: bytes

    @cached_property
    def digest(self) -> str:
        return content_digest(self.content)


def content_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class TrialObject(NamedTuple):
    object_id: str
    key: str
    digest: str
    repetition: int | None = None  # from 1: which mention of it this would be


@dataclass(frozen=True)
class Trial:
    trial_id: str
    role: Role
    kind: KindName | None  # None for an empty context
    objects: tuple[TrialObject, ...]
    utterance: str
    target: int | None  # the position of the object that Speak described
    created_at: float
    expires_at: float
    guess: int | None = None  # the position that Listen found likeliest
    belief: str | None = None  # JSON: where Listen and Clarify have got to


class EventType(StrEnum):
    OUTCOME = "outcome"
    EXCLUSION = "exclusion"
    TEACH = "teach"
    UNDO = "undo"


@dataclass(frozen=True)
class Event:
    """Objects are named by their position in the trial, which holds their vectors."""

    type: EventType
    trial_id: str
    target: int | None = None
    excluded: tuple[int, ...] = ()  # all that are excluded so far
    spoken: str | None = None  # the words, if Feedback gave them
    phrases: tuple[str, ...] = ()  # the lasting words, if any, and their sub-phrases
    reading: int = 0  # the version of the way that they were found
    seed: int = 0
    encoder: str = ""
    undone: tuple[int, ...] = ()  # the numbers of the events that an undo cancels
    add: bool = False  # whether a teach leaves the name with its holders too
    created_at: float = field(default_factory=time.time)


Log = dict[int, Event]  # by event number, in order


def standing(log: Log) -> Log:
    """The events that count: no undo, and none that was undone."""
    undone = {number for event in log.values() for number in event.undone}
    return {n: e for n, e in log.items() if e.type is not EventType.UNDO and n not in undone}


class Progress(NamedTuple):
    """How much of its log a session's state holds."""

    log_id: str
    learnt: int = 0  # the number of the last event that it has taken in
    undos_through: int = 0  # it already leaves out what the undos up to this number cancel

    def survives(self, undos: Log) -> bool:
        """Whether none of the later undos reaches into it."""
        news = (event for number, event in undos.items() if number > self.undos_through)
        return not any(undone <= self.learnt for event in news for undone in event.undone)


class Receipt(NamedTuple):
    """Lets a repeated request get the first one's reply."""

    request_id: str
    request_hash: str
    reply: str  # JSON
