"""Calls to a server, with their headers and their retries."""

from __future__ import annotations

import hashlib
import random
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

import grpc

from lexpact_client.budget import RetryBudget
from lexpact_client.channels import Channels, Tls
from lexpact_client.checks import check_api_key, check_size
from lexpact_client.errors import LexpactError, OverloadedError, from_rpc_error
from lexpact_client.steps import Pause, Rpc, Steps
from lexpact_client.uploads import Uploads

Result = TypeVar("Result")

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 1.5
# What gRPC or a proxy reports when a replica goes away in the middle of a call.
_CUT_OFF = (grpc.StatusCode.INTERNAL, grpc.StatusCode.CANCELLED)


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
        self._headers = []
        if api_key:
            check_api_key(api_key.strip())
            self._headers.append(("authorization", f"Bearer {api_key.strip()}"))
        self._channels = Channels(address, tls, has_key=bool(api_key))
        self.timeout, self._retry_for, self._budget = timeout, retry_for, budget
        self.uploads = Uploads()
        self._closed = threading.Event()

    def call(self, method: str, request: Any, timeout: float | None = None) -> Steps[Any]:
        def attempt(stub: Any, options: dict[str, Any]) -> Steps[Any]:
            return (yield Rpc(getattr(stub, method), request, options))

        return self.retried(attempt, request, timeout)

    def retried(
        self,
        attempt: Callable[[Any, dict[str, Any]], Steps[Result]],
        request: Any,
        timeout: float | None = None,
        streamed_bytes: int = 0,
    ) -> Steps[Result]:
        """Safe, because every call that writes has a request id. `streamed_bytes` follow it."""
        request_bytes, session_id = request.ByteSize(), getattr(request, "session_id", "")
        check_size(request_bytes)
        route = hashlib.sha256(session_id.encode()).hexdigest()[:16]
        headers = [*self._headers, *([("lexpact-route", route)] if session_id else [])]
        deadline = time.monotonic() + (timeout or self.timeout)
        backoff, give_up_at = _FIRST_PAUSE, None
        while True:
            try:
                options = {"timeout": deadline - time.monotonic(), "metadata": headers}
                with self._channels.stub_for(request_bytes + streamed_bytes) as stub:
                    result = yield from attempt(stub, options)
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
        self._channels.close()


def _is_passing(error: LexpactError) -> bool:
    if error.code is grpc.StatusCode.UNAVAILABLE or isinstance(error, OverloadedError):
        return True
    return error.code in _CUT_OFF and error.reason is None
