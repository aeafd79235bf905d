"""Replays recorded games, with the true target as feedback."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tqdm import tqdm

from lexpact.bench.contexts import disguise, new_session
from lexpact.bench.statistics import estimate
from lexpact.bench.tables import table
from lexpact.errors import LexpactError
from lexpact.games.recorded import RecordedGame
from lexpact_client import MATCH, Client, InvalidArgumentError


@dataclass(frozen=True)
class Replayed:
    game: int
    mention: int  # 1 the first time that this object is the game's target
    correct: bool  # by the top probability
    matched: bool
    human_correct: bool | None


def replay(client: Client, games: Sequence[RecordedGame], seed: int) -> list[Replayed]:
    draw = random.Random(seed)
    results: list[Replayed] = []
    with tqdm(total=sum(len(game.trials) for game in games), unit="trial") as progress:
        for number, game in enumerate(games):
            session = new_session(client)
            mentions: Counter[object] = Counter()
            for turn, trial in enumerate(game.trials, start=1):
                objects, target = disguise(trial.context, trial.context.index(trial.target), draw)
                try:
                    heard = session.listen(trial.utterance, objects)
                except InvalidArgumentError as error:
                    culprit = "".join(f" ({v})" for k, v in objects.items() if k in str(error))
                    message = f"Game {game.game_id}, trial {turn}: {error}{culprit}"
                    raise LexpactError(message) from error
                session.feedback(heard, target=target)
                mentions[trial.target] += 1
                correct = max(objects, key=heard.probabilities.__getitem__) == target
                matched = heard.outcome is MATCH
                results.append(
                    Replayed(number, mentions[trial.target], correct, matched, trial.human_correct)
                )
                accuracy = sum(result.correct for result in results) / len(results)
                progress.set_postfix(right=f"{accuracy:.1%}", refresh=False)
                progress.update()
    return results


def report(results: Sequence[Replayed]) -> str:
    mentions = sorted({result.mention for result in results})
    groups = {str(m): [result for result in results if result.mention == m] for m in mentions}
    rows = [_row(name, group) for name, group in (groups | {"All": list(results)}).items()]
    header = [
        "Mention",
        "Trials",
        "Right, % [95% interval]",
        "People",
        "MATCH, %",
        "MATCH right, %",
    ]
    return table(header, rows)


def _row(name: str, results: Sequence[Replayed]) -> list[object]:
    judged = [result for result in results if result.human_correct is not None]
    matches = [result.correct for result in results if result.matched]
    people = [bool(result.human_correct) for result in judged]
    return [
        name,
        len(results),
        estimate([result.correct for result in results], [r.game for r in results]).text(),
        estimate(people, [result.game for result in judged]).text() if judged else "-",
        f"{100 * len(matches) / len(results):.1f}",
        f"{100 * sum(matches) / len(matches):.1f}" if matches else "-",
    ]
