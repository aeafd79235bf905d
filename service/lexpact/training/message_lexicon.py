"""The neural lexicon of the 100-message colour task, trained with or without contexts."""

from collections.abc import Callable

import torch
from torch.nn import functional

from lexpact.games.color_messages import Part
from lexpact.model.decoder import Weights
from lexpact.perception.colors import DIMENSIONS
from lexpact.pragmatics import rsa
from lexpact.pragmatics.objectives import Agents
from lexpact.pragmatics.rsa import Game
from lexpact.training.loop import Schedule, fit

_HIDDEN = 48
_SPEAKER_WEIGHT = 0.1  # in supervised training, beside 1 for the listener


def log_lexicon(weights: Weights, vectors: torch.Tensor) -> torch.Tensor:
    """(..., colours, dimensions) -> log L in (..., messages, colours), with L in (0, 1).

    The weights may have leading dimensions too, one copy for each context.
    """
    hidden = functional.gelu(weights["hidden"] @ vectors.mT + weights["hidden_bias"])
    return functional.logsigmoid(weights["output"] @ hidden + weights["output_bias"])


def train_base(train: Part, costs: torch.Tensor, seed: int) -> Weights:
    """Fits the literal agents to (message, colour) pairs. It never sees a distractor."""
    torch.manual_seed(seed)
    weights = {
        "hidden": torch.randn(_HIDDEN, DIMENSIONS) / DIMENSIONS**0.5,
        "hidden_bias": torch.zeros(_HIDDEN, 1),
        "output": torch.randn(len(costs), _HIDDEN) * 0.1 / _HIDDEN**0.5,
        "output_bias": torch.full((len(costs), 1), -3.0),
    }

    def loss_of(batch: torch.Tensor) -> torch.Tensor:
        game = Game.of(log_lexicon(weights, train.vectors[batch, 0]), costs)
        # The speaker leaves each colour's scale free; a listener among random colours fixes it.
        both = rsa.literal_speaker(game) + rsa.literal_listener(game)
        return functional.nll_loss(both.T, train.said[batch])

    fit(None, weights, loss_of, len(train.said), Schedule(20, 256, 0.02, seed=seed))
    return weights


def train_supervised(
    train: Part, base: Weights, reason: Callable[[torch.Tensor], Agents], seed: int
) -> Weights:
    """Fits the agents that `reason` derives from a log lexicon to people's rounds, in context."""
    weights = {name: weight.clone() for name, weight in base.items()}

    def loss_of(batch: torch.Tensor) -> torch.Tensor:
        agents = reason(log_lexicon(weights, train.vectors[batch]))
        both = (_SPEAKER_WEIGHT * agents.speaker + agents.listener)[:, :, 0]
        return functional.nll_loss(both, train.said[batch])

    fit(None, weights, loss_of, len(train.said), Schedule(8, 256, 0.01, seed=seed))
    return weights
