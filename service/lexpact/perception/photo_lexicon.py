"""SigLIP's zero-shot judgement of how well words fit a photo."""

import math
from collections.abc import Sequence

import torch

from lexpact.perception.siglip import Siglip

_LOGIT_SCALE = 117.3  # learnt with the checkpoint


class PhotoLexicon:
    def __init__(self, encoder: Siglip, pool: torch.Tensor) -> None:
        self._encoder = encoder
        self._pool = pool.float()

    def evidence(self, texts: Sequence[str], vectors: torch.Tensor) -> torch.Tensor:
        scaled = _LOGIT_SCALE * self._encoder.encode_texts(texts)
        typical = (scaled @ self._pool.T).logsumexp(1, keepdim=True) - math.log(len(self._pool))
        return scaled @ vectors.T - typical
