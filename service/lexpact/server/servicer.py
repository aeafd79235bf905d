"""The handlers of the RPCs."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from tempfile import TemporaryFile
from typing import IO, Any, TypeVar

from lexpact.calls import admin, browsing, transfers, trials
from lexpact.calls.feedback import Verdict, feedback
from lexpact.calls.requests import Call, ForgetCall, ImportCall, Page, UndoCall, check_id
from lexpact.errors import OverloadedError, Reason, RefusedError
from lexpact.runtime.runtime import Runtime
from lexpact.runtime.shares import Shares
from lexpact.runtime.ticket import Ticket
from lexpact.server import listings, messages
from lexpact.server.access import Caller
from lexpact.store.records import SessionKey
from lexpact_client.v1 import lexpact_pb2 as pb

Result = TypeVar("Result")

_TRANSFERS = 4  # one tenant's exports and imports at once


class Servicer:
    def __init__(self, runtime: Runtime, info: pb.InfoResponse) -> None:
        self._runtime, self._info, self._transfers = runtime, info, Shares(_TRANSFERS)
        self.verdicts = Counter[Verdict]()

    def Speak(self, request: pb.SpeakRequest, caller: Caller) -> pb.SpeakResponse:
        call = messages.speak_call(caller.session(request.session_id), request)
        said = self._trial(trials.speak, call, caller.ticket)
        return messages.speak_response(call, said, caller.ticket)

    def Listen(self, request: pb.ListenRequest, caller: Caller) -> pb.ListenResponse:
        call = messages.listen_call(caller.session(request.session_id), request)
        heard = self._trial(trials.listen, call, caller.ticket)
        return messages.listen_response(heard, caller.ticket)

    def Teach(self, request: pb.TeachRequest, caller: Caller) -> pb.TeachResponse:
        call = messages.teach_call(caller.session(request.session_id), request)
        taught = self._trial(trials.teach, call, caller.ticket)
        return pb.TeachResponse(**vars(taught), timings=messages.timings(caller.ticket))

    def Clarify(self, request: pb.ClarifyRequest, caller: Caller) -> pb.ClarifyResponse:
        call = messages.clarify_call(caller.session(request.session_id), request)
        heard = self._trial(trials.clarify, call, caller.ticket)
        return pb.ClarifyResponse(heard=messages.listen_response(heard, caller.ticket))

    def Feedback(self, request: pb.FeedbackRequest, caller: Caller) -> pb.FeedbackResponse:
        call = messages.feedback_call(caller.session(request.session_id), request)
        number = self._here(caller, feedback, call, self.verdicts, caller.ticket).event_number
        return pb.FeedbackResponse(event_number=number, timings=messages.timings(caller.ticket))

    def Info(self, request: pb.InfoRequest, caller: Caller) -> pb.InfoResponse:
        return self._info

    def ListSessions(
        self, request: pb.ListSessionsRequest, caller: Caller
    ) -> pb.ListSessionsResponse:
        check_id("prefix", request.prefix, required=False)
        prefixes, page = [caller.grant.prefix, request.prefix], _page(request)
        found = self._here(caller, browsing.sessions, caller.grant.tenant, prefixes, page)
        return listings.sessions(*found)

    def ListPacts(self, request: pb.ListPactsRequest, caller: Caller) -> pb.ListPactsResponse:
        key, page, ticket = caller.session(request.session_id), _page(request), caller.ticket
        run = partial(browsing.pacts, self._runtime, key, page, request.with_photos, ticket)
        return listings.pacts(*self._queued(key, run, ticket))

    def ListEvents(self, request: pb.ListEventsRequest, caller: Caller) -> pb.ListEventsResponse:
        key = caller.session(request.session_id)
        return listings.events(*self._here(caller, browsing.history, key, _page(request)))

    def UndoTrial(self, request: pb.UndoTrialRequest, caller: Caller) -> pb.UndoTrialResponse:
        call = UndoCall(caller.session(request.session_id), request.request_id, request.trial_id)
        changed = self._here(caller, admin.undo, call, not caller.grant.admin)
        return pb.UndoTrialResponse(undone=bool(changed.count))

    def ForgetName(self, request: pb.ForgetNameRequest, caller: Caller) -> pb.ForgetNameResponse:
        call = ForgetCall(caller.session(request.session_id), request.request_id, request.name)
        return pb.ForgetNameResponse(trials_undone=self._here(caller, admin.forget, call).count)

    def ResetSession(
        self, request: pb.ResetSessionRequest, caller: Caller
    ) -> pb.ResetSessionResponse:
        call = Call(caller.session(request.session_id), request.request_id)
        self._here(caller, admin.reset, call)
        return pb.ResetSessionResponse()

    def DeleteSession(
        self, request: pb.DeleteSessionRequest, caller: Caller
    ) -> pb.DeleteSessionResponse:
        call = Call(caller.session(request.session_id), request.request_id)
        return pb.DeleteSessionResponse(existed=bool(self._here(caller, admin.delete, call).count))

    def ExportSession(
        self, request: pb.ExportSessionRequest, caller: Caller
    ) -> Iterator[pb.ExportSessionResponse]:
        with self._transfer(caller):
            chunks = transfers.export(self._runtime, caller.session(request.session_id))
            # The time that a slow reader takes isn't work.
            while chunk := self._here(caller, lambda _: next(chunks, None)):
                yield pb.ExportSessionResponse(chunk=chunk)

    def ImportSession(
        self, requests: Iterator[pb.ImportSessionRequest], caller: Caller
    ) -> pb.ImportSessionResponse:
        with self._transfer(caller):
            first = next(requests, pb.ImportSessionRequest())
            key = caller.session(first.session_id)
            with _received(first, requests, self._info.limits.max_import_bytes) as (file, digest):
                call = ImportCall(key, first.request_id, first.replace, digest)
                changed = self._here(caller, transfers.import_, call, file)
        return pb.ImportSessionResponse(events=changed.count)

    def _trial(self, work: Callable[..., Result], call: Call, ticket: Ticket) -> Result:
        run, places = partial(work, self._runtime, call, ticket), trials.places(self._runtime, call)
        return self._queued(call.session, run, ticket, places)

    def _queued(
        self, key: SessionKey, run: Callable[[], Result], ticket: Ticket, places: int = 1
    ) -> Result:
        """For work that needs the session's agent."""
        future = self._runtime.scheduler.submit(key, run, ticket, places)
        ticket.when_abandoned(future.cancel)
        return future.result()

    def _here(self, caller: Caller, work: Callable[..., Result], *arguments: Any) -> Result:
        """The session's row lock orders this work, so it waits for no update."""
        with self._runtime.pacer.working(caller.ticket):
            return work(self._runtime, *arguments)

    @contextmanager
    def _transfer(self, caller: Caller) -> Iterator[None]:
        with self._transfers.trying(caller.grant.tenant) as admitted:
            if not admitted:
                raise OverloadedError(retry_after=1)
            yield


def _page(request: pb.ListSessionsRequest | pb.ListPactsRequest | pb.ListEventsRequest) -> Page:
    return Page(request.page_size, request.page_token)


@contextmanager
def _received(
    first: pb.ImportSessionRequest, rest: Iterable[pb.ImportSessionRequest], limit: int
) -> Iterator[tuple[IO[bytes], str]]:
    """The whole export in a file, so that a slow sender holds no lock; and its SHA-256."""
    digest = hashlib.sha256()
    with TemporaryFile() as file:
        for message in chain([first], rest):
            if max(first.size_bytes, file.tell() + len(message.chunk)) > limit:
                problem = f"the export is over the limit of {limit:,} bytes"
                raise RefusedError(Reason.LIMIT_EXCEEDED, problem)
            digest.update(message.chunk)
            try:
                file.write(message.chunk)
                file.flush()
            except OSError as error:
                raise RefusedError(Reason.STORE_FULL, "no room to receive the export") from error
        yield file, digest.hexdigest()
