"""`lexpact serve`"""

import logging
import signal
import sys
import threading
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from lexpact.cli import options
from lexpact.cli.options import setting
from lexpact.server.logs import LogFormat, configure_logging
from lexpact.server.settings import Settings

_PORTS = {"min": 0, "max": 65535}


def serve(
    store: Annotated[
        str | None,
        setting("store", "sqlite:///PATH or postgresql://... By default, in your data folder."),
    ] = None,
    store_wait: Annotated[
        float, setting("store-wait", "Seconds to wait for PostgreSQL at the start.", min=0)
    ] = Settings.store_wait,
    host: Annotated[str, setting("host", "The address for both ports.")] = Settings.host,
    port: Annotated[int, setting("port", "For gRPC.", **_PORTS)] = Settings.port,
    metrics_port: Annotated[
        int, setting("metrics-port", "For Prometheus.", **_PORTS)
    ] = Settings.metrics_port,
    keys: Annotated[Path | None, setting("keys", "A file from `lexpact add-key`.")] = None,
    tls_cert: Annotated[Path | None, setting("tls-cert", "A PEM certificate chain.")] = None,
    tls_key: Annotated[Path | None, setting("tls-key", "Its PEM key.")] = None,
    tls_client_ca: Annotated[
        Path | None, setting("tls-client-ca", "Require client certificates from this PEM CA.")
    ] = None,
    trust_network: Annotated[
        bool,
        setting("trust-network", "A mesh authenticates callers, so any host is allowed."),
    ] = False,
    preset: options.Preset = Settings.preset,
    device: options.Device = Settings.device,
    threads: Annotated[
        int | None, setting("threads", "Compute threads. By default, the CPU quota.", min=1)
    ] = None,
    prior: options.Prior = None,
    color_prior: options.ColorPrior = None,
    text_student: Annotated[
        Path | None, setting("text-student", "A text student's folder, for the shipped one.")
    ] = None,
    reader: options.Reader = None,
    scorer: options.Scorer = None,
    deny_list: Annotated[
        Path | None, setting("deny-list", "A file of words never to say, for the shipped one.")
    ] = None,
    spacy_model: Annotated[
        str | None, setting("spacy-model", "A pipeline's name or path, for en_core_web_sm.")
    ] = None,
    cache_mb: Annotated[
        int, setting("cache-mb", "Memory for sessions' weights, in MiB.", min=0)
    ] = Settings.cache_mb,
    max_queue: Annotated[
        int, setting("max-queue", "Calls that may wait; more are refused.", min=1)
    ] = Settings.max_queue,
    max_rebuilds: Annotated[
        int, setting("max-rebuilds", "Long sessions that are replayed at once.", min=1)
    ] = Settings.max_rebuilds,
    max_import_mb: Annotated[
        int, setting("max-import-mb", "The largest export to import, in MiB.", min=0)
    ] = Settings.max_import_mb,
    tenant_rate: Annotated[
        float, setting("tenant-rate", "Calls a second from one tenant.", min=0.01)
    ] = Settings.tenant_rate,
    batching: Annotated[
        bool,
        typer.Option(envvar="LEXPACT_BATCHING", help="Off, replay is bit-exact under load too."),
    ] = Settings.batching,
    trial_ttl: Annotated[
        float, setting("trial-ttl", "Seconds for which a trial takes feedback.", min=0, max=1e9)
    ] = Settings.trial_ttl,
    retention_days: Annotated[
        float | None, setting("retention-days", "Delete sessions idle this long.", min=0.001)
    ] = None,
    log_format: Annotated[LogFormat, setting("log-format", "For standard error.")] = "text",
) -> None:
    """Run the gRPC server until SIGTERM or Ctrl-C."""
    settings = Settings(**{name: value for name, value in locals().items() if name != "log_format"})
    configure_logging(log_format)
    # Process 1 of a container would otherwise ignore it while the models load.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    from lexpact.server.server import running_server

    tell = logging.getLogger(__name__).info if log_format == "json" else partial(print, flush=True)
    with running_server(settings) as addresses:
        stop = threading.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: stop.set())
        tell(f"Serving on {addresses.grpc}, with metrics at {addresses.metrics}")
        while not stop.wait(0.2):  # a signal that lands on another thread can't end a plain wait
            pass
    tell("Stopped.")
