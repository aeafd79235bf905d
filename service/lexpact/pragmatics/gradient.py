"""Self-supervised pragmatics: a speaker and a listener network climb the objective together."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import torch

from lexpact.pragmatics import rsa
from lexpact.pragmatics.objectives import Agents, Objective, value
from lexpact.pragmatics.rsa import Game

Parameters = dict[str, torch.Tensor]


@dataclass
class Networks:
    """Two copies of a lexicon network. Give each game of a batch its own to keep them apart."""

    speaker: Parameters
    listener: Parameters


def ascend(
    game: Game,
    lexicon: Callable[[Parameters], torch.Tensor],
    networks: Networks,
    alpha: float,
    objective: Objective,
    step_size: float,
) -> Iterator[Agents]:
    """The networks' agents after 0, 1, 2, ... gradient steps, without end.

    `lexicon` gives the game's log lexicon under some parameters. `networks` is kept up to date, so
    passing it on to another game carries over what was learnt. Its first tensors aren't changed.
    """

    def game_of(parameters: Parameters) -> Game:
        masked = torch.where(game.lexicon.isneginf(), -torch.inf, lexicon(parameters))
        return replace(game, lexicon=masked)

    while True:
        speaker, listener = _leaves(networks.speaker), _leaves(networks.listener)
        with torch.enable_grad():
            agents = Agents(
                rsa.literal_speaker(game_of(speaker)), rsa.literal_listener(game_of(listener))
            )
            total = value(game, agents, alpha, objective).sum()
        yield Agents(agents.speaker.detach(), agents.listener.detach())
        total.backward()
        networks.speaker = _stepped(speaker, step_size)
        networks.listener = _stepped(listener, step_size)


def _leaves(parameters: Parameters) -> Parameters:
    return {name: tensor.detach().requires_grad_() for name, tensor in parameters.items()}


def _stepped(leaves: Parameters, size: float) -> Parameters:
    return {
        name: leaf.detach() if leaf.grad is None else leaf.detach().add(leaf.grad, alpha=size)
        for name, leaf in leaves.items()
    }
