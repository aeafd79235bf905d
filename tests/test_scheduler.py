import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest
from lexpact.sessions import scheduler as scheduling

from lexpact.batching import Batcher
from lexpact.errors import OverloadedError

PATIENCE = 30  # seconds; only a failing test waits this long


@pytest.fixture
def scheduler():
    with closing(scheduling.Scheduler(max_queue=256)) as running:
        yield running


@pytest.fixture
def one_free(scheduler):
    """Holds every worker. Calling it frees one, which then takes the queue's jobs one by one."""
    started, gates = threading.Semaphore(0), [threading.Event() for _ in scheduler._workers]
    for gate in gates:
        scheduler.submit(gate, lambda gate=gate: (started.release(), gate.wait(PATIENCE)))
        assert started.acquire(timeout=PATIENCE)
    yield gates[-1].set
    for gate in gates:
        gate.set()


def test_a_lane_runs_in_order_while_others_pass_it(scheduler):
    gate, ran = threading.Event(), []
    scheduler.submit("slow", lambda: gate.wait(PATIENCE))
    queued = [scheduler.submit("slow", lambda n=n: ran.append(n)) for n in range(20)]
    assert scheduler.submit("other", lambda: list(ran)).result(PATIENCE) == []
    queued[3].cancel()
    gate.set()
    queued[-1].result(PATIENCE)
    assert ran == [n for n in range(20) if n != 3]


@pytest.mark.parametrize(("overdue_after", "order"), [(1e3, "ababaa"), (1e-6, "Uababaa")])
def test_lanes_take_turns_and_updates_go_first_only_when_overdue(
    scheduler, one_free, monkeypatch, overdue_after, order
):
    monkeypatch.setattr(scheduling, "_OVERDUE_SECONDS", overdue_after)
    ran = []
    scheduler.submit_background("U", partial(ran.append, "U"))
    calls = [scheduler.submit(lane, partial(ran.append, lane)) for lane in "aaaabb"]
    one_free()
    calls[3].result(PATIENCE)
    assert "".join(ran) == order


def test_an_idle_scheduler_runs_its_background_jobs(scheduler):
    done = threading.Semaphore(0)
    for lane in range(10):
        scheduler.submit_background(lane, done.release)
    assert all(done.acquire(timeout=PATIENCE) for _ in range(10))


def test_one_lane_cannot_fill_the_queue_and_a_full_queue_refuses(scheduler, one_free):
    def admitted(lanes, places=1):
        for count, lane in enumerate(lanes):
            try:
                scheduler.submit(lane, int, places)
            except OverloadedError as error:
                assert error.retry_after > 0
                return count
        return None

    assert admitted(["busy"] * 100) == 33
    assert admitted(range(100), places=100) == 2
    assert admitted(range(100, 200)) == 256 - 233


def test_a_call_that_would_wait_out_its_deadline_is_refused(scheduler):
    for _ in range(3):
        scheduler.submit("a", partial(time.sleep, 0.02)).result(PATIENCE)
    gate = threading.Event()
    for _ in range(3):
        scheduler.submit("a", partial(gate.wait, PATIENCE))
    with pytest.raises(OverloadedError):
        scheduler.submit("a", int, patience=0.03)
    patient = scheduler.submit("a", int, patience=1e4)
    gate.set()
    assert patient.result(PATIENCE) == 0


def test_a_failure_reaches_the_caller_and_frees_the_lane(scheduler):
    assert isinstance(scheduler.submit("a", lambda: 1 / 0).exception(PATIENCE), ZeroDivisionError)
    assert scheduler.submit("a", lambda: 2).result(PATIENCE) == 2


def test_calls_that_come_during_a_batch_share_the_next():
    batches, running = [], threading.Event()

    def inverses(items):
        running.set()
        while not batches and len(batcher._waiting) < 3:
            time.sleep(0.001)
        batches.append(sorted(items))
        return [1 / item for item in items]

    batcher = Batcher(inverses)
    with ThreadPoolExecutor(4) as pool:
        first = pool.submit(batcher, 1)
        running.wait(PATIENCE)
        assert [*pool.map(batcher, [2, 4, 5]), first.result()] == [0.5, 0.25, 0.2, 1]
    assert batches == [[1], [2, 4, 5]]
    with pytest.raises(ZeroDivisionError):
        batcher(0)
    assert batcher(2) == 0.5
