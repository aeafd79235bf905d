"""One partner, for threads or for asyncio. calls.py and transfers.py have the methods."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator

from lexpact_client import calls, transfers
from lexpact_client.listings import Event
from lexpact_client.steps import awaitable, blocking


class Session(calls.Partner):
    """Each call that writes gets a new request id, unless you pass one."""

    listen = blocking(calls.listen)
    clarify = blocking(calls.clarify)
    speak = blocking(calls.speak)
    feedback = blocking(calls.feedback)
    teach = blocking(calls.teach)
    pacts = blocking(calls.pacts)
    undo = blocking(calls.undo)
    forget = blocking(calls.forget)
    reset = blocking(calls.reset)
    delete = blocking(calls.delete)
    export_to = blocking(transfers.export_to)
    import_from = blocking(transfers.import_from)

    def history(self) -> Iterator[Event]:
        """From the first event, fetched a page at a time."""
        return iter(calls.history(self))


class AsyncSession(calls.Partner):
    """Session's methods, to await."""

    listen = awaitable(calls.listen)
    clarify = awaitable(calls.clarify)
    speak = awaitable(calls.speak)
    feedback = awaitable(calls.feedback)
    teach = awaitable(calls.teach)
    pacts = awaitable(calls.pacts)
    undo = awaitable(calls.undo)
    forget = awaitable(calls.forget)
    reset = awaitable(calls.reset)
    delete = awaitable(calls.delete)
    export_to = awaitable(transfers.export_to)
    import_from = awaitable(transfers.import_from)

    def history(self) -> AsyncIterator[Event]:
        """From the first event, for `async for`."""
        return aiter(calls.history(self))
