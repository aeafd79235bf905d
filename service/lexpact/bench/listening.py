"""Replays recorded games, with the true target as feedback."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from lexpact.bench.contexts import disguise, new_session
from lexpact.bench.memory_baseline import MemoryBaseline
from lexpact.bench.plots import plot
from lexpact.bench.report import Report
from lexpact.bench.statistics import Estimate, calibration_error, percent, trend
from lexpact.bench.swaps import SWAPS, Swaps
from lexpact.errors import LexpactError
from lexpact.games.recorded import RecordedGame, RecordedTrial
from lexpact.games.variations import recropped
from lexpact.perception.siglip import Siglip
from lexpact_client import MATCH, Client, Color, InvalidArgumentError, Session


@dataclass(frozen=True)
class Replayed:
    game: int
    target: Path
    mention: int  # 1 the first time that this object is the game's target
    correct: bool  # by the top probability
    confidence: float
    matched: bool
    human_correct: bool | None
    baseline_correct: bool
    matched_without_target: dict[str, bool]  # by the kind of swap; empty at a first mention


@dataclass(frozen=True)
class Replay:
    baseline_encoder: Siglip
    seed: int = 0
    crops: bool = False  # whether each block shows a new crop of every photo
    swaps: Swaps | None = None

    def games(
        self, client_for: Callable[[RecordedGame], Client], games: Sequence[RecordedGame]
    ) -> list[Replayed]:
        results: list[Replayed] = []
        for number, game in enumerate(progress := tqdm(games, unit="game")):
            results += self._game(new_session(client_for(game)), number, game)
            progress.set_postfix(right=f"{sum(r.correct for r in results) / len(results):.1%}")
        return results

    def _game(self, session: Session, number: int, game: RecordedGame) -> list[Replayed]:
        draw, baseline = (
            random.Random(f"{self.seed} {number}"),
            MemoryBaseline(self.baseline_encoder),
        )
        mentions: Counter[Path] = Counter()
        results = []
        for turn, trial in enumerate(game.trials):
            block = f"{self.seed} {turn // len(trial.context)}"
            photos = [recropped(p, block) if self.crops else p.read_bytes() for p in trial.context]
            things = [
                Color.hex(game.colors[path]) if path in game.colors else photo
                for path, photo in zip(trial.context, photos, strict=True)
            ]
            objects, target = disguise(things, trial.context.index(trial.target), draw)
            try:
                heard = session.listen(trial.utterance, objects)
            except InvalidArgumentError as error:
                files = [
                    trial.context[things.index(v)] for k, v in objects.items() if k in str(error)
                ]
                place = ", ".join(map(str, [f"Game {game.game_id}", f"trial {turn + 1}", *files]))
                raise LexpactError(f"{place}: {error}") from error
            without = self._without_target(session, trial) if mentions[trial.target] else {}
            session.feedback(heard, target=target)
            mentions[trial.target] += 1
            top = max(objects, key=heard.probabilities.__getitem__)
            results.append(
                Replayed(
                    number, trial.target, mentions[trial.target], top == target,
                    heard.probabilities[top], heard.outcome is MATCH, trial.human_correct,
                    baseline.is_right(trial, photos), without,
                )
            )  # fmt: skip
        return results

    def _without_target(self, session: Session, trial: RecordedTrial) -> dict[str, bool]:
        draw, matched = random.Random(f"{self.seed} {trial.utterance}"), {}
        for swap in SWAPS if self.swaps else ():
            if self.swaps and (photos := self.swaps.swapped(trial, swap, draw)):
                objects, _ = disguise(photos, 0, draw)
                heard = session.listen(trial.utterance, objects, record=False)
                matched[swap] = heard.outcome is MATCH
        return matched


_MEASURES: dict[str, Callable[[Replayed], bool | None]] = {
    "Lexpact": lambda result: result.correct,
    "Memory baseline": lambda result: result.baseline_correct,
    "People": lambda result: result.human_correct,
    "MATCH": lambda result: result.matched,
    "Right, of MATCH": lambda result: result.correct if result.matched else None,
}
_COMPARED: dict[str, Callable[[Replayed], bool | None]] = {
    "Right": lambda result: result.correct,
    "Right at the first mention": lambda result: result.correct if result.mention == 1 else None,
    "A right MATCH": lambda result: result.matched and result.correct,
    "A wrong MATCH": lambda result: result.matched and not result.correct,
    "A MATCH without the target": lambda result: result.matched_without_target.get(SWAPS[0]),
}


def report(results: Sequence[Replayed], name: str) -> Report:
    mentions = sorted({result.mention for result in results})
    groups = {str(m): [result for result in results if result.mention == m] for m in mentions}
    groups["All"] = list(results)
    rates = {
        measure: {key: _rate(group, value) for key, group in groups.items()}
        for measure, value in _MEASURES.items()
    }
    right = [result.correct for result in results]
    honesty = {"Calibration error": calibration_error([r.confidence for r in results], right)} | {
        f"MATCH, %, with a named target swapped for a photo that is {swap}": _rate(
            results, lambda result, swap=swap: result.matched_without_target.get(swap)
        )
        for swap in SWAPS
    }
    slope = trend(
        [100 * value for value in right],
        *zip(*((r.mention, r.game, r.target) for r in results), strict=True),
    )
    curves = {
        measure: [rate for key in map(str, mentions) if (rate := rates[measure][key])]
        for measure in list(_MEASURES)[:3]
        if rates[measure]["All"]
    }
    return Report(
        name,
        {
            "% of trials by mention [95% interval]": [
                {"Measure": "Trials"} | {key: len(group) for key, group in groups.items()},
                *({"Measure": measure, **row} for measure, row in rates.items()),
            ],
            "Honesty": [{"Measure": k, "Value": v} for k, v in honesty.items() if v is not None],
            "The trend of accuracy over mentions, in points": [slope],
        },
        {"accuracy": plot({"Understood, %": curves}, "Mention")},
        {title: [(r.game, value(r)) for r in results] for title, value in _COMPARED.items()},
    )


def _rate(results: Sequence[Replayed], value: Callable[..., bool | None]) -> Estimate | None:
    known = [result for result in results if value(result) is not None]
    return percent([bool(value(result)) for result in known], [result.game for result in known])
