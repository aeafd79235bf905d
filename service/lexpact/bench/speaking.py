"""Measures how descriptions shorten when the partner always understands."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tqdm import trange

from lexpact.bench.contexts import disguise, new_session
from lexpact.bench.statistics import estimate
from lexpact.bench.tables import table
from lexpact.errors import LexpactError
from lexpact_client import Client

OBJECTS, REPETITIONS = 4, 6


@dataclass(frozen=True)
class Chain:
    context: int
    photo: Path
    utterances: list[str]  # one for each repetition


def describe(client: Client, photos: Sequence[Path], contexts: int, seed: int) -> list[Chain]:
    if len(photos) < OBJECTS:
        raise LexpactError(f"A context takes {OBJECTS} photos, and the folder has {len(photos)}.")
    draw = random.Random(seed)
    chains = []
    for number in trange(contexts, unit="context"):
        session = new_session(client)
        context = draw.sample(photos, OBJECTS)
        game = [Chain(number, photo, []) for photo in context]
        for _ in range(REPETITIONS):
            for index in draw.sample(range(OBJECTS), OBJECTS):
                objects, target = disguise(context, index, draw)
                said = session.speak(target, objects)
                session.feedback(said, selected=target)
                game[index].utterances.append(said.utterance)
        chains += game
    return chains


def report(chains: Sequence[Chain]) -> str:
    contexts = [chain.context for chain in chains]
    lengths = [
        [turn + 1, estimate([len(c.utterances[turn].split()) for c in chains], contexts).text(1)]
        for turn in range(REPETITIONS)
    ]
    ends = [[chain.photo.name, chain.utterances[0], chain.utterances[-1]] for chain in chains]
    first_and_last = table(["Photo", "First", "Last"], ends)
    return f"{first_and_last}\n\n{table(['Repetition', 'Words [95% interval]'], lengths)}"
