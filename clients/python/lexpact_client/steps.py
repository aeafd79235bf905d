"""A call is written once, as a generator of steps that a thread or an event loop carries out."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable, Coroutine, Generator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec, TypeVar

Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")


@dataclass(frozen=True)
class Work:
    """Reads files or computes, so an event loop leaves it to a thread."""

    function: Callable[[], Any]

    def wait(self) -> Any:
        return self.function()

    async def wait_async(self) -> Any:
        return await asyncio.to_thread(self.function)


@dataclass(frozen=True)
class Rpc:
    method: Any
    request: Any
    options: dict[str, Any]

    def wait(self) -> Any:
        return self.method(self.request, **self.options)

    async def wait_async(self) -> Any:
        loop, done = asyncio.get_running_loop(), asyncio.Event()

        def wake(_: object) -> None:
            with suppress(RuntimeError):  # the loop has closed meanwhile
                loop.call_soon_threadsafe(done.set)

        future = self.method.future(self.request, **self.options)
        future.add_done_callback(wake)
        try:
            await done.wait()
        finally:
            future.cancel()  # a cancelled task frees the server too
        return future.result()


@dataclass(frozen=True)
class Pause:
    """Gives whether the client was closed meanwhile."""

    seconds: float
    closed: threading.Event

    def wait(self) -> bool:
        return self.closed.wait(self.seconds)

    async def wait_async(self) -> bool:
        await asyncio.sleep(self.seconds)
        return self.closed.is_set()


Steps = Generator[Work | Rpc | Pause, Any, Result]


def blocking(call: Callable[Arguments, Steps[Result]]) -> Callable[Arguments, Result]:
    @wraps(call)
    def method(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        with closing(call(*arguments, **keywords)) as steps:
            try:
                step = next(steps)
                while True:
                    try:
                        result = step.wait()
                    except Exception as error:
                        step = steps.throw(error)
                    else:
                        step = steps.send(result)
            except StopIteration as end:
                return end.value

    return method


def awaitable(
    call: Callable[Arguments, Steps[Result]],
) -> Callable[Arguments, Coroutine[Any, Any, Result]]:
    @wraps(call)
    async def method(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        with closing(call(*arguments, **keywords)) as steps:
            try:
                step = next(steps)
                while True:
                    try:
                        result = await step.wait_async()
                    except Exception as error:
                        step = steps.throw(error)
                    else:
                        step = steps.send(result)
            except StopIteration as end:
                return end.value

    return method
