"""Starts and stops a server."""

import ipaddress
import logging
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial

import grpc
from grpc_health.v1 import health, health_pb2_grpc
from grpc_health.v1.health_pb2 import HealthCheckResponse
from grpc_reflection.v1alpha import reflection
from platformdirs import user_data_path

from lexpact.agent.config import PRESETS, Preset
from lexpact.errors import LexpactError
from lexpact.language.deny_list import DenyList
from lexpact.limits import MAX_MESSAGE_BYTES
from lexpact.runtime.runtime import Budget, Runtime
from lexpact.server.access import Access
from lexpact.server.chores import repeating
from lexpact.server.gate import SERVICE, Gate
from lexpact.server.loading import Loaded, load
from lexpact.server.messages import info_response
from lexpact.server.metrics import Metrics
from lexpact.server.probes import serving_probes
from lexpact.server.servicer import Servicer
from lexpact.server.settings import Settings
from lexpact.server.tls import Certificates
from lexpact.store.database import Database

logger = logging.getLogger(__name__)

_GRACE_SECONDS = 20  # within Kubernetes' default of 30
_CHECK_SECONDS, _SWEEP_SECONDS = 1.0, 60.0
_UNQUEUED = 128  # a tenant's open calls beyond those in the queue, and threads for health checks
_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.so_reuseport", 0),  # or a second server would silently share the port
    # Robots' links drop silently, so both ends ping. By default, gRPC hangs up on such a client.
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.min_ping_interval_without_data_ms", 2000),
    ("grpc.http2.max_ping_strikes", 0),
    ("grpc.keepalive_time_ms", 60_000),
]


@dataclass(frozen=True)
class Addresses:
    grpc: str
    metrics: str


@contextmanager
def running_server(
    settings: Settings, loaded: Loaded | None = None, preset: Preset | None = None
) -> Iterator[Addresses]:
    """Serve until the block ends; then finish the calls in flight and snapshot the sessions."""
    _check_exposure(settings)
    access, denied = Access(settings.keys, settings.tenant_rate), DenyList(settings.deny_list)
    certificates, metrics = _certificates(settings), Metrics()
    ready, broken = threading.Event(), threading.Event()
    watched = [each for each in (access.keys, certificates) if each]
    metrics.gauge("ready", "Whether it is warm and its store answers.", ready.is_set)
    metrics.gauge(
        "reload_failing", "Bad key or TLS files.", lambda: any(w.failing for w in watched)
    )
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    with ExitStack() as stack:
        enter = stack.enter_context
        http_port = enter(
            serving_probes(settings.host, settings.metrics_port, metrics.registry, ready, broken)
        )
        store = settings.store or f"sqlite:///{user_data_path('lexpact') / 'store.db'}"
        database = enter(closing(Database(store, settings.store_wait)))
        loaded = loaded or load(settings)
        models = loaded.models(preset or PRESETS[settings.preset], denied, settings.batching)
        runtime = enter(closing(Runtime(models, loaded.parser, database, _budget(settings))))
        servicer = Servicer(runtime, info_response(settings, loaded))
        metrics.watch(runtime, servicer.verdicts)

        most_open, checks = settings.max_queue + _UNQUEUED, health.HealthServicer()
        threads = enter(ThreadPoolExecutor(2 * most_open + _UNQUEUED))
        server = grpc.server(
            threads, [Gate(servicer, access, metrics, most_open)], options=_OPTIONS
        )
        health_pb2_grpc.add_HealthServicer_to_server(checks, server)
        names = [SERVICE.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(names, server)
        port = _bind(server, f"{host}:{settings.port}", certificates)
        server.start()
        stack.callback(lambda: server.stop(_GRACE_SECONDS).wait())
        stack.callback(checks.enter_graceful_shutdown)
        stack.callback(ready.clear)

        check = partial(_check_health, database, loaded, ready, broken, checks)
        check()
        enter(repeating(check, _CHECK_SECONDS))
        for each in watched:
            enter(repeating(each.refresh, _CHECK_SECONDS))
        enter(repeating(runtime.janitor.sweep, _SWEEP_SECONDS))
        enter(repeating(runtime.janitor.scrub_if_owed, _CHECK_SECONDS))
        yield Addresses(f"{host}:{port}", f"http://{host}:{http_port}/metrics")


def _budget(settings: Settings) -> Budget:
    return Budget(
        cache_bytes=settings.cache_mb * 2**20,
        max_queue=settings.max_queue,
        max_rebuilds=settings.max_rebuilds,
        trial_ttl=settings.trial_ttl,
        retention=settings.retention_days and settings.retention_days * 24 * 3600,
    )


def _certificates(settings: Settings) -> Certificates | None:
    if settings.tls_cert and settings.tls_key:
        return Certificates(settings.tls_cert, settings.tls_key, settings.tls_client_ca)
    if settings.tls_cert or settings.tls_key or settings.tls_client_ca:
        raise LexpactError("TLS takes both --tls-cert and --tls-key.")
    return None


def _bind(server: grpc.Server, address: str, certificates: Certificates | None) -> int:
    try:
        if certificates:
            return server.add_secure_port(address, certificates.credentials())
        return server.add_insecure_port(address)
    except RuntimeError as error:
        raise LexpactError(f"Could not listen on {address}. Is it in use? Set --port.") from error


def _check_health(
    database: Database,
    loaded: Loaded,
    ready: threading.Event,
    broken: threading.Event,
    checks: health.HealthServicer,
) -> None:
    if not (broken.is_set() or loaded.is_sound()):
        logger.error("The GPU no longer computes. Only a restart mends that.")
        broken.set()
    if (answers := not broken.is_set() and database.answers()) == ready.is_set():
        return
    logger.info("Ready." if answers else "Not ready: the store takes no writes, or the GPU failed.")
    (ready.set if answers else ready.clear)()
    status = HealthCheckResponse.SERVING if answers else HealthCheckResponse.NOT_SERVING
    for name in ("", SERVICE.full_name):
        checks.set(name, status)


def _check_exposure(settings: Settings) -> None:
    try:
        found = socket.getaddrinfo(settings.host, None)
    except OSError as error:
        raise LexpactError(f"Could not resolve --host {settings.host!r}: {error}") from error
    if all(ipaddress.ip_address(address[0]).is_loopback for *_, address in found):
        return
    if not (settings.keys or settings.tls_client_ca or settings.trust_network):
        raise LexpactError(
            f"Without authentication, anyone who reaches {settings.host} could use every session. "
            "Pass --keys or --tls-client-ca, or --trust-network if a mesh authenticates callers."
        )
    if not (settings.tls_cert or settings.trust_network):
        logger.warning("Without --tls-cert, keys and photos cross the network unencrypted.")
