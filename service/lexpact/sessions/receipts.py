"""Lets a repeated request get the first one's reply, and write nothing."""

import json
from dataclasses import asdict
from typing import TypeVar

from pydantic import TypeAdapter

from lexpact.errors import Reason, RefusedError
from lexpact.sessions.calls import Acknowledged, Call, Changed, Heard, Said, Taught
from lexpact.sessions.log import SessionLog
from lexpact.sessions.records import Receipt

Reply = TypeVar("Reply", Heard, Said, Acknowledged, Taught, Changed)

_ADAPTERS: dict[type, TypeAdapter] = {
    t: TypeAdapter(t) for t in (Heard, Said, Acknowledged, Taught, Changed)
}


def earlier_reply(log: SessionLog, call: Call, reply_type: type[Reply]) -> Reply | None:
    receipt = log.receipt(call.request_id) if call.request_id else None
    if receipt is None:
        return None
    if receipt.request_hash != call.digest:
        message = f"request_id {call.request_id!r} was already used for a different request"
        raise RefusedError(Reason.REQUEST_ID_REUSED, message)
    return _ADAPTERS[reply_type].validate_json(receipt.reply)


def receipted(log: SessionLog, call: Call, reply: Reply) -> Reply:
    if call.request_id:
        log.add_receipt(Receipt(call.request_id, call.digest, json.dumps(asdict(reply))))
    return reply
