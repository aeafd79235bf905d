"""What all sessions share: the trained decoder, the frozen adapter and a pool of objects."""

import math
from collections.abc import Sequence
from functools import cached_property

import torch
from torch.nn import functional

from lexpact.model.decoder import Decoder, Weights
from lexpact.model.packing import BOUNDARY, Tokens, pack

_CAPTIONS_AT_ONCE = 256
_BACKGROUND = 8  # pool objects that stand for everything out of view


def adapt(vectors: torch.Tensor, center: torch.Tensor, adapter: torch.Tensor) -> torch.Tensor:
    """The encoder's (objects, dimensions) -> the decoder's (objects, features)."""
    features = functional.normalize(vectors - center, dim=-1) @ adapter.T
    return functional.layer_norm(features, features.shape[-1:])


def log_mean(logs: torch.Tensor) -> torch.Tensor:
    return logs.logsumexp(-1, keepdim=True) - math.log(logs.shape[-1])


def section(tensors: Weights, prefix: str) -> Weights:
    return {
        name.removeprefix(prefix): tensor
        for name, tensor in tensors.items()
        if name.startswith(prefix)
    }


class Prior:
    def __init__(self, tensors: Weights, device: torch.device) -> None:
        tensors = {name: tensor.to(device, torch.float32) for name, tensor in tensors.items()}
        self.device = device
        self.weights = section(tensors, "decoder.")
        self.decoder = Decoder(self.weights)
        self._center, self._adapter = tensors["center"], tensors["adapter"]
        self._feature_scale = tensors["feature_scale"]
        self.pool_vectors = tensors["pool_vectors"]
        self.pool_features = self.features(self.pool_vectors)
        self.pool_captions: list[Tokens] = [  # the prior's greedy caption of each
            tuple(token for token in row if token != BOUNDARY)
            for row in tensors["pool_captions"].long().tolist()
        ]

    def features(self, vectors: torch.Tensor) -> torch.Tensor:
        return self._feature_scale * adapt(vectors.to(self.device), self._center, self._adapter)

    def likeness(self, vectors: torch.Tensor, other: torch.Tensor) -> torch.Tensor:
        """Cosines around the mean object."""
        center = self._center.cpu()
        return functional.cosine_similarity(vectors - center, other - center, dim=-1)

    def evidence(
        self, decoder: Decoder, utterances: Sequence[Tokens], vectors: torch.Tensor
    ) -> torch.Tensor:
        """(utterances, objects) logs of how much likelier each is than for a random object."""
        features = torch.cat([self.features(vectors), self.pool_features[:_BACKGROUND]])
        scores = decoder.log_likelihoods(utterances, features).cpu()
        return scores[:, : len(vectors)] - log_mean(scores[:, len(vectors) :])

    def pool_log_probs(self, picks: Sequence[int]) -> torch.Tensor:
        """The prior's side of Eq. 4, caption after caption: (positions, vocabulary)."""
        return self.decoder.next_log_probs(torch.cat([self._pool_states[i] for i in picks]))

    @cached_property
    def _pool_states(self) -> list[torch.Tensor]:
        states: list[torch.Tensor] = []
        for start in range(0, len(self.pool_captions), _CAPTIONS_AT_ONCE):
            part = slice(start, start + _CAPTIONS_AT_ONCE)
            captions = self.pool_captions[part]
            packed = pack(captions, self.device)
            hidden = self.decoder.hidden_states(self.pool_features[part], packed)
            states += hidden[packed.by_sequence].split([len(tokens) + 1 for tokens in captions])
        return states
