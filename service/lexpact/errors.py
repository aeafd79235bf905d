"""Failures that a user can act on. Each message names its cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto


class LexpactError(Exception):
    """A problem with a file, a setting or the machine. The CLI prints it without a traceback."""


class Reason(Enum):
    """Why a call was refused. The proto's ErrorReason documents each one."""

    INVALID_FIELD = auto()
    BAD_IMAGE = auto()
    EMPTY_TEXT = auto()
    LIMIT_EXCEEDED = auto()
    DUPLICATE_OBJECT = auto()
    OBJECT_NOT_IN_CONTEXT = auto()
    MIXED_KINDS = auto()
    TRIAL_NOT_FOUND = auto()
    TRIAL_EXPIRED = auto()
    CONTRADICTORY_FEEDBACK = auto()
    REQUEST_ID_REUSED = auto()
    STORE_UNAVAILABLE = auto()
    OVERLOADED = auto()
    RATE_LIMITED = auto()
    STORE_FULL = auto()
    BAD_KEY = auto()
    FORBIDDEN = auto()
    SESSION_NOT_FOUND = auto()
    SESSION_EXISTS = auto()
    BAD_EXPORT = auto()
    INTERNAL = auto()
    UNKNOWN_IMAGE = auto()
    WRONG_TRIAL = auto()


class RefusedError(LexpactError):
    """A call that can't be served. Nothing was changed."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason

    def __reduce__(self) -> tuple[type, tuple[Reason, str]]:
        return RefusedError, (self.reason, str(self))


class OverloadedError(RefusedError):
    def __init__(self, retry_after: float, reason: Reason = Reason.OVERLOADED) -> None:
        super().__init__(reason, f"too many calls; retry in {retry_after:.1f} s")
        self.retry_after = retry_after


@contextmanager
def about_object(object_id: str) -> Iterator[None]:
    """Names the object in any refusal."""
    try:
        yield
    except RefusedError as error:
        raise RefusedError(error.reason, f"object {object_id!r:.300}: {error}") from error
