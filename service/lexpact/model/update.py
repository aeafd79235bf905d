"""Algorithm 1: a few regularized gradient steps on a session's delta."""

import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass

import torch

from lexpact.model.decoder import Decoder, Weights
from lexpact.model.objective import Example, loss_terms
from lexpact.model.prior import Prior

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Update:
    """The defaults are the paper's, with the numbers of its Appendix B."""

    rank: int | None = None  # of the delta; None adapts every weight
    steps: int = 6
    learning_rate: float = 0.0005
    batch: int = 8
    kl_objects: int = 50
    rivals: int = 7  # the distractors in an example, at most
    prior_captions: bool = True  # whether rehearsal includes what the prior says of the context
    speaker: float = 1.0
    listener: float = 0.1
    kl: float = 0.5
    rehearsal: float = 0.3
    epsilon: float = 1e-8  # Adam's; a weight with a smaller gradient hardly moves


@torch.enable_grad()
def updated(
    prior: Prior,
    delta: Weights,
    trial: Sequence[Example],
    earlier: Sequence[Sequence[Example]],
    update: Update,
    seed: int,
) -> Weights:
    """A new delta that has learnt `trial`, while rehearsing the `earlier` ones."""
    draw = random.Random(seed)
    moving = {name: tensor.clone().requires_grad_() for name, tensor in delta.items()}
    optimizer = torch.optim.Adam(
        moving.values(), update.learning_rate, eps=update.epsilon, fused=True
    )
    pool = range(len(prior.pool_captions))
    for _ in range(update.steps):
        fresh = draw.choices(trial, k=update.batch)
        rehearsed = [draw.choice(draw.choice(earlier)) for _ in range(update.batch) if earlier]
        picks = draw.sample(pool, min(update.kl_objects, len(pool)))
        terms = loss_terms(Decoder(prior.weights, moving), prior, fresh, rehearsed, picks)
        loss = (
            update.speaker * terms.speaker
            + update.listener * terms.listener
            + update.kl * terms.kl
            + update.rehearsal * terms.rehearsal
        )
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    result = {name: tensor.detach() for name, tensor in moving.items()}
    if not torch.stack([tensor.sum() for tensor in result.values()]).isfinite().all():
        logger.warning("An update diverged, and was dropped.")
        return delta
    return result
