"""The channel to a server, with its credentials and its retries."""

from __future__ import annotations

import hashlib
import ipaddress
import os
import random
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import grpc

from lexpact_client.budget import RetryBudget
from lexpact_client.errors import LexpactError, OverloadedError, from_rpc_error
from lexpact_client.limits import MAX_MESSAGE_BYTES
from lexpact_client.steps import Pause, Rpc, Steps
from lexpact_client.uploads import Uploads
from lexpact_client.v1.lexpact_pb2_grpc import LexpactServiceStub

Result = TypeVar("Result")

_CHANNEL_OPTIONS = [
    ("grpc.max_send_message_length", MAX_MESSAGE_BYTES),
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.max_reconnect_backoff_ms", 2000),  # the default leaves a restarted server for minutes
]
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 1.5
# What gRPC or a proxy reports when a replica goes away in the middle of a call.
_CUT_OFF = (grpc.StatusCode.INTERNAL, grpc.StatusCode.CANCELLED)


@dataclass(frozen=True)
class Tls:
    """Paths of PEM files. Without `ca`, gRPC's own roots are trusted. The others are for mTLS."""

    ca: str | os.PathLike | None = None
    cert: str | os.PathLike | None = None
    key: str | os.PathLike | None = None

    def credentials(self) -> grpc.ChannelCredentials:
        if bool(self.cert) != bool(self.key):
            raise ValueError("a client certificate takes both cert and key")
        files = (
            Path(path).read_bytes() if path else None for path in (self.ca, self.key, self.cert)
        )
        return grpc.ssl_channel_credentials(*files)


class Connection:
    def __init__(
        self,
        address: str,
        api_key: str | None,
        tls: Tls | bool | None,
        timeout: float,
        retry_for: float,
        budget: RetryBudget,
    ) -> None:
        if tls is None:  # a key leaves this machine in the clear only if the caller says so
            tls = bool(api_key) and not _is_loopback(address)
        if tls:
            credentials = (Tls() if tls is True else tls).credentials()
            self._channel = grpc.secure_channel(address, credentials, _CHANNEL_OPTIONS)
        else:
            self._channel = grpc.insecure_channel(address, _CHANNEL_OPTIONS)
        self.stub = LexpactServiceStub(self._channel)
        self._headers = [("authorization", f"Bearer {api_key.strip()}")] if api_key else []
        self.timeout, self._retry_for, self._budget = timeout, retry_for, budget
        self.uploads = Uploads()
        self._closed = threading.Event()

    def call(self, method: str, request: Any, timeout: float | None = None) -> Steps[Any]:
        def attempt(options: dict[str, Any]) -> Steps[Any]:
            return (yield Rpc(getattr(self.stub, method), request, options))

        return self.retried(attempt, getattr(request, "session_id", ""), timeout)

    def retried(
        self,
        attempt: Callable[[dict[str, Any]], Steps[Result]],
        session_id: str,
        timeout: float | None = None,
    ) -> Steps[Result]:
        """Safe, because every call that writes has a request id."""
        route = hashlib.sha256(session_id.encode()).hexdigest()[:16]
        headers = [*self._headers, *([("lexpact-route", route)] if session_id else [])]
        deadline = time.monotonic() + (timeout or self.timeout)
        backoff, give_up_at = _FIRST_PAUSE, None
        while True:
            try:
                options = {"timeout": deadline - time.monotonic(), "metadata": headers}
                result = yield from attempt(options)
                self._budget.earn()
                return result
            except grpc.RpcError as failure:
                error = from_rpc_error(failure)
            give_up_at = give_up_at or min(time.monotonic() + self._retry_for, deadline)
            pause = backoff * random.uniform(0.5, 1.5)
            if isinstance(error, OverloadedError):
                pause = max(pause, error.retry_after)
            if (
                not _is_passing(error)
                or time.monotonic() + pause >= give_up_at
                or not self._budget.spend()
                or (yield Pause(pause, self._closed))
            ):
                raise error
            backoff = min(2 * backoff, _LONGEST_PAUSE)

    def close(self) -> None:
        self._closed.set()
        self._channel.close()


def _is_passing(error: LexpactError) -> bool:
    if error.code is grpc.StatusCode.UNAVAILABLE or isinstance(error, OverloadedError):
        return True
    return error.code in _CUT_OFF and error.reason is None


def _is_loopback(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
