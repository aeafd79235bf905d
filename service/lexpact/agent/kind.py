"""What each kind of object brings: an encoder, a lexicon and a prior."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import torch

from lexpact.model.prior import Prior
from lexpact.prior_files import PriorFiles


class Encoder(Protocol):
    name: str

    def encode(self, contents: Sequence[bytes]) -> torch.Tensor: ...


class Lexicon(Protocol):
    def evidence(self, texts: Sequence[str], vectors: torch.Tensor) -> torch.Tensor:
        """(texts, objects): the log of how much better a text fits each than a random object."""


class Kind:
    def __init__(
        self, files: PriorFiles, encoder: Encoder, lexicon: Lexicon, device: torch.device
    ) -> None:
        self.encoder = encoder
        self.lexicon = lexicon
        self.prior = Prior(files.tensors, device)
        self.vocabulary = files.vocabulary
        self.sha256 = files.sha256

    @cached_property
    def once_only(self) -> torch.Tensor:
        return torch.tensor(self.vocabulary.word_openers(), device=self.prior.device)
