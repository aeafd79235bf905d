"""Turns features into log odds, by weights that `lexpact bench fit` wrote."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from torch.nn import functional

from lexpact.agent.context import Context
from lexpact.agent.features import Features
from lexpact.errors import LexpactError
from lexpact.kinds import KindName
from lexpact.text_files import read_text


@dataclass(frozen=True, eq=False)
class Scorer:
    features: list[str]
    threshold: float  # the chance of being right from which it is a MATCH
    weights: dict[str, torch.Tensor]

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.from_json(json.loads(read_text(path)))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise LexpactError(f"{path} is not from `lexpact bench fit`: {error!r}") from error

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        weights = {name: torch.tensor(values) for name, values in fields["weights"].items()}
        return cls(list(fields["features"]), float(fields["threshold"]), weights)

    def is_scene(self, context: Context) -> bool:
        """Whether these are pictures that hold many things, and not each a photo of one thing."""
        if context.kind is KindName.COLOR or not context.embeddings.parts.shape[1]:
            return context.kind is KindName.PHOTO  # only SigLIP, which has parts, can tell
        return bool(
            context.vectors.mean(0) @ self.weights["scene"] + self.weights["scene_bias"] > 0
        )

    def table(self, features: Features) -> torch.Tensor:
        """(objects, features)"""
        return torch.stack(torch.broadcast_tensors(*map(features.__getitem__, self.features)), 1)

    def logits(self, table: torch.Tensor) -> torch.Tensor:
        """(..., objects, features) -> (..., objects) log odds against none of them being meant."""
        # Each feature also counts by its lead over the best other object's, or over 0.
        first, second = functional.pad(table, (0, 0, 0, 2)).topk(2, dim=-2).values.split(1, dim=-2)
        inputs = torch.cat([table, table - torch.where(table == first, second, first)], dim=-1)
        inputs = inputs * self.weights["scale"]
        hidden = functional.gelu(inputs @ self.weights["hidden"] + self.weights["hidden_bias"])
        return (
            hidden @ self.weights["output"] + inputs @ self.weights["direct"] + self.weights["bias"]
        )
