"""Judges how well words fit objects, for any encoder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import torch

from lexpact.perception.embeddings import ObjectEmbeddings


class Lexicon(Protocol):
    name: str  # changes whenever its embeddings do

    def embed(self, text: str) -> torch.Tensor:
        """A vector whose cosines tell how alike two texts are."""

    def guess(self, texts: Sequence[str]) -> torch.Tensor:
        """The same for many texts, quickly."""

    def fit(
        self, texts: Sequence[str], queries: torch.Tensor, embeddings: ObjectEmbeddings
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """(texts, objects) logs of how much better a text fits than it does a random object.

        The first is for the whole object, and the second for its best parts.
        """

    def rough_fit(self, queries: torch.Tensor, vectors: torch.Tensor) -> torch.Tensor:
        """(texts, objects) logits for thousands of texts, not set against a random object."""


@dataclass
class WordLexicon:
    """For an encoder without a text tower: a text means its words."""

    word_bag: Callable[[str], torch.Tensor]
    evidence: Callable[[Sequence[str], torch.Tensor], torch.Tensor]
    name: str = "words-1"

    def embed(self, text: str) -> torch.Tensor:
        return self.word_bag(text)

    def guess(self, texts: Sequence[str]) -> torch.Tensor:
        return torch.stack([self.word_bag(text) for text in texts])

    def fit(
        self, texts: Sequence[str], queries: torch.Tensor, embeddings: ObjectEmbeddings
    ) -> tuple[torch.Tensor, torch.Tensor]:
        fit = self.evidence(texts, embeddings.vectors)
        return fit, fit

    def rough_fit(self, queries: torch.Tensor, vectors: torch.Tensor) -> torch.Tensor:
        return torch.zeros(len(queries), len(vectors))
