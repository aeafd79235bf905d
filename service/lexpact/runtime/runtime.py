"""The parts that every call works with."""

from dataclasses import dataclass

import torch

from lexpact.agent.agent import Models
from lexpact.language.phrases import PhraseParser
from lexpact.runtime.agents import Agents
from lexpact.runtime.decoding import Decoding
from lexpact.runtime.janitor import Janitor
from lexpact.runtime.learning import Learning
from lexpact.runtime.looks import Looks
from lexpact.runtime.scheduler import Scheduler
from lexpact.runtime.wording import Wording
from lexpact.store.database import Database


@dataclass(frozen=True)
class Budget:
    cache_bytes: int
    max_queue: int
    max_rebuilds: int
    trial_ttl: float  # seconds
    retention: float | None  # seconds


class Runtime:
    def __init__(
        self, models: Models, parser: PhraseParser, database: Database, budget: Budget
    ) -> None:
        cores = torch.get_num_threads()

        def spread(is_alone: bool) -> None:
            # Without batching, every job uses all cores, so that its sums round the same way.
            threads = cores if is_alone or not models.batching else 1
            if torch.get_num_threads() != threads:
                torch.set_num_threads(threads)

        self.models, self.database, self.budget = models, database, budget
        self.wording = Wording(models.reader, parser)
        self._decoding = Decoding(cores)
        self.looks = Looks(models, database, self._decoding)
        self.agents = Agents(models, database, self.looks, self.wording, budget.cache_bytes)
        self.scheduler = Scheduler(budget.max_queue, cores, spread)
        self.pacer = self.scheduler.pacer
        self.learning = Learning(self.agents, self.scheduler, budget.max_rebuilds)
        self.janitor = Janitor(database, models.fingerprint, budget.trial_ttl, budget.retention)

    def close(self) -> None:
        self.scheduler.close()
        self._decoding.close()
        self.agents.snapshot_all()
