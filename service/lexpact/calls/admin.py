"""Undo, ForgetName, Reset and Delete: a partner takes back what they said, or has it erased."""

from collections.abc import Callable

from lexpact.calls.commit import commit
from lexpact.calls.forgetting import NameSearch
from lexpact.calls.replies import Changed
from lexpact.calls.requests import Call, ForgetCall, UndoCall
from lexpact.errors import Reason, RefusedError
from lexpact.pacing import checkpoint
from lexpact.runtime.runtime import Runtime
from lexpact.store import sessions
from lexpact.store.log import SessionLog
from lexpact.store.records import (
    Event,
    EventType,
    Head,
    Log,
    LogKey,
    Role,
    SessionKey,
    Trial,
    standing,
)

_EVENTS_AT_ONCE = 128


def undo(runtime: Runtime, call: UndoCall, only_teach: bool) -> Changed:
    with runtime.database.reading() as connection:
        log = SessionLog.of(connection, call.session).existing()
        trial, own = log.trial(call.trial_id), standing(log.events_of(call.trial_id))
    if trial.role is not Role.TEACH and only_teach:
        raise RefusedError(Reason.FORBIDDEN, "only a Teach is undone without an admin key")
    chosen = own
    if own and trial.role is Role.TEACH:
        chosen = _found(runtime, call, log.head, lambda search: search.taught_by(min(own))) | own
    return _undo(runtime, call, log.head, chosen)


def forget(runtime: Runtime, call: ForgetCall) -> Changed:
    with runtime.database.reading() as connection:
        head = SessionLog.of(connection, call.session).existing().head
    chosen = _found(runtime, call, head, lambda search: search.named(call.name))
    return _undo(runtime, call, head, chosen)


def reset(runtime: Runtime, call: Call) -> Changed:
    def write(log: SessionLog) -> Changed:
        log.replace(call.session, sessions.new_log(log.connection, call.session.tenant))
        return Changed(1)

    reply = commit(runtime.database, call, Changed, write, create=False)
    erase_discarded(runtime, call.session)
    return reply


def delete(runtime: Runtime, call: Call) -> Changed:
    """Its receipt is only a hash, since nothing of the session may remain."""
    tenant = call.session.tenant
    with runtime.database.writing() as connection:
        head = sessions.lock(connection, call.session)
        is_repeat = sessions.was_deleted(connection, tenant, call.digest)
        if head and not is_repeat:
            sessions.discard(connection, LogKey(tenant, head.log_id))
            if call.request_id:
                sessions.note_deletion(connection, tenant, call.digest)
    erase_discarded(runtime, call.session)
    return Changed(bool(head) or is_repeat)


def erase_discarded(runtime: Runtime, key: SessionKey) -> None:
    """The log that the session had, from memory and from the store."""
    runtime.agents.drop(key)
    runtime.janitor.erase_discarded(key.tenant)


def _found(
    runtime: Runtime, call: Call, head: Head, choose: Callable[[NameSearch], set[int]]
) -> Log:
    """It reads sentences, so it holds no lock."""
    tenant, events, trials = call.session.tenant, Log(), dict[str, Trial]()
    for after in range(0, head.last_event, _EVENTS_AT_ONCE):
        checkpoint()
        with runtime.database.reading() as connection:
            log = SessionLog(connection, tenant, head)
            events |= (some := log.events_between(after, after + _EVENTS_AT_ONCE))
            trials |= log.trials_of(some)
    events = standing(events)
    search = NameSearch(runtime.models, runtime.wording, runtime.looks, tenant, events, trials)
    return {number: events[number] for number in sorted(choose(search))}


def _undo(runtime: Runtime, call: Call, head: Head, chosen: Log) -> Changed:
    """Undoes the whole trial of each event that was chosen at `head`."""

    def write(log: SessionLog) -> Changed:
        if log.head.log_id != head.log_id:
            raise sessions.session_changed()
        events = standing(log.events_of(*{event.trial_id for event in chosen.values()}))
        by_trial: dict[str, tuple[int, ...]] = {}
        for number, event in events.items():
            by_trial[event.trial_id] = (*by_trial.get(event.trial_id, ()), number)
        if by_trial:
            log.append([Event(EventType.UNDO, i, undone=undone) for i, undone in by_trial.items()])
        return Changed(len(by_trial))

    reply = commit(runtime.database, call, Changed, write, create=False)
    runtime.learning.later(call.session)
    return reply
