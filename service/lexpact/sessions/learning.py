"""Learns sessions' new events in the background, and caps the long replays."""

import math
import threading

from lexpact.agent.agent import Agent
from lexpact.errors import RefusedError
from lexpact.sessions.agents import Agents
from lexpact.sessions.records import SessionKey
from lexpact.sessions.scheduler import Scheduler

_TURN_SECONDS = 0.5  # a rebuild yields its worker, and its session, this often
_CALL_SECONDS = 20.0  # the longest that a call spends on catching up
_FEW_EVENTS = 32  # a session that is further behind needs a rebuild
_CALL_EVENTS = 256  # up to here a caller would rather wait for it, if few others do
_MOST_WAITING = 4096  # a session past it asks again with its next call


class Learning:
    def __init__(self, agents: Agents, scheduler: Scheduler, max_rebuilds: int) -> None:
        self._agents, self._scheduler, self._max_rebuilds = agents, scheduler, max_rebuilds
        self._rebuilds: list[SessionKey] = []  # the first few run, and the others wait
        self._waiters = threading.Semaphore(min(max_rebuilds, 2))  # the rest of the workers serve
        self._lock = threading.Lock()

    @property
    def rebuilds(self) -> int:
        return len(self._rebuilds)

    def for_call(self, key: SessionKey, seconds_left: float) -> tuple[Agent, bool]:
        """The session's agent, and whether it is still catching up. Runs in the session's lane."""
        patience = min(seconds_left / 2, _CALL_SECONDS)
        agent, missing = self._agents.current(key, patience, _FEW_EVENTS)
        if _FEW_EVENTS < missing <= _CALL_EVENTS and self._waiters.acquire(blocking=False):
            try:
                agent, missing = self._agents.current(key, patience)
            finally:
                self._waiters.release()
        self._note(key, missing)
        return agent, missing > 0

    def later(self, key: SessionKey) -> None:
        self._scheduler.submit_background(key, lambda: self._take_turn(key))

    def _take_turn(self, key: SessionKey) -> None:
        missing, running = 0, key in self._rebuilds[: self._max_rebuilds]
        try:
            _, missing = self._agents.current(
                key, _TURN_SECONDS, math.inf if running else _FEW_EVENTS
            )
        except RefusedError:  # the session was erased meanwhile, or the store has logged its fault
            pass
        finally:  # a failed rebuild frees its place, and the session's next call starts it again
            self._note(key, missing)

    def _note(self, key: SessionKey, missing: int) -> None:
        with self._lock:
            known = key in self._rebuilds
            if known and not missing:
                self._rebuilds.remove(key)
            elif not known and missing > _FEW_EVENTS and len(self._rebuilds) < _MOST_WAITING:
                self._rebuilds.append(key)
            due = self._rebuilds[: self._max_rebuilds] if missing or known else []
        for each in [*due, key] if 0 < missing <= _FEW_EVENTS else due:
            self.later(each)
