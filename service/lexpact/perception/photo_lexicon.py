"""A text tower's zero-shot judgement of how well words fit a photo."""

import math
from collections.abc import Sequence

import torch
from torch.nn import functional

from lexpact.perception.embeddings import ObjectEmbeddings, TextTower
from lexpact.perception.text_student import TextStudent
from lexpact.prior_files import PriorFiles


class PhotoLexicon:
    """A text's embedding is its vector less the mean text's, so that cosines between two tell."""

    def __init__(self, tower: TextTower, pool: torch.Tensor, student: PriorFiles) -> None:
        self._tower, self._pool, self._tokenize = tower, pool.float(), student.vocabulary.encode
        self.name, tensors = student.sha256, student.tensors
        weights = {k.removeprefix("student."): v for k, v in tensors.items() if "." in k}
        vocabulary, width = weights["bag.weight"].shape
        self._student = TextStudent(vocabulary, width, pool.shape[1])
        self._student.eval().requires_grad_(False).load_state_dict(weights)
        self._center, self._radius = tensors["center"].float(), tensors["radius"].float()

    def embed(self, text: str) -> torch.Tensor:
        return self._tower.encode_texts([text])[0] - self._center

    def guess(self, texts: Sequence[str]) -> torch.Tensor:
        guesses = self._radius * self._student([self._tokenize(text) for text in texts])
        return functional.normalize(self._center + guesses, dim=-1) - self._center

    def fit(
        self, texts: Sequence[str], queries: torch.Tensor, embeddings: ObjectEmbeddings
    ) -> tuple[torch.Tensor, torch.Tensor]:
        scaled = self._tower.logit_scale * (queries + self._center)
        typical = _log_mean(scaled @ self._pool.T)[:, None]
        whole = scaled @ embeddings.vectors.T - typical
        if not embeddings.parts.shape[1]:
            return whole, whole
        return whole, _log_mean(torch.einsum("td,opd->top", scaled, embeddings.parts)) - typical

    def rough_fit(self, queries: torch.Tensor, vectors: torch.Tensor) -> torch.Tensor:
        return self._tower.logit_scale * (queries @ vectors.T + vectors @ self._center)


def _log_mean(logs: torch.Tensor) -> torch.Tensor:
    return logs.logsumexp(-1) - math.log(logs.shape[-1])
