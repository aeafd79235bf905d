"""The gRPC channels to a server: their encryption, and how they notice a dead link."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc

from lexpact_client.addresses import is_on_this_machine
from lexpact_client.limits import MAX_MESSAGE_BYTES
from lexpact_client.v1.lexpact_pb2_grpc import LexpactServiceStub

Options = list[tuple[str, Any]]

# The timeout is over the 5 s for which an idle client of an old grpcio leaves a reply unread.
_PING_SECONDS, _PING_TIMEOUT_SECONDS = 4, 8
_LARGE_BYTES = 2**14  # a smaller request holds no ping up for long, even on a thin link

_OPTIONS: Options = [
    ("grpc.max_send_message_length", MAX_MESSAGE_BYTES),
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.max_reconnect_backoff_ms", 2000),  # the default leaves a restarted server for minutes
    ("grpc.min_reconnect_backoff_ms", 1000 * _PING_TIMEOUT_SECONDS),  # the timeout to connect
]
_KEEPALIVE: Options = [
    ("grpc.keepalive_time_ms", 1000 * _PING_SECONDS),
    ("grpc.keepalive_timeout_ms", 1000 * _PING_TIMEOUT_SECONDS),
    ("grpc.http2.ping_timeout_ms", 1000 * _PING_TIMEOUT_SECONDS),  # a new grpcio goes by this one
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.max_pings_without_data", 0),
    # A ping that probes the bandwidth would time out behind a slow download, so fix the window.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 4 * 2**20),
]
_OWN_CONNECTION: Options = [("grpc.use_local_subchannel_pool", 1)]
_NO_PROXY: Options = [
    ("grpc.enable_http_proxy", 0),
    ("grpc.address_http_proxy_enabled_addresses", ""),
]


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


class Channels:
    """Calls share one channel, which pings the server and reconnects if no answer comes.

    A ping waits behind an upload, so on a thin link it times out as on a dead one. After that,
    each large request gets a channel of its own without pings, until one is quick again.
    """

    def __init__(self, address: str, tls: Tls | bool | None, has_key: bool) -> None:
        self._address, self._is_local = address, is_on_this_machine(address)
        if tls is None:  # a key leaves this machine in the clear only if the caller says so
            tls = has_key and not self._is_local
        self._credentials = (Tls() if tls is True else tls).credentials() if tls else None
        shared = self._dial(_KEEPALIVE)
        self._shared_stub, self._open = LexpactServiceStub(shared), {shared}
        self._uploads_are_slow = self._is_closed = False

    @contextmanager
    def stub_for(self, request_bytes: int) -> Iterator[Any]:
        """For one attempt at a call, which must end inside the block."""
        if request_bytes < _LARGE_BYTES:
            yield self._shared_stub
            return
        started, goes_alone = time.monotonic(), self._uploads_are_slow and not self._is_closed
        try:
            with self._own_stub() if goes_alone else nullcontext(self._shared_stub) as stub:
                yield stub
        except grpc.RpcError as failure:
            self._note_upload(time.monotonic() - started, failure.code())
            raise
        self._note_upload(time.monotonic() - started, grpc.StatusCode.OK)

    def close(self) -> None:
        self._is_closed = True
        for channel in self._open.copy():
            channel.close()

    def _note_upload(self, seconds: float, status: grpc.StatusCode) -> None:
        was_quick, was_cut_off = seconds < _PING_SECONDS, status is grpc.StatusCode.UNAVAILABLE
        if was_cut_off and not was_quick:
            self._uploads_are_slow = True
        elif was_quick and not was_cut_off:
            self._uploads_are_slow = False

    @contextmanager
    def _own_stub(self) -> Iterator[Any]:
        with self._dial(_OWN_CONNECTION) as channel:
            self._open.add(channel)
            try:
                yield LexpactServiceStub(channel)
            finally:
                self._open.discard(channel)

    def _dial(self, options: Options) -> grpc.Channel:
        if self._credentials:
            return grpc.secure_channel(self._address, self._credentials, _OPTIONS + options)
        if self._is_local:  # gRPC would send even this through a proxy on another machine
            options = options + _NO_PROXY
        return grpc.insecure_channel(self._address, _OPTIONS + options)
