"""`lexpact playground`"""

import ipaddress
import signal
import socket
import sys
from contextlib import ExitStack
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from lexpact.cli import options, remote
from lexpact.errors import LexpactError, RefusedError
from lexpact_client import AsyncClient

# Photos that scikit-image ships, all CC0 or in the public domain.
_SAMPLES = "chelsea.png", "coffee.png", "astronaut.png", "rocket.jpg"


def playground(
    host: Annotated[
        str, typer.Option(help="0.0.0.0 lets anyone on the network play.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    folder: Annotated[
        Path | None,
        typer.Option(file_okay=False, help="For the games. By default, in your data folder."),
    ] = None,
    address: Annotated[
        str | None, options.setting("address", "A running server. By default it starts its own.")
    ] = None,
    preset: options.Preset = "default",
    device: options.Device = "auto",
    api_key: remote.ApiKey = None,
    tls: remote.UseTls = None,
    ca: remote.Ca = None,
    cert: remote.Cert = None,
    cert_key: remote.CertKey = None,
) -> None:
    """Serve a web page for playing the repeated reference game, until Ctrl-C."""
    import uvicorn
    from platformdirs import user_data_path

    from lexpact.server.settings import Settings
    from lexpact_playground.app import create_app
    from lexpact_playground.archive import Archive
    from lexpact_playground.routes import Routes

    folder = (folder or user_data_path("lexpact") / "playground").absolute()
    archive, secure = Archive(folder), remote.tls_of(tls, ca, cert, cert_key)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # so that the server stops cleanly
    with ExitStack() as stack:
        listener = stack.enter_context(_listener(host, port))
        if address is None:
            from lexpact.server.server import running_server

            store = f"sqlite:///{folder / 'store.db'}"
            own = Settings(store=store, port=0, metrics_port=0, preset=preset, device=device)
            address, secure = stack.enter_context(running_server(own)).grpc, False
        samples = {name: (files("skimage") / "data" / name).read_bytes() for name in _SAMPLES}
        client = AsyncClient(address, api_key=api_key, tls=secure)
        bound, port = listener.getsockname()[:2]
        # On loopback, other names are refused, or any site could point its own here.
        local = ipaddress.ip_address(bound).is_loopback
        hosts = ["localhost", bound, host] if local else ["*"]
        app = create_app(Routes(client, archive, samples, _to_jpeg), hosts)
        print(f"Play at http://{host}:{port}/ with games saved in {folder}", flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def _listener(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port))
    except OSError as error:
        raise LexpactError(f"Could not listen on {host}:{port}; see --port. {error}") from error


def _to_jpeg(data: bytes) -> bytes:
    """Browsers can't show every format, and a download shouldn't tell where a photo was taken."""
    from lexpact.perception.photos import normalize_photo

    try:
        return normalize_photo(data)
    except RefusedError as error:
        raise ValueError(str(error)) from error
