"""Moves a session's log between the store and an export."""

from collections.abc import Iterator
from typing import IO

import sqlalchemy as sql

from lexpact.agent.context import KindName
from lexpact.perception.colors import RGB
from lexpact.sessions import exports
from lexpact.sessions.database import Database
from lexpact.sessions.log import SessionLog, session_changed
from lexpact.sessions.looks import add_content, stored_content
from lexpact.sessions.records import Event, Head, SessionKey, Trial, TrialObject, content_digest

_EVENTS_AT_ONCE = 64
_TRIAL_FIELDS = "trial_id", "role", "utterance", "target", "created_at", "expires_at"


def exported(database: Database, key: SessionKey, head: Head) -> Iterator[exports.Line]:
    """The log up to `head`. It holds no lock, since a log only grows."""
    written: set[str] = set()  # trials' ids and photos' digests
    yield exports.Header()
    for after in range(0, head.last_event, _EVENTS_AT_ONCE):
        with database.reading() as connection:
            session = SessionLog(connection, key)
            log = session.events_between(after, min(after + _EVENTS_AT_ONCE, head.last_event))
            trials = session.trials_of(log)
        for event in log.values():
            if event.trial_id not in written:
                yield from _trial_lines(database, key.tenant, trials[event.trial_id], written)
            yield exports.ExportedEvent.model_construct(**vars(event))
    with database.reading() as connection:
        now = SessionLog(connection, key).head()
    if now is None or now.incarnation != head.incarnation:
        raise session_changed()
    yield exports.End(events=head.last_event)


def _trial_lines(
    database: Database, tenant: str, trial: Trial, written: set[str]
) -> Iterator[exports.Line]:
    objects = []
    for shown in trial.objects:
        look: str | tuple[float, float, float] = shown.digest
        if shown.digest not in written:
            with database.reading() as connection:
                content = stored_content(connection, tenant, shown.digest)
            if trial.kind is KindName.COLOR:
                look = RGB.unpack(content)
            else:
                written.add(shown.digest)
                yield exports.Photo(jpeg=content)
        objects.append(exports.ExportedObject(id=shown.object_id, key=shown.key, look=look))
    written.add(trial.trial_id)
    fields = {name: getattr(trial, name) for name in _TRIAL_FIELDS}
    yield exports.ExportedTrial.model_construct(objects=objects, **fields)


def insert(connection: sql.Connection, key: SessionKey, file: IO[bytes]) -> set[str]:
    """Adds a checked export to an empty, locked session. Returns its looks' digests."""
    log, digests = SessionLog(connection, key), set[str]()

    def stored(kind: KindName, content: bytes) -> str:
        if (digest := content_digest(content)) not in digests:
            digests.add(digest)
            add_content(connection, key.tenant, kind, content)
        return digest

    def digest_of(look: str | tuple[float, ...]) -> str:
        return look if isinstance(look, str) else stored(KindName.COLOR, RGB.pack(*look))

    for _, line in exports.read_lines(file):
        if isinstance(line, exports.Photo):
            stored(KindName.PHOTO, line.jpeg)
        elif isinstance(line, exports.ExportedTrial):
            objects = tuple(TrialObject(o.id, o.key, digest_of(o.look)) for o in line.objects)
            fields = {name: getattr(line, name) for name in _TRIAL_FIELDS}
            log.add_trial(Trial(kind=line.kind, objects=objects, **fields))
        elif isinstance(line, exports.ExportedEvent):
            log.append([Event(**{name: value for name, value in line if name != "line"})])
    return digests
