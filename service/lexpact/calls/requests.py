"""The calls that a session takes, which check themselves when they are made."""

import hashlib
import json
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from lexpact import limits
from lexpact.errors import Reason, RefusedError
from lexpact.language.text import tidy
from lexpact.runtime.looks import Shown
from lexpact.store.records import SessionKey


@dataclass(frozen=True)
class Call:
    session: SessionKey
    request_id: str  # may be empty

    def __post_init__(self) -> None:
        check_id("request_id", self.request_id, required=False)

    @cached_property
    def digest(self) -> str:
        """Tells a retry from another request under the same id."""
        fields = dict(vars(self))
        if "objects" in fields:  # a retry may bring the bytes that the first try only named
            fields["objects"] = [[shown.id, shown.key, shown.upload] for shown in fields["objects"]]
        return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class ShowingCall(Call):
    objects: tuple[Shown, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.objects) > limits.MAX_OBJECTS:
            message = f"too many objects: the limit is {limits.MAX_OBJECTS}"
            raise RefusedError(Reason.LIMIT_EXCEEDED, message)
        for shown in self.objects:
            check_id("an object's id", shown.id)
            check_id(f"the key of object {shown.id!r}", shown.key, required=False)
        for object_id, count in Counter(self.ids).items():
            if count > 1:
                raise RefusedError(Reason.DUPLICATE_OBJECT, f"duplicate object id {object_id!r}")
        examples = {shown.kind: shown.id for shown in self.objects}
        if len(examples) > 1:
            mixed = " and ".join(f"{name!r} is a {kind}" for kind, name in examples.items())
            raise RefusedError(Reason.MIXED_KINDS, f"a context can't mix kinds, but {mixed}")

    @property
    def ids(self) -> list[str]:
        return [shown.id for shown in self.objects]

    @property
    def size_bytes(self) -> int:
        return sum({shown.sha256: len(shown.data or b"") for shown in self.objects}.values())


@dataclass(frozen=True)
class TeachCall(ShowingCall):
    name: str
    add: bool

    def __post_init__(self) -> None:
        if not self.objects:
            raise RefusedError(Reason.INVALID_FIELD, "there is no view of the object")
        _check_limit("the number of views", len(self.objects), limits.MAX_VIEWS)
        super().__post_init__()
        _check_text(self.name, "name")


@dataclass(frozen=True)
class TrialCall(ShowingCall):
    record: bool


@dataclass(frozen=True)
class ListenCall(TrialCall):
    utterance: str

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_text(self.utterance)


@dataclass(frozen=True)
class SpeakCall(TrialCall):
    target_id: str
    alternatives: int

    def __post_init__(self) -> None:
        super().__post_init__()
        position_of(self.target_id, self.ids, "target")
        if self.alternatives < 0:
            raise RefusedError(Reason.INVALID_FIELD, "alternatives must not be negative")
        _check_limit("alternatives", self.alternatives, limits.MAX_ALTERNATIVES)


@dataclass(frozen=True)
class FeedbackCall(Call):
    """With neither an object nor exclusions, it says "none of them"."""

    trial_id: str
    object_id: str | None
    not_these: tuple[str, ...] | None
    utterance: str | None
    replace: bool

    def __post_init__(self) -> None:
        super().__post_init__()
        check_id("trial_id", self.trial_id)
        if self.not_these == ():
            raise RefusedError(Reason.INVALID_FIELD, "not_these is empty")
        _check_limit("the number of not_these", len(self.not_these or ()), limits.MAX_OBJECTS)
        if self.utterance is not None:
            _check_text(self.utterance)


@dataclass(frozen=True)
class ClarifyCall(Call):
    trial_id: str
    answer: str | None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_id("trial_id", self.trial_id)
        if self.answer is not None:
            _check_text(self.answer, "answer")


@dataclass(frozen=True)
class UndoCall(Call):
    trial_id: str

    def __post_init__(self) -> None:
        super().__post_init__()
        check_id("trial_id", self.trial_id)


@dataclass(frozen=True)
class ForgetCall(Call):
    name: str

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_text(self.name, "name")


@dataclass(frozen=True)
class ImportCall(Call):
    replace: bool
    sha256: str  # of the file


@dataclass(frozen=True)
class Page:
    size: int
    token: str

    def __post_init__(self) -> None:
        check_id("page_token", self.token, required=False)
        if self.size < 0:
            raise RefusedError(Reason.INVALID_FIELD, "page_size must not be negative")

    @property
    def count(self) -> int:
        return min(self.size or limits.MAX_PAGE_SIZE, limits.MAX_PAGE_SIZE)

    @property
    def number(self) -> int:
        """For the lists whose token is an event's number."""
        if self.token and not (self.token.isdecimal() and len(self.token) < 16):
            raise RefusedError(Reason.INVALID_FIELD, "page_token is not from this list")
        return int(self.token or 0)


def position_of(object_id: str, ids: Sequence[str], role: str) -> int:
    if object_id not in ids:
        message = f"{role} {object_id!r:.300} is not in the context"
        raise RefusedError(Reason.OBJECT_NOT_IN_CONTEXT, message)
    return ids.index(object_id)


def _check_limit(what: str, found: int, limit: int) -> None:
    if found > limit:
        raise RefusedError(Reason.LIMIT_EXCEEDED, f"{what} is {found}, over the limit of {limit}")


def check_id(what: str, value: str, required: bool = True) -> None:
    if required and not value:
        raise RefusedError(Reason.INVALID_FIELD, f"{what} is empty")
    _check_limit(f"the length of {what}", len(value), limits.MAX_ID_CHARS)
    if any(unicodedata.category(character) == "Cc" for character in value):
        raise RefusedError(Reason.INVALID_FIELD, f"{what} has a control character")


def _check_text(text: str, what: str = "utterance") -> None:
    _check_limit(f"the {what}'s length in characters", len(text), limits.MAX_TEXT_CHARS)
    tidied = tidy(text)
    if not tidied:
        raise RefusedError(Reason.EMPTY_TEXT, f"the {what} is empty")
    # One ligature can stand for 18 letters.
    _check_limit(f"the {what}'s length spelt out", len(tidied), 2 * limits.MAX_TEXT_CHARS)
