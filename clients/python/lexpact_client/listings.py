"""What the lists of sessions, pacts and events hold."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timezone

from lexpact_client.objects import Color
from lexpact_client.v1 import lexpact_pb2 as pb


@dataclass(frozen=True)
class SessionInfo:
    id: str
    events: int
    created_at: datetime
    active_at: datetime

    @classmethod
    def from_message(cls, message: pb.Session) -> SessionInfo:
        times = (
            time.ToDatetime(timezone.utc) for time in (message.create_time, message.active_time)
        )
        return cls(message.session_id, message.events, *times)


@dataclass(frozen=True)
class Pact:
    """Words for an object, as they were last learnt."""

    words: str
    object_id: str
    key: str
    appearance: bytes | Color | None  # None for a photo that wasn't asked for
    uses: int
    trial_id: str
    used_at: datetime

    @classmethod
    def from_message(cls, message: pb.Pact) -> Pact:
        thing, color = message.object, message.object.color
        appearance: bytes | Color | None = thing.image or None
        if thing.HasField("color"):
            appearance = Color(color.hue, color.saturation, color.lightness)
        used_at = message.use_time.ToDatetime(timezone.utc)
        return cls(
            message.words, thing.id, thing.key, appearance, message.uses, message.trial_id, used_at
        )


@dataclass(frozen=True)
class Pacts:
    """Iterates over the pacts, from the latest used."""

    items: list[Pact]
    catching_up: bool  # if so, later pacts are missing

    def __iter__(self) -> Iterator[Pact]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)


@dataclass(frozen=True)
class Event:
    number: int
    type: str  # "OUTCOME", "EXCLUSION", "TEACH" or "UNDO"
    created_at: datetime
    trial_id: str
    utterance: str
    context: list[str]
    target: str | None  # what Speak described; None after Listen
    object_id: str | None  # what the partner meant or picked
    not_these: list[str]
    undone: bool
    add: bool = False  # whether a teach left the name with its holders too

    @classmethod
    def from_message(cls, message: pb.Event) -> Event:
        return cls(
            message.number,
            pb.EventType.Name(message.type).removeprefix("EVENT_TYPE_"),
            message.create_time.ToDatetime(timezone.utc),
            message.trial_id,
            message.utterance,
            list(message.context_ids),
            message.target_id or None,
            message.object_id or None,
            list(message.not_these),
            message.undone,
            message.add,
        )
