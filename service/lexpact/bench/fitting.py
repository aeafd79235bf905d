"""Fits the listener's weights to recorded games, with folds by photo set."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import torch
from pydantic import BaseModel, ValidationError
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from lexpact.agent.evidence import Evidence
from lexpact.agent.presets import Blend, Method
from lexpact.bench.local import Lab, LocalSession
from lexpact.bench.swaps import SWAPS, Swaps
from lexpact.errors import LexpactError
from lexpact.games.files import first_problem
from lexpact.games.recorded import RecordedGame
from lexpact.games.variations import interleaved, photo_groups, photo_id
from lexpact.text_files import read_text

FOLDS = 5
_FIXED = ("name", "taught", "ruled_out")  # recorded games have too few examples, or none
_UNCHECKED_WEIGHT = 0.5  # of a trial whose target no listener confirmed, as in extracted chains
_ALONE = "alone"  # one unrelated photo, in a new session
_WRONG_LABELS = 0.02
_SHRINKAGE = 5e-4
_ABSENT = -1e4  # pads a context
# A first mention of something that isn't there is rare, and can't be told from a poor description.
_ABSENT_WEIGHTS = {True: 0.5, False: 0.1}  # by whether the target had been mentioned


@dataclass(frozen=True)
class Observation:
    data: str
    game: int
    fold: int
    first: bool  # mention of its target
    swap: str  # empty if the target is there
    target: int
    sources: dict[str, torch.Tensor]  # each (objects,)
    checked: bool = True


class Weights(BaseModel):
    listener: dict[str, float]
    in_view: dict[str, float]
    held_out: list[str] = []  # the ids of the photos that it wasn't fitted on

    def applied(self, method: Method) -> Method:
        return replace(method, listener=self.listener, in_view=self.in_view)


class Fit(BaseModel):
    weights: Weights
    folds: list[Weights]

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(read_text(path))
        except ValidationError as error:
            message = f"{path} is not from `lexpact bench fit`: {first_problem(error)}"
            raise LexpactError(message) from error

    def unfitted_on(self, game: RecordedGame) -> Weights:
        photo = photo_id(game.trials[0].target)
        return next((fold for fold in self.folds if photo in fold.held_out), self.weights)


def fold_photos(data: Iterable[Sequence[RecordedGame]]) -> list[set[str]]:
    sets = photo_groups([game for games in data for game in games])
    folds: list[set[str]] = [set() for _ in range(FOLDS)]
    for group in sorted(sets, key=len, reverse=True):
        min(folds, key=len).update(group)
    return folds


def observe(
    lab: Lab, method: Method, name: str, games: Sequence[RecordedGame], folds: Sequence[set[str]]
) -> list[Observation]:
    """Replay the games interleaved, so that no weight can learn their schedule."""
    swaps, draw, seen = Swaps(lab, games), random.Random(0), []
    stranger = LocalSession(lab, method)

    def sources(evidence: Evidence, swap: str) -> dict[str, torch.Tensor]:
        needed = [*method.in_view, *([] if swap else method.listener)]
        return {source: evidence[source][0] for source in needed}

    for number, game in enumerate(tqdm(games, name, unit="game")):
        session, mentioned = LocalSession(lab, method), set()
        fold = next(i for i, ids in enumerate(folds) if photo_id(game.trials[0].target) in ids)
        for trial in interleaved(game, seed=1000).trials:
            target, first = trial.context.index(trial.target), trial.target not in mentioned
            checked = trial.human_correct is not None
            stranger.adapted.meanings = session.adapted.meanings
            probes = {
                "": (session, trial.context),
                (kind := draw.choice(SWAPS)): (session, swaps.swapped(trial, kind, draw)),
                _ALONE: (stranger, swaps.swapped(trial, "unrelated", draw)[-1:]),
            }
            for swap, (listener, photos) in probes.items():
                if photos:
                    found = sources(listener.hear(trial.utterance, photos), swap)
                    seen.append(
                        Observation(name, number, fold, first, swap, target, found, checked)
                    )
            session.learn(trial.utterance, trial.context, target)
            mentioned.add(trial.target)
    return seen


def fit(seen: Sequence[Observation], method: Method, folds: Sequence[set[str]]) -> Fit:
    def weights(part: Sequence[Observation], held_out: Sequence[str] = ()) -> Weights:
        listener, in_view = fit_listener(part, method.listener), _fit_in_view(part, method.in_view)
        return Weights(listener=listener, in_view=in_view, held_out=sorted(held_out))

    rest = [[o for o in seen if o.fold != fold] or seen for fold in range(len(folds))]
    return Fit(weights=weights(seen), folds=list(map(weights, rest, map(list, folds))))


def fit_listener(seen: Sequence[Observation], blend: Blend) -> dict[str, float]:
    present = [observation for observation in seen if not observation.swap]
    targets = torch.tensor([[observation.target] for observation in present])
    trust = torch.tensor([1.0 if o.checked else _UNCHECKED_WEIGHT for o in present]).double()

    def loss(scores: torch.Tensor) -> torch.Tensor:
        chance = 1 / (scores > _ABSENT / 2).sum(1)
        right = scores.softmax(1).gather(1, targets)[:, 0]
        return -right.lerp(chance.double(), _WRONG_LABELS).log() @ trust / trust.sum()

    return _minimize(loss, present, blend)


def _fit_in_view(seen: Sequence[Observation], blend: Blend) -> dict[str, float]:
    present = torch.tensor([not observation.swap for observation in seen]).double()
    weights = torch.tensor(
        [_ABSENT_WEIGHTS[not o.first or o.swap == _ALONE] if o.swap else 1.0 for o in seen]
    )

    def loss(scores: torch.Tensor) -> torch.Tensor:
        odds = scores.logsumexp(1) - (scores > _ABSENT / 2).sum(1).log()
        return torch.nn.functional.binary_cross_entropy_with_logits(odds, present, weights)

    return _minimize(loss, seen, blend)


def _minimize(
    loss: Callable[[torch.Tensor], torch.Tensor], seen: Sequence[Observation], blend: Blend
) -> dict[str, float]:
    rows = [torch.stack([o.sources[source] for source in blend], dim=1) for o in seen]
    table = pad_sequence(rows, batch_first=True).double()  # (trials, objects, sources)
    padding = pad_sequence([torch.zeros(len(row)) for row in rows], True, _ABSENT)
    free = torch.tensor([source not in _FIXED for source in blend])
    spread = table.std((0, 1)).clamp(min=0.1)
    moving = torch.zeros(len(blend), dtype=table.dtype, requires_grad=True)
    optimizer = torch.optim.LBFGS([moving], max_iter=100, line_search_fn="strong_wolfe")

    def weights() -> torch.Tensor:
        return torch.where(free, moving / spread, torch.tensor(list(blend.values())))

    def objective() -> torch.Tensor:
        optimizer.zero_grad()
        value = loss(table @ weights() + padding) + _SHRINKAGE * moving.square().sum()
        value.backward()
        return value

    optimizer.step(objective)
    return {source: round(w, 3) for source, w in zip(blend, weights().tolist(), strict=True)}


def blended(observation: Observation, blend: Blend) -> torch.Tensor:
    return torch.stack([w * observation.sources[source] for source, w in blend.items()]).sum(0)
