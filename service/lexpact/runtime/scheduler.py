"""Runs each session's jobs in order, and different sessions' side by side.

The tenant with the fewest running jobs goes first, and its sessions take turns. Background jobs
run when a core is free, or once they are overdue.
"""

import logging
import random
import statistics
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, Future
from typing import Any, NamedTuple, TypeVar

from lexpact.errors import OverloadedError
from lexpact.runtime.pacer import Pacer
from lexpact.runtime.shares import Shares
from lexpact.runtime.ticket import Ticket
from lexpact.store.records import SessionKey

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

_OVERDUE_SECONDS = 1.0
_MOST_BACKGROUND = 4096  # past it, a session learns during its next call instead
_SESSION_SHARE = 8  # one session may fill this fraction of the queue
_DEADLINE_SHARE = 0.5  # of a caller's time, which it may expect to wait


class _Job(NamedTuple):
    session: SessionKey
    run: Callable[[], Any]
    ticket: Ticket
    future: Future
    places: int  # that it takes in the queue; 0 in the background


class Scheduler:
    def __init__(self, max_queue: int, cores: int, spread: Callable[[bool], None]) -> None:
        """A worker calls `spread` before each job, with whether that may use all the cores."""
        self._max_queue, self._cores, self._spread = max_queue, cores, spread
        self._width = max(4, 2 * cores)  # one tenant's workers
        self._places, self._workers = Shares(max_queue), Shares(self._width)
        self._waiting: dict[SessionKey, deque[_Job]] = {}  # by whose turn it is
        self._background: dict[SessionKey, _Job] = {}  # oldest first
        self._running: dict[SessionKey, _Job] = {}
        # For each tenant, the seconds that its latest calls took for a place.
        self._paces = defaultdict[str, deque[float]](lambda: deque([0.0], maxlen=32))
        self._closed = False
        self.pacer = Pacer(cores)
        self._lock = threading.Lock()
        self._lead, self._rest = threading.Condition(self._lock), threading.Condition(self._lock)
        self._threads = [
            threading.Thread(target=self._work, args=[number == 0], name="worker", daemon=True)
            for number in range(2 * self._width)
        ]
        for thread in self._threads:
            thread.start()

    @property
    def calls_waiting(self) -> int:
        with self._lock:
            return sum(map(len, self._waiting.values()))

    @property
    def background_backlog(self) -> int:
        return len(self._background)

    @property
    def background_lag(self) -> float:
        """The seconds for which the oldest background job has waited."""
        with self._lock:
            return next((job.ticket.total() for job in self._background.values()), 0.0)

    def submit(
        self, session: SessionKey, run: Callable[[], Result], ticket: Ticket, places: int = 1
    ) -> Future[Result]:
        """Run after the session's earlier calls, unless it is cancelled by then.

        Refuses if the tenant's queue is full, or so long that much of the deadline would go there.
        """
        with self._lock:
            own = self._waiting.get(session, deque())
            wait = self._expected_wait(session.tenant, sum(job.places for job in own))
            if (
                len(own) > self._max_queue // _SESSION_SHARE
                or wait > _DEADLINE_SHARE * max(ticket.remaining(), 0)
                or not self._places.take(session.tenant, places)
            ):
                raise OverloadedError(min(max(wait / 2, 0.1), 5) * random.uniform(0.5, 1.5))
            job = _Job(session, run, ticket, Future(), places)
            self._waiting.setdefault(session, own).append(job)
            self._wake()
        job.future.add_done_callback(lambda _: self._withdraw(job))
        return job.future

    def submit_background(self, session: SessionKey, run: Callable[[], object]) -> None:
        """Run some time later, unless the session already has such a job waiting."""
        with self._lock:
            if len(self._background) < _MOST_BACKGROUND:
                job = _Job(session, run, Ticket(session.tenant), Future(), places=0)
                self._background.setdefault(session, job)
                self._wake()

    def close(self) -> None:
        """Finish the callers' jobs, and drop the background jobs that haven't started."""
        with self._lock:
            self._closed = True
            self._wake_all()
        for thread in self._threads:
            thread.join()

    def _expected_wait(self, tenant: str, session_places: int) -> float:
        """By the tenant's own calls, so that another's heavy ones never get it refused."""
        turns = max(self._places.held(tenant) / self._width, session_places)
        return turns * statistics.median(self._paces[tenant])

    def _withdraw(self, job: _Job) -> None:
        """Frees the places of one that was cancelled while it waited."""
        with self._lock:
            if job in self._waiting.get(job.session, ()):
                self._dequeue(job)

    def _work(self, is_lead: bool) -> None:
        """The lead takes the jobs that come alone, and only it spreads one over the cores.

        A team of threads that shares its cores mostly waits for itself, and OpenMP stops spinning
        once several teams exist.
        """
        while True:
            with self._lock:
                job = self._wait_for_job(is_lead)
                if job is None:
                    self._wake_all()
                    return
                self._running[job.session] = job
                self._workers.take(job.session.tenant)
                is_alone = len(self._running.keys() | self._waiting.keys()) == 1
                self._wake()
            self._spread(is_lead and is_alone)
            self._run(job)

    def _wait_for_job(self, is_lead: bool) -> _Job | None:
        """None once it has closed."""
        while True:
            if (is_lead or self._running) and (job := self._next_job()):
                return job
            if self._closed and not self._waiting:
                return None
            pause = _OVERDUE_SECONDS / 4 if self._background else None
            (self._lead if is_lead else self._rest).wait(pause)

    def _next_job(self) -> _Job | None:
        caller, learner = self._first(self._waiting), self._first(self._background)
        if learner and not self._closed:
            is_idle = not caller and len(self._running) < self._cores
            is_overdue = self._background[learner].ticket.total() > _OVERDUE_SECONDS
            own = (job for key, job in self._running.items() if key.tenant == learner.tenant)
            learning = sum(not job.places for job in own)
            if is_idle or (is_overdue and 2 * learning < self._width):
                return self._background.pop(learner)
        return self._dequeue(self._waiting[caller][0]) if caller else None

    def _first(self, sessions: Iterable[SessionKey]) -> SessionKey | None:
        """Of those that could start now."""
        firsts: dict[str, SessionKey] = {}
        for key in sessions:
            if key.tenant not in firsts and key not in self._running:
                firsts[key.tenant] = key
        tenant = min(filter(self._workers.allows, firsts), key=self._workers.held, default=None)
        return None if tenant is None else firsts[tenant]

    def _dequeue(self, job: _Job) -> _Job:
        """Its session goes to the back."""
        jobs = self._waiting.pop(job.session)
        jobs.remove(job)
        if jobs:
            self._waiting[job.session] = jobs
        self._places.give_back(job.session.tenant, job.places)
        return job

    def _run(self, job: _Job) -> None:
        started, is_wanted = time.monotonic(), job.future.set_running_or_notify_cancel()
        try:
            with self.pacer.working(job.ticket):
                outcome = job.run() if is_wanted else None
        except Exception as error:
            outcome = error
        with self._lock:
            del self._running[job.session]
            self._workers.give_back(job.session.tenant)
            if is_wanted and job.places and not isinstance(outcome, CancelledError):
                self._paces[job.session.tenant].append((time.monotonic() - started) / job.places)
            self._wake()
        if is_wanted and isinstance(outcome, Exception):
            job.future.set_exception(outcome)
            if not job.places:
                logger.error("A background job failed.", exc_info=outcome)
        elif is_wanted:
            job.future.set_result(outcome)

    def _wake(self) -> None:
        if self._first(self._waiting) or self._first(self._background):
            self._lead.notify()
            self._rest.notify(1 if self._running else 0)

    def _wake_all(self) -> None:
        self._lead.notify()
        self._rest.notify_all()
