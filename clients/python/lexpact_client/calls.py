"""The calls for one partner, which Session and AsyncSession have as methods."""

from __future__ import annotations

import time
import uuid
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from lexpact_client.checks import build, check_text
from lexpact_client.connection import Connection
from lexpact_client.errors import LexpactError
from lexpact_client.listings import Event, Pact, Pacts
from lexpact_client.objects import Appearance, Object, Objects
from lexpact_client.pages import Pages
from lexpact_client.results import Heard, Receipt, Said, Taught
from lexpact_client.steps import Steps, Work
from lexpact_client.uploads import Context, Uploads
from lexpact_client.v1 import lexpact_pb2 as pb


class Partner:
    def __init__(self, connection: Connection, session_id: str) -> None:
        self.id = session_id
        self._connection = connection

    def _stamped(self, request: Any, request_id: str | None) -> Any:
        check_text("session_id", self.id)
        check_text("request_id", request_id)
        request.session_id, request.request_id = self.id, request_id or str(uuid.uuid4())
        return request

    def _call(self, method: str, request: Any, request_id: str | None) -> Steps[Any]:
        return self._connection.call(method, self._stamped(request, request_id))

    def _show(
        self, method: str, request: Any, field: Any, objects: Objects, request_id: str | None
    ) -> Steps[Any]:
        """A call with `objects` in the request's `field`."""
        connection, request = self._connection, self._stamped(request, request_id)
        context = yield Work(lambda: Context(objects))
        sent = yield Work(lambda: context.write(field, request.frames, connection.uploads))
        deadline = time.monotonic() + connection.timeout
        try:
            reply = yield from connection.call(method, request)
        except LexpactError as error:
            if error.reason != "UNKNOWN_IMAGE":
                raise
            sent = yield Work(lambda: context.write(field, request.frames, Uploads()))
            reply = yield from connection.call(method, request, deadline - time.monotonic())
        connection.uploads.note(sent)
        return reply


def listen(
    self: Partner,
    utterance: str,
    objects: Objects,
    *,
    record: bool = True,
    request_id: str | None = None,
) -> Steps[Heard]:
    """Pick the object that the partner means."""
    request = build(pb.ListenRequest, utterance=utterance, record=record)
    reply = yield from self._show("Listen", request, request.objects, objects, request_id)
    return Heard.from_message(reply)


def clarify(
    self: Partner, trial: Heard | str, answer: str | None = None, *, request_id: str | None = None
) -> Steps[Heard]:
    """Guess again, given what the partner said next: "the white one", "yes" or "not that one".

    Without an answer, it gives the next-best guess after feedback with `not_these`.
    """
    request = build(pb.ClarifyRequest, trial_id=_id_of(trial), answer=answer)
    return Heard.from_message((yield from self._call("Clarify", request, request_id)).heard)


def speak(
    self: Partner,
    target: str,
    objects: Objects,
    *,
    alternatives: int = 0,
    record: bool = True,
    request_id: str | None = None,
) -> Steps[Said]:
    """Describe the object whose id is `target`."""
    request = build(pb.SpeakRequest, target_id=target, alternatives=alternatives, record=record)
    reply = yield from self._show("Speak", request, request.objects, objects, request_id)
    return Said.from_message(reply)


def feedback(
    self: Partner,
    trial: Heard | Said | str,
    *,
    target: str | None = None,
    selected: str | None = None,
    not_these: str | Iterable[str] | None = None,
    none_of_them: bool = False,
    utterance: str | None = None,
    replace: bool = False,
    request_id: str | None = None,
) -> Steps[Receipt]:
    """Tell how a trial ended, with exactly one of the first four keywords.

    `target` is what the partner meant, after listen; `selected` is what they picked, after
    speak. `utterance` gives the words that were really spoken. It takes `replace=True` to
    contradict earlier feedback.
    """
    if [target, selected, not_these, none_of_them or None].count(None) != 3:
        raise ValueError("give exactly one of target, selected, not_these and none_of_them")
    if isinstance(trial, Said) and target is not None:
        raise ValueError("after speak, say what the partner picked with selected=")
    if isinstance(trial, Heard) and selected is not None:
        raise ValueError("after listen, say what the partner meant with target=")
    request = build(
        pb.FeedbackRequest, trial_id=_id_of(trial), utterance=utterance, replace=replace
    )
    if none_of_them:
        request.none_of_them.SetInParent()
    elif not_these is not None:
        ids = [not_these] if isinstance(not_these, str) else list(not_these)
        for object_id in ids:
            check_text("an id in not_these", object_id)
        request.not_these.CopyFrom(pb.ObjectIds(ids=ids))
    else:
        check_text("the object's id", target or selected)
        request.object_id = target or selected or ""
    return Receipt.from_message((yield from self._call("Feedback", request, request_id)))


def teach(
    self: Partner,
    name: str,
    *views: Appearance | Object | Sequence[Appearance | Object] | Objects,
    add: bool = False,
    request_id: str | None = None,
) -> Steps[Taught]:
    """Name an object, from one or more views of it. Others lose the name, unless you `add`."""
    objects: dict[str, Any] = {}
    for given in views:
        if isinstance(given, Mapping):
            objects.update(given)
            continue
        for view in given if isinstance(given, list | tuple) else [given]:
            objects[str(len(objects) + 1)] = view
    request = build(pb.TeachRequest, name=name, add=add)
    reply = yield from self._show("Teach", request, request.views, objects, request_id)
    return Taught.from_message(reply)


def pacts(self: Partner, *, photos: bool = False) -> Steps[Pacts]:
    """The words that stand for objects."""
    request, found = build(pb.ListPactsRequest, session_id=self.id, with_photos=photos), []
    pages = Pages(self._connection, "ListPacts", request, lambda page: [page])
    while pages.more:
        found += list((yield from pages.fetch()))
    listed = [Pact.from_message(pact) for page in found for pact in page.pacts]
    return Pacts(listed, any(page.catching_up for page in found))


def history(self: Partner) -> Pages[Event]:
    request = build(pb.ListEventsRequest, session_id=self.id)
    return Pages(
        self._connection, "ListEvents", request, lambda p: map(Event.from_message, p.events)
    )


def undo(
    self: Partner, trial: Heard | Said | Taught | str, *, request_id: str | None = None
) -> Steps[bool]:
    """Unlearn a trial's feedback, or a teach. Returns whether there was any."""
    request = build(pb.UndoTrialRequest, trial_id=_id_of(trial))
    return (yield from self._call("UndoTrial", request, request_id)).undone


def forget(self: Partner, name: str, *, request_id: str | None = None) -> Steps[int]:
    """Undo every trial whose words hold the name. Returns how many."""
    request = build(pb.ForgetNameRequest, name=name)
    return (yield from self._call("ForgetName", request, request_id)).trials_undone


def reset(self: Partner, *, request_id: str | None = None) -> Steps[None]:
    """Erase all that the session holds."""
    yield from self._call("ResetSession", pb.ResetSessionRequest(), request_id)


def delete(self: Partner, *, request_id: str | None = None) -> Steps[bool]:
    """Erase the session itself. Returns whether it existed."""
    return (yield from self._call("DeleteSession", pb.DeleteSessionRequest(), request_id)).existed


def _id_of(trial: Heard | Said | Taught | str) -> str:
    trial_id = trial if isinstance(trial, str) else trial.trial_id
    if trial_id is None:
        raise ValueError("a call made with record=False has no trial")
    return trial_id
