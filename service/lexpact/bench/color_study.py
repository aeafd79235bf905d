"""Tunes each colour model on the development games, then scores it on the test games."""

import time
from dataclasses import dataclass

import numpy as np
import torch
from tqdm import tqdm

from lexpact.bench.color_models import BASE, SELF_SUPERVISED, SUPERVISED, Model, Run, Setting
from lexpact.games.color_messages import MessageTask, Part
from lexpact.model.decoder import Weights
from lexpact.pragmatics.objectives import Agents, Objective
from lexpact.training.message_lexicon import train_base


@dataclass(frozen=True)
class Scored:
    model: str
    objective: Objective | None  # None for the base
    setting: Setting
    understood: np.ndarray  # (seeds, rounds): the listener picked the target, given people's words
    said: np.ndarray  # (seeds, rounds): the speaker's best message
    seconds_per_context: float

    @property
    def label(self) -> str:
        return f"{self.model} ({self.objective})" if self.objective else self.model


def study(task: MessageTask, seeds: int) -> list[Scored]:
    """The base comes first."""
    bases = [train_base(task.train, task.costs, seed) for seed in range(seeds)]
    pragmatic = [(m, objective) for m in (*SELF_SUPERVISED, SUPERVISED) for objective in Objective]
    return [
        _score(task, bases, model, objective)
        for model, objective in tqdm([(BASE, None), *pragmatic], unit="model")
    ]


def understood(agents: Agents, part: Part) -> np.ndarray:
    """Ties share the credit, or the target would win them by standing first."""
    chances = agents.listener[torch.arange(len(part.said)), part.said]
    tops = chances == chances.amax(1, keepdim=True)
    return (tops[:, 0] / tops.sum(1).clamp(min=1)).numpy()


def _score(
    task: MessageTask, bases: list[Weights], model: Model, objective: Objective | None
) -> Scored:
    runs = [Run(task, b, seed, objective or Objective.LEAST_EFFORT) for seed, b in enumerate(bases)]

    def on_development(setting: Setting) -> float:
        return understood(model.build(runs[0], setting)(task.dev.vectors), task.dev).mean()

    setting = max(model.settings, key=on_development)
    reasoners = [model.build(run, setting) for run in runs]
    started = time.perf_counter()
    results = [reason(task.test.vectors) for reason in reasoners]
    seconds = (time.perf_counter() - started) / (len(runs) * len(task.test.rounds))
    right = np.stack([understood(agents, task.test) for agents in results])
    said = np.stack([agents.speaker[:, :, 0].argmax(1).numpy() for agents in results])
    return Scored(model.name, objective, setting, right, said, seconds)
