"""A bag-of-tokens imitation of the text tower, a thousand times cheaper."""

from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import nn
from torch.nn import functional


class TextStudent(nn.Module):
    def __init__(self, vocabulary: int, width: int, dimensions: int) -> None:
        super().__init__()
        self.bag = nn.EmbeddingBag(vocabulary, width, mode="sum")
        nn.init.normal_(self.bag.weight, std=0.01)
        self.mix = nn.Sequential(
            nn.LayerNorm(width), nn.Dropout(0.2), nn.Linear(width, width), nn.GELU(),
            nn.Linear(width, width),
        )  # fmt: skip
        self.widen = nn.Identity() if width == dimensions else nn.Linear(width, dimensions, False)

    def forward(self, texts: Sequence[Sequence[int]]) -> torch.Tensor:
        """Unit vectors, in the direction from the mean text to each."""
        tokens = torch.tensor([token for text in texts for token in text], dtype=torch.long)
        summed = self.bag(tokens, torch.tensor([0, *accumulate(map(len, texts))][:-1]))
        return functional.normalize(self.widen(summed + self.mix(summed)), dim=-1)
