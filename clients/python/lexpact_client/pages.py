"""A list that the server sends a page at a time."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from typing import Any, Generic, TypeVar

from lexpact_client.connection import Connection
from lexpact_client.steps import Steps, awaitable, blocking

Item = TypeVar("Item")


class Pages(Generic[Item]):
    def __init__(
        self,
        connection: Connection,
        method: str,
        request: Any,
        items_of: Callable[[Any], Iterable[Item]],
    ) -> None:
        self._connection, self._method, self._request = connection, method, request
        self._items_of = items_of
        self.more = True

    def fetch(self) -> Steps[Iterable[Item]]:
        page = yield from self._connection.call(self._method, self._request)
        self._request.page_token, self.more = page.next_page_token, bool(page.next_page_token)
        return self._items_of(page)

    def __iter__(self) -> Iterator[Item]:
        while self.more:
            yield from blocking(self.fetch)()

    async def __aiter__(self) -> AsyncIterator[Item]:
        while self.more:
            for item in await awaitable(self.fetch)():
                yield item
