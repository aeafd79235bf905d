"""Divides a limited thing among tenants, so that some is always left for one more."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager


class Shares:
    """A tenant may hold half of what the others leave of twice `most`, and always one lot."""

    def __init__(self, most: int) -> None:
        self._most, self._held = most, Counter[str]()
        self._lock = threading.RLock()
        self.total = 0

    def held(self, tenant: str) -> int:
        return self._held[tenant]

    def allows(self, tenant: str, amount: int = 1) -> bool:
        own = self._held[tenant]
        return not own or own + amount <= self._most - (self.total - own) / 2

    def take(self, tenant: str, amount: int = 1) -> bool:
        with self._lock:
            if allowed := self.allows(tenant, amount):
                self._add(tenant, amount)
            return allowed

    def give_back(self, tenant: str, amount: int = 1) -> None:
        with self._lock:
            self._add(tenant, -amount)

    @contextmanager
    def trying(self, tenant: str) -> Iterator[bool]:
        """Holds one, if the tenant may."""
        taken = self.take(tenant)
        try:
            yield taken
        finally:
            self.give_back(tenant, taken)

    def _add(self, tenant: str, amount: int) -> None:
        self._held[tenant] += amount
        self.total += amount
