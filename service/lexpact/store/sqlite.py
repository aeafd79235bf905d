"""What is particular to a store in a file."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sql

from lexpact.errors import LexpactError, Reason, RefusedError
from lexpact.store.migrations import migrate

_OLDEST = (3, 35)  # for RETURNING and DROP COLUMN
_LOCK_WAIT_SECONDS = 30
_READERS_WAIT_MS = 20  # of a checkpoint, during which nobody can write


class Sqlite:
    # Beside other writes, and alone. Steps share a commit, which waits for the disk.
    slice_seconds = 0.01, 0.15

    def __init__(self, path: Path) -> None:
        if sqlite3.sqlite_version_info < _OLDEST:
            raise LexpactError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and the store takes 3.35 or "
                "later. Use a newer Python, or a PostgreSQL store."
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)  # it will hold people's words and photos
        self.engine = sql.create_engine(
            sql.URL.create("sqlite", database=str(path)),
            connect_args={"timeout": _LOCK_WAIT_SECONDS},
            pool_size=32,
            pool_use_lifo=True,
            max_overflow=-1,
            hide_parameters=True,
        )
        sql.event.listen(self.engine, "connect", _configure)
        self._writer = threading.Lock()  # SQLite has one at a time, and makes the others poll

    def prepare(self) -> None:
        with self.writing() as connection:
            migrate(connection)
        with self.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")

    @contextmanager
    def writing(self) -> Iterator[sql.Connection]:
        if not self._writer.acquire(timeout=_LOCK_WAIT_SECONDS):
            raise RefusedError(Reason.STORE_UNAVAILABLE, "the store is busy")
        try:
            with self.engine.begin() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
        finally:
            self._writer.release()

    def takes_writes(self, connection: sql.Connection) -> bool:
        return True

    def scrub(self) -> bool:
        """Empties the WAL, which holds what was deleted. A long reader, as a backup is, bars it."""
        with self.engine.connect() as connection:
            run = connection.exec_driver_sql
            run("PRAGMA wal_checkpoint(PASSIVE)").all()  # most of the work, and it stops no writer
            run(f"PRAGMA busy_timeout = {_READERS_WAIT_MS}")
            try:
                with self._writer:
                    return not run("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            finally:
                run(f"PRAGMA busy_timeout = {1000 * _LOCK_WAIT_SECONDS}")


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    # An acknowledgement must survive a power cut, and what is deleted must be overwritten.
    for pragma in ("synchronous = FULL", "secure_delete = ON", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")
