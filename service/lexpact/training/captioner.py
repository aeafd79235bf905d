"""Trains an adapter and a decoder, for any kind of object."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from lexpact.model.decoder import Decoder, Weights, random_weights
from lexpact.model.packing import BOUNDARY, Tokens, pack
from lexpact.model.prior import adapt, section
from lexpact.model.search import greedy_captions


@dataclass(frozen=True)
class Shape:
    embedding: int
    features: int
    hidden: int


class Captioner:
    def __init__(
        self, vocabulary: int, shape: Shape, center: torch.Tensor, device: torch.device
    ) -> None:
        decoder = random_weights(vocabulary, shape.embedding, shape.features, shape.hidden)
        weights = {f"decoder.{name}": weight for name, weight in decoder.items()}
        weights["adapter"] = torch.randn(shape.features, len(center)) * 0.05
        self.weights: Weights = {name: weight.to(device) for name, weight in weights.items()}
        self._decoder = Decoder(section(self.weights, "decoder."))
        self._center = center.to(device)

    def loss(
        self, vectors: torch.Tensor, captions: Sequence[Tokens], dropout: float = 0.0
    ) -> torch.Tensor:
        """The mean negative log-probability of a token."""
        packed = pack(captions, self._decoder.device)
        hidden = self._decoder.hidden_states(self._features(vectors), packed)
        log_probs = self._decoder.next_log_probs(functional.dropout(hidden, dropout))
        return functional.nll_loss(log_probs, packed.targets)

    def prior_tensors(self, pool: torch.Tensor, feature_scale: float = 1.0) -> Weights:
        """What a prior's file holds, given the vectors that the KL term will draw from.

        Larger features with smaller weights on them are the same prior. But Adam moves each weight
        by about the same step, so more of what a session learns then goes to how objects differ.
        """
        captions = greedy_captions(self._decoder, self._features(pool))
        rows = [torch.tensor([*tokens, BOUNDARY], dtype=torch.int32) for tokens in captions]
        return self.weights | {
            "decoder.look": self.weights["decoder.look"] / feature_scale,
            "feature_scale": torch.tensor(feature_scale),
            "center": self._center,
            "pool_vectors": pool,
            "pool_captions": pad_sequence(rows, batch_first=True, padding_value=BOUNDARY),
        }

    def _features(self, vectors: torch.Tensor) -> torch.Tensor:
        return adapt(vectors.to(self._center.device), self._center, self.weights["adapter"])
