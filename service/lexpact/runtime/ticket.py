"""Whom a piece of work is for, whether they still wait, and what its stages took."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future


class Ticket:
    def __init__(self, tenant: str, allowed: float = math.inf) -> None:
        self.tenant = tenant
        self.stages: dict[str, float] = {}  # seconds
        self._allowed = allowed  # seconds until the caller's deadline
        self._started = self._last = time.perf_counter()
        self._abandoned: Future[None] = Future()

    def abandon(self) -> None:
        self._abandoned.cancel()

    def when_abandoned(self, act: Callable[[], object]) -> None:
        self._abandoned.add_done_callback(lambda _: act())

    def is_wanted(self) -> bool:
        return self.remaining() > 0 and not self._abandoned.done()

    def lap(self, stage: str) -> None:
        """Give `stage` the time since the last lap."""
        now = time.perf_counter()
        self.stages[stage] = self.stages.get(stage, 0.0) + now - self._last
        self._last = now

    def remaining(self) -> float:
        return self._allowed - self.total()

    def total(self) -> float:
        return time.perf_counter() - self._started
