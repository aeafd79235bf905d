"""Many clients at once: throughput, overload and memory."""

import sqlite3
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import grpc
import numpy as np
from grpc_health.v1 import health_pb2, health_pb2_grpc
from tqdm import trange

from lexpact.bench.contexts import new_session
from lexpact.bench.report import Row
from lexpact.bench.speed.process import Server
from lexpact.bench.speed.timing import seconds, timing_row
from lexpact.bench.speed.workload import Things, Workload, settle
from lexpact_client import Session
from lexpact_client.v1 import lexpact_pb2 as pb
from lexpact_client.v1.lexpact_pb2_grpc import LexpactServiceStub

_OVERLOAD, _DEADLINE_SECONDS = 5, 4
_REPORTS, _CLIENTS = 10, 4
_TRIALS_PER_PHOTO = 4


def throughput_rows(
    server: Server, work: Workload, crowds: list[int], duration: float
) -> list[Row]:
    def first_words(_: Session, things: Things) -> None:
        """In a new session, or one client would reach its quick pacts sooner than many."""
        session, target = new_session(server.client), work.pick(things)
        session.feedback(session.speak(target, things), selected=target)
        settle(session)

    games: dict[str, tuple[Callable[..., None], Things, list[int]]] = {
        "Listen, photos": (work.hear, work.photos, crowds),
        "Speak, no pact": (first_words, work.photos, crowds[:2]),
        "Listen, colours": (work.hear, work.new_colors(4), crowds[:2]),
    }
    rows: list[Row] = []
    for title, (play, things, sizes) in games.items():
        play(new_session(server.client), things)
        alone = 0.0
        for clients in sizes:
            rate, times = _closed_loop(server, partial(play, things=things), clients, duration)
            alone, timing = alone or rate, timing_row(title, times)
            rows.append({
                "Trials of": title, "Clients": clients,
                "A second": rate, "Over 1 client": rate / alone,
                "Median, ms": timing["Median, ms"], "p99, ms": timing["p99, ms"],
                "Resident, MB": round(server.resident_mb(), 0),
            })  # fmt: skip
    return rows


def _closed_loop(
    server: Server, play: Callable[[Session], None], clients: int, duration: float
) -> tuple[float, list[float]]:
    """Trials a second, with every update finished, and each trial's seconds."""

    def client(_: int) -> list[float]:
        session, times = new_session(server.client), []
        while time.perf_counter() < started + duration:
            times.append(seconds(partial(play, session)))
        settle(session)
        return times

    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        times = [each for own in pool.map(client, range(clients)) for each in own]
    return len(times) / (time.perf_counter() - started), times


def overload_rows(server: Server, work: Workload, duration: float) -> list[Row]:
    """Trials arrive at five times the rate that the server manages, and nobody retries."""
    hear = partial(work.hear, things=work.photos)
    capacity, _ = _closed_loop(server, hear, 16, duration / 4)
    objects, acknowledged = work.messages(work.photos), []
    ends: dict[str, list[float]] = {}
    checks, lags = [], []

    def trial(stub: LexpactServiceStub) -> None:
        name, started = str(uuid.uuid4()), time.perf_counter()
        request = pb.ListenRequest(session_id=name, objects=objects, utterance=work.utterance())
        try:
            trial_id = stub.Listen(request, timeout=_DEADLINE_SECONDS).trial_id
            stub.Feedback(pb.FeedbackRequest(session_id=name, trial_id=trial_id, object_id="0"))
            acknowledged.append(trial_id)
            status = "OK"
        except grpc.RpcError as error:
            status = error.code().name
        ends.setdefault(status, []).append(time.perf_counter() - started)

    def watch(health: health_pb2_grpc.HealthStub) -> None:
        checks.append(seconds(partial(health.Check, health_pb2.HealthCheckRequest())))
        lags.append(server.metric("lexpact_update_lag_seconds"))

    with grpc.insecure_channel(server.address) as channel, ThreadPoolExecutor(512) as pool:
        stub, health, jobs = LexpactServiceStub(channel), health_pb2_grpc.HealthStub(channel), []
        arrivals = np.arange(0, duration, 1 / (_OVERLOAD * capacity)) + time.perf_counter()
        for number, arrival in enumerate(arrivals):
            time.sleep(max(0, arrival - time.perf_counter()))
            jobs.append(pool.submit(trial, stub))
            if number % max(int(capacity), 1) == 0:
                jobs.append(pool.submit(watch, health))
        for job in jobs:
            job.result()
    with closing(sqlite3.connect(server.store)) as connection:
        logged = {trial_id for (trial_id,) in connection.execute("SELECT trial_id FROM events")}
    rows = [timing_row(f"Trials that end in {status}", times) for status, times in ends.items()]
    rows += [timing_row("Health checks", checks), timing_row("The oldest update's wait", lags)]
    lost = len(set(acknowledged) - logged)
    return [*rows, dict.fromkeys(rows[0]) | {"What": "Acknowledged feedback lost", "Runs": lost}]


def memory_rows(server: Server, work: Workload, sessions: int) -> list[Row]:
    """Each has a Listen on new words and a Feedback: with a new photo, or else new colours."""

    def trial(number: int) -> None:
        if number % _TRIALS_PER_PHOTO:
            return work.hear(new_session(server.client), work.new_colors(len(photos)))
        photos[work.pick(photos)] = work.new_photos(1)["0"]
        return work.hear(new_session(server.client), dict(photos))

    rows: list[Row] = []
    photos, share = dict(work.photos), sessions // _REPORTS
    with ThreadPoolExecutor(_CLIENTS) as pool:
        for report in trange(1, _REPORTS + 1, desc="Serving new sessions"):
            list(pool.map(trial, range((report - 1) * share, report * share)))
            rows.append({
                "Sessions": report * share, "Calls": 2 * report * share,
                "Warm sessions": int(server.metric("lexpact_warm_sessions")),
                "Resident, MB": round(server.resident_mb(), 0),
            })  # fmt: skip
    return rows
