"""Streams a session to a file and back."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from lexpact_client.calls import Partner
from lexpact_client.checks import build
from lexpact_client.steps import Rpc, Steps, Work
from lexpact_client.v1 import lexpact_pb2 as pb

_CHUNK_BYTES = 2**20
_SECONDS = 600.0


def export_to(self: Partner, path: str | os.PathLike, *, timeout: float = _SECONDS) -> Steps[None]:
    """Write the history and photos to a private file, which appears only when it is whole."""
    request = build(pb.ExportSessionRequest, session_id=self.id)
    with tempfile.TemporaryDirectory(prefix=".lexpact-", dir=Path(path).parent) as folder:
        partial = Path(folder) / "export"
        partial.touch(mode=0o600)

        def attempt(stub: Any, options: dict[str, Any]) -> Steps[None]:
            parts = stub.ExportSession(request, **options)
            try:
                yield Work(lambda: _save(parts, partial))
            finally:
                parts.cancel()

        yield from self._connection.retried(attempt, request, timeout)
        partial.replace(path)


def import_from(
    self: Partner,
    path: str | os.PathLike,
    *,
    replace: bool = False,
    request_id: str | None = None,
    timeout: float = _SECONDS,
) -> Steps[int]:
    """Make this session from an export. Returns its number of events."""
    with Path(path).open("rb") as file:  # an error inside the stream would lose its cause
        size = file.seek(0, os.SEEK_END)
    first = self._stamped(pb.ImportSessionRequest(replace=replace, size_bytes=size), request_id)

    def parts() -> Iterator[pb.ImportSessionRequest]:
        yield first
        with Path(path).open("rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                yield pb.ImportSessionRequest(chunk=chunk)

    def attempt(stub: Any, options: dict[str, Any]) -> Steps[int]:
        return (yield Rpc(stub.ImportSession, parts(), options)).events

    return (yield from self._connection.retried(attempt, first, timeout, streamed_bytes=size))


def _save(parts: Iterable[pb.ExportSessionResponse], path: Path) -> None:
    with path.open("wb") as file:
        for part in parts:
            file.write(part.chunk)
        file.flush()
        os.fsync(file.fileno())  # the session may be deleted next
