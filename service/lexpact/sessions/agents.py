"""Keeps sessions' agents in step with their logs: in memory, from a snapshot, or by replay."""

import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass

from lexpact.agent.agent import Agent, Models
from lexpact.agent.lesson import Context, Lesson
from lexpact.errors import RefusedError
from lexpact.sessions.database import Database
from lexpact.sessions.feedback import lesson_of
from lexpact.sessions.log import SessionLog
from lexpact.sessions.looks import Looks, as_sights
from lexpact.sessions.records import Head, Log, SessionKey, standing, still_holds
from lexpact.sessions.snapshots import Snapshots

logger = logging.getLogger(__name__)

_EVENTS_BETWEEN_SNAPSHOTS = 16
_AGENT_OVERHEAD_BYTES = 4096


@dataclass
class _Warm:
    agent: Agent
    head: Head  # how much of the log the agent has learnt
    snapshot_event: int

    @property
    def size_bytes(self) -> int:
        return self.agent.size_bytes + _AGENT_OVERHEAD_BYTES


class Agents:
    """Calls for one session must not overlap; the scheduler sees to that."""

    def __init__(self, models: Models, database: Database, looks: Looks, cache_bytes: int) -> None:
        self._models, self._database, self._looks = models, database, looks
        self._snapshots = Snapshots(database, models.fingerprint)
        self._limit_bytes = cache_bytes
        self._warm: OrderedDict[SessionKey, _Warm] = OrderedDict()  # least recently used first
        self._lock = threading.Lock()
        self.cached_bytes = 0
        self.on_update: Callable[[float], None] = lambda seconds: None

    def __len__(self) -> int:
        return len(self._warm)

    def current(self, key: SessionKey) -> Agent:
        """The session's agent, having learnt everything that is committed."""
        with self._database.transaction() as connection:
            head = SessionLog(connection, key).head()
        if head is None or head.last_event == 0:
            return Agent(self._models)
        # It leaves the cache while it changes, so a failure can't leave it there half updated.
        warm = self._take(key)
        if warm is None or warm.head != head:
            warm = self._advanced(key, warm, head)
        self._put(key, warm)
        return warm.agent

    def snapshot_all(self) -> None:
        for key, warm in list(self._warm.items()):
            self._snapshot(key, warm)

    def _advanced(self, key: SessionKey, warm: _Warm | None, head: Head) -> _Warm:
        if warm and warm.head.incarnation == head.incarnation and warm.head < head:
            log, lessons = self._read(key, warm.head.last_event, head)
            if still_holds(log, warm.head.last_event):
                return self._learn(key, warm, list(lessons.values()), head)
        log, lessons = self._read(key, 0, head)
        start, weights = self._snapshots.latest(key, head, log)
        agent = Agent(self._models)
        agent.restore(weights, [lesson for n, lesson in lessons.items() if n <= start])
        rest = [lesson for n, lesson in lessons.items() if n > start]
        return self._learn(key, _Warm(agent, head, start), rest, head)

    def _learn(self, key: SessionKey, warm: _Warm, lessons: list[Lesson], head: Head) -> _Warm:
        for lesson in lessons:
            started = time.perf_counter()
            warm.agent.learn(lesson)
            self.on_update(time.perf_counter() - started)
        warm.head = head
        if head.last_event - warm.snapshot_event >= _EVENTS_BETWEEN_SNAPSHOTS:
            self._snapshot(key, warm)
        return warm

    def _read(self, key: SessionKey, after: int, head: Head) -> tuple[Log, dict[int, Lesson]]:
        with self._database.transaction() as connection:
            session = SessionLog(connection, key)
            log = session.events_between(after, head.last_event)
            trials = session.trials_between(after, head.last_event)
        vectors: dict[str, bytes] = {}
        for kind in self._models.kinds:
            digests = {o.digest for t in trials.values() if t.kind is kind for o in t.objects}
            vectors |= self._looks.recall(key.tenant, kind, digests) if digests else {}
        lessons = {}
        for number, event in standing(log).items():
            trial = trials[event.trial_id]
            if trial.kind:
                rows = [vectors[shown.digest] for shown in trial.objects]
                sights = as_sights(rows, self._models.kinds[trial.kind].encoder)
                context = Context(trial.kind, sights, tuple(shown.key for shown in trial.objects))
                if lesson := lesson_of(event, trial, context):
                    lessons[number] = lesson
        return log, lessons

    def _take(self, key: SessionKey) -> _Warm | None:
        with self._lock:
            warm = self._warm.pop(key, None)
            self.cached_bytes -= warm.size_bytes if warm else 0
            return warm

    def _put(self, key: SessionKey, warm: _Warm) -> None:
        evicted = []
        with self._lock:
            self._warm[key] = warm
            self.cached_bytes += warm.size_bytes
            while self.cached_bytes > self._limit_bytes:
                evicted.append(self._warm.popitem(last=False))
                self.cached_bytes -= evicted[-1][1].size_bytes
        for entry in evicted:
            self._snapshot(*entry)

    def _snapshot(self, key: SessionKey, warm: _Warm) -> None:
        if warm.snapshot_event == warm.head.last_event:
            return
        try:
            self._snapshots.save(key, warm.head, warm.agent.weights())
            warm.snapshot_event = warm.head.last_event
        except RefusedError:
            logger.warning("A snapshot could not be saved; the log still holds everything.")
