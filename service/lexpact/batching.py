"""Joins the calls that threads make at the same time into one."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Batcher(Generic[Item, Result]):
    """Nobody waits for company: a batch is whoever came while the one before it ran."""

    def __init__(self, run: Callable[[Sequence[Item]], Sequence[Result]]) -> None:
        self._run = run
        self._waiting: deque[tuple[Item, Future[Result]]] = deque()
        self._busy = False
        self._changed = threading.Condition()

    def __call__(self, item: Item) -> Result:
        own: Future[Result] = Future()
        with self._changed:
            self._waiting.append((item, own))
            self._changed.wait_for(lambda: own.done() or not self._busy)
            if own.done():
                return own.result()
            items, futures = zip(*self._waiting, strict=True)
            self._waiting.clear()
            self._busy = True
        self._settle(items, futures)
        with self._changed:
            self._busy = False
            self._changed.notify_all()
        return own.result()

    def _settle(self, items: Sequence[Item], futures: Sequence[Future[Result]]) -> None:
        try:
            results = self._run(items)
        except Exception as error:
            if len(items) == 1:
                futures[0].set_exception(error)
            else:  # one by one, so that only the culprit fails
                for item, future in zip(items, futures, strict=True):
                    self._settle([item], [future])
        else:
            for future, result in zip(futures, results, strict=True):
                future.set_result(result)
