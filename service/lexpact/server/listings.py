"""Translates the pages of sessions, pacts and events into the proto's messages."""

from collections.abc import Sequence

from lexpact.calls.browsing import Entry, ShownPact
from lexpact.kinds import KindName
from lexpact.perception.colors import color_hsl
from lexpact.server.messages import timestamp
from lexpact.store.records import EventType
from lexpact.store.sessions import Listed
from lexpact_client.v1 import lexpact_pb2 as pb


def sessions(rows: Sequence[Listed], token: str) -> pb.ListSessionsResponse:
    listed = [
        pb.Session(
            session_id=row.session_id,
            events=row.last_event,
            create_time=timestamp(row.created_at),
            active_time=timestamp(row.active_at),
        )
        for row in rows
    ]
    return pb.ListSessionsResponse(sessions=listed, next_page_token=token)


def pacts(shown: Sequence[ShownPact], token: str, behind: bool) -> pb.ListPactsResponse:
    return pb.ListPactsResponse(pacts=map(_pact, shown), next_page_token=token, catching_up=behind)


def events(entries: Sequence[Entry], token: str) -> pb.ListEventsResponse:
    return pb.ListEventsResponse(events=map(_event, entries), next_page_token=token)


def _pact(shown: ShownPact) -> pb.Pact:
    thing = pb.Object(id=shown.thing.object_id, key=shown.thing.key)
    if shown.kind is KindName.COLOR:
        thing.color.hue, thing.color.saturation, thing.color.lightness = color_hsl(shown.content)
    elif shown.content:
        thing.image = shown.content
    return pb.Pact(
        words=shown.pact.words,
        object=thing,
        uses=shown.pact.uses,
        trial_id=shown.event.trial_id,
        use_time=timestamp(shown.event.created_at),
    )


def _event(entry: Entry) -> pb.Event:
    event, trial = entry.event, entry.trial
    ids = [shown.object_id for shown in trial.objects]
    return pb.Event(
        number=entry.number,
        type=f"EVENT_TYPE_{event.type.name}",
        create_time=timestamp(event.created_at),
        trial_id=event.trial_id,
        utterance=event.spoken or trial.utterance,
        context_ids=ids,
        target_id="" if trial.target is None else ids[trial.target],
        object_id=ids[event.target or 0] if event.type is EventType.OUTCOME else "",
        not_these=[ids[position] for position in event.excluded],
        undone=entry.undone,
        add=event.add,
    )
