"""What a partner may do with their data: take some of it back, take it along, or have it erased."""

import time
from collections.abc import Callable, Iterator
from typing import IO

from lexpact.errors import Reason, RefusedError
from lexpact.language.names import core
from lexpact.language.requests import gist
from lexpact.language.text import plain
from lexpact.sessions import exports, transfer
from lexpact.sessions.agents import Agents
from lexpact.sessions.calls import Call, Changed, ForgetCall, ImportCall, UndoCall
from lexpact.sessions.database import Database
from lexpact.sessions.erasing import erase_contents, erase_session, erase_unused_looks
from lexpact.sessions.learning import Learning
from lexpact.sessions.log import SessionLog
from lexpact.sessions.receipts import earlier_reply, receipted
from lexpact.sessions.records import Event, EventType, Log, Role, SessionKey, standing
from lexpact.sessions.schema import deletions


class Custody:
    def __init__(self, database: Database, agents: Agents, learning: Learning) -> None:
        self._database, self._agents, self._learning = database, agents, learning

    def undo(self, call: UndoCall, only_teach: bool) -> Changed:
        def of_the_trial(log: SessionLog) -> Log:
            if log.trial(call.trial_id).role is not Role.TEACH and only_teach:
                raise RefusedError(Reason.FORBIDDEN, "only a Teach is undone without an admin key")
            return standing(log.events_of(call.trial_id))

        return self._undo(call, of_the_trial)

    def forget(self, call: ForgetCall) -> Changed:
        name = core(plain(gist(call.name)))

        def with_the_name(log: SessionLog) -> Log:
            events = standing(log.events_between(0, log.existing_head().last_event))
            return {n: e for n, e in events.items() if name <= set(e.phrases[0].casefold().split())}

        return self._undo(call, with_the_name)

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

    def _undo(self, call: Call, choose: Callable[[SessionLog], Log]) -> Changed:
        with self._database.writing() as connection:
            log = SessionLog(connection, call.session)
            log.existing_head(lock=True)
            if earlier := earlier_reply(log, call, Changed):
                return earlier
            by_trial: dict[str, list[int]] = {}
            for number, event in choose(log).items():
                by_trial.setdefault(event.trial_id, []).append(number)
            for trial_id, numbers in by_trial.items():
                log.append([Event(EventType.UNDO, trial_id, undone=tuple(numbers))])
            reply = receipted(log, call, Changed(len(by_trial)))
        self._learning.later(call.session)
        return reply

    def _erased(self, key: SessionKey) -> None:
        self._agents.drop(key)
        self._database.scrub()
