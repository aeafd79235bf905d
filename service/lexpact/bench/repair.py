"""Replays recorded games, and lets the model listener answer Lexpact's questions."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tqdm import tqdm

from lexpact.bench.contexts import disguise, new_session
from lexpact.bench.model_listener import ModelListener, Reader, photos_of_game
from lexpact.bench.report import Report
from lexpact.bench.statistics import percent
from lexpact.games.recorded import RecordedGame
from lexpact_client import MATCH, UNSURE, Client, Heard


@dataclass(frozen=True)
class Repaired:
    game: int
    target: str
    before: Heard
    after: Heard  # the same, if nothing more was said
    telling: list[bool]  # for each option: the model listener prefers its object to the rival

    @property
    def right_before(self) -> bool:
        return _top(self.before) == self.target

    @property
    def right_after(self) -> bool:
        return _top(self.after) == self.target


def replay(
    client_for: Callable[[RecordedGame], Client],
    games: Sequence[RecordedGame],
    reader: Reader,
    seed: int,
) -> list[Repaired]:
    """A question is answered from the true target. A wrong MATCH gets "not that one"."""
    results = []
    for number, game in enumerate(tqdm(games, unit="game")):
        session, draw = new_session(client_for(game)), random.Random(f"{seed} {number}")
        partner = ModelListener(reader, photos := photos_of_game(game))
        for trial in game.trials:
            objects, target = disguise(photos, meant := photos.index(trial.target), draw)
            before = after = session.listen(trial.utterance, objects)
            rows, telling = {name: photos.index(photo) for name, photo in objects.items()}, []
            if before.question:
                chances = {w: partner.chances(w) for w in before.question.options.values()}
                first, second = sorted(objects, key=before.probabilities.__getitem__)[:-3:-1]
                for name, words in before.question.options.items():
                    rival = second if name == first else first
                    telling.append(bool(chances[words][rows[name]] > chances[words][rows[rival]]))
                answer = max(chances, key=lambda words: chances[words][meant].item())
                if len(chances) == 1:
                    answer = "yes" if chances[answer].argmax() == meant else "no"
                after = session.clarify(before, answer)
            elif before.choice not in (None, target):
                after = session.clarify(before, "not that one")
            session.feedback(before, target=target)
            if trial.human_correct is not False:
                partner.reward(trial.utterance, meant)
            results.append(Repaired(number, target, before, after, telling))
    return results


def report(results: Sequence[Repaired]) -> Report:
    def row(title: str, cases: list[tuple[Repaired, bool]]) -> dict[str, object]:
        rate = percent([value for _, value in cases], [result.game for result, _ in cases])
        return {"Measure": title, "Of": len(cases), "%": rate}

    unsure = [result for result in results if result.before.outcome is UNSURE]
    mistaken = [r for r in results if r.before.outcome is MATCH and not r.right_before]
    rows = [
        row("UNSURE trials with a question", [(r, bool(r.before.question)) for r in unsure]),
        row(
            "Options that fit their own object better", [(r, t) for r in unsure for t in r.telling]
        ),
        row(
            "Their errors that are mended",
            [(r, r.right_after) for r in unsure if not r.right_before],
        ),
        row(
            "Their right guesses that are spoilt",
            [(r, not r.right_after) for r in unsure if r.right_before],
        ),
        row("UNSURE trials right before", [(r, r.right_before) for r in unsure]),
        row("UNSURE trials right after", [(r, r.right_after) for r in unsure]),
        row('Wrong MATCHes mended by "not that one"', [(r, r.right_after) for r in mistaken]),
        row("All trials right before", [(r, r.right_before) for r in results]),
        row("All trials right after", [(r, r.right_after) for r in results]),
    ]
    questions = [result.before.question for result in unsure if result.before.question]
    sample = random.Random(0).sample(questions, min(len(questions), 20))
    return Report("repair", {"Repair": rows, "Some questions": [{"Text": q.text} for q in sample]})


def _top(heard: Heard) -> str:
    return max(heard.probabilities, key=heard.probabilities.__getitem__)
