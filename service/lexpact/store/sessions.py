"""Which log each session has.

A reset, an import or a delete only changes that, so it is whole and instant at any size. A log
without a session is being imported, or waits to be erased.
"""

import time
import uuid
from functools import cache
from typing import NamedTuple

import sqlalchemy as sql

from lexpact.errors import Reason, RefusedError
from lexpact.store.records import Head, LogKey, SessionKey
from lexpact.store.schema import deletions, sessions
from lexpact.store.statements import of_log, upsert

DISCARDED = 0.0  # as a log's `active_at`

_HEAD_COLUMNS = sessions.c.log_id, sessions.c.last_event
_HEAD = sql.select(*_HEAD_COLUMNS).where(
    sessions.c.tenant == sql.bindparam("tenant"),
    sessions.c.session_id == sql.bindparam("session_id"),
)
_LOCKED_HEAD = _HEAD.with_for_update()
_CHANGE = sessions.update().where(of_log(sessions), sessions.c.active_at != DISCARDED)


class Listed(NamedTuple):
    session_id: str
    last_event: int
    created_at: float
    active_at: float


def find(connection: sql.Connection, key: SessionKey) -> Head | None:
    row = connection.execute(_HEAD, key._asdict()).first()
    return Head(*row) if row else None


def lock(connection: sql.Connection, key: SessionKey) -> Head | None:
    """Takes the session's row lock until the commit."""
    while not (row := connection.execute(_LOCKED_HEAD, key._asdict()).first()):
        if not find(connection, key):  # or it got another log while this waited for the lock
            return None
    return Head(*row)


def lock_or_create(connection: sql.Connection, key: SessionKey) -> Head:
    """Takes the lock, and notes that the session is active."""
    statement = _lock_or_create(connection.dialect.name)
    return Head(*connection.execute(statement, key._asdict() | _empty_log()).one())


def new_log(connection: sql.Connection, tenant: str) -> LogKey:
    connection.execute(sessions.insert(), row := {"tenant": tenant} | _empty_log())
    return LogKey(tenant, str(row["log_id"]))


def keep_alive(connection: sql.Connection, log: LogKey, **changes: object) -> None:
    """Locks a log that is being filled, and saves it from being taken for an abandoned one."""
    if not connection.execute(_CHANGE, log.bound() | changes | {"active_at": time.time()}).rowcount:
        raise session_changed()


def discard(connection: sql.Connection, log: LogKey) -> None:
    connection.execute(_CHANGE, log.bound() | {"session_id": None, "active_at": DISCARDED})


def discard_unless_taken(connection: sql.Connection, log: LogKey) -> None:
    untaken = _CHANGE.where(sessions.c.session_id.is_(None))
    connection.execute(untaken, log.bound() | {"active_at": DISCARDED})


def replace_log(connection: sql.Connection, key: SessionKey, old: LogKey, new: LogKey) -> None:
    """Needs the session's lock."""
    born = connection.scalar(sql.select(sessions.c.created_at).where(of_log(sessions)), old.bound())
    discard(connection, old)
    keep_alive(connection, new, session_id=key.session_id, created_at=born)


def listed(
    connection: sql.Connection, tenant: str, prefixes: list[str], after: str, count: int
) -> list[Listed]:
    name = sessions.c.session_id
    # Not LIKE, which has wildcards and, on SQLite, ignores case.
    starts = (sql.func.substr(name, 1, len(prefix)) == prefix for prefix in prefixes if prefix)
    query = sql.select(*(sessions.c[column] for column in Listed._fields))
    query = query.where(sessions.c.tenant == tenant, name > after, *starts)
    return [Listed(*row) for row in connection.execute(query.order_by(name).limit(count))]


def was_deleted(connection: sql.Connection, tenant: str, request_hash: str) -> bool:
    query = deletions.select().filter_by(tenant=tenant, request_hash=request_hash)
    return bool(connection.execute(query).first())


def note_deletion(connection: sql.Connection, tenant: str, request_hash: str) -> None:
    row = {"tenant": tenant, "request_hash": request_hash, "created_at": time.time()}
    connection.execute(deletions.insert(), row)


def session_changed() -> RefusedError:
    return RefusedError(Reason.STORE_UNAVAILABLE, "the session was erased meanwhile; retry")


def _empty_log() -> dict[str, object]:
    now = time.time()
    return {"log_id": uuid.uuid4().hex, "last_event": 0, "created_at": now, "active_at": now}


@cache
def _lock_or_create(dialect: str) -> sql.Executable:
    statement = upsert(dialect, sessions, "active_at", key=("tenant", "session_id"))
    return statement.returning(*_HEAD_COLUMNS)
