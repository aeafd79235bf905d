"""What RSA optimizes, and the recursion as alternating maximization of it."""

from collections.abc import Iterator
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

import torch

from lexpact.pragmatics import rsa
from lexpact.pragmatics.rsa import Game


class Objective(StrEnum):
    LEAST_EFFORT = "least effort"
    RATE_DISTORTION = "rate-distortion"


class Agents(NamedTuple):
    speaker: torch.Tensor  # log s(u|m)
    listener: torch.Tensor  # log l(m|u)


def value(game: Game, agents: Agents, alpha: float, objective: Objective) -> torch.Tensor:
    """The objective for each game of the batch, signed so that more is better.

    Least effort:     H(U|M) + α E[log l(m|u) - κ(u)]
    Rate-distortion: -I(M;U) + α E[log l(m|u) - κ(u)]
    """
    joint = (agents.speaker + game.prior).exp()

    def expected(term: torch.Tensor) -> torch.Tensor:
        return (joint * torch.where(joint > 0, term, 0)).sum((-2, -1))

    total = alpha * expected(agents.listener - game.costs) - expected(agents.speaker)
    if objective is Objective.RATE_DISTORTION:
        total = total + expected(rsa.utterance_marginal(game, agents.speaker))
    return total


def alternate(game: Game, alpha: float, objective: Objective) -> Iterator[Agents]:
    """The literal agents, then those of depth 1, 2, ... without end."""
    if alpha < 0:
        raise ValueError(f"alpha must not be negative: {alpha}")
    speaker, listener = rsa.literal_speaker(game), rsa.literal_listener(game)
    while True:
        yield Agents(speaker, listener)
        by_marginal = objective is Objective.RATE_DISTORTION
        marginal = rsa.utterance_marginal(game, speaker) if by_marginal else 0.0
        speaker = rsa.pragmatic_speaker(game, listener, alpha, marginal)
        listener = rsa.pragmatic_listener(game, speaker)


def agents_at(
    game: Game, depth: int, alpha: float = 1.0, objective: Objective = Objective.LEAST_EFFORT
) -> Agents:
    return next(islice(alternate(game, alpha, objective), depth, None))
