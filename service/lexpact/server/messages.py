"""Translates between the proto's messages and the sessions' calls."""

from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp

from lexpact import __version__, limits
from lexpact.agent.belief import Outcome
from lexpact.calls.replies import Heard, Said
from lexpact.calls.requests import ClarifyCall, FeedbackCall, ListenCall, SpeakCall, TeachCall
from lexpact.errors import Reason, RefusedError
from lexpact.runtime.ticket import Ticket
from lexpact.server.loading import Loaded
from lexpact.server.objects import shown_objects
from lexpact.server.settings import Settings
from lexpact.store.records import SessionKey
from lexpact_client.v1 import lexpact_pb2 as pb


def listen_call(key: SessionKey, request: pb.ListenRequest) -> ListenCall:
    return ListenCall(**_trial_fields(key, request), utterance=request.utterance)


def speak_call(key: SessionKey, request: pb.SpeakRequest) -> SpeakCall:
    fields = _trial_fields(key, request)
    return SpeakCall(**fields, target_id=request.target_id, alternatives=request.alternatives)


def feedback_call(key: SessionKey, request: pb.FeedbackRequest) -> FeedbackCall:
    verdict = request.WhichOneof("verdict")
    if verdict is None:
        message = "feedback needs one of object_id, not_these and none_of_them"
        raise RefusedError(Reason.INVALID_FIELD, message)
    return FeedbackCall(
        key,
        request.request_id,
        request.trial_id,
        object_id=request.object_id if verdict == "object_id" else None,
        not_these=tuple(request.not_these.ids) if verdict == "not_these" else None,
        utterance=request.utterance if request.HasField("utterance") else None,
        replace=request.replace,
    )


def teach_call(key: SessionKey, request: pb.TeachRequest) -> TeachCall:
    for number, view in enumerate(request.views[: limits.MAX_OBJECTS + 1], start=1):
        view.id = view.id or str(number)
    views = shown_objects(request.views, request.frames)
    return TeachCall(key, request.request_id, views, request.name, request.add)


def clarify_call(key: SessionKey, request: pb.ClarifyRequest) -> ClarifyCall:
    answer = request.answer if request.HasField("answer") else None
    return ClarifyCall(key, request.request_id, request.trial_id, answer)


def listen_response(heard: Heard, ticket: Ticket) -> pb.ListenResponse:
    chances, ids = heard.probabilities, list(heard.probabilities)
    choice = max(chances, key=chances.__getitem__) if heard.outcome is Outcome.MATCH else None
    response = pb.ListenResponse(
        outcome=f"OUTCOME_{heard.outcome}",
        choice=choice,
        choices=[choice] if choice else [ids[row] for row in heard.several],
        reason=f"DOUBT_{heard.reason or 'UNSPECIFIED'}",
        candidates=[pb.Candidate(id=name, probability=p) for name, p in chances.items()],
        understood_as=heard.understood_as,
        **_trial_reply_fields(heard, ticket),
    )
    if heard.question:
        response.question.text = heard.question.text
        for option in heard.question.options:
            response.question.options.add(id=ids[option.row], words=option.words)
    return response


def speak_response(call: SpeakCall, said: Said, ticket: Ticket) -> pb.SpeakResponse:
    best, *alternatives = said.utterances
    return pb.SpeakResponse(
        utterance=best,
        alternatives=alternatives,
        confusable_ids=[call.ids[row] for row in said.confusable],
        **_trial_reply_fields(said, ticket),
    )


def info_response(settings: Settings, loaded: Loaded) -> pb.InfoResponse:
    return pb.InfoResponse(
        version=__version__,
        preset=settings.preset,
        priors=[
            pb.Prior(kind=name, sha256=kind.sha256, encoder=kind.encoder.name)
            for name, kind in loaded.kinds.items()
        ],
        device=loaded.device.type,
        providers=loaded.providers,
        limits=pb.Limits(
            max_objects=limits.MAX_OBJECTS,
            max_text_chars=limits.MAX_TEXT_CHARS,
            max_id_chars=limits.MAX_ID_CHARS,
            max_image_pixels=limits.MAX_IMAGE_PIXELS,
            max_message_bytes=limits.MAX_MESSAGE_BYTES,
            max_alternatives=limits.MAX_ALTERNATIVES,
            max_views=limits.MAX_VIEWS,
            trial_ttl_seconds=settings.trial_ttl,
            max_import_bytes=settings.max_import_mb * 2**20,
            tenant_calls_per_second=settings.tenant_rate,
        ),
    )


def timestamp(seconds: float) -> Timestamp:
    stamp = Timestamp()
    stamp.FromMilliseconds(int(seconds * 1000))
    return stamp


def timings(ticket: Ticket) -> pb.Timings:
    seconds = ticket.stages | {"total": ticket.total()}
    return pb.Timings(**{f"{stage}_ms": 1000 * value for stage, value in seconds.items()})


def _trial_fields(key: SessionKey, request: pb.ListenRequest | pb.SpeakRequest) -> dict[str, Any]:
    return {
        "session": key,
        "request_id": request.request_id,
        "objects": shown_objects(request.objects, request.frames),
        "record": request.record or not request.HasField("record"),
    }


def _trial_reply_fields(reply: Heard | Said, ticket: Ticket) -> dict[str, Any]:
    return {
        "trial_id": reply.trial_id,
        "expire_time": None if reply.expires_at is None else timestamp(reply.expires_at),
        "catching_up": reply.catching_up,
        "timings": timings(ticket),
    }
