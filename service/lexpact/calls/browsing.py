"""ListSessions, ListEvents and ListPacts.

Each also gives the next page's token, which is empty after the last page.
"""

from typing import NamedTuple

from lexpact.agent.memory import Pact
from lexpact.calls.requests import Page
from lexpact.kinds import KindName
from lexpact.runtime.runtime import Runtime
from lexpact.runtime.ticket import Ticket
from lexpact.store.log import SessionLog
from lexpact.store.photos import Photos
from lexpact.store.records import Event, Role, SessionKey, Trial, TrialObject
from lexpact.store.sessions import Listed, listed, session_changed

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


def sessions(
    runtime: Runtime, tenant: str, prefixes: list[str], page: Page
) -> tuple[list[Listed], str]:
    with runtime.database.reading() as connection:
        rows = listed(connection, tenant, prefixes, page.token, page.count + 1)
    return rows[: page.count], rows[-2].session_id if len(rows) > page.count else ""


def history(runtime: Runtime, key: SessionKey, page: Page) -> tuple[list[Entry], str]:
    with runtime.database.reading() as connection:
        session = SessionLog.of(connection, key).existing()
        end = session.head.last_event
        last = min(page.number + page.count, end)
        log = session.events_between(page.number, last)
        trials, undos = session.trials_of(log), session.undos_between(page.number, end)
    undone = {number for undo in undos.values() for number in undo.undone}
    entries = [Entry(n, event, trials[event.trial_id], n in undone) for n, event in log.items()]
    return entries, str(last) if last < end else ""


def pacts(
    runtime: Runtime, key: SessionKey, page: Page, photos: bool, ticket: Ticket
) -> tuple[list[ShownPact], str, bool]:
    """From the latest used, and with whether it is still catching up. Runs as the session's job."""
    before, count = page.number, min(page.count, _PHOTOS_PER_PAGE) if photos else page.count
    with runtime.database.reading() as connection:
        SessionLog.of(connection, key).existing()
    agent, behind = runtime.learning.for_call(key, ticket.remaining())
    found = [pact for pact in agent.pacts() if not before or pact.event < before]
    with runtime.database.reading() as connection:
        session = SessionLog.of(connection, key)
        shown = [_shown(session, pact, photos) for pact in found[:count]]
    return shown, str(shown[-1].pact.event) if len(found) > count else "", behind


def _shown(session: SessionLog, pact: Pact, photos: bool) -> ShownPact:
    log = session.events_between(pact.event - 1, pact.event)
    if (event := log.get(pact.event)) is None or event.target is None:
        raise session_changed()
    trial = session.trials_of(log)[event.trial_id]
    thing, content = trial.objects[event.target], b""
    if photos or trial.kind is KindName.COLOR:
        content = Photos(session.connection, session.key.tenant).content(thing.digest)
    if trial.role is Role.TEACH:
        pact = pact._replace(words=trial.utterance)  # with its punctuation
    return ShownPact(pact, event, trial.kind, thing, content)
