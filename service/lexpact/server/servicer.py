"""The handlers of the RPCs."""

import hashlib
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from itertools import chain
from tempfile import TemporaryFile
from typing import IO, TypeVar

from grpc import ServicerContext as Context

from lexpact.errors import OverloadedError, Reason, RefusedError
from lexpact.server import listings, messages
from lexpact.server.access import session_of
from lexpact.server.gate import Gate
from lexpact.sessions.calls import Call, ForgetCall, ImportCall, Page, UndoCall, check_id
from lexpact.sessions.service import Sessions
from lexpact_client.v1 import lexpact_pb2 as pb
from lexpact_client.v1.lexpact_pb2_grpc import LexpactServiceServicer

Result = TypeVar("Result")

_TRANSFERS = 4  # exports and imports at once
_CHUNK_BYTES = 2**18


class Servicer(LexpactServiceServicer):
    def __init__(self, sessions: Sessions, info: pb.InfoResponse, gate: Gate) -> None:
        self._sessions, self._info, self._handling = sessions, info, gate.handling
        self._browsing, self._admin = sessions.browsing, sessions.admin
        self._transfers = threading.Semaphore(_TRANSFERS)

    def Speak(self, request: pb.SpeakRequest, context: Context) -> pb.SpeakResponse:
        with self._handling("Speak", context) as (grant, watch):
            call = messages.speak_call(session_of(grant, request.session_id), request)
            said = _await(self._sessions.speak(call, watch), context)
            return messages.speak_response(call, said, watch)

    def Listen(self, request: pb.ListenRequest, context: Context) -> pb.ListenResponse:
        with self._handling("Listen", context) as (grant, watch):
            call = messages.listen_call(session_of(grant, request.session_id), request)
            heard = _await(self._sessions.listen(call, watch), context)
            return messages.listen_response(heard, watch)

    def Feedback(self, request: pb.FeedbackRequest, context: Context) -> pb.FeedbackResponse:
        with self._handling("Feedback", context) as (grant, watch):
            call = messages.feedback_call(session_of(grant, request.session_id), request)
            number = self._sessions.feedback(call, watch).event_number
            return pb.FeedbackResponse(event_number=number, timings=messages.timings(watch))

    def Info(self, request: pb.InfoRequest, context: Context) -> pb.InfoResponse:
        with self._handling("Info", context):
            return self._info

    def Teach(self, request: pb.TeachRequest, context: Context) -> pb.TeachResponse:
        with self._handling("Teach", context) as (grant, watch):
            call = messages.teach_call(session_of(grant, request.session_id), request)
            taught = _await(self._sessions.teach(call, watch), context)
            return pb.TeachResponse(**vars(taught), timings=messages.timings(watch))

    def Clarify(self, request: pb.ClarifyRequest, context: Context) -> pb.ClarifyResponse:
        with self._handling("Clarify", context) as (grant, watch):
            call = messages.clarify_call(session_of(grant, request.session_id), request)
            heard = _await(self._sessions.clarify(call, watch), context)
            return pb.ClarifyResponse(heard=messages.listen_response(heard, watch))

    def ListSessions(
        self, request: pb.ListSessionsRequest, context: Context
    ) -> pb.ListSessionsResponse:
        with self._handling("ListSessions", context) as (grant, _):
            check_id("prefix", request.prefix, required=False)
            prefixes, page = (
                [grant.prefix, request.prefix],
                Page(request.page_size, request.page_token),
            )
            return listings.sessions(*self._browsing.sessions(grant.tenant, prefixes, page))

    def ListPacts(self, request: pb.ListPactsRequest, context: Context) -> pb.ListPactsResponse:
        with self._handling("ListPacts", context) as (grant, watch):
            key, page = (
                session_of(grant, request.session_id),
                Page(request.page_size, request.page_token),
            )
            found = self._browsing.pacts(key, page, request.with_photos, watch.remaining())
            return listings.pacts(*_await(found, context))

    def ListEvents(self, request: pb.ListEventsRequest, context: Context) -> pb.ListEventsResponse:
        with self._handling("ListEvents", context) as (grant, _):
            key, page = (
                session_of(grant, request.session_id),
                Page(request.page_size, request.page_token),
            )
            return listings.events(*self._browsing.history(key, page))

    def UndoTrial(self, request: pb.UndoTrialRequest, context: Context) -> pb.UndoTrialResponse:
        with self._handling("UndoTrial", context) as (grant, _):
            call = UndoCall(
                session_of(grant, request.session_id), request.request_id, request.trial_id
            )
            changed = self._admin.undo(call, only_teach=not grant.admin)
            return pb.UndoTrialResponse(undone=bool(changed.count))

    def ForgetName(self, request: pb.ForgetNameRequest, context: Context) -> pb.ForgetNameResponse:
        with self._handling("ForgetName", context) as (grant, _):
            call = ForgetCall(
                session_of(grant, request.session_id), request.request_id, request.name
            )
            return pb.ForgetNameResponse(trials_undone=self._admin.forget(call).count)

    def ResetSession(
        self, request: pb.ResetSessionRequest, context: Context
    ) -> pb.ResetSessionResponse:
        with self._handling("ResetSession", context) as (grant, _):
            self._admin.reset(Call(session_of(grant, request.session_id), request.request_id))
            return pb.ResetSessionResponse()

    def DeleteSession(
        self, request: pb.DeleteSessionRequest, context: Context
    ) -> pb.DeleteSessionResponse:
        with self._handling("DeleteSession", context) as (grant, _):
            call = Call(session_of(grant, request.session_id), request.request_id)
            return pb.DeleteSessionResponse(existed=bool(self._admin.delete(call).count))

    def ExportSession(
        self, request: pb.ExportSessionRequest, context: Context
    ) -> Iterator[pb.ExportSessionResponse]:
        with self._handling("ExportSession", context) as (grant, _), self._transfer():
            chunk = bytearray()
            for line in self._admin.export(session_of(grant, request.session_id)):
                if len(chunk) >= _CHUNK_BYTES:
                    yield pb.ExportSessionResponse(chunk=bytes(chunk))
                    chunk.clear()
                chunk += line
            yield pb.ExportSessionResponse(chunk=bytes(chunk))

    def ImportSession(
        self, requests: Iterator[pb.ImportSessionRequest], context: Context
    ) -> pb.ImportSessionResponse:
        with self._handling("ImportSession", context) as (grant, _), self._transfer():
            first = next(requests, pb.ImportSessionRequest())
            key = session_of(grant, first.session_id)
            with _received(first, requests, self._info.limits.max_import_bytes) as (file, digest):
                call = ImportCall(key, first.request_id, first.replace, digest)
                return pb.ImportSessionResponse(events=self._admin.import_(call, file).count)

    @contextmanager
    def _transfer(self) -> Iterator[None]:
        if not self._transfers.acquire(blocking=False):
            raise OverloadedError(retry_after=1)
        try:
            yield
        finally:
            self._transfers.release()


def _await(future: Future[Result], context: Context) -> Result:
    """Work whose caller has gone is skipped, if it hasn't started."""
    if not context.add_callback(future.cancel):
        future.cancel()
    return future.result()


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
