"""Times single calls through the SDK, one client at a time."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import torch

from lexpact.bench.contexts import new_session
from lexpact.bench.report import Row
from lexpact.bench.speed.baseline import Baseline
from lexpact.bench.speed.process import Server
from lexpact.bench.speed.timing import samples, seconds, timing_row
from lexpact.bench.speed.workload import LARGE, SMALL, Things, Workload, settle
from lexpact.perception.checkpoints import SIGLIP2
from lexpact.perception.photos import normalize_photo
from lexpact.perception.siglip import Siglip
from lexpact_client import Client

GAME_TRIALS = 24


def call_rows(server: Server, work: Workload, baseline: Baseline, runs: int) -> list[Row]:
    crowd = work.new_photos(64 if runs > 1 else 8)
    contexts: dict[str, tuple[Things, int, Baseline]] = {
        "4 photos": (work.photos, runs, baseline),
        f"{len(crowd)} photos": (crowd, (runs + 3) // 4, Baseline([], [])),
        "4 colours": (work.new_colors(4), runs, Baseline([], [])),
    }
    rows = []
    for title, (things, games, plain) in contexts.items():
        new_session(server.client).listen("seen", things)
        times: dict[str, list[float]] = {}
        for _ in range(games):
            _game(server.client, work, things, times)
        against = {"A whole trial": plain.update, "Speak": plain.beam, "Speak, no pact": plain.beam}
        rows += [timing_row(f"{k}, {title}", v, against.get(k, ())) for k, v in times.items()]
    return rows


def _game(client: Client, work: Workload, things: Things, times: dict[str, list[float]]) -> None:
    hearer, speaker = new_session(client), new_session(client)

    def timed(title: str, call: Callable, *arguments: object, **options: object) -> Any:
        results = []
        times.setdefault(title, []).append(
            seconds(lambda: results.append(call(*arguments, **options)))
        )
        return results[0]

    def whole_trial() -> None:
        heard = timed("Listen", hearer.listen, work.utterance(), things)
        timed("Feedback", hearer.feedback, heard, target=work.pick(things))
        settle(hearer)

    for _ in range(GAME_TRIALS):
        timed("A whole trial", whole_trial)
        target = work.pick(things)
        speaker.feedback(timed("Speak", speaker.speak, target, things), selected=target)
        settle(speaker)
        timed("Speak, no pact", new_session(client).speak, target, things)


def photo_rows(server: Server, work: Workload, device: torch.device, runs: int) -> list[Row]:
    plain, photo = Siglip(SIGLIP2, device, precision="float32"), normalize_photo(work.photos["0"])
    passes = samples(lambda: plain.see([photo]), 4 * runs)
    session, rows = new_session(server.client), [timing_row("Baseline: an encoder pass", passes)]
    session.listen("this one", work.photos)
    for title, size, count in (("640 × 480", SMALL, 8 * runs), ("12 megapixels", LARGE, 2 * runs)):
        contexts = [work.photos | work.new_photos(1, size) for _ in range(count)]
        times = [seconds(partial(session.listen, "this one", each)) for each in contexts]
        rows.append(timing_row(f"Listen with one unseen photo, {title}", times, passes))
    return rows


def paper_rows(server: Server, work: Workload, baseline: Baseline, runs: int) -> list[Row]:
    session, trials, totals = new_session(server.client), [], []
    for _ in range(3 * runs + 1):
        trials.append(seconds(lambda: work.whole_trial(session, work.photos)))
        totals.append(server.metric("lexpact_update_seconds_sum"))
    updates = [after - before for before, after in pairwise(totals)]
    return [
        timing_row("The update, `paper`", updates, baseline.update),
        timing_row("A whole trial, `paper`", trials[1:], baseline.update),
    ]
