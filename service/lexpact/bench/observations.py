"""Collects the scorer's training data: features, with which object was meant."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

from lexpact.agent.features import Features
from lexpact.bench import things
from lexpact.bench.local import Lab, LocalSession
from lexpact.bench.practice import Practice
from lexpact.bench.scene_probe import with_scene_probe
from lexpact.bench.swaps import SWAPS, Swaps
from lexpact.games.colors import Round, read_rounds, split
from lexpact.games.recorded import RecordedGame
from lexpact.games.variations import interleaved, photo_groups, photo_id, photos_of
from lexpact.training.things import whole_frames

FOLDS = 5
_UNCHECKED_WEIGHT = 0.5  # of a trial whose target no listener confirmed, as in extracted chains
# A first mention of something that isn't there is rare, and can't be told from a poor description.
_ABSENT_WEIGHTS = {True: 0.3, False: 0.06}  # by whether the target had been mentioned
# People ask for what is there more often than practice does. These probes are the near misses.
_PRACTICE_ABSENT_WEIGHTS = defaultdict(lambda: 0.2, coloured=0.7, conflicting=0.7, longer=0.5)
_SMALL_SHARE = 0.15
_SESSIONS = {"objects": 280, "boxes": 45, "groceries": 25, "colours": 50}
_COLOR_GAMES = 50


@dataclass(frozen=True)
class Observation:
    data: str
    fold: int
    features: Features
    truth: list[float]  # each object's chance of being meant; the rest is that none is
    weight: float = 1.0


def fold_photos(data: Iterable[Sequence[RecordedGame]]) -> list[set[str]]:
    sets = photo_groups([game for games in data for game in games])
    folds: list[set[str]] = [set() for _ in range(FOLDS)]
    for group in sorted(sets, key=len, reverse=True):
        min(folds, key=len).update(group)
    return folds


def observe_all(
    lab: Lab,
    recorded: Mapping[str, Sequence[RecordedGame]],
    folds: Sequence[set[str]],
    data: Path | None,
) -> list[Observation]:
    """With `data`, it also gives the lab's scorer a new probe for scenes, which reading needs."""
    scenes = photos_of([game for games in recorded.values() for game in games])
    pictures = [things.Thing([photo], photo.parent.name) for photo in scenes]
    seen = list[Observation]()
    with TemporaryDirectory() as scratch:
        if data:
            rounds = split(read_rounds(data / "colors/filteredCorpus.csv")).dev
            sets = {
                "objects": things.household_things(data),
                "boxes": things.boxed_things(data, Path(scratch)),
                "groceries": things.groceries(data),
            }
            singles = [view for each in sets.values() for thing in each for view in thing.views]
            probed = with_scene_probe(
                lab, [*map(photos_of, recorded.values()), whole_frames(data)], singles
            )
            lab.loaded = replace(lab.loaded, scorer=probed)
            sets["colours"] = things.colours(rounds, random.Random(0))
            for name, each in sets.items():
                seen += observe_practice(lab, name, each, _SESSIONS[name])
            seen += observe_colors(lab, rounds)
    seen += observe_practice(lab, "pictures", pictures, max(len(pictures) // 12, 2))
    for name, games in recorded.items():
        seen += observe_games(lab, name, games, folds)
    return seen


def observe_games(
    lab: Lab, name: str, games: Sequence[RecordedGame], folds: Sequence[set[str]]
) -> Iterator[Observation]:
    """Replays them interleaved, so that no weight can learn their schedule."""
    swaps, draw = Swaps(lab, games), random.Random(0)
    for game in tqdm(games, name, unit="game"):
        session, mentioned = LocalSession(lab), set()
        fold = next(i for i, ids in enumerate(folds) if photo_id(game.trials[0].target) in ids)
        for trial in interleaved(game, seed=1000).trials:
            context, text = lab.context(trial.context), trial.utterance
            truth = [float(photo == trial.target) for photo in trial.context]
            weight = _UNCHECKED_WEIGHT if trial.human_correct is None else 1.0
            yield Observation(name, fold, session.features(text, context), truth, weight)
            others = swaps.swapped(trial, draw.choice(SWAPS), draw)
            if others and draw.random() < _SMALL_SHARE:  # no game has so few photos
                others = others[-draw.randint(1, 3) :]
                found = session.features(text, lab.context([trial.target, *others[:-1]]))
                yield Observation(
                    f"{name}, few", fold, found, [1.0] + [0.0] * len(others[:-1]), weight
                )
            if others:
                found, weight = (
                    session.features(text, lab.context(others)),
                    _ABSENT_WEIGHTS[trial.target in mentioned],
                )
                yield Observation(f"{name}, absent", fold, found, [0.0] * len(others), weight)
            session.learn(session.lasting(text, context), context, truth.index(1))
            mentioned.add(trial.target)


def observe_colors(lab: Lab, rounds: Sequence[Round]) -> Iterator[Observation]:
    """Half of the games get feedback. Where the colours are far apart, the target also leaves."""
    games = [list(game) for _, game in groupby(rounds, lambda played: played.game)][:_COLOR_GAMES]
    draw = random.Random(0)
    for number, game in enumerate(tqdm(games, "colour games", unit="game")):
        session, fold = LocalSession(lab), number % FOLDS
        for played in game:
            context, text = lab.context(played.colors), " ".join(played.messages)
            yield Observation("colour games", fold, session.features(text, context), [1.0, 0, 0])
            if played.condition == "far":
                # Of all sizes, or a context's size would tell whether the target is in it.
                others = [*played.colors[1:], *played.colors[1:]][: draw.randint(1, 4)]
                for shown in (others, [played.colors[0], *others[1:]]):
                    truth = [float(color == played.colors[0]) for color in shown]
                    found = session.features(text, lab.context(shown))
                    data = "colour games, resized" if any(truth) else "colour games, absent"
                    yield Observation(data, fold, found, truth, 0.5 if any(truth) else 0.25)
            if number % 2:
                session.learn(session.lasting(text, context), context, 0)


def observe_practice(
    lab: Lab, name: str, each: Sequence[things.Thing], sessions: int
) -> Iterator[Observation]:
    for number in tqdm(range(sessions), name, unit="session"):
        practice = Practice(lab, each, f"{name} {number}")
        for probe in practice.probes():
            if probe.truth:
                found = practice.session.features(probe.text, probe.context)
                yield Observation(
                    f"{name}, {probe.kind}",
                    number % FOLDS,
                    found,
                    probe.truth,
                    1.0 if any(probe.truth) else _PRACTICE_ABSENT_WEIGHTS[probe.kind.split(",")[0]],
                )
