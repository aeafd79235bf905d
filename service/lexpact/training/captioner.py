"""Trains an adapter and a decoder, for any kind of object."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from lexpact.model.decoder import Decoder, Weights, random_weights
from lexpact.model.packing import BOUNDARY, Tokens, pack
from lexpact.model.prior import adapt, section
from lexpact.model.search import greedy_captions

_SAMPLED_TOKENS = 768  # that stand for those which a batch doesn't say
_CONTRASTED_SHARE = 0.2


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
        self.center, self.device = center.cpu(), device

    def loss(
        self, vectors: torch.Tensor, captions: Sequence[Tokens], dropout: float = 0.0
    ) -> torch.Tensor:
        """The mean negative log-probability of a token."""
        packed = pack(captions, self._decoder.device)
        hidden = self._decoder.hidden_states(self._features(vectors), packed)
        log_probs = self._decoder.next_log_probs(functional.dropout(hidden, dropout))
        return functional.nll_loss(log_probs, packed.targets)

    def telling_loss(self, vectors: torch.Tensor, captions: Sequence[Tokens]) -> torch.Tensor:
        """An estimate of `loss`, plus Eq. 3 against a neighbour for the batch's closest pairs."""
        directions = functional.normalize(vectors - self.center)
        closeness, neighbours = (directions @ directions.T).fill_diagonal_(-1).max(1)
        rows = closeness.topk(int(_CONTRASTED_SHARE * len(vectors))).indices.tolist()
        features = self._features(torch.cat([vectors, vectors[neighbours[rows]]]))
        packed = pack([*captions, *(captions[row] for row in rows)], self._decoder.device)
        said = self._sampled_log_probs(
            self._decoder.hidden_states(features, packed), packed.targets
        )
        own, rivals = packed.totals(said).split([len(captions), len(rows)])
        contrast = functional.softplus(rivals - own[rows]).sum()
        return (contrast - own.sum()) / sum(len(tokens) + 1 for tokens in captions)

    def _sampled_log_probs(self, hidden: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """A sampled softmax, since the output layer would be most of a step's work."""
        output, bias = self._decoder.weights["output"], self._decoder.weights["output_bias"]
        said, columns = targets.unique(return_inverse=True)
        rest = torch.randperm(len(output)).to(said.device)
        rest = rest[~torch.isin(rest, said)]
        tokens = torch.cat([said, rest[:_SAMPLED_TOKENS]])
        weights = bias.new_zeros(len(tokens))
        weights[len(said) :] = math.log(max(len(rest) / _SAMPLED_TOKENS, 1))
        logits = functional.linear(hidden, output.index_select(0, tokens), bias[tokens] + weights)
        return -functional.cross_entropy(logits, columns, reduction="none")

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
            "center": self.center,
            "pool_vectors": pool,
            "pool_captions": pad_sequence(rows, batch_first=True, padding_value=BOUNDARY),
        }

    def _features(self, vectors: torch.Tensor) -> torch.Tensor:
        return adapt(vectors.to(self.device), self.center.to(self.device), self.weights["adapter"])
