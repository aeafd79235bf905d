"""Shares the processor between tenants by the time that their work takes, as fair queueing does.

Threads can't be preempted, so a tenant that has had more than its share waits at its next
checkpoint. While only one tenant has work, nothing waits.
"""

import math
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from lexpact.pacing import Pace, checkpoint, paced
from lexpact.runtime.ticket import Ticket

_HEAD_START = 0.5  # seconds of work that a tenant may come back with, over the least served
_SLACK = 0.2  # seconds by which a tenant may lead, or work after a rest, without waiting
_EXPECTED = 5.0  # seconds after its last job, for which a core is kept free for a tenant
_POLL, _POLL_BEHIND = 0.02, 0.25  # seconds, for the first of a tenant's waiting jobs and the rest


@dataclass(eq=False)
class _Account:
    served: float = -math.inf  # seconds, on a clock that all accounts share
    rested: float = 0.0  # what it had been served when it last had no job
    jobs: int = 0
    running: int = 0
    last_job: float = 0.0
    waiting: deque[threading.Event] = field(default_factory=deque)


class Pacer:
    def __init__(self, cores: int) -> None:
        self._most_running = max(cores - 1, 1)
        self._accounts: dict[str, _Account] = {}
        self._clock = 0.0  # what the least served tenant with work has had
        self._charged_at = time.monotonic()
        self._lock = threading.Lock()

    @property
    def jobs(self) -> int:
        with self._lock:
            return sum(account.jobs for account in self._accounts.values())

    @contextmanager
    def working(self, ticket: Ticket) -> Iterator[None]:
        """Starts with a checkpoint."""
        with self._lock:
            self._charge()
            account = self._accounts.setdefault(ticket.tenant, _Account())
            if not account.jobs:
                head_start = _HEAD_START * any(other.jobs for other in self._accounts.values())
                account.rested = account.served = max(account.served, self._clock - head_start)
            account.jobs += 1
            account.running += 1
        try:
            with paced(Pace(lambda: self._give_way(account, ticket), ticket.is_wanted)):
                checkpoint()
                yield
        finally:
            with self._lock:
                self._charge()
                account.jobs -= 1
                account.running -= 1
                account.last_job = time.monotonic()
                self._wake()

    def _give_way(self, account: _Account, ticket: Ticket) -> None:
        """A tenant's jobs take turns, so its own short ones get past its long ones."""
        with self._lock:
            self._charge()
            if not account.waiting and self._may_run(account, account.running - 1):
                return
            account.running -= 1
            account.waiting.append(turn := threading.Event())
            self._wake()
        while True:
            with self._lock:
                self._charge()
                is_first = account.waiting[0] is turn
                if (is_first and self._may_run(account, account.running)) or not ticket.is_wanted():
                    account.waiting.remove(turn)
                    account.running += 1
                    self._wake()
                    return
                turn.clear()
            turn.wait(_POLL if is_first else _POLL_BEHIND)

    def _may_run(self, account: _Account, running: int) -> bool:
        """Beside this many of its own jobs."""
        others = [other for other in self._accounts.values() if other is not account]
        least = min((other.served for other in others if other.jobs), default=math.inf)
        if account.served > max(least, account.rested) + _SLACK:
            return False
        recent = self._charged_at - _EXPECTED
        is_contended = any(other.jobs or other.last_job > recent for other in others)
        return running < self._most_running or not is_contended

    def _charge(self) -> None:
        """Brings the accounts up to now."""
        now = time.monotonic()
        for tenant, account in list(self._accounts.items()):
            account.served += account.running * (now - self._charged_at)
            if not account.jobs and account.last_job < now - _EXPECTED:
                del self._accounts[tenant]
        active = [account.served for account in self._accounts.values() if account.jobs]
        self._clock, self._charged_at = max(self._clock, min(active, default=0)), now

    def _wake(self) -> None:
        for account in self._accounts.values():
            if account.waiting:
                account.waiting[0].set()
