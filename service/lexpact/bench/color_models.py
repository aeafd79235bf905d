"""The models of Hu, Levy and Zaslavsky, each with the settings that it may be tuned over."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, product, starmap
from typing import NamedTuple

import torch

from lexpact.games.color_messages import MessageTask
from lexpact.model.decoder import Weights
from lexpact.pragmatics.gradient import Networks, ascend
from lexpact.pragmatics.objectives import Agents, Objective, agents_at
from lexpact.pragmatics.rsa import Game
from lexpact.training.message_lexicon import log_lexicon, train_supervised

_CONTEXTS_AT_ONCE = 128  # each has its own copy of two networks

Reasoner = Callable[[torch.Tensor], Agents]  # takes (contexts, 3, dimensions)


class Setting(NamedTuple):
    alpha: float = 1.0
    steps: int = 0  # RSA's depth, or gradient steps
    step_size: float = 0.0
    cost_scale: float = 1.0
    sharpness: float = 1.0  # the lexicon is raised to this power

    def __str__(self) -> str:
        shown = {k: v for k, v in self._asdict().items() if v != self._field_defaults[k]}
        shown = {"alpha": self.alpha} | shown if self.steps else {}
        return ", ".join(f"{name.replace('_', ' ')} {value:g}" for name, value in shown.items())


@dataclass(frozen=True)
class Run:
    """One seed's base lexicon, under one objective."""

    task: MessageTask
    base: Weights
    seed: int
    objective: Objective

    def game(self, lexicon: torch.Tensor, setting: Setting) -> Game:
        return Game.of(setting.sharpness * lexicon, setting.cost_scale * self.task.costs)

    def recurse(self, setting: Setting, lexicon: torch.Tensor) -> Agents:
        return agents_at(self.game(lexicon, setting), setting.steps, setting.alpha, self.objective)

    def climb(self, setting: Setting, networks: Networks, vectors: torch.Tensor) -> Agents:
        lexicon = partial(log_lexicon, vectors=vectors)
        game = self.game(lexicon(self.base), setting)
        steps = ascend(game, lexicon, networks, setting.alpha, self.objective, setting.step_size)
        return next(islice(steps, setting.steps, None))


def alternating(run: Run, setting: Setting) -> Reasoner:
    return lambda vectors: run.recurse(setting, log_lexicon(run.base, vectors))


def supervised(run: Run, setting: Setting) -> Reasoner:
    weights = train_supervised(run.task.train, run.base, partial(run.recurse, setting), run.seed)
    return lambda vectors: run.recurse(setting, log_lexicon(weights, vectors))


def gradient(run: Run, setting: Setting) -> Reasoner:
    def afresh(vectors: torch.Tensor) -> Agents:
        copies = {name: w.expand(len(vectors), -1, -1) for name, w in run.base.items()}
        return run.climb(setting, Networks(copies, copies), vectors)

    return lambda vectors: _joined([afresh(part) for part in vectors.split(_CONTEXTS_AT_ONCE)])


def gradient_carried(run: Run, setting: Setting) -> Reasoner:
    def in_turn(vectors: torch.Tensor) -> Agents:
        networks = Networks(run.base, run.base)
        order = random.Random(run.seed).sample(range(len(vectors)), len(vectors))
        agents = {index: run.climb(setting, networks, vectors[index, None]) for index in order}
        return _joined([agents[index] for index in range(len(vectors))])

    return in_turn


def _joined(parts: Sequence[Agents]) -> Agents:
    return Agents(*(torch.cat(matrices) for matrices in zip(*parts, strict=True)))


class Model(NamedTuple):
    name: str
    build: Callable[[Run, Setting], Reasoner]
    settings: Sequence[Setting]


def _grid(*axes: Sequence[float]) -> list[Setting]:
    return list(starmap(Setting, product(*axes)))


BASE = Model("Base", alternating, [Setting()])
SELF_SUPERVISED = [
    Model(
        "SSL-AM",
        alternating,
        _grid((0.5, 0.75, 1, 1.5, 2), (1, 2, 3), (0,), (1, 2, 4), (0.7, 1, 1.5)),
    ),
    Model("SSL-GD", gradient, _grid((1, 2), (2, 8), (0.01, 0.04))),
    Model("SSL-GD, carried over", gradient_carried, _grid((1, 2), (1,), (0.0001, 0.001))),
]
SUPERVISED = Model("SL", supervised, [Setting(1, 1), Setting(2, 1), Setting(1.2, 3)])
