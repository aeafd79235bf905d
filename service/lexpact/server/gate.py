"""What happens around every RPC: the key, the tenant's limits, the status and the metrics."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError

from lexpact.errors import OverloadedError, Reason, RefusedError
from lexpact.runtime.shares import Shares
from lexpact.runtime.ticket import Ticket
from lexpact.server.access import Access, Caller
from lexpact.server.metrics import Metrics
from lexpact.server.servicer import Servicer
from lexpact.server.statuses import STATUS_OF, trailers
from lexpact_client.v1 import lexpact_pb2 as pb

logger = logging.getLogger(__name__)

SERVICE = pb.DESCRIPTOR.services_by_name["LexpactService"]
_METHODS = {f"/{SERVICE.full_name}/{method.name}": method for method in SERVICE.methods}


class Gate(grpc.GenericRpcHandler):
    """Takes every request as a stream of bytes.

    So it can refuse on the headers alone, without waiting for a message of up to 64 MiB, and say
    why a message doesn't parse.
    """

    def __init__(
        self, servicer: Servicer, access: Access, metrics: Metrics, most_open: int
    ) -> None:
        self._servicer, self._access, self._metrics = servicer, access, metrics
        self._open_calls = Shares(most_open)

    def service(self, details: grpc.HandlerCallDetails) -> grpc.RpcMethodHandler | None:
        if not (method := _METHODS.get(details.method)):
            return None
        if method.server_streaming:
            return grpc.stream_stream_rpc_method_handler(partial(self._stream, method))
        return grpc.stream_unary_rpc_method_handler(partial(self._answer, method))

    def _answer(
        self, method: MethodDescriptor, raw: Iterator[bytes], context: grpc.ServicerContext
    ) -> bytes:
        with self._handling(method.name, context) as caller:
            return self._call(method, raw, caller).SerializeToString()

    def _stream(
        self, method: MethodDescriptor, raw: Iterator[bytes], context: grpc.ServicerContext
    ) -> Iterator[bytes]:
        with self._handling(method.name, context) as caller:
            for reply in self._call(method, raw, caller):
                yield reply.SerializeToString()

    def _call(self, method: MethodDescriptor, raw: Iterator[bytes], caller: Caller) -> Any:
        parse = partial(_parsed, getattr(pb, method.input_type.name).FromString)
        requests = map(parse, raw)
        request = requests if method.client_streaming else parse(next(raw, b""))
        return getattr(self._servicer, method.name)(request, caller)

    @contextmanager
    def _handling(self, rpc: str, context: grpc.ServicerContext) -> Iterator[Caller]:
        ticket = Ticket("")
        try:
            grant = self._access.grant(rpc, context.invocation_metadata())
            self._access.charge(grant.tenant)
            ticket = Ticket(grant.tenant, context.time_remaining())
            if not context.add_callback(ticket.abandon):
                raise CancelledError
            with self._open_calls.trying(grant.tenant) as admitted:
                if not admitted:
                    raise OverloadedError(retry_after=0.5)
                yield Caller(grant, ticket)
        except RefusedError as error:
            self._abort(rpc, error, context, ticket)
        except (CancelledError, grpc.RpcError):
            self._metrics.count(rpc, "CANCELLED", None, ticket)
            # The deadline may have passed here a moment before it does for the caller.
            context.abort(grpc.StatusCode.DEADLINE_EXCEEDED, "the deadline passed")
        except Exception:
            logger.exception("%s failed.", rpc)
            failure = RefusedError(Reason.INTERNAL, "internal error; the server's log has more")
            self._abort(rpc, failure, context, ticket)
        self._metrics.count(rpc, "OK", None, ticket)

    def _abort(
        self, rpc: str, error: RefusedError, context: grpc.ServicerContext, ticket: Ticket
    ) -> None:
        self._metrics.count(rpc, STATUS_OF[error.reason].name, error.reason, ticket)
        context.set_trailing_metadata(trailers(error))
        context.abort(STATUS_OF[error.reason], str(error))


def _parsed(parse: Callable[[bytes], Any], data: bytes) -> Any:
    try:
        return parse(data)
    except (DecodeError, UnicodeDecodeError) as error:
        message = "the request doesn't parse; its text must be UTF-8, without lone surrogates"
        raise RefusedError(Reason.INVALID_FIELD, message) from error
