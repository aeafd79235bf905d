"""Takes the sessions' calls, each in its order."""

import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial

from lexpact.agent.agent import Models
from lexpact.errors import OverloadedError
from lexpact.language.phrases import PhraseParser
from lexpact.sessions.admin import SessionAdmin
from lexpact.sessions.agents import Agents
from lexpact.sessions.browsing import Browsing
from lexpact.sessions.calls import (
    Acknowledged,
    Call,
    ClarifyCall,
    FeedbackCall,
    Heard,
    ListenCall,
    Said,
    ShowingCall,
    SpeakCall,
    Taught,
    TeachCall,
)
from lexpact.sessions.database import Database
from lexpact.sessions.feedback import Verdict, new_events, stated_event, verdict_of
from lexpact.sessions.forgetting import NameSearch
from lexpact.sessions.learning import Learning
from lexpact.sessions.log import SessionLog
from lexpact.sessions.looks import Looks
from lexpact.sessions.receipts import Reply, earlier_reply, receipted
from lexpact.sessions.records import standing
from lexpact.sessions.scheduler import Scheduler
from lexpact.sessions.stopwatch import Stopwatch
from lexpact.sessions.trials import Trials
from lexpact.sessions.wording import Wording

_BYTES_PER_PLACE = 4 * 2**20  # a large call takes several places in the queue


@dataclass(frozen=True)
class Budget:
    cache_bytes: int
    trial_ttl: float  # seconds
    max_queue: int
    max_rebuilds: int


class Sessions:
    def __init__(
        self, models: Models, parser: PhraseParser, database: Database, budget: Budget
    ) -> None:
        self._models, self._database = models, database
        self._wording = wording = Wording(models.reader, parser)
        self.looks = Looks(models, database)
        self.agents = Agents(models, database, self.looks, wording, budget.cache_bytes)
        self.scheduler = Scheduler(budget.max_queue, share_threads=models.batching)
        self.learning = Learning(self.agents, self.scheduler, budget.max_rebuilds)
        self.browsing = Browsing(database, self.scheduler, self.learning)
        search = partial(NameSearch, models, wording, self.looks)
        self.admin = SessionAdmin(database, self.agents, self.learning, search)
        self.verdicts: Counter[Verdict] = Counter()
        self._feedback_places = threading.Semaphore(budget.max_queue)
        self._trials = Trials(
            models, wording, database, self.looks, self.learning, budget.trial_ttl
        )

    def listen(self, call: ListenCall, watch: Stopwatch) -> Future[Heard]:
        return self._submit(call, lambda: self._trials.listen(call, watch), watch)

    def speak(self, call: SpeakCall, watch: Stopwatch) -> Future[Said]:
        return self._submit(call, lambda: self._trials.speak(call, watch), watch)

    def clarify(self, call: ClarifyCall, watch: Stopwatch) -> Future[Heard]:
        return self._submit(call, lambda: self._trials.clarify(call, watch), watch)

    def teach(self, call: TeachCall, watch: Stopwatch) -> Future[Taught]:
        return self._submit(call, lambda: self._trials.teach(call, watch), watch)

    def feedback(self, call: FeedbackCall, watch: Stopwatch) -> Acknowledged:
        """Runs outside the session's lane: the row lock orders it, so it waits for no update."""
        if not self._feedback_places.acquire(blocking=False):
            raise OverloadedError(retry_after=0.5)
        try:
            return self._acknowledge(call, watch)
        finally:
            self._feedback_places.release()

    def close(self) -> None:
        self.scheduler.close()
        self.agents.snapshot_all()

    def _submit(self, call: Call, run: Callable[[], Reply], watch: Stopwatch) -> Future[Reply]:
        places = 1 + (call.size_bytes // _BYTES_PER_PLACE if isinstance(call, ShowingCall) else 0)
        return self.scheduler.submit(call.session, run, places, watch.remaining())

    def _acknowledge(self, call: FeedbackCall, watch: Stopwatch) -> Acknowledged:
        with self._database.reading() as connection:
            log = SessionLog(connection, call.session)
            if earlier := earlier_reply(log, call, Acknowledged):
                return earlier
            trial = log.open_trial(call.trial_id)
        watch.lap("store")
        encoder = self._models.kinds[trial.kind].encoder.name if trial.kind else ""
        stated = stated_event(call, trial, encoder, self._wording)
        watch.lap("model")
        with self._database.writing() as connection:
            log = SessionLog(connection, call.session)
            log.lock()
            if earlier := earlier_reply(log, call, Acknowledged):
                return earlier
            before = log.events_of(trial.trial_id)
            events = new_events(stated, standing(before), call.replace)
            number = log.append(events) if events else max(standing(before))
            reply = receipted(log, call, Acknowledged(number))
        watch.lap("store")
        if not any(verdict_of(event, trial) for event in before.values()):
            self.verdicts.update(filter(None, (verdict_of(event, trial) for event in events)))
        self.learning.later(call.session)
        return reply
