"""Runs each session's jobs in order, and different sessions' side by side."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import torch

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

_WORKERS = 4


class Scheduler:
    def __init__(self) -> None:
        # Torch's thread count belongs to each thread, and it decides how sums are rounded.
        threads = (torch.get_num_threads(),)
        self._workers = ThreadPoolExecutor(_WORKERS, "worker", torch.set_num_threads, threads)
        # One thread feeds in background jobs one by one, which leaves the other workers to callers.
        self._feeder = ThreadPoolExecutor(1, "feeder")
        self._lanes: dict[Hashable, deque[tuple[Callable[[], Any], Future]]] = {}
        self._waiting: set[Hashable] = set()
        self._changed = threading.Condition()

    @property
    def background_backlog(self) -> int:
        return len(self._waiting)

    def submit(self, lane: Hashable, job: Callable[[], Result]) -> Future[Result]:
        """Run `job` after the lane's earlier ones. It is skipped if cancelled before then."""
        future: Future[Result] = Future()
        with self._changed:
            jobs = self._lanes.setdefault(lane, deque())
            jobs.append((job, future))
            if len(jobs) == 1:
                self._workers.submit(self._run_next, lane)
        return future

    def submit_background(self, lane: Hashable, job: Callable[[], object]) -> None:
        """Run `job` some time later, unless the lane already has such a job waiting."""
        with self._changed:
            if lane not in self._waiting:
                self._waiting.add(lane)
                self._feeder.submit(self._feed, lane, job)

    def close(self) -> None:
        """Finish the callers' jobs, and drop the background jobs that haven't started."""
        self._feeder.shutdown(cancel_futures=True)
        with self._changed:
            self._changed.wait_for(lambda: not self._lanes)
        self._workers.shutdown()

    def _feed(self, lane: Hashable, job: Callable[[], object]) -> None:
        with self._changed:
            self._waiting.discard(lane)
        if error := self.submit(lane, job).exception():
            logger.error("A background job failed.", exc_info=error)

    def _run_next(self, lane: Hashable) -> None:
        job, future = self._lanes[lane][0]
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)
        with self._changed:
            self._lanes[lane].popleft()
            if self._lanes[lane]:
                self._workers.submit(self._run_next, lane)
            else:
                del self._lanes[lane]
                self._changed.notify_all()
