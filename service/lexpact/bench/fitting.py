"""Fits the scorer's weights by maximum likelihood, and its threshold on held-out folds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from lexpact.agent.scorer import Scorer
from lexpact.bench.observations import FOLDS, Observation

_HIDDEN = 32
_STEPS, _BATCH, _LEARNING_RATE, _DECAY = 2000, 256, 0.01, 0.2
_WRONG_LABELS = 0.01
_WRONG_MATCHES = 0.02  # the share of held-out trials that the threshold allows
_PADDING = -100.0  # below any feature, so that it is never the best other object's


class Fit(NamedTuple):
    scorer: Scorer
    folds: list[Scorer]
    chances: list[torch.Tensor]  # held out, for each observation: of each object, then of none


class _Data(NamedTuple):
    tables: torch.Tensor  # (observations, objects, features)
    real: torch.Tensor  # (observations, objects) false for padding
    truths: torch.Tensor  # (observations, 1 + objects), starting with "none of them"
    weights: torch.Tensor

    def at(self, rows: torch.Tensor) -> "_Data":
        return _Data(*(part[rows] for part in self))


def fit(seen: Sequence[Observation], start: Scorer, without: Sequence[str] = ()) -> Fit:
    """`start` gives the probe for scenes."""
    start = replace(start, features=[name for name in seen[0].features if name not in without])
    data = _Data(
        pad_sequence([start.table(o.features) for o in seen], True, _PADDING),
        pad_sequence([torch.ones(len(o.truth), dtype=torch.bool) for o in seen], True),
        pad_sequence([torch.tensor([max(1 - sum(o.truth), 0.0), *o.truth]) for o in seen], True),
        torch.tensor([o.weight for o in seen]),
    )
    fold_of, held_out = torch.tensor([o.fold for o in seen]), torch.zeros_like(data.truths)
    folds = [_train(start, data.at(fold_of != fold)) for fold in range(FOLDS)]
    for fold, scorer in enumerate(folds):
        held_out[fold_of == fold] = _chances(scorer, data.at(fold_of == fold))
    threshold = _threshold(data, held_out)
    whole, *folds = (replace(each, threshold=threshold) for each in (_train(start, data), *folds))
    chances = [row[: 1 + len(o.truth)].roll(-1) for row, o in zip(held_out, seen, strict=True)]
    return Fit(whole, folds, chances)


@torch.enable_grad()
def _train(start: Scorer, data: _Data) -> Scorer:
    torch.manual_seed(0)
    scale = 1 / data.tables[data.real].std(0).clamp(min=0.3).repeat(2)
    moving = {
        "hidden": torch.randn(len(scale), _HIDDEN) / len(scale) ** 0.5 / 2,
        "hidden_bias": torch.zeros(_HIDDEN),
        "output": torch.zeros(_HIDDEN),
        "direct": torch.zeros(len(scale)),
        "bias": torch.zeros(()),
    }
    scorer = replace(start, weights=start.weights | moving | {"scale": scale})
    parameters = [weight.requires_grad_() for weight in moving.values()]
    optimizer = torch.optim.AdamW(parameters, weight_decay=_DECAY, fused=True)
    for step in range(_STEPS):
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * min(1, 2 * (1 - step / _STEPS))
        optimizer.zero_grad()
        batch = data.at(torch.randint(len(data.weights), (_BATCH,)))
        likely = _chances(scorer, batch) + _WRONG_LABELS / (1 + batch.real.sum(1, keepdim=True))
        (-(batch.truths * likely.log()).sum(1) @ batch.weights / _BATCH).backward()
        optimizer.step()
    for weight in parameters:
        weight.requires_grad_(False)
    return scorer


def _chances(scorer: Scorer, data: _Data) -> torch.Tensor:
    logits = scorer.logits(data.tables).masked_fill(~data.real, -torch.inf)
    return functional.pad(logits, (1, 0)).softmax(1)


def _threshold(data: _Data, chances: torch.Tensor) -> float:
    """The lowest that keeps wrong MATCHes under their share."""
    tops, picks = chances[:, 1:].max(1, keepdim=True)
    wrong = data.weights * (data.truths[:, 1:].gather(1, picks)[:, 0] < 1) / data.weights.sum()
    steps = (step / 100 for step in range(60, 100))
    return next((step for step in steps if wrong[tops[:, 0] >= step].sum() <= _WRONG_MATCHES), 0.99)
