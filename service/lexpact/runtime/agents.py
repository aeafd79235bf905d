"""Keeps sessions' agents in step with their logs: in memory, from a snapshot, or by replay."""

import logging
import math
import threading
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from lexpact.agent.agent import Agent, Models
from lexpact.agent.context import Context, FeedbackEvent
from lexpact.errors import RefusedError
from lexpact.pacing import checkpoint, is_wanted, shielded
from lexpact.runtime.looks import Looks
from lexpact.runtime.wording import Wording
from lexpact.store.database import Database
from lexpact.store.log import SessionLog
from lexpact.store.records import Event, EventType, Head, Log, Progress, SessionKey, Trial, standing
from lexpact.store.snapshots import Snapshots

logger = logging.getLogger(__name__)

# A snapshot grows with its session, so a long one has fewer. But a correction replays the gap.
_SNAPSHOT_EVERY, _SNAPSHOT_AT_LEAST_EVERY = 16, 64
_AGENT_OVERHEAD_BYTES = 20_000
_EVENTS_AT_ONCE = 64


@dataclass
class _Warm:
    agent: Agent
    progress: Progress
    saved: int = 0  # the event number of its last snapshot

    @property
    def size_bytes(self) -> int:
        return self.agent.size_bytes + _AGENT_OVERHEAD_BYTES


class Agents:
    """Calls for one session must not overlap; the scheduler sees to that."""

    def __init__(
        self, models: Models, database: Database, looks: Looks, wording: Wording, cache_bytes: int
    ) -> None:
        self._wording = wording
        self._models, self._database, self._looks = models, database, looks
        self._snapshots = Snapshots(database, models.fingerprint)
        self._limit_bytes = cache_bytes
        self._warm: OrderedDict[SessionKey, _Warm] = OrderedDict()  # least recently used first
        self._in_use: set[SessionKey] = set()  # out of the cache, and not erased since
        self._lock = threading.Lock()
        self.cached_bytes = 0
        self.sources = Counter(memory=0, store=0, computed=0)  # of the states that calls need
        self.on_update: Callable[[float], None] = lambda seconds: None

    def __len__(self) -> int:
        return len(self._warm)

    def current(
        self, key: SessionKey, patience: float = math.inf, most_events: float = math.inf
    ) -> tuple[Agent, int]:
        """The session's agent, and the events that it has yet to learn. It holds no undone event.

        It learns for about `patience` seconds, and not at all if over `most_events` are missing.
        """
        until = time.monotonic() + patience
        with self._lock:
            self._in_use.add(key)
        try:
            with self._database.reading() as connection:
                head = SessionLog.of(connection, key).head
            # It leaves the cache while it changes, so a failure can't leave it there half updated.
            warm = self._caught_up(key, self._take(key), head, until, most_events)
            self._put(key, warm)
        finally:
            with self._lock:
                self._in_use.discard(key)
        return warm.agent, head.last_event - warm.progress.learnt

    def drop(self, key: SessionKey) -> None:
        """Clears an erased session from memory, also if a call is working on it."""
        with self._lock:
            self._in_use.discard(key)
        self._take(key)
        self._looks.drop(key.tenant)

    def snapshot_all(self) -> None:
        """Gives up when the store fails, since each further try might wait for it."""
        all(self._snapshot(key, warm) for key, warm in list(self._warm.items()))

    def _caught_up(
        self, key: SessionKey, warm: _Warm | None, head: Head, until: float, most_events: float
    ) -> _Warm:
        if warm and not warm.progress.learnt:  # it suits any log, and knows the open texts
            warm.progress = Progress(head.log_id)
        if warm and warm.progress[:2] == head:
            self.sources["memory"] += 1
            return warm
        warm, undos = self._start(key, warm, head)
        warm.progress = warm.progress._replace(undos_through=head.last_event)
        if head.last_event - warm.progress.learnt <= most_events:
            self._learn(key, warm, head, undos, until)
        return warm

    def _start(self, key: SessionKey, warm: _Warm | None, head: Head) -> tuple[_Warm, Log]:
        """The latest state that the log leaves valid, and the undos after it."""

        def undos_after(progress: Progress) -> Log:
            with self._database.reading() as connection:
                log = SessionLog(connection, key.tenant, head)
                return log.undos_between(progress.learnt, head.last_event)

        best = _Warm(Agent(self._models), Progress(head.log_id)) if warm is None else warm
        undos, ours = undos_after(best.progress), best.progress.log_id == head.log_id
        # A log can shrink when the store is restored from a backup.
        if not (
            ours
            and best.progress.undos_through <= head.last_event
            and best.progress.survives(undos)
        ):
            anew, undos = self._start(key, None, head)
            anew.agent.borrow(best.agent if ours else None)
            return anew, undos
        source = "memory" if warm else "computed"
        far = head.last_event - best.progress.learnt > (_SNAPSHOT_EVERY if warm else 0)
        # Even if it is warm, another replica may have gone much further.
        for progress, state in self._snapshots.after(key, best.progress) if far else ():
            if not progress.survives(later := undos_after(progress)):
                self._snapshots.discard(key, head.log_id, progress.learnt)
            elif progress.undos_through <= head.last_event:
                best = _Warm(Agent(self._models, state), progress, progress.learnt)
                undos, source = later, "store"
                break
        self.sources[source] += bool(head.last_event)
        return best, undos

    def _learn(self, key: SessionKey, warm: _Warm, head: Head, undos: Log, until: float) -> None:
        learnt = end = head.last_event
        for number, feedback in self._events(key.tenant, head, warm.progress.learnt, undos):
            started = time.perf_counter()
            with shielded():
                warm.agent.learn(feedback)
                self.on_update(time.perf_counter() - started)
                checkpoint()
            if time.monotonic() > until or not is_wanted():
                learnt = number
                break
        warm.progress = warm.progress._replace(learnt=learnt)
        gap = min(max(learnt // _SNAPSHOT_EVERY, _SNAPSHOT_EVERY), _SNAPSHOT_AT_LEAST_EVERY)
        if learnt == end:
            warm.agent.borrow(None)
        elif learnt > _SNAPSHOT_EVERY * _SNAPSHOT_AT_LEAST_EVERY:
            gap = learnt // _SNAPSHOT_EVERY  # or a long rebuild would mostly write snapshots
        if learnt - warm.saved >= gap:
            self._snapshot(key, warm)

    def _events(
        self, tenant: str, head: Head, learnt: int, undos: Log
    ) -> Iterator[tuple[int, FeedbackEvent]]:
        end = head.last_event
        for after in range(learnt, end, _EVENTS_AT_ONCE):
            with self._database.reading() as connection:
                session = SessionLog(connection, tenant, head)
                log = standing(
                    session.events_between(after, min(after + _EVENTS_AT_ONCE, end)) | undos
                )
                trials = session.trials_of(log)
            for number, event in log.items():
                if not (trial := trials[event.trial_id]).kind:
                    continue
                with shielded():
                    context = self._looks.recall(tenant, trial.kind, trial.objects)
                if found := _to_learn(number, self._wording.current(event, trial), trial, context):
                    yield number, found

    def _take(self, key: SessionKey) -> _Warm | None:
        with self._lock:
            warm = self._warm.pop(key, None)
            self.cached_bytes -= warm.size_bytes if warm else 0
            return warm

    def _put(self, key: SessionKey, warm: _Warm) -> None:
        evicted = []
        with self._lock:
            if key not in self._in_use:
                return
            self._warm[key] = warm
            self.cached_bytes += warm.size_bytes
            while self.cached_bytes > self._limit_bytes:
                evicted.append(self._warm.popitem(last=False))
                self.cached_bytes -= evicted[-1][1].size_bytes
        for entry in evicted:
            self._snapshot(*entry)

    def _snapshot(self, key: SessionKey, warm: _Warm) -> bool:
        try:
            if warm.saved != warm.progress.learnt:
                self._snapshots.save(key, warm.progress, warm.agent.saved())
        except RefusedError:
            logger.warning("A snapshot could not be saved; the log still holds everything.")
            return False
        warm.saved = warm.progress.learnt
        return True


def _to_learn(number: int, event: Event, trial: Trial, context: Context) -> FeedbackEvent | None:
    if not event.phrases:
        return None
    if trial.target is None or trial.target == event.target:
        return FeedbackEvent(
            context, event.phrases, event.target, event.excluded, event.seed, number,
            taught=event.type is EventType.TEACH, add=event.add,
        )  # fmt: skip
    if event.target is None and trial.target not in event.excluded:
        return None  # the partner may yet pick the target
    return FeedbackEvent(context, event.phrases, None, (trial.target,), event.seed, missed=True)
