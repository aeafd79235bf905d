"""A training loop that can be interrupted and resumed."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from tqdm import tqdm

from lexpact.model.decoder import Weights
from lexpact.model.prior import section

_SECONDS_BETWEEN_CHECKPOINTS = 30
_WARM_UP_SHARE = 0.03


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch: int
    learning_rate: float
    weight_decay: float = 0.05
    seed: int = 0


def fit(
    title: str | None,  # None shows no progress
    weights: Weights,
    loss_of: Callable[[torch.Tensor], torch.Tensor],
    examples: int,
    schedule: Schedule,
    checkpoint: Path | None = None,
) -> None:
    """Train `weights` in place; `loss_of` gets a batch of example numbers.

    Each step has its own seed, so a resumed run ends where an unbroken one would.
    """
    generator = torch.Generator().manual_seed(schedule.seed)
    batches = [
        batch
        for _ in range(schedule.epochs)
        for batch in torch.randperm(examples, generator=generator).split(schedule.batch)
    ]
    parameters = [weight.requires_grad_() for weight in weights.values()]
    optimizer = torch.optim.AdamW(
        parameters, betas=(0.9, 0.98), weight_decay=schedule.weight_decay, fused=True
    )
    first = _resume(checkpoint, weights, optimizer) if checkpoint and checkpoint.exists() else 0
    saved_at = time.monotonic()
    remaining = range(first, len(batches))
    steps = tqdm(remaining, title, len(batches), initial=first, disable=not title, mininterval=1)
    for step in steps:
        torch.manual_seed(schedule.seed * len(batches) + step)
        done = (step + 0.5) / len(batches)
        rate = schedule.learning_rate * min(done / _WARM_UP_SHARE, 1, 1.5 * (1 - done))
        optimizer.param_groups[0]["lr"] = rate
        optimizer.zero_grad()
        loss = loss_of(batches[step])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        steps.set_postfix(loss=f"{loss.item():.3f}", refresh=False)
        due = time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS
        if checkpoint and (due or step + 1 == len(batches)):
            _save(checkpoint, weights, optimizer, step + 1)
            saved_at = time.monotonic()
    for parameter in parameters:
        parameter.requires_grad_(False)


def _save(path: Path, weights: Weights, optimizer: torch.optim.Optimizer, steps: int) -> None:
    tensors = {"steps": torch.tensor(steps)}
    for name, weight in weights.items():
        tensors[f"weight/{name}"] = weight.detach()
        tensors |= {f"adam/{name}/{key}": value for key, value in optimizer.state[weight].items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    save_file(tensors, path.with_suffix(".partial"))
    path.with_suffix(".partial").replace(path)


def _resume(path: Path, weights: Weights, optimizer: torch.optim.Optimizer) -> int:
    tensors = load_file(path)
    for name, weight in weights.items():
        weight.detach().copy_(tensors[f"weight/{name}"])
        moments = section(tensors, f"adam/{name}/")
        optimizer.state[weight] = {k: v.to(weight.device, copy=True) for k, v in moments.items()}
    return int(tensors["steps"])
