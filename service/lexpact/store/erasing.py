"""Erases discarded logs and expired rows, with the photos that nothing else uses.

Each function is a small step for `Database.write_in_slices`, and returns whether it found any
work. Any number of replicas may take them at once.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sql

from lexpact.store.photos import Photos
from lexpact.store.records import LogKey
from lexpact.store.schema import (
    deletions,
    events,
    receipts,
    sessions,
    snapshots,
    trial_objects,
    trials,
)
from lexpact.store.sessions import DISCARDED, discard
from lexpact.store.statements import of_log

# Rows in one step, in the order that they go. An object may take a photo with it.
_AT_ONCE = {snapshots: 1, receipts: 200, events: 200, trial_objects: 32, trials: 200}
_CLAIMED = 8  # expired trials or idle sessions


class Cutoffs(NamedTuple):
    """The times before which things have expired."""

    trials: float
    receipts: float  # and sessions that hold nothing
    imports: float
    other_snapshots: float
    sessions: float


def _erase_some(table: sql.Table, condition: sql.ColumnElement[bool], count: int) -> sql.Delete:
    some = sql.select(*table.primary_key).where(condition).limit(count).correlate(None)
    return table.delete().where(sql.tuple_(*table.primary_key).in_(some))


_ERASE_OF_LOG = {table: _erase_some(table, of_log(table), n) for table, n in _AT_ONCE.items()}
_DISCARDED = sql.select(*sessions.primary_key).where(sessions.c.active_at == DISCARDED).limit(1)


def erase_discarded(connection: sql.Connection, tenant: str | None = None) -> bool:
    query = _DISCARDED if tenant is None else _DISCARDED.filter_by(tenant=tenant)
    if not (row := connection.execute(query.with_for_update()).first()):
        return False
    log = LogKey._make(row)
    for table, statement in _ERASE_OF_LOG.items():
        if table is trial_objects:
            digests = connection.scalars(statement.returning(table.c.digest), log.bound()).all()
            Photos(connection, log.tenant).erase_unused(digests)
            erased = len(digests)
        else:
            erased = connection.execute(statement, log.bound()).rowcount
        if erased:
            return True
    connection.execute(sessions.delete().where(of_log(sessions)), log.bound())
    return True


def erase_expired(connection: sql.Connection, before: Cutoffs, fingerprint: str) -> bool:
    foreign = snapshots.c.fingerprint != fingerprint
    expired = [
        (receipts, receipts.c.created_at < before.receipts),
        (deletions, deletions.c.created_at < before.receipts),
        (snapshots, foreign & (snapshots.c.created_at < before.other_snapshots)),
    ]
    statements = (_erase_some(table, old, _AT_ONCE.get(table, 200)) for table, old in expired)
    return (
        _erase_trials(connection, before.trials)
        or any(connection.execute(statement).rowcount for statement in statements)
        or erase_discarded(connection)
        or _discard_idle(connection, before)
    )


def _erase_trials(connection: sql.Connection, before: float) -> bool:
    keys = _claim(connection, trials, trials.c.purge_at < before)
    shown = defaultdict[str, list[str]](list)
    for key in keys:
        digests = sql.select(trial_objects.c.digest).filter_by(**key._mapping)
        shown[key.tenant].extend(connection.scalars(digests))
        connection.execute(trials.delete().filter_by(**key._mapping))
    for tenant in sorted(shown):
        Photos(connection, tenant).erase_unused(shown[tenant])
    return bool(keys)


def _discard_idle(connection: sql.Connection, before: Cutoffs) -> bool:
    active_at, is_import = sessions.c.active_at, sessions.c.session_id.is_(None)
    has_trials = sql.exists().where(
        trials.c.tenant == sessions.c.tenant, trials.c.log_id == sessions.c.log_id
    )
    empty = (active_at < before.receipts) & (sessions.c.last_event == 0) & ~has_trials
    idle = empty | (active_at < before.sessions) | (is_import & (active_at < before.imports))
    for key in (keys := _claim(connection, sessions, idle & (active_at != DISCARDED))):
        discard(connection, LogKey(*key))
    return bool(keys)


def _claim(
    connection: sql.Connection, table: sql.Table, condition: sql.ColumnElement[bool]
) -> Sequence[sql.Row]:
    query = sql.select(*table.primary_key).where(condition).limit(_CLAIMED)
    return connection.execute(query.with_for_update(skip_locked=True)).all()
