"""Prometheus metrics. No label holds anything that a user sent."""

from collections.abc import Callable, Iterator, Mapping
from itertools import product

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily
from prometheus_client.registry import Collector

from lexpact.calls.feedback import LAST_REPETITION, Verdict
from lexpact.errors import Reason
from lexpact.runtime.runtime import Runtime
from lexpact.runtime.ticket import Ticket
from lexpact.store.records import Role

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self._calls = Counter(
            "lexpact_calls", "Finished calls.", ["rpc", "status"], registry=self.registry
        )
        self._refusals = Counter(
            "lexpact_errors", "Calls that failed.", ["reason"], registry=self.registry
        )
        self._latency = self._seconds("call", "Time to answer a call.", "rpc")
        self._stages = self._seconds("stage", "Time in one stage of a call.", "rpc", "stage")
        for reason in Reason:  # or rate() would miss the first of each
            self._refusals.labels(reason.name)

    def gauge(self, name: str, meaning: str, read: Callable[[], float]) -> None:
        Gauge(f"lexpact_{name}", meaning, registry=self.registry).set_function(read)

    def watch(self, runtime: Runtime, verdicts: Mapping[Verdict, int]) -> None:
        agents, queue = runtime.agents, runtime.scheduler
        agents.on_update = self._seconds("update", "Time to learn one event.").observe
        self.gauge("warm_sessions", "Sessions in memory.", lambda: len(agents))
        self.gauge("cache_bytes", "Memory of the warm sessions.", lambda: agents.cached_bytes)
        self.gauge("calls_waiting", "Calls in the queue.", lambda: queue.calls_waiting)
        self.gauge("jobs_running", "Calls and updates at work.", lambda: runtime.pacer.jobs)
        self.gauge("updates_waiting", "Sessions yet to learn.", lambda: queue.background_backlog)
        self.gauge("update_lag_seconds", "Their longest wait.", lambda: queue.background_lag)
        self.gauge("rebuilds", "Long replays, running or not.", lambda: runtime.learning.rebuilds)
        self.gauge("erasure_pending", "Erased bytes remain.", lambda: runtime.janitor.owes_scrub)
        self.registry.register(_Tallies(runtime, verdicts))

    def count(self, rpc: str, status: str, reason: Reason | None, ticket: Ticket) -> None:
        self._calls.labels(rpc, status).inc()
        if reason:
            self._refusals.labels(reason.name).inc()
            return  # quick refusals would hide how slow the answers are
        self._latency.labels(rpc).observe(ticket.total())
        for stage, seconds in list(ticket.stages.items()):
            self._stages.labels(rpc, stage).observe(seconds)

    def _seconds(self, name: str, meaning: str, *labels: str) -> Histogram:
        name = f"lexpact_{name}_seconds"
        return Histogram(name, meaning, labels, registry=self.registry, buckets=_BUCKETS)


class _Tallies(Collector):
    def __init__(self, runtime: Runtime, verdicts: Mapping[Verdict, int]) -> None:
        self._runtime, self._verdicts = runtime, verdicts

    def collect(self) -> Iterator[CounterMetricFamily]:
        runtime, meaning = self._runtime, "Where a session's state or a look was found."
        lookups = CounterMetricFamily("lexpact_lookups", meaning, labels=["cache", "source"])
        for cache, counts in (
            ("sessions", runtime.agents.sources),
            ("looks", runtime.looks.sources),
        ):
            for source, count in counts.items():
                lookups.add_metric([cache, source], count)
        yield lookups
        labels = ["role", "repetition", "understood"]
        trials = CounterMetricFamily("lexpact_trials", "Trials with an outcome.", labels=labels)
        for verdict in product(Role, range(1, LAST_REPETITION + 1), (True, False)):
            count = self._verdicts[Verdict(*verdict)]
            trials.add_metric([str(part).lower() for part in verdict], count)
        yield trials
