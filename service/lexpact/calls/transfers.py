"""Export and Import: a partner takes their data along."""

from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from lexpact.calls.admin import erase_discarded
from lexpact.calls.commit import commit, earlier_reply
from lexpact.calls.replies import Changed
from lexpact.calls.requests import ImportCall
from lexpact.errors import Reason, RefusedError
from lexpact.pacing import checkpoint
from lexpact.runtime.runtime import Runtime
from lexpact.store import exports, sessions
from lexpact.store.log import SessionLog
from lexpact.store.records import SessionKey
from lexpact.store.transfer import Importer, exported

_CHUNK_BYTES = 2**18


def export(runtime: Runtime, key: SessionKey) -> Iterator[bytes]:
    with runtime.database.reading() as connection:
        head = SessionLog.of(connection, key).existing().head
    chunk = bytearray()
    for line in exported(runtime.database, key, head):
        checkpoint()
        if len(chunk) >= _CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
        chunk += line.model_dump_json().encode() + b"\n"
    yield bytes(chunk)


def import_(runtime: Runtime, call: ImportCall, file: IO[bytes]) -> Changed:
    """Fills a log on the side, while the session goes on, and then gives it to the session."""
    database, index = runtime.database, exports.check(file)
    with database.reading() as connection:
        if earlier := earlier_reply(log := SessionLog.of(connection, call.session), call, Changed):
            return earlier
        _check_replaceable(log, call)
    with database.writing() as connection:
        filled = sessions.new_log(connection, call.session.tenant)
    importer = Importer(file, index, filled)

    def write(log: SessionLog) -> Changed:
        _check_replaceable(log, call)
        log.replace(call.session, filled)
        return Changed(importer.events)

    try:
        database.write_in_slices(importer.step)
        reply = commit(database, call, Changed, write)
    finally:
        with suppress(RefusedError), database.writing() as connection:  # or a sweep will
            sessions.discard_unless_taken(connection, filled)
    erase_discarded(runtime, call.session)
    runtime.learning.later(call.session)
    return reply


def _check_replaceable(log: SessionLog, call: ImportCall) -> None:
    if log.head.last_event and not call.replace:
        message = "the session has learnt something already; set replace to overwrite it"
        raise RefusedError(Reason.SESSION_EXISTS, message)
