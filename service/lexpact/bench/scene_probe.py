"""Fits the probe that tells pictures of whole scenes from photos of one thing."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch.nn.functional import softplus

from lexpact.agent.scorer import Scorer
from lexpact.bench.local import Lab, Shown

_SHRINKAGE = 1e-4


@torch.enable_grad()
def with_scene_probe(
    lab: Lab, scenes: Sequence[Sequence[Path]], singles: Sequence[Shown]
) -> Scorer:
    """A logistic regression. Each set of scenes counts the same, and the prior's pool is one."""
    sets, pool = list(map(lab.vectors, scenes)), lab.kind.prior.pool_vectors.cpu()
    things = lab.vectors([photo for photo in singles if isinstance(photo, Path)])
    weight, bias = (
        torch.zeros(pool.shape[1], requires_grad=True),
        torch.zeros((), requires_grad=True),
    )
    optimizer = torch.optim.LBFGS([weight, bias], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        missed = torch.stack(
            [softplus(-(each @ weight + bias)).mean() for each in (*sets, pool)]
        ).mean()
        # To take things for scenes is the riskier mistake.
        value = missed + 2 * softplus(things @ weight + bias).mean() + _SHRINKAGE * weight @ weight
        value.backward()
        return value

    optimizer.step(loss)
    probe = {"scene": weight.detach(), "scene_bias": bias.detach()}
    return replace(lab.loaded.scorer, weights=lab.loaded.scorer.weights | probe)
