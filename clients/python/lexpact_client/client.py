"""The entry to a server."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator

from lexpact_client.budget import RetryBudget
from lexpact_client.channels import Tls
from lexpact_client.checks import build
from lexpact_client.connection import Connection
from lexpact_client.listings import SessionInfo
from lexpact_client.pages import Pages
from lexpact_client.results import Info
from lexpact_client.session import AsyncSession, Session
from lexpact_client.steps import Steps, awaitable, blocking
from lexpact_client.v1 import lexpact_pb2 as pb


class _Connected:
    def __init__(
        self,
        address: str = "localhost:50051",
        *,
        api_key: str | None = None,
        tls: Tls | bool | None = None,
        timeout: float = 60.0,
        retry_for: float = 10.0,
        retry_budget: int = 200,
    ) -> None:
        """With an `api_key`, `tls` is on by default unless the server is on this machine.

        `timeout` is the seconds for each call, and `retry_for` how long it is tried again after a
        passing failure. All calls together retry `retry_budget` times a minute.
        """
        budget = RetryBudget(retry_budget)
        self._connection = Connection(address, api_key, tls, timeout, retry_for, budget)

    def _info(self) -> Steps[Info]:
        """The server's version, models and limits."""
        return Info.from_message((yield from self._connection.call("Info", pb.InfoRequest())))

    def _sessions(self, prefix: str) -> Pages[SessionInfo]:
        return Pages(
            self._connection,
            "ListSessions",
            build(pb.ListSessionsRequest, prefix=prefix),
            lambda page: map(SessionInfo.from_message, page.sessions),
        )


class Client(_Connected):
    """A connection to a server, which threads may share."""

    info = blocking(_Connected._info)

    def session(self, session_id: str) -> Session:
        """One partner. No I/O happens until the session's first call."""
        return Session(self._connection, session_id)

    def sessions(self, prefix: str = "") -> Iterator[SessionInfo]:
        """The tenant's sessions, fetched a page at a time. It takes an admin key."""
        return iter(self._sessions(prefix))

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncClient(_Connected):
    """Client's methods, to await. It may be made before the event loop runs."""

    info = awaitable(_Connected._info)

    def session(self, session_id: str) -> AsyncSession:
        return AsyncSession(self._connection, session_id)

    def sessions(self, prefix: str = "") -> AsyncIterator[SessionInfo]:
        return aiter(self._sessions(prefix))

    async def close(self) -> None:
        self._connection.close()

    async def __aenter__(self) -> AsyncClient:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()
