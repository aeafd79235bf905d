"""A bag-of-tokens imitation of the text tower, which is too slow for every caption."""

from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import nn
from torch.nn import functional
from tqdm import tqdm

from lexpact.model.packing import Tokens

_EPOCHS, _BATCH = 16, 128


class _Student(nn.Module):
    def __init__(self, vocabulary: int, width: int) -> None:
        super().__init__()
        self.bag = nn.EmbeddingBag(vocabulary, width, mode="sum")
        nn.init.normal_(self.bag.weight, std=0.01)
        self.mix = nn.Sequential(
            nn.LayerNorm(width), nn.Dropout(0.2), nn.Linear(width, width), nn.GELU(),
            nn.Linear(width, width),
        )  # fmt: skip

    def forward(self, texts: Sequence[Tokens]) -> torch.Tensor:
        tokens = torch.tensor([token for text in texts for token in text])
        summed = self.bag(tokens, torch.tensor([0, *accumulate(map(len, texts))][:-1]))
        return functional.normalize(summed + self.mix(summed), dim=-1)


def imitate(
    known: Sequence[Tokens], vectors: torch.Tensor, wanted: Sequence[Tokens], vocabulary: int
) -> tuple[torch.Tensor, float]:
    """Guess unit vectors for `wanted`. Also gives the mean cosine on a held-out 2% of `known`."""
    student = _Student(vocabulary, vectors.shape[1])
    held_out = max(1, len(known) // 50)
    batches = [
        batch + held_out
        for _ in range(_EPOCHS)
        for batch in torch.randperm(len(known) - held_out).split(_BATCH)
    ]
    optimizer = torch.optim.AdamW(student.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, total_steps=len(batches))
    for batch in tqdm(batches, desc="Imitating the text tower", unit="step"):
        optimizer.zero_grad()
        guesses = student([known[i] for i in batch.tolist()])
        (-(guesses * vectors[batch]).sum(1).mean()).backward()
        optimizer.step()
        schedule.step()
    student.eval().requires_grad_(False)
    cosine = (student(known[:held_out]) * vectors[:held_out]).sum(1).mean().item()
    return torch.cat([student(wanted[i : i + 4096]) for i in range(0, len(wanted), 4096)]), cosine
