"""A real server that lives as long as one command."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from tempfile import TemporaryDirectory

from lexpact.server.settings import Settings
from lexpact_client import Client

_TIMEOUT_SECONDS = 600  # a slow machine should make a benchmark slow, not fail it


@contextmanager
def scratch_client(settings: Settings) -> Iterator[Client]:
    """A client of a server on a free loopback port, whose store is deleted afterwards."""
    from lexpact.server.server import running_server

    with TemporaryDirectory(prefix="lexpact-") as folder:
        settings = replace(settings, store=f"sqlite:///{folder}/store.db", port=0, metrics_port=0)
        with (
            running_server(settings) as addresses,
            Client(addresses.grpc, timeout=_TIMEOUT_SECONDS) as client,
        ):
            yield client
