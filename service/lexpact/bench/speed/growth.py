"""How a session's time and size grow with its trials."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

from tqdm import trange

from lexpact.bench.report import Row
from lexpact.bench.speed.process import serving
from lexpact.bench.speed.timing import seconds
from lexpact.bench.speed.workload import Workload, settle

_ROUNDS = 8  # timed on each of the shortest sessions, so that they stay short


def growth_rows(
    store: Path, flags: Sequence[str], work: Workload, sizes: Sequence[int], runs: int
) -> list[Row]:
    names = {
        size: [f"{size}-{n}" for n in range(2 * runs if size == sizes[0] else 1)] for size in sizes
    }
    memory, stored, cold = {}, {}, {}
    with serving(store, *flags) as server:
        for size in sizes:
            before = server.metric("lexpact_cache_bytes")
            for session in map(server.client.session, names[size]):
                for _ in trange(size, desc="Filling a session", unit="trial", leave=False):
                    work.hear(session, work.photos)
                settle(session)
            memory[size] = (server.metric("lexpact_cache_bytes") - before) / len(names[size])
    with closing(sqlite3.connect(store)) as connection:
        for size in sizes:
            query = """SELECT max(length(weights)) FROM snapshots
                JOIN sessions USING (tenant, log_id) WHERE session_id = ?"""
            (stored[size],) = connection.execute(query, names[size][:1]).fetchone()
    trials: dict[int, list[float]] = {size: [] for size in sizes}
    speaks: dict[int, list[float]] = {size: [] for size in sizes}
    with serving(store, *flags) as server:
        work.whole_trial(server.client.session("warm-up"), work.photos)
        for size in sizes:
            listen = server.client.session(names[size][0]).listen
            cold[size] = seconds(partial(listen, work.utterance(), work.photos))
        for turn in range(2 * runs * _ROUNDS):  # in turns, so that a drift hits all sizes alike
            for size in sizes:
                session = server.client.session(names[size][turn % len(names[size])])
                settle(session)
                trials[size].append(seconds(partial(work.whole_trial, session, work.photos)))
                speaks[size].append(
                    seconds(partial(session.speak, work.pick(work.photos), work.photos))
                )
    return [
        {
            "Trials": size,
            "A whole trial, ms": 1000 * median(trials[size]),
            "Its slowest, ms": 1000 * max(trials[size]),
            f"Over that at {sizes[0]}": median(trials[size]) / median(trials[sizes[0]]),
            "Speak, ms": 1000 * median(speaks[size]),
            "A cold Listen, ms": 1000 * cold[size],
            "In memory, MB": memory[size] / 1e6,
            "Its snapshot, MB": stored[size] / 1e6,
        }
        for size in sizes
    ]
