"""Learns sessions' new events in the background, and caps each tenant's long replays."""

import math
import threading
from collections import defaultdict

from lexpact.agent.agent import Agent
from lexpact.errors import RefusedError
from lexpact.runtime.agents import Agents
from lexpact.runtime.scheduler import Scheduler
from lexpact.runtime.shares import Shares
from lexpact.store.records import SessionKey

_TURN_SECONDS = 0.5  # a rebuild yields its worker, and its session, this often
_CALL_SECONDS = 20.0  # the longest that a call spends on catching up
_FEW_EVENTS = 32  # a session that is further behind needs a rebuild
_CALL_EVENTS = 256  # up to here a caller would rather wait for it, if few others do
_MOST_WAITING = 4096  # a session past it asks again with its next call


class Learning:
    def __init__(self, agents: Agents, scheduler: Scheduler, max_rebuilds: int) -> None:
        self._agents, self._scheduler, self._max_rebuilds = agents, scheduler, max_rebuilds
        # By tenant. The first few run, and the others wait.
        self._rebuilds = defaultdict[str, list[SessionKey]](list)
        self._waiters = Shares(min(max_rebuilds, 2))  # the rest of the workers serve
        self._lock = threading.Lock()

    @property
    def rebuilds(self) -> int:
        with self._lock:
            return sum(map(len, self._rebuilds.values()))

    def for_call(self, key: SessionKey, seconds_left: float) -> tuple[Agent, bool]:
        """The session's agent, and whether it is still catching up. Runs as the session's job."""
        patience = min(seconds_left / 2, _CALL_SECONDS)
        agent, missing = self._agents.current(key, patience, _FEW_EVENTS)
        if _FEW_EVENTS < missing <= _CALL_EVENTS:
            with self._waiters.trying(key.tenant) as may_wait:
                if may_wait:
                    agent, missing = self._agents.current(key, patience)
        self._note(key, missing)
        return agent, missing > 0

    def later(self, key: SessionKey) -> None:
        self._scheduler.submit_background(key, lambda: self._take_turn(key))

    def _take_turn(self, key: SessionKey) -> None:
        missing, running = 0, key in self._rebuilds.get(key.tenant, [])[: self._max_rebuilds]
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
            rebuilds = self._rebuilds[key.tenant]
            known = key in rebuilds
            if known and not missing:
                rebuilds.remove(key)
            elif not known and missing > _FEW_EVENTS and len(rebuilds) < _MOST_WAITING:
                rebuilds.append(key)
            due = rebuilds[: self._max_rebuilds] if missing or known else []
        for each in [*due, key] if 0 < missing <= _FEW_EVENTS else due:
            self.later(each)
