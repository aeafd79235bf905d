"""A real server that lives as long as one command."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from lexpact_client import Client

if TYPE_CHECKING:  # these import torch, which --help shouldn't wait for
    from lexpact.agent.config import Preset
    from lexpact.server.loading import Loaded
    from lexpact.server.settings import Settings

_TIMEOUT_SECONDS = 600  # a slow machine should make a benchmark slow, not fail it


@contextmanager
def scratch_client(
    settings: "Settings", loaded: "Loaded | None" = None, preset: "Preset | None" = None
) -> Iterator[Client]:
    """A client of a server on a free loopback port, whose store is deleted afterwards."""
    from lexpact.server.server import running_server

    with TemporaryDirectory(prefix="lexpact-") as folder:
        places = {"store": f"sqlite:///{folder}/store.db", "port": 0, "metrics_port": 0}
        with (
            running_server(settings.model_copy(update=places), loaded, preset) as addresses,
            Client(addresses.grpc, timeout=_TIMEOUT_SECONDS) as client,
        ):
            yield client
