import threading
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import wait_until
from lexpact.pacing import checkpoint, shielded
from lexpact.runtime import pacer as pacing
from lexpact.runtime.shares import Shares
from lexpact.runtime.ticket import Ticket


@contextmanager
def long_jobs(pacer, count):
    """Of the tenant "heavy". Gives the steps that each has taken, and those that are in one."""
    ticket, steps, inside = Ticket("heavy"), [0] * count, set()

    def job(number):
        with pacer.working(ticket):
            while True:
                inside.add(number)
                time.sleep(0.002)
                steps[number] += 1
                inside.remove(number)
                checkpoint()

    with ThreadPoolExecutor(count) as pool:
        jobs = [pool.submit(job, number) for number in range(count)]
        try:
            wait_until(lambda: all(steps))
            yield steps, inside
        finally:
            ticket.abandon()
    assert all(isinstance(job.exception(), CancelledError) for job in jobs)


def waiting(pacer):
    return len(pacer._accounts["heavy"].waiting)


def test_long_work_waits_for_another_tenants_call_and_then_leaves_it_a_core(monkeypatch):
    monkeypatch.setattr(pacing, "_HEAD_START", 1e3)
    monkeypatch.setattr(pacing, "_SLACK", 0)
    monkeypatch.setattr(pacing, "_EXPECTED", 1e3)
    pacer = pacing.Pacer(cores=2)
    with long_jobs(pacer, 3) as (steps, inside):
        wait_until(lambda: len(inside) == 3)
        with pacer.working(Ticket("light")):
            wait_until(lambda: waiting(pacer) == 3 and not inside)
            paused = list(steps)
            time.sleep(0.1)
            assert steps == paused
        while min(now - then for now, then in zip(steps, paused, strict=True)) < 10:
            assert len(inside) <= 1
            time.sleep(0.001)


def test_a_tenant_that_never_ends_its_call_stalls_nobody():
    pacer = pacing.Pacer(cores=2)
    with long_jobs(pacer, 1) as (steps, _), pacer.working(Ticket("stuck")):
        goal = steps[0] + 50
        wait_until(lambda: steps[0] > goal)


def test_a_waiting_job_ends_with_its_caller(monkeypatch):
    monkeypatch.setattr(pacing, "_HEAD_START", 1e3)
    monkeypatch.setattr(pacing, "_SLACK", 0)
    pacer, done = pacing.Pacer(cores=2), threading.Event()

    def light():
        with pacer.working(Ticket("light")):
            done.wait(60)

    with ThreadPoolExecutor(1) as pool:
        with long_jobs(pacer, 2):
            call = pool.submit(light)
            wait_until(lambda: waiting(pacer) == 2)
        assert (pacer.jobs, call.done()) == (1, False)
        done.set()


def test_shielded_work_outlasts_its_caller():
    reached, ticket = [], Ticket("a")
    with pytest.raises(CancelledError), pacing.Pacer(2).working(ticket):
        ticket.abandon()
        with shielded():
            checkpoint()
            reached.append("its end")
        checkpoint()
    assert reached == ["its end"]


@given(st.lists(st.sampled_from("abc"), max_size=200), st.integers(2, 20))
def test_greedy_tenants_leave_room_for_one_more(requests, most):
    shares = Shares(most)
    for tenant in requests:
        shares.take(tenant)
    assert max(map(shares.held, "abc")) <= most and shares.total <= 2 * most
    assert shares.take("newcomer")
