"""Lets long work give way to other tenants, and stop when nobody waits for it."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Pace(NamedTuple):
    give_way: Callable[[], None] = lambda: None
    is_wanted: Callable[[], bool] = lambda: True


_UNPACED = Pace()
_current = ContextVar("pace", default=_UNPACED)


def checkpoint() -> None:
    """Goes between two steps of long work. It may wait, so hold no lock and no transaction."""
    _current.get().give_way()
    stop_if_unwanted()


def is_wanted() -> bool:
    return _current.get().is_wanted()


def stop_if_unwanted() -> None:
    if not is_wanted():
        raise CancelledError


@contextmanager
def paced(pace: Pace) -> Iterator[None]:
    token = _current.set(pace)
    try:
        yield
    finally:
        _current.reset(token)


@contextmanager
def shielded() -> Iterator[None]:
    """For work that still gives way, but would be spoilt by stopping halfway."""
    with paced(Pace(_current.get().give_way)):
        yield
