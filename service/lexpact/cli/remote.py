"""What the commands that call a running server share."""

import inspect
import json
from collections.abc import Callable
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from lexpact.cli.options import setting
from lexpact.errors import LexpactError
from lexpact_client import Client, Tls

SessionId = Annotated[str, typer.Argument(help="The session's id.")]
Json = Annotated[bool, typer.Option("--json", help="Print a JSON object on each line.")]
ApiKey = Annotated[str | None, setting("api-key", "A key for the server; best as a variable.")]
UseTls = Annotated[
    bool | None, typer.Option(help="By default, with --ca, --cert or a key for another host.")
]
Ca = Annotated[Path | None, setting("ca", "The PEM CA of the server's certificate.")]
Cert = Annotated[Path | None, setting("cert", "A PEM client certificate.")]
CertKey = Annotated[Path | None, setting("cert-key", "Its PEM key.")]


def tls_of(
    tls: bool | None, ca: Path | None, cert: Path | None, key: Path | None
) -> Tls | bool | None:
    if bool(cert) != bool(key):
        raise LexpactError("A client certificate takes both --cert and --cert-key.")
    return Tls(ca, cert, key) if ca or cert else tls


def _connect(
    address: Annotated[str, setting("address", "The server's host and port.")] = "localhost:50051",
    api_key: ApiKey = None,
    tls: UseTls = None,
    ca: Ca = None,
    cert: Cert = None,
    cert_key: CertKey = None,
) -> Client:
    return Client(address, api_key=api_key, tls=tls_of(tls, ca, cert, cert_key))


def connected(function: Callable[..., None]) -> Callable[..., None]:
    """The command gets the options of `_connect`, and its function gets the client."""
    shared = inspect.signature(_connect).parameters
    _, *own = inspect.signature(function).parameters.values()

    def command(**given: Any) -> None:
        with _connect(**{option: given.pop(option) for option in shared}) as client:
            function(client, **given)

    vars(command)["__signature__"] = inspect.Signature([*own, *shared.values()])
    command.__annotations__ = _connect.__annotations__ | function.__annotations__
    command.__name__, command.__doc__ = function.__name__, function.__doc__
    return command


def print_json(result: Any) -> None:
    print(json.dumps(asdict(result), default=datetime.isoformat))
