"""Reads and writes one session's trials and events, inside a transaction."""

import json
import time
from collections.abc import Collection, Sequence
from typing import Self

import sqlalchemy as sql
from pydantic import TypeAdapter

from lexpact.errors import Reason, RefusedError
from lexpact.kinds import KindName
from lexpact.store.records import (
    Event,
    EventType,
    Head,
    Log,
    LogKey,
    Receipt,
    Role,
    SessionKey,
    Trial,
    TrialObject,
)
from lexpact.store.schema import events, receipts, sessions, trial_objects, trials
from lexpact.store.sessions import find, replace_log, session_changed
from lexpact.store.statements import of_log

_EVENT = TypeAdapter(Event)
_EVENT_COLUMNS = "type", "trial_id", "created_at"

# Building a statement takes longer than running it, so each is built once.
_KEEP_TRIAL = (
    trials.update()
    .where(of_log(trials), trials.c.trial_id.in_(sql.bindparam("kept")))
    .values(purge_at=None)
)
_REVISE = trials.update().where(
    of_log(trials),
    trials.c.trial_id == sql.bindparam("revised"),
    trials.c.belief == sql.bindparam("before"),
)
_COUNT = (
    sessions.update()
    .where(of_log(sessions))
    .values(last_event=sessions.c.last_event + sql.bindparam("added"))
    .returning(sessions.c.last_event)
)
_RECEIPT = sql.select(*(receipts.c[name] for name in Receipt._fields)).where(
    of_log(receipts), receipts.c.request_id == sql.bindparam("request_id")
)
_TRIALS = (
    sql.select(trials, *(trial_objects.c[name] for name in TrialObject._fields))
    .outerjoin(trial_objects)
    .where(of_log(trials), trials.c.trial_id.in_(sql.bindparam("ids")))
    .order_by(trials.c.trial_id, trial_objects.c.position)
)
_EVENTS = events.select().where(of_log(events))
_EVENTS_BETWEEN = _EVENTS.where(
    events.c.number.between(sql.bindparam("first"), sql.bindparam("last"))
)
_UNDOS_BETWEEN = _EVENTS_BETWEEN.where(events.c.type == EventType.UNDO.value)
_EVENTS_OF = _EVENTS.where(events.c.trial_id.in_(sql.bindparam("ids")))
_INSERTS = {table: table.insert() for table in (events, receipts, trials, trial_objects)}


class SessionLog:
    def __init__(self, connection: sql.Connection, tenant: str, head: Head | None) -> None:
        """Without a head, there is no such session, and the log reads as empty."""
        self.connection, self.head = connection, head or Head("", 0)
        self.key = LogKey(tenant, self.head.log_id)

    @classmethod
    def of(cls, connection: sql.Connection, key: SessionKey) -> Self:
        return cls(connection, key.tenant, find(connection, key))

    def existing(self) -> Self:
        if not self.head.log_id:
            raise RefusedError(Reason.SESSION_NOT_FOUND, "there is no such session")
        return self

    def replace(self, key: SessionKey, other: LogKey) -> None:
        """Needs the lock. The session gets the other log, and this object then stands for that."""
        replace_log(self.connection, key, self.key, other)
        self.key = other

    def receipt(self, request_id: str) -> Receipt | None:
        row = self._run(_RECEIPT, request_id=request_id).first()
        return Receipt(*row) if row else None

    def add_receipt(self, receipt: Receipt) -> None:
        self._insert(receipts, [receipt._asdict()])

    def trial(self, trial_id: str) -> Trial:
        if trial := self._trials([trial_id]).get(trial_id):
            return trial
        raise _unknown(trial_id)

    def open_trial(self, trial_id: str) -> Trial:
        """One that still takes Feedback."""
        trial = self.trial(trial_id)
        if trial.role is Role.TEACH:
            raise RefusedError(Reason.WRONG_TRIAL, "this trial is of Teach; undo it, or teach anew")
        if (late := time.time() - trial.expires_at) > 0:
            raise RefusedError(Reason.TRIAL_EXPIRED, f"trial {trial_id!r} expired {late:.0f} s ago")
        return trial

    def trials_of(self, log: Log) -> dict[str, Trial]:
        trials = self._trials(ids := {event.trial_id for event in log.values()})
        if len(trials) < len(ids):
            raise session_changed()
        return trials

    def add_trials(self, new_trials: Sequence[Trial], kept: bool = False) -> None:
        """Unless it is `kept`, a trial goes when it expires without an event."""
        rows, shown = [], []
        for trial in new_trials:
            fields = {name: value for name, value in vars(trial).items() if name != "objects"}
            rows.append(fields | {"purge_at": None if kept else trial.expires_at})
            for position, each in enumerate(trial.objects):
                shown.append({"trial_id": trial.trial_id, "position": position, **each._asdict()})
        self._insert(trials, rows)
        self._insert(trial_objects, shown)

    def revise(self, trial: Trial, belief: str) -> None:
        if not self._run(
            _REVISE, revised=trial.trial_id, before=trial.belief, belief=belief
        ).rowcount:
            raise RefusedError(Reason.STORE_UNAVAILABLE, "the trial changed meanwhile; retry")

    def events_between(self, after: int, last: int) -> Log:
        return _log(self._run(_EVENTS_BETWEEN, first=after + 1, last=last))

    def undos_between(self, after: int, last: int) -> Log:
        return _log(self._run(_UNDOS_BETWEEN, first=after + 1, last=last))

    def events_of(self, *trial_ids: str) -> Log:
        return _log(self._run(_EVENTS_OF, ids=list(trial_ids)))

    def append(self, new_events: Sequence[Event]) -> int:
        """Needs the lock. Their trials are then kept. Returns the last number."""
        ids = list({event.trial_id for event in new_events})
        if self._run(_KEEP_TRIAL, kept=ids).rowcount < len(ids):
            raise _unknown(ids[0])  # it has just been erased
        last = self._run(_COUNT, added=len(new_events)).scalar_one()
        self.add_events(new_events, after=last - len(new_events))
        return last

    def add_events(self, new_events: Sequence[Event], after: int) -> None:
        rows = []
        for number, event in enumerate(new_events, start=after + 1):
            details = dict(vars(event))
            columns = {name: details.pop(name) for name in _EVENT_COLUMNS}
            rows.append({"number": number, "details": json.dumps(details), **columns})
        self._insert(events, rows)

    def _trials(self, ids: Collection[str]) -> dict[str, Trial]:
        joined: dict[str, list[sql.Row]] = {}
        for row in self._run(_TRIALS, ids=list(ids)):
            joined.setdefault(row.trial_id, []).append(row)
        return {trial_id: _trial(rows) for trial_id, rows in joined.items()}

    def _run(self, statement: sql.Executable, **values: object) -> sql.CursorResult:
        return self.connection.execute(statement, self.key.bound() | values)

    def _insert(self, table: sql.Table, rows: list[dict[str, object]]) -> None:
        if rows:
            shared = self.key._asdict() | {"created_at": time.time()}
            self.connection.execute(_INSERTS[table], [shared | row for row in rows])


def _unknown(trial_id: str) -> RefusedError:
    return RefusedError(Reason.TRIAL_NOT_FOUND, f"unknown trial {trial_id!r} in this session")


def _log(rows: sql.CursorResult) -> Log:
    # Sorted here: with an ORDER BY, SQLite would scan the session's events, and not their index.
    return {
        row.number: _EVENT.validate_python(
            json.loads(row.details) | {name: getattr(row, name) for name in _EVENT_COLUMNS}
        )
        for row in sorted(rows, key=lambda row: row.number)
    }


def _trial(rows: list[sql.Row]) -> Trial:
    first = rows[0]
    objects = tuple(TrialObject(*row[-len(TrialObject._fields) :]) for row in rows if row.digest)
    return Trial(
        first.trial_id, Role(first.role), first.kind and KindName(first.kind), objects,
        first.utterance, first.target, first.created_at, first.expires_at, first.guess,
        first.belief,
    )  # fmt: skip
