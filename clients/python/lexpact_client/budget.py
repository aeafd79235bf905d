"""Keeps a client's retries from multiplying the load on a server that is failing."""

import threading
import time

_PER_SUCCESS = 0.1
_REFILL_SECONDS = 60  # from empty to full, without any success


class RetryBudget:
    def __init__(self, retries: int) -> None:
        self._most, self._left, self._at = retries, float(retries), time.monotonic()
        self._lock = threading.Lock()

    def spend(self) -> bool:
        """Takes one retry, if there is one."""
        with self._lock:
            now = time.monotonic()
            refill = self._most * (now - self._at) / _REFILL_SECONDS
            self._left, self._at = min(self._left + refill, self._most), now
            allowed = self._left >= 1
            self._left -= allowed
            return allowed

    def earn(self) -> None:
        with self._lock:
            self._left += _PER_SUCCESS
