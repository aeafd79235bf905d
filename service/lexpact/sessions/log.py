"""Reads and writes one session's trials and events, inside a transaction."""

import json
import time
import uuid
from collections.abc import Collection, Sequence
from dataclasses import asdict

import sqlalchemy as sql
from pydantic import TypeAdapter
from sqlalchemy.dialects.sqlite import insert

from lexpact.agent.lesson import KindName
from lexpact.sessions.database import of_session
from lexpact.sessions.records import Event, Head, Log, Receipt, Role, SessionKey, Trial, TrialObject
from lexpact.sessions.schema import events, receipts, sessions, trial_objects, trials

_EVENT = TypeAdapter(Event)


class SessionLog:
    def __init__(self, connection: sql.Connection, key: SessionKey) -> None:
        self._connection = connection
        self._key = key

    def lock(self) -> None:
        """Take the session's row lock until the commit, creating the session if it is new."""
        now = time.time()
        row = insert(sessions).on_conflict_do_update(sessions.primary_key, set_={"active_at": now})
        fresh = {"incarnation": uuid.uuid4().hex, "last_event": 0, "active_at": now}
        self._connection.execute(row, self._row(**fresh))

    def head(self) -> Head | None:
        row = self._select(sessions).first()
        return Head(row.incarnation, row.last_event) if row else None

    def receipt(self, request_id: str) -> Receipt | None:
        row = self._select(receipts, receipts.c.request_id == request_id).first()
        return Receipt(row.request_id, row.request_hash, row.reply) if row else None

    def add_receipt(self, receipt: Receipt) -> None:
        self._connection.execute(receipts.insert(), self._row(**receipt._asdict()))

    def trial(self, trial_id: str) -> Trial | None:
        return self._trials([trial_id]).get(trial_id)

    def trials_between(self, after: int, last: int) -> dict[str, Trial]:
        """The trials that those events name."""
        in_range = events.c.number.between(after + 1, last)
        named = sql.select(events.c.trial_id).where(of_session(events, self._key), in_range)
        return self._trials(named)

    def add_trial(self, trial: Trial) -> None:
        fields = {name: value for name, value in vars(trial).items() if name != "objects"}
        self._connection.execute(trials.insert(), self._row(**fields))
        rows = [
            self._row(trial_id=trial.trial_id, position=position, **shown._asdict())
            for position, shown in enumerate(trial.objects)
        ]
        if rows:
            self._connection.execute(trial_objects.insert(), rows)

    def events_between(self, after: int, last: int) -> Log:
        return self._events(events.c.number.between(after + 1, last))

    def events_of(self, trial_id: str) -> Log:
        return self._events(events.c.trial_id == trial_id)

    def append(self, new_events: Sequence[Event]) -> int:
        """Needs the lock. Returns the last one's number."""
        counter = sessions.update().where(of_session(sessions, self._key))
        counter = counter.values(last_event=sessions.c.last_event + len(new_events))
        last = self._connection.execute(counter.returning(sessions.c.last_event)).scalar_one()
        for number, event in enumerate(new_events, start=last - len(new_events) + 1):
            details = asdict(event)
            columns = {name: details.pop(name) for name in ("type", "trial_id")}
            row = self._row(number=number, details=json.dumps(details), **columns)
            self._connection.execute(events.insert(), row)
        return last

    def _events(self, condition: sql.ColumnElement[bool]) -> Log:
        return {
            row.number: _EVENT.validate_python(
                json.loads(row.details) | {"type": row.type, "trial_id": row.trial_id}
            )
            for row in self._select(events, condition)
        }

    def _trials(self, ids: Collection[str] | sql.Select) -> dict[str, Trial]:
        objects: dict[str, list[TrialObject]] = {}
        for row in self._select(trial_objects, trial_objects.c.trial_id.in_(ids)):
            shown = TrialObject(row.object_id, row.key, row.digest)
            objects.setdefault(row.trial_id, []).append(shown)
        return {
            row.trial_id: Trial(
                row.trial_id,
                Role(row.role),
                row.kind and KindName(row.kind),
                tuple(objects.get(row.trial_id, ())),
                row.utterance,
                row.target,
                row.expires_at,
            )
            for row in self._select(trials, trials.c.trial_id.in_(ids))
        }

    def _select(self, table: sql.Table, *conditions: sql.ColumnElement[bool]) -> sql.CursorResult:
        query = table.select().where(of_session(table, self._key), *conditions)
        return self._connection.execute(query.order_by(*table.primary_key))

    def _row(self, **values: object) -> dict[str, object]:
        return self._key._asdict() | {"created_at": time.time()} | values
