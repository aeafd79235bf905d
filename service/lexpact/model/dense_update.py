"""The paper's update, which moves every weight of the decoder."""

import random
from typing import NamedTuple

import torch

from lexpact.model.decoder import Decoder, Weights
from lexpact.model.descent import Descent, Task, UpdateConfig
from lexpact.model.objective import Draw, Layout, Terms, lay_out, loss_terms
from lexpact.model.packing import Packed, pack
from lexpact.model.prior import Prior


class Batch(NamedTuple):
    """All loss terms' sequences, for one pass through the decoder."""

    features: torch.Tensor  # (sequences, features) in the precision to compute in
    packed: Packed
    reference: torch.Tensor  # (KL positions, vocabulary)
    layout: Layout


def learn_dense(prior: Prior, task: Task, update: UpdateConfig) -> Weights:
    draw = random.Random(task.seed)
    moving = {name: weight + task.delta.get(name, 0) for name, weight in prior.weights.items()}
    descent = Descent(list(moving.values()), update)
    for step in range(update.steps):
        fresh = draw.choices(task.trial, k=update.batch)
        rehearsed = task.rehearsed[step :: update.steps]
        drawn = Draw(fresh, rehearsed, prior.pool_picks(update.kl_objects, draw))
        descent.step(dense_terms(moving, dense_batch(prior, drawn)))
    return {name: moving[name].detach().sub_(weight) for name, weight in prior.weights.items()}


def dense_batch(prior: Prior, draw: Draw) -> Batch:
    captions = [prior.pool_captions[pick] for pick in draw.pool_picks]
    features = [*(e.features for e in draw.examples), prior.pool_features[draw.pool_picks]]
    reference = prior.pool_log_probs(draw.pool_picks)
    return Batch(
        torch.cat(features).to(prior.precision),
        pack(draw.sequences + captions, prior.device),
        reference,
        lay_out([draw], [draw.targets], [len(reference)], prior.device),
    )


def dense_terms(weights: Weights, batch: Batch) -> Terms:
    decoder = Decoder({name: weight.to(batch.features.dtype) for name, weight in weights.items()})
    hidden = decoder.hidden_states(batch.features, batch.packed)
    logits = decoder.shared_logits(hidden.index_select(0, batch.packed.by_sequence))[None]
    parts = logits.split([batch.layout.targets.shape[1], len(batch.reference)], dim=1)
    said, adapted = (part.log_softmax(2, torch.float32) for part in parts)
    return loss_terms(said, adapted, batch.reference[None], batch.layout)
