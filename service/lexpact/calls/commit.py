"""Commits a call once: a repeated request gets the first one's reply, and writes nothing."""

import json
from collections.abc import Callable
from dataclasses import asdict
from typing import TypeVar

from pydantic import TypeAdapter

from lexpact.calls.replies import Acknowledged, Changed, Heard, Said, Taught
from lexpact.calls.requests import Call
from lexpact.errors import Reason, RefusedError
from lexpact.store import sessions
from lexpact.store.database import Database
from lexpact.store.log import SessionLog
from lexpact.store.records import Receipt

Reply = TypeVar("Reply", Heard, Said, Acknowledged, Taught, Changed)

_ADAPTERS: dict[type, TypeAdapter] = {
    each: TypeAdapter(each) for each in (Heard, Said, Acknowledged, Taught, Changed)
}


def commit(
    database: Database,
    call: Call,
    reply_type: type[Reply],
    write: Callable[[SessionLog], Reply],
    create: bool = True,
) -> Reply:
    """`write` runs under the session's lock, and its receipt is committed with it."""
    with database.writing() as connection:
        lock = sessions.lock_or_create if create else sessions.lock
        log = SessionLog(connection, call.session.tenant, lock(connection, call.session)).existing()
        if earlier := earlier_reply(log, call, reply_type):
            return earlier
        reply = write(log)
        if call.request_id:
            log.add_receipt(Receipt(call.request_id, call.digest, json.dumps(asdict(reply))))
        return reply


def repeated(database: Database, call: Call, reply_type: type[Reply]) -> Reply | None:
    """Spares a repeat the work before its commit."""
    if not call.request_id:
        return None
    with database.reading() as connection:
        return earlier_reply(SessionLog.of(connection, call.session), call, reply_type)


def earlier_reply(log: SessionLog, call: Call, reply_type: type[Reply]) -> Reply | None:
    receipt = log.receipt(call.request_id) if call.request_id else None
    if receipt is None:
        return None
    if receipt.request_hash != call.digest:
        message = f"request_id {call.request_id!r} was already used for a different request"
        raise RefusedError(Reason.REQUEST_ID_REUSED, message)
    return _ADAPTERS[reply_type].validate_json(receipt.reply)
