"""The plain HTTP port: metrics, and the probes, which Kubernetes can't make over gRPC with TLS."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import CollectorRegistry, start_http_server

from lexpact.errors import LexpactError


@contextmanager
def serving_probes(
    host: str,
    port: int,
    registry: CollectorRegistry,
    ready: threading.Event,
    broken: threading.Event,
) -> Iterator[int]:
    try:
        http, _ = start_http_server(port, host, registry)
    except OSError as error:
        raise LexpactError(f"Could not use port {port}: {error}. Set --metrics-port.") from error
    metrics = http.get_app()

    def route(request: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        if metrics and request["PATH_INFO"] not in ("/healthz", "/readyz"):
            return metrics(request, start)
        well = not broken.is_set() if request["PATH_INFO"] == "/healthz" else ready.is_set()
        start(status := "200 OK" if well else "503 Not Ready", [("Content-Type", "text/plain")])
        return [f"{status}\n".encode()]

    http.set_app(route)
    with http:
        try:
            yield http.server_port
        finally:
            http.shutdown()
