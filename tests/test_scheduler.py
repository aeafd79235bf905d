import threading
from contextlib import closing

import pytest

from lexpact.sessions.scheduler import Scheduler

PATIENCE = 30  # seconds; only a failing test waits this long


@pytest.fixture
def scheduler():
    with closing(Scheduler()) as running:
        yield running


def test_a_lane_runs_in_order_while_others_pass_it(scheduler):
    gate, ran = threading.Event(), []
    scheduler.submit("slow", lambda: gate.wait(PATIENCE))
    queued = [scheduler.submit("slow", lambda n=n: ran.append(n)) for n in range(20)]
    assert scheduler.submit("other", lambda: list(ran)).result(PATIENCE) == []
    queued[3].cancel()
    gate.set()
    queued[-1].result(PATIENCE)
    assert ran == [n for n in range(20) if n != 3]


def test_callers_do_not_wait_for_other_lanes_background_work(scheduler):
    gate, finished = threading.Event(), []
    for lane in range(10):
        scheduler.submit_background(lane, lambda: finished.append(gate.wait(PATIENCE)))
    assert scheduler.submit(9, lambda: len(finished)).result(PATIENCE) == 0
    gate.set()


def test_a_failure_reaches_the_caller_and_frees_the_lane(scheduler):
    assert isinstance(scheduler.submit("a", lambda: 1 / 0).exception(PATIENCE), ZeroDivisionError)
    assert scheduler.submit("a", lambda: 2).result(PATIENCE) == 2
