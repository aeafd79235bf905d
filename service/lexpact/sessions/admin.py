"""What a partner may do with their data: take some of it back, take it along, or have it erased."""

import time
from collections.abc import Callable, Iterator
from typing import IO

from lexpact.errors import Reason, RefusedError
from lexpact.sessions import exports, transfer
from lexpact.sessions.agents import Agents
from lexpact.sessions.calls import Call, Changed, ForgetCall, ImportCall, UndoCall
from lexpact.sessions.database import Database
from lexpact.sessions.erasing import erase_contents, erase_session, erase_unused_looks
from lexpact.sessions.forgetting import NameSearch
from lexpact.sessions.learning import Learning
from lexpact.sessions.log import SessionLog, session_changed
from lexpact.sessions.receipts import earlier_reply, receipted
from lexpact.sessions.records import Event, EventType, Head, Log, Role, SessionKey, Trial, standing
from lexpact.sessions.schema import deletions


class SessionAdmin:
    def __init__(
        self,
        database: Database,
        agents: Agents,
        learning: Learning,
        search: Callable[[str, Log, dict[str, Trial]], NameSearch],
    ) -> None:
        self._database, self._agents, self._learning = database, agents, learning
        self._search = search

    def undo(self, call: UndoCall, only_teach: bool) -> Changed:
        with self._database.reading() as connection:
            log = SessionLog(connection, call.session)
            head, trial = log.existing_head(), log.trial(call.trial_id)
            own = standing(log.events_of(call.trial_id))
        if trial.role is not Role.TEACH and only_teach:
            raise RefusedError(Reason.FORBIDDEN, "only a Teach is undone without an admin key")
        chosen = own
        if own and trial.role is Role.TEACH:
            chosen = self._found(call.session, lambda search: search.taught_by(min(own))) | own
        return self._undo(call, head, chosen)

    def forget(self, call: ForgetCall) -> Changed:
        with self._database.reading() as connection:
            head = SessionLog(connection, call.session).existing_head()
        return self._undo(call, head, self._found(call.session, lambda s: s.named(call.name)))

    def reset(self, call: Call) -> Changed:
        with self._database.writing() as connection:
            log = SessionLog(connection, call.session)
            log.existing_head(lock=True)
            if not (reply := earlier_reply(log, call, Changed)):
                erase_contents(connection, call.session)
                log.start_anew()
                reply = receipted(log, call, Changed(1))
        self._erased(call.session)
        return reply

    def delete(self, call: Call) -> Changed:
        """Its receipt is only a hash, since nothing of the session may remain."""
        receipt = {"tenant": call.session.tenant, "request_hash": call.digest}
        with self._database.writing() as connection:
            exists = SessionLog(connection, call.session).head(lock=True) is not None
            repeated = bool(connection.execute(deletions.select().filter_by(**receipt)).first())
            if exists and not repeated:
                erase_session(connection, call.session)
                if call.request_id:
                    connection.execute(deletions.insert(), receipt | {"created_at": time.time()})
        self._erased(call.session)
        return Changed(exists or repeated)

    def export(self, key: SessionKey) -> Iterator[bytes]:
        with self._database.reading() as connection:
            head = SessionLog(connection, key).existing_head()
        for line in transfer.exported(self._database, key, head):
            yield line.model_dump_json().encode() + b"\n"

    def import_(self, call: ImportCall, file: IO[bytes]) -> Changed:
        exports.check(file)
        with self._database.writing() as connection:
            log = SessionLog(connection, call.session)
            log.lock()
            if earlier := earlier_reply(log, call, Changed):
                return earlier
            if log.existing_head().last_event and not call.replace:
                message = "the session has learnt something already; set replace to overwrite it"
                raise RefusedError(Reason.SESSION_EXISTS, message)
            erase_contents(connection, call.session)
            log.start_anew()
            digests = transfer.insert(connection, call.session, file)
            erase_unused_looks(connection, call.session.tenant, digests)
            reply = receipted(log, call, Changed(log.existing_head().last_event))
        self._erased(call.session)
        self._learning.later(call.session)
        return reply

    def _found(self, key: SessionKey, choose: Callable[[NameSearch], set[int]]) -> Log:
        """It reads sentences, so it holds no lock."""
        with self._database.reading() as connection:
            log = SessionLog(connection, key)
            events = standing(log.events_between(0, log.existing_head().last_event))
            trials = log.trials_of(events)
        numbers = choose(self._search(key.tenant, events, trials))
        return {number: events[number] for number in sorted(numbers)}

    def _undo(self, call: Call, head: Head, chosen: Log) -> Changed:
        """Undoes the whole trial of each event that was chosen at `head`."""
        with self._database.writing() as connection:
            log = SessionLog(connection, call.session)
            if log.existing_head(lock=True).incarnation != head.incarnation:
                raise session_changed()
            if earlier := earlier_reply(log, call, Changed):
                return earlier
            trial_ids = dict.fromkeys(event.trial_id for event in chosen.values())
            by_trial = {i: events for i in trial_ids if (events := standing(log.events_of(i)))}
            for trial_id, events in by_trial.items():
                log.append([Event(EventType.UNDO, trial_id, undone=tuple(events))])
            reply = receipted(log, call, Changed(len(by_trial)))
        self._learning.later(call.session)
        return reply

    def _erased(self, key: SessionKey) -> None:
        self._agents.drop(key)
        self._database.scrub()
