"""Moves a session's log between the store and an export."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import IO

import sqlalchemy as sql

from lexpact.kinds import KindName
from lexpact.perception.colors import RGB
from lexpact.store import exports
from lexpact.store.database import Database
from lexpact.store.log import SessionLog
from lexpact.store.photos import Photos
from lexpact.store.records import (
    Event,
    Head,
    LogKey,
    SessionKey,
    Trial,
    TrialObject,
    content_digest,
)
from lexpact.store.sessions import find, keep_alive, session_changed

_EVENTS_AT_ONCE, _LINES_AT_ONCE = 64, 16
_TRIAL_FIELDS = "trial_id", "role", "utterance", "target", "created_at", "expires_at"


def exported(database: Database, key: SessionKey, head: Head) -> Iterator[exports.Line]:
    """The log up to `head`. It holds no lock, since a log only grows."""
    written: set[str] = set()  # trials' ids and photos' digests
    yield exports.Header()
    for after in range(0, head.last_event, _EVENTS_AT_ONCE):
        with database.reading() as connection:
            session = SessionLog(connection, key.tenant, head)
            log = session.events_between(after, min(after + _EVENTS_AT_ONCE, head.last_event))
            trials = session.trials_of(log)
        for event in log.values():
            if event.trial_id not in written:
                yield from _trial_lines(database, key.tenant, trials[event.trial_id], written)
            yield exports.ExportedEvent.model_construct(**vars(event))
    with database.reading() as connection:
        now = find(connection, key)
    if now is None or now.log_id != head.log_id:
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
                content = Photos(connection, tenant).content(shown.digest)
            if trial.kind is KindName.COLOR:
                look = RGB.unpack(content)
            else:
                written.add(shown.digest)
                yield exports.Photo(jpeg=content)
        objects.append(exports.ExportedObject(id=shown.object_id, key=shown.key, look=look))
    written.add(trial.trial_id)
    fields = {name: getattr(trial, name) for name in _TRIAL_FIELDS}
    yield exports.ExportedTrial.model_construct(objects=objects, **fields)


class Importer:
    """Fills a new log from a checked export."""

    def __init__(self, file: IO[bytes], index: exports.Index, log: LogKey) -> None:
        self._file, self._log, self._answered = file, log, index.answered
        self._unstored = dict(index.photos)
        self._lines = exports.read_lines(file)
        self.events = 0

    def step(self, connection: sql.Connection) -> bool:
        """For `Database.write_in_slices`."""
        lines = [line for _, _, line in islice(self._lines, _LINES_AT_ONCE)]
        contents = defaultdict[KindName, dict[str, bytes]](dict)
        trials = [
            self._trial(line, contents)
            for line in lines
            if isinstance(line, exports.ExportedTrial) and line.trial_id in self._answered
        ]
        events = [
            Event(**{name: value for name, value in line if name != "line"})
            for line in lines
            if isinstance(line, exports.ExportedEvent)
        ]
        keep_alive(connection, self._log, last_event=self.events + len(events))
        for kind, by_digest in contents.items():
            Photos(connection, self._log.tenant).add_contents(kind, by_digest)
        log = SessionLog(connection, self._log.tenant, Head(self._log.log_id, self.events))
        log.add_trials(trials, kept=True)
        log.add_events(events, after=self.events)
        self.events += len(events)
        return bool(lines)

    def _trial(
        self, line: exports.ExportedTrial, contents: dict[KindName, dict[str, bytes]]
    ) -> Trial:
        """A photo is stored with its first trial, so that none is ever left unused."""
        objects = []
        for shown in line.objects:
            if not isinstance(digest := shown.look, str):
                content = RGB.pack(*digest)
                contents[KindName.COLOR][digest := content_digest(content)] = content
            elif digest in self._unstored:
                start = self._unstored.pop(digest)
                contents[KindName.PHOTO][digest] = exports.photo_at(self._file, start)
            objects.append(TrialObject(shown.id, shown.key, digest))
        fields = {name: getattr(line, name) for name in _TRIAL_FIELDS}
        return Trial(kind=line.kind, objects=tuple(objects), **fields)
