"""Shows what the store holds, a page at a time."""

from concurrent.futures import Future
from typing import NamedTuple

import sqlalchemy as sql

from lexpact.agent.context import KindName
from lexpact.agent.memory import Pact
from lexpact.sessions.calls import Page
from lexpact.sessions.database import Database
from lexpact.sessions.learning import Learning
from lexpact.sessions.log import SessionLog, session_changed
from lexpact.sessions.looks import stored_content
from lexpact.sessions.records import Event, Role, SessionKey, Trial, TrialObject
from lexpact.sessions.scheduler import Scheduler
from lexpact.sessions.schema import sessions

_PHOTOS_PER_PAGE = 8  # stays under gRPC's default of 4 MB


class ShownPact(NamedTuple):
    pact: Pact
    event: Event  # its last use
    kind: KindName | None
    thing: TrialObject
    content: bytes  # empty for a photo that wasn't asked for


class Entry(NamedTuple):
    number: int
    event: Event
    trial: Trial
    undone: bool


class Browsing:
    """Each method also gives the next page's token, which is empty after the last page."""

    def __init__(self, database: Database, scheduler: Scheduler, learning: Learning) -> None:
        self._database, self._scheduler, self._learning = database, scheduler, learning

    def sessions(self, tenant: str, prefixes: list[str], page: Page) -> tuple[list[sql.Row], str]:
        name = sessions.c.session_id
        # Not LIKE, which has wildcards and, on SQLite, ignores case.
        starts = (sql.func.substr(name, 1, len(prefix)) == prefix for prefix in prefixes if prefix)
        query = sessions.select().where(sessions.c.tenant == tenant, name > page.token, *starts)
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(name).limit(page.count + 1)).all()
        more = len(rows) > page.count
        return list(rows[: page.count]), rows[-2].session_id if more else ""

    def history(self, key: SessionKey, page: Page) -> tuple[list[Entry], str]:
        with self._database.reading() as connection:
            session = SessionLog(connection, key)
            end = session.existing_head().last_event
            last = min(page.number + page.count, end)
            log = session.events_between(page.number, last)
            trials, undos = session.trials_of(log), session.undos_between(page.number, end)
        undone = {number for undo in undos.values() for number in undo.undone}
        entries = [Entry(n, event, trials[event.trial_id], n in undone) for n, event in log.items()]
        return entries, str(last) if last < end else ""

    def pacts(
        self, key: SessionKey, page: Page, photos: bool, seconds_left: float
    ) -> Future[tuple[list[ShownPact], str, bool]]:
        """From the latest used, and with whether the session is still catching up."""
        before, count = page.number, min(page.count, _PHOTOS_PER_PAGE) if photos else page.count

        def collect() -> tuple[list[ShownPact], str, bool]:
            with self._database.reading() as connection:
                SessionLog(connection, key).existing_head()
            agent, behind = self._learning.for_call(key, seconds_left)
            pacts = [pact for pact in agent.pacts() if not before or pact.event < before]
            with self._database.reading() as connection:
                shown = [_shown(connection, key, pact, photos) for pact in pacts[:count]]
            return shown, str(shown[-1].pact.event) if len(pacts) > count else "", behind

        return self._scheduler.submit(key, collect, patience=seconds_left)


def _shown(connection: sql.Connection, key: SessionKey, pact: Pact, photos: bool) -> ShownPact:
    session = SessionLog(connection, key)
    log = session.events_between(pact.event - 1, pact.event)
    if (event := log.get(pact.event)) is None or event.target is None:
        raise session_changed()
    trial = session.trials_of(log)[event.trial_id]
    thing, wanted = trial.objects[event.target], photos or trial.kind is KindName.COLOR
    content = stored_content(connection, key.tenant, thing.digest) if wanted else b""
    if trial.role is Role.TEACH:
        pact = pact._replace(words=trial.utterance)  # with its punctuation
    return ShownPact(pact, event, trial.kind, thing, content)
