import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest

from lexpact.batching import Batcher
from lexpact.errors import OverloadedError
from lexpact.runtime import scheduler as scheduling
from lexpact.runtime.ticket import Ticket
from lexpact.store.records import SessionKey

PATIENCE = 30  # seconds; only a failing test waits this long


def submit(scheduler, session, run, places=1, patience=1e4, tenant="acme"):
    return scheduler.submit(SessionKey(tenant, str(session)), run, Ticket(tenant, patience), places)


def in_background(scheduler, session, run):
    scheduler.submit_background(SessionKey("acme", str(session)), run)


@pytest.fixture
def scheduler():
    with closing(scheduling.Scheduler(max_queue=256, cores=2, spread=lambda _: None)) as running:
        yield running


@pytest.fixture
def one_free(scheduler):
    """Holds the tenant's workers. Calling it frees one, which then takes the jobs one by one."""
    started, gates = threading.Semaphore(0), [threading.Event() for _ in range(4)]
    for gate in gates:
        submit(scheduler, gate, lambda gate=gate: (started.release(), gate.wait(PATIENCE)))
        assert started.acquire(timeout=PATIENCE)
    yield gates[-1].set
    for gate in gates:
        gate.set()


def test_a_lane_runs_in_order_while_others_pass_it(scheduler):
    gate, ran = threading.Event(), []
    submit(scheduler, "slow", lambda: gate.wait(PATIENCE))
    queued = [submit(scheduler, "slow", lambda n=n: ran.append(n)) for n in range(20)]
    assert submit(scheduler, "other", lambda: list(ran)).result(PATIENCE) == []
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
    in_background(scheduler, "U", partial(ran.append, "U"))
    calls = [submit(scheduler, lane, partial(ran.append, lane)) for lane in "aaaabb"]
    one_free()
    calls[3].result(PATIENCE)
    assert "".join(ran) == order


def test_an_idle_scheduler_runs_its_background_jobs(scheduler):
    done = threading.Semaphore(0)
    for lane in range(10):
        in_background(scheduler, lane, done.release)
    assert all(done.acquire(timeout=PATIENCE) for _ in range(10))


def test_one_lane_cannot_fill_the_queue_and_a_full_queue_refuses(scheduler, one_free):
    def admitted(lanes, places=1):
        for count, lane in enumerate(lanes):
            try:
                submit(scheduler, lane, int, places)
            except OverloadedError as error:
                assert error.retry_after > 0
                return count
        return None

    assert admitted(["busy"] * 100) == 33
    assert admitted(range(100), places=100) == 2
    assert admitted(range(100, 200)) == 256 - 233
    assert submit(scheduler, "a", int, tenant="another").result(PATIENCE) == 0


def test_a_call_that_would_wait_out_its_deadline_is_refused(scheduler):
    for _ in range(3):
        submit(scheduler, "a", partial(time.sleep, 0.02)).result(PATIENCE)
    gate = threading.Event()
    for _ in range(3):
        submit(scheduler, "a", partial(gate.wait, PATIENCE))
    with pytest.raises(OverloadedError):
        submit(scheduler, "a", int, patience=0.03)
    patient = submit(scheduler, "a", int, patience=1e4)
    gate.set()
    assert patient.result(PATIENCE) == 0


def test_a_failure_reaches_the_caller_and_frees_the_lane(scheduler):
    assert isinstance(submit(scheduler, "a", lambda: 1 / 0).exception(PATIENCE), ZeroDivisionError)
    assert submit(scheduler, "a", lambda: 2).result(PATIENCE) == 2


def inverted_during_a_batch(numbers):
    """The futures of 1 and of the numbers, which come while it runs; and the batches."""
    batches, running = [], threading.Event()

    def inverses(items):
        running.set()
        while not batches and len(batcher._waiting) < len(numbers):
            time.sleep(0.001)
        batches.append(sorted(items))
        return [1 / item for item in items]

    batcher = Batcher(inverses)
    with ThreadPoolExecutor(1 + len(numbers)) as pool:
        first = pool.submit(batcher, 1)
        running.wait(PATIENCE)
        return [first, *(pool.submit(batcher, number) for number in numbers)], batches


def test_calls_that_come_during_a_batch_share_the_next():
    futures, batches = inverted_during_a_batch([2, 4, 5])
    assert [future.result() for future in futures] == [1, 0.5, 0.25, 0.2]
    assert batches == [[1], [2, 4, 5]]


def test_one_failure_in_a_batch_spares_the_others():
    (_, two, zero, four), batches = inverted_during_a_batch([2, 0, 4])
    assert (len(batches[1]), two.result(), four.result()) == (3, 0.5, 0.25)
    assert isinstance(zero.exception(), ZeroDivisionError)
