"""Opens the store, and gives transactions on it."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sql
from sqlalchemy import Connection
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from lexpact.errors import LexpactError, Reason, RefusedError
from lexpact.pacing import checkpoint
from lexpact.store.postgres import Postgres, cause_of
from lexpact.store.schema import store_format
from lexpact.store.sqlite import Sqlite

logger = logging.getLogger(__name__)

_DISK_FULL = {"SQLITE_FULL", "53100"}
_GAP_SECONDS = 0.002  # between slices, in which a waiting writer gets the lock
_QUIET_SECONDS = 3


class Database:
    def __init__(self, url: str, wait_seconds: float = 0) -> None:
        """Creates or migrates the store. A PostgreSQL that doesn't answer gets `wait_seconds`."""
        self._backend = _backend(url, wait_seconds)
        self._engine, self._written_at = self._backend.engine, -math.inf
        try:
            self._backend.prepare()
        except (DBAPIError, LexpactError) as error:
            self.close()
            name = self._engine.url.database
            cause = cause_of(error) if isinstance(error, DBAPIError) else error
            raise LexpactError(f"Could not open the store {name}: {cause}") from error

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with _as_refusal(), self._engine.begin() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        self._written_at = time.monotonic()
        with _as_refusal(), self._backend.writing() as connection:
            yield connection

    def write_in_slices(
        self, step: Callable[[Connection], bool], seconds: float = math.inf
    ) -> bool:
        """Repeats a small step, in transactions too short to notice. Returns whether it ended."""
        until = time.monotonic() + seconds
        while self.write_slice(step):
            if time.monotonic() > until:
                return False
            time.sleep(_GAP_SECONDS)
            checkpoint()
        return True

    def write_slice(self, step: Callable[[Connection], bool]) -> bool:
        """Returns whether there is more to do."""
        with _as_refusal(), self._backend.writing() as connection:
            started = time.monotonic()
            while step(connection):
                now, (short, long) = time.monotonic(), self._backend.slice_seconds
                if now - started >= (long if now - self._written_at > _QUIET_SECONDS else short):
                    return True
        return False

    def answers(self) -> bool:
        try:
            with self._engine.connect() as connection:
                connection.execute(store_format.select()).all()
                return self._backend.takes_writes(connection)
        except (DBAPIError, PoolTimeoutError):
            return False

    def scrub(self) -> bool:
        """Tries to leave nothing in the store's files of what was deleted. Returns whether so."""
        with _as_refusal():
            return self._backend.scrub()

    def close(self) -> None:
        self._engine.dispose()


def _backend(url: str, wait_seconds: float) -> Sqlite | Postgres:
    try:
        if url.startswith(("postgresql://", "postgres://")):
            return Postgres(url, wait_seconds)
        parsed = sql.make_url(url)
        if parsed.drivername == "sqlite" and parsed.database not in (None, "", ":memory:"):
            return Sqlite(Path(str(parsed.database)).expanduser())
    except (ArgumentError, ValueError):
        pass
    raise LexpactError("The store must be sqlite:///PATH or postgresql://USER:PASSWORD@HOST/NAME.")


@contextmanager
def _as_refusal() -> Iterator[None]:
    try:
        yield
    except PoolTimeoutError as error:
        raise RefusedError(Reason.STORE_UNAVAILABLE, "the store is busy") from error
    except DBAPIError as error:
        logger.error("The store failed: %s", cause_of(error))
        codes = {getattr(error.orig, code, "") for code in ("sqlite_errorname", "sqlstate")}
        if codes & _DISK_FULL:
            raise RefusedError(Reason.STORE_FULL, "the store's disk is full") from error
        raise RefusedError(Reason.STORE_UNAVAILABLE, "the store is unavailable") from error
