"""The small update, which moves only the output rows of the tokens that it learns.

The LSTM is then the prior's, so it runs once for all steps and all sessions. And all other tokens
keep their logits, so one column can stand for them exactly.
"""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from lexpact.model.decoder import Weights
from lexpact.model.descent import Descent, Task, UpdateConfig
from lexpact.model.objective import Draw, Layout, Terms, lay_out, loss_terms
from lexpact.model.packing import pack, padded
from lexpact.model.prior import Prior

_LEAST = 1e-30  # the probability of a column that only pads


class Batch(NamedTuple):
    """The examples' positions, then the KL term's. Column 0 stands for the tokens that stay."""

    inputs: torch.Tensor  # (sessions, all positions, hidden) whitened
    start: torch.Tensor  # (sessions, all positions, columns) log-probabilities before the update
    reference: torch.Tensor  # (sessions, KL positions, columns)
    layout: Layout


def learn_rows(prior: Prior, tasks: Sequence[Task], update: UpdateConfig) -> list[Weights]:
    draws = [_draw(prior, task, update) for task in tasks]
    batch, moved = row_batch(prior, [task.delta for task in tasks], draws)
    change = batch.inputs.new_zeros(len(tasks), batch.start.shape[2] - 1, batch.inputs.shape[2])
    descent = Descent([change], update)
    for _ in range(update.steps):
        descent.step(row_terms(change, batch))
    changes = change.detach() @ prior.whitening
    return [
        _added(task.delta, tokens, rows[: len(tokens)])
        for task, tokens, rows in zip(tasks, moved, changes, strict=True)
    ]


def row_terms(change: torch.Tensor, batch: Batch) -> Terms:
    """`change` is (sessions, columns - 1, hidden), and applies to whitened states."""
    log_probs = (
        batch.start + torch.nn.functional.pad(batch.inputs @ change.mT, (1, 0))
    ).log_softmax(2)
    said, adapted = log_probs.split([batch.layout.targets.shape[1], batch.reference.shape[1]], 1)
    return loss_terms(said, adapted, batch.reference, batch.layout)


def row_batch(
    prior: Prior, deltas: Sequence[Weights], draws: Sequence[Draw]
) -> tuple[Batch, list[list[int]]]:
    """Also gives the tokens of each session's columns."""
    packed = pack([tokens for draw in draws for tokens in draw.sequences], prior.device)
    features = torch.cat([example.features for draw in draws for example in draw.examples])
    hidden = prior.decoder.hidden_states(features, packed).index_select(0, packed.by_sequence)
    sessions, moved, targets = [], [], []
    parts = hidden.split([len(draw.targets) for draw in draws])
    for delta, draw, said in zip(deltas, draws, parts, strict=True):
        tokens, columns = np.unique(draw.targets, return_inverse=True)
        moved.append(tokens.tolist())
        targets.append(columns + 1)
        places, pool = (
            torch.as_tensor(tokens, device=prior.device),
            prior.pool_states(draw.pool_picks),
        )
        states = torch.cat([said, pool])
        logits = prior.decoder.shared_logits(states)
        reference = _collapsed(logits[len(said) :], places)
        start = _collapsed(prior.adapted(delta).add_rows(logits, states), places)
        sessions.append((said, pool, *start.split([len(said), len(pool)]), reference))
    layout = lay_out(draws, targets, [len(session[1]) for session in sessions], prior.device)
    said, pool, said_start, pool_start, reference = map(padded, zip(*sessions, strict=True))
    inputs = torch.cat([said, pool], dim=1) @ prior.whitening
    start = torch.cat([said_start, pool_start], dim=1)
    return Batch(
        inputs, start.clamp(min=_LEAST).log(), reference.clamp(min=_LEAST).log(), layout
    ), moved


def _draw(prior: Prior, task: Task, update: UpdateConfig) -> Draw:
    draw = random.Random(task.seed)
    fresh = task.trial if len(task.trial) <= update.batch else draw.sample(task.trial, update.batch)
    return Draw(fresh, task.rehearsed, prior.pool_picks(update.kl_objects, draw))


def _collapsed(logits: torch.Tensor, tokens: torch.Tensor) -> torch.Tensor:
    """(positions, 1 + tokens) the probability of all other tokens, then of each of these."""
    chances = logits.softmax(1)
    own = chances.index_select(1, tokens)
    return torch.cat([chances.index_fill_(1, tokens, 0).sum(1, keepdim=True), own], dim=1)


def _added(delta: Weights, tokens: list[int], change: torch.Tensor) -> Weights:
    known = delta["tokens"].tolist() if delta else []
    place_of = {token: place for place, token in enumerate(known)}
    places = [place_of.setdefault(token, len(place_of)) for token in tokens]
    new_rows = change.new_zeros(len(place_of) - len(known), change.shape[1])
    rows = torch.cat([delta["rows"], new_rows]) if delta else new_rows
    rows.index_add_(0, torch.tensor(places, device=rows.device), change)
    return {"tokens": torch.tensor(list(place_of), device=rows.device), "rows": rows}
