"""What all sessions share: the trained decoder, the frozen adapter and a pool of objects."""

import math
import random
from collections.abc import Sequence
from functools import cached_property

import torch
from torch.nn import functional

from lexpact.model.decoder import Decoder, Weights
from lexpact.model.packing import BOUNDARY, Tokens, pack
from lexpact.model.sketch import Sketch

_CAPTIONS_AT_ONCE = 256
_BACKGROUND = 8  # pool objects that stand for everything out of view
_WHITENING_CAPTIONS = 1024
_WHITENING_FLOOR = 0.01  # of the mean variance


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


def _fastest_precision(device: torch.device) -> torch.dtype:
    """Without instructions for it, bfloat16 is far slower than float32."""
    abilities = torch.cpu.get_capabilities() if device.type == "cpu" else {}
    native = abilities.get("avx512_bf16") or abilities.get("amx_bf16")
    return torch.bfloat16 if native else torch.float32


class Prior:
    def __init__(self, tensors: Weights, device: torch.device) -> None:
        tensors = {name: tensor.to(device, torch.float32) for name, tensor in tensors.items()}
        self.device = device
        self.weights = section(tensors, "decoder.")
        self.precision = _fastest_precision(device)  # for a dense update
        token_gates = self.weights["embedding"] @ self.weights["input"].T
        self.decoder = Decoder(self.weights | {"token_gates": token_gates})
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

    def nudged(self, vector: torch.Tensor, direction: torch.Tensor) -> torch.Tensor:
        """Adds to the unit direction in which the vector lies from the mean object."""
        center = self._center.cpu()
        return center + functional.normalize(vector - center, dim=-1) + direction

    def adapted(self, delta: Weights) -> Decoder:
        """`delta` is empty, has `tokens` and their `rows`, or has every weight."""
        if "output" in delta:
            return Decoder({name: weight + delta[name] for name, weight in self.weights.items()})
        return Decoder(self.decoder.weights | delta)

    def evidence(
        self, decoder: Decoder, utterances: Sequence[Tokens], features: torch.Tensor
    ) -> torch.Tensor:
        """(utterances, objects) logs of how much likelier each is than for a random object."""
        everything = torch.cat([features, self.pool_features[:_BACKGROUND]])
        scores = decoder.log_likelihoods(utterances, everything).cpu()
        return scores[:, : len(features)] - log_mean(scores[:, len(features) :])

    def pool_picks(self, count: int, draw: random.Random) -> list[int]:
        return draw.sample(range(len(self.pool_captions)), min(count, len(self.pool_captions)))

    def pool_states(self, picks: Sequence[int]) -> torch.Tensor:
        """The prior's states along these objects' captions, one after another."""
        return torch.cat([self._pool_states[pick] for pick in picks])

    def pool_log_probs(self, picks: Sequence[int]) -> torch.Tensor:
        """The prior's side of Eq. 4: (positions, vocabulary)."""
        decoder = self._in_precision
        return decoder.next_log_probs(self.pool_states(picks).to(self.precision))

    @cached_property
    def whitening(self) -> torch.Tensor:
        """(hidden, hidden), symmetric: makes the pool's states uncorrelated and about 1 long.

        A gradient step on whitened states changes the logits little, except where it was taken.
        """
        states = torch.cat(self._pool_states[:_WHITENING_CAPTIONS])
        powers, axes = torch.linalg.eigh(states.T @ states / len(states))
        floored = powers + _WHITENING_FLOOR * powers.mean()
        return axes * (floored * (powers / floored).sum()).rsqrt() @ axes.T

    @cached_property
    def sketch(self) -> Sketch:
        output, said = (
            self.weights["output"],
            [t for c in self.pool_captions for t in (*c, BOUNDARY)],
        )
        counts = torch.tensor(said, device=self.device).bincount(minlength=len(output))
        return Sketch.of(output, self.whitening, counts)

    @cached_property
    def _in_precision(self) -> Decoder:
        return Decoder({name: weight.to(self.precision) for name, weight in self.weights.items()})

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
