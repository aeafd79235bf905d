"""Stored copies of a session's weights. Losing one costs only the time to replay."""

import logging

import safetensors.torch
import sqlalchemy as sql
from sqlalchemy.dialects.sqlite import insert

from lexpact.model.decoder import Weights
from lexpact.sessions.database import Database, of_session
from lexpact.sessions.records import Head, Log, SessionKey, content_digest, still_holds
from lexpact.sessions.schema import snapshots

logger = logging.getLogger(__name__)

_KEPT = 2  # so that undoing a recent event seldom means a replay from the start


class Snapshots:
    def __init__(self, database: Database, fingerprint: str) -> None:
        self._database = database
        self._fingerprint = fingerprint

    def save(self, key: SessionKey, head: Head, weights: Weights) -> None:
        data = safetensors.torch.save(weights)
        row = key._asdict() | {
            "incarnation": head.incarnation,
            "fingerprint": self._fingerprint,
            "event_number": head.last_event,
        }
        content = {"sha256": content_digest(data), "weights": data}
        upsert = insert(snapshots).on_conflict_do_update(snapshots.primary_key, set_=content)
        stale = snapshots.c.event_number.in_(self._numbers(key, head).offset(_KEPT))
        with self._database.transaction() as connection:
            connection.execute(upsert, row | content)
            connection.execute(snapshots.delete().where(self._ours(key, head), stale))

    def latest(self, key: SessionKey, head: Head, log: Log) -> tuple[int, Weights]:
        """The newest sound snapshot that the whole log leaves valid, and its event number."""
        with self._database.transaction() as connection:
            for number in connection.scalars(self._numbers(key, head)).all():
                if number > head.last_event or not still_holds(log, number):
                    continue
                this_one = self._ours(key, head) & (snapshots.c.event_number == number)
                row = connection.execute(snapshots.select().where(this_one)).first()
                if row and content_digest(row.weights) == row.sha256:
                    return number, safetensors.torch.load(row.weights)
                logger.warning("A snapshot is damaged; replaying the log instead.")
        return 0, {}

    def _numbers(self, key: SessionKey, head: Head) -> sql.Select:
        number = snapshots.c.event_number
        return sql.select(number).where(self._ours(key, head)).order_by(number.desc())

    def _ours(self, key: SessionKey, head: Head) -> sql.ColumnElement[bool]:
        return (
            of_session(snapshots, key)
            & (snapshots.c.incarnation == head.incarnation)
            & (snapshots.c.fingerprint == self._fingerprint)
        )
