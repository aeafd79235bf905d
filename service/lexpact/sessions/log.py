"""Reads and writes one session's trials and events, inside a transaction."""

import json
import time
import uuid
from collections.abc import Collection, Sequence

import sqlalchemy as sql
from pydantic import TypeAdapter

from lexpact.agent.context import KindName
from lexpact.errors import Reason, RefusedError
from lexpact.sessions.database import of_session, upsert
from lexpact.sessions.records import (
    Event,
    EventType,
    Head,
    Log,
    Receipt,
    Role,
    SessionKey,
    Trial,
    TrialObject,
)
from lexpact.sessions.schema import events, receipts, sessions, trial_objects, trials

_EVENT = TypeAdapter(Event)
_EVENT_COLUMNS = "type", "trial_id", "created_at"

# Building a statement takes longer than running it, so each is built once.
_LOCK = upsert(sessions, "active_at")
_HEAD = sql.select(sessions.c.incarnation, sessions.c.last_event).where(of_session(sessions))
_LOCKED_HEAD = _HEAD.with_for_update()
_ANEW = sessions.update().where(of_session(sessions))
_KEEP_TRIAL = (
    trials.update()
    .where(of_session(trials), trials.c.trial_id == sql.bindparam("kept"))
    .values(purge_at=None)
)
_REVISE = trials.update().where(
    of_session(trials),
    trials.c.trial_id == sql.bindparam("revised"),
    trials.c.belief == sql.bindparam("before"),
)
_COUNT = (
    sessions.update()
    .where(of_session(sessions))
    .values(last_event=sessions.c.last_event + sql.bindparam("added"))
    .returning(sessions.c.last_event)
)
_RECEIPT = sql.select(*(receipts.c[name] for name in Receipt._fields)).where(
    of_session(receipts), receipts.c.request_id == sql.bindparam("request_id")
)
_TRIALS = (
    sql.select(trials, *(trial_objects.c[name] for name in TrialObject._fields))
    .outerjoin(trial_objects)
    .where(of_session(trials), trials.c.trial_id.in_(sql.bindparam("ids")))
    .order_by(trials.c.trial_id, trial_objects.c.position)
)
_EVENTS = events.select().where(of_session(events))
_EVENTS_BETWEEN = _EVENTS.where(
    events.c.number.between(sql.bindparam("first"), sql.bindparam("last"))
)
_UNDOS_BETWEEN = _EVENTS_BETWEEN.where(events.c.type == EventType.UNDO.value)
_EVENTS_OF = _EVENTS.where(events.c.trial_id == sql.bindparam("trial_id"))
_INSERTS = {table: table.insert() for table in (events, receipts, trials, trial_objects)}


class SessionLog:
    def __init__(self, connection: sql.Connection, key: SessionKey) -> None:
        self._connection = connection
        self._key = key

    def lock(self) -> None:
        """Take the session's row lock until the commit, creating the session if it is new."""
        fresh = self._row(incarnation=uuid.uuid4().hex, last_event=0, active_at=time.time())
        self._connection.execute(_LOCK, fresh)

    def head(self, lock: bool = False) -> Head | None:
        row = self._run(_LOCKED_HEAD if lock else _HEAD).first()
        return Head(*row) if row else None

    def existing_head(self, lock: bool = False) -> Head:
        if head := self.head(lock):
            return head
        raise RefusedError(Reason.SESSION_NOT_FOUND, "there is no such session")

    def start_anew(self) -> None:
        """Needs the lock. No cached state of the session is valid afterwards."""
        self._run(_ANEW, incarnation=uuid.uuid4().hex, last_event=0, active_at=time.time())

    def receipt(self, request_id: str) -> Receipt | None:
        row = self._run(_RECEIPT, request_id=request_id).first()
        return Receipt(*row) if row else None

    def add_receipt(self, receipt: Receipt) -> None:
        self._connection.execute(_INSERTS[receipts], self._row(**receipt._asdict()))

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

    def add_trial(self, trial: Trial) -> None:
        fields = {name: value for name, value in vars(trial).items() if name != "objects"}
        self._connection.execute(_INSERTS[trials], self._row(**fields, purge_at=trial.expires_at))
        rows = [
            self._row(trial_id=trial.trial_id, position=position, **shown._asdict())
            for position, shown in enumerate(trial.objects)
        ]
        if rows:
            self._connection.execute(_INSERTS[trial_objects], rows)

    def revise(self, trial: Trial, belief: str) -> None:
        if not self._run(
            _REVISE, revised=trial.trial_id, before=trial.belief, belief=belief
        ).rowcount:
            raise RefusedError(Reason.STORE_UNAVAILABLE, "the trial changed meanwhile; retry")

    def events_between(self, after: int, last: int) -> Log:
        return _log(self._run(_EVENTS_BETWEEN, first=after + 1, last=last))

    def undos_between(self, after: int, last: int) -> Log:
        return _log(self._run(_UNDOS_BETWEEN, first=after + 1, last=last))

    def events_of(self, trial_id: str) -> Log:
        return _log(self._run(_EVENTS_OF, trial_id=trial_id))

    def append(self, new_events: Sequence[Event]) -> int:
        """Needs the lock. They are of one trial, which is then kept. Returns the last number."""
        if not self._run(_KEEP_TRIAL, kept=new_events[0].trial_id).rowcount:
            raise _unknown(new_events[0].trial_id)  # it has just been erased
        last = self._run(_COUNT, added=len(new_events)).scalar_one()
        for number, event in enumerate(new_events, start=last - len(new_events) + 1):
            details = dict(vars(event))
            columns = {name: details.pop(name) for name in _EVENT_COLUMNS}
            row = self._row(number=number, details=json.dumps(details), **columns)
            self._connection.execute(_INSERTS[events], row)
        return last

    def _trials(self, ids: Collection[str]) -> dict[str, Trial]:
        joined: dict[str, list[sql.Row]] = {}
        for row in self._run(_TRIALS, ids=list(ids)):
            joined.setdefault(row.trial_id, []).append(row)
        return {trial_id: _trial(rows) for trial_id, rows in joined.items()}

    def _run(self, statement: sql.Executable, **values: object) -> sql.CursorResult:
        return self._connection.execute(statement, self._key.bound() | values)

    def _row(self, **values: object) -> dict[str, object]:
        return self._key._asdict() | {"created_at": time.time()} | values


def session_changed() -> RefusedError:
    return RefusedError(Reason.STORE_UNAVAILABLE, "the session was erased meanwhile; retry")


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
