"""Times the decoder alone, from the shipped weights, vectors and tokens."""

import random

import torch

from lexpact.agent.config import PRESETS
from lexpact.bench.report import Report
from lexpact.bench.speed.baseline import time_baseline
from lexpact.bench.speed.timing import samples, timing_row
from lexpact.kinds import KindName
from lexpact.model.decoder import Weights
from lexpact.model.descent import Task, UpdateConfig
from lexpact.model.objective import Example
from lexpact.model.prior import Prior
from lexpact.model.search import beam_search
from lexpact.model.update import updated
from lexpact.prior_files import SHIPPED, read_prior

_OBJECTS, _TRIALS, _SESSIONS = 4, 24, 64


def report(device: torch.device, runs: int) -> Report:
    files, draw = read_prior(SHIPPED / KindName.PHOTO), random.Random(0)
    prior, method = Prior(files.tensors, device), PRESETS["default"][KindName.PHOTO]
    once_only = torch.tensor(files.vocabulary.word_openers(), device=device)

    def trial() -> list[Example]:
        """A caption, and two of its parts as the sub-phrases."""
        rows = prior.pool_picks(_OBJECTS, draw)
        caption, features = prior.pool_captions[rows[0]], prior.pool_features[rows]
        return [Example(tokens, features) for tokens in (caption, caption[1:4], caption[-2:])]

    def task(update: UpdateConfig, delta: Weights) -> Task:
        rehearsed = [draw.choice(draw.choice(earlier)) for _ in range(update.rehearsals)]
        return Task(delta, draw.choice(earlier), rehearsed, draw.getrandbits(32))

    def learning(update: UpdateConfig, delta: Weights, sessions: int, count: int) -> list[float]:
        return samples(
            lambda: updated(prior, update, [task(update, delta) for _ in range(sessions)]), count
        )

    def speak() -> None:
        features, search = prior.pool_features[prior.pool_picks(1, draw)[0]], method.search
        beam_search(decoder, features, search, search.width, once_only, sketch=prior.sketch)

    earlier, delta = [trial() for _ in range(_TRIALS)], Weights()
    for _ in range(_TRIALS):
        (delta,) = updated(prior, method.update, [task(method.update, delta)])
    decoder, baseline = prior.adapted(delta), time_baseline(device, runs)
    paper = learning(PRESETS["paper"][KindName.PHOTO].update, {}, 1, runs)
    batches = learning(method.update, delta, _SESSIONS, runs)
    precision = str(prior.precision).removeprefix("torch.")
    rows = [
        *baseline.rows(),
        timing_row("The update", learning(method.update, delta, 1, 20 * runs), baseline.update),
        timing_row(f"The update of `paper`, in {precision}", paper, baseline.update),
        timing_row("The beam search", samples(speak, 20 * runs), baseline.beam),
        timing_row(f"{_SESSIONS} sessions' updates in one batch", batches),
    ]
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "the CPU"
    rate = [{"Updates a second": _SESSIONS * len(batches) / sum(batches)}]
    title = f"The decoder on {name}, with torch {torch.__version__}"
    return Report("speed-decoder", {title: rows, "Across sessions": rate})
