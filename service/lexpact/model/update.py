"""Algorithm 1: a few regularized gradient steps on each session's delta."""

import logging
from collections.abc import Sequence

import torch

from lexpact.model.decoder import Weights
from lexpact.model.dense_update import learn_dense
from lexpact.model.descent import Task, UpdateConfig
from lexpact.model.prior import Prior
from lexpact.model.row_update import learn_rows

logger = logging.getLogger(__name__)


@torch.enable_grad()
def updated(prior: Prior, update: UpdateConfig, tasks: Sequence[Task]) -> list[Weights]:
    """Each task's new delta."""
    if update.dense:
        deltas = [learn_dense(prior, task, update) for task in tasks]
    else:
        deltas = learn_rows(prior, tasks, update)
    sums = [
        torch.stack([t.sum() for t in delta.values() if t.is_floating_point()]) for delta in deltas
    ]
    sound = torch.stack(sums).isfinite().all(1).tolist()
    if not all(sound):
        logger.warning("An update diverged, and was dropped.")
    return [
        new if kept else task.delta for new, task, kept in zip(deltas, tasks, sound, strict=True)
    ]
