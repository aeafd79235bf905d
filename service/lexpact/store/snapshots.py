"""Stored copies of a session's state. Losing one costs only the time to replay."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress

import safetensors.torch
import sqlalchemy as sql
import torch

from lexpact.errors import RefusedError
from lexpact.store.database import Database
from lexpact.store.records import LogKey, Progress, SessionKey, content_digest
from lexpact.store.schema import snapshots
from lexpact.store.sessions import lock
from lexpact.store.statements import of_log, upsert

Weights = dict[str, torch.Tensor]

logger = logging.getLogger(__name__)

_KEPT = 2  # so that undoing a recent event seldom means a replay from the start
_UNDOS = "undos_through"

_OURS = of_log(snapshots) & (snapshots.c.fingerprint == sql.bindparam("models"))
_NUMBER = snapshots.c.event_number
_NUMBERS = sql.select(_NUMBER).where(_OURS).order_by(_NUMBER.desc())
_THAT_ONE = _OURS & (snapshots.c.event_number == sql.bindparam("number"))
_ONE, _DISCARD = snapshots.select().where(_THAT_ONE), snapshots.delete().where(_THAT_ONE)
_PRUNE = snapshots.delete().where(_OURS, _NUMBER.in_(_NUMBERS.offset(_KEPT)))


class Snapshots:
    def __init__(self, database: Database, fingerprint: str) -> None:
        self._database = database
        self._fingerprint = fingerprint

    def save(self, key: SessionKey, progress: Progress, state: Weights) -> None:
        data = safetensors.torch.save(state | {_UNDOS: torch.tensor(progress.undos_through)})
        row = LogKey(key.tenant, progress.log_id)._asdict() | {
            "fingerprint": self._fingerprint,
            "event_number": progress.learnt,
            "sha256": content_digest(data),
            "weights": data,
            "created_at": time.time(),
        }
        with self._database.writing() as connection:
            head = lock(connection, key)
            if head and head.log_id == progress.log_id:  # or it was erased meanwhile
                changed = "sha256", "weights", "created_at"
                connection.execute(upsert(connection.dialect.name, snapshots, *changed), row)
                connection.execute(_PRUNE, self._ours(key, progress.log_id))

    def discard(self, key: SessionKey, log_id: str, number: int) -> None:
        """A useless one would crowd out those that a rebuild saves on its way."""
        with suppress(RefusedError), self._database.writing() as connection:
            connection.execute(_DISCARD, self._ours(key, log_id) | {"number": number})

    def after(self, key: SessionKey, known: Progress) -> Iterator[tuple[Progress, Weights]]:
        """The sound ones that have learnt more, newest first."""
        log_id = known.log_id
        ours = self._ours(key, log_id)
        with self._database.reading() as connection:
            numbers = connection.scalars(_NUMBERS, ours).all()
        for number in (number for number in numbers if number > known.learnt):
            with self._database.reading() as connection:
                row = connection.execute(_ONE, ours | {"number": number}).first()
            if row and isinstance(row.weights, bytes) and content_digest(row.weights) == row.sha256:
                state = safetensors.torch.load(row.weights)
                yield Progress(log_id, number, int(state.pop(_UNDOS))), state
            elif row:
                logger.warning("A snapshot is damaged; replaying the log instead.")
                self.discard(key, log_id, number)

    def _ours(self, key: SessionKey, log_id: str) -> dict[str, object]:
        return LogKey(key.tenant, log_id).bound() | {"models": self._fingerprint}
