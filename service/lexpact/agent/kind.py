"""What each kind of object brings: an encoder, a lexicon and a prior."""

from collections.abc import Sequence
from functools import cached_property

import torch

from lexpact.language.noun_phrases import FRAMES
from lexpact.language.rarity import word_bag
from lexpact.model.prior import Prior, section
from lexpact.perception.color_lexicon import ColorLexicon
from lexpact.perception.colors import ColorEncoder
from lexpact.perception.embeddings import Encoder
from lexpact.perception.lexicon import Lexicon, WordLexicon
from lexpact.perception.namer import Namer
from lexpact.prior_files import PriorFiles

_DECODER_TRUST = 0.5  # a decoder is surer than it should be


class Kind:
    def __init__(
        self,
        files: PriorFiles,
        encoder: Encoder,
        lexicon: Lexicon,
        prior: Prior,
        namer: Namer | None = None,
    ) -> None:
        self.encoder, self.lexicon, self.prior, self.namer = encoder, lexicon, prior, namer
        self.vocabulary, self.sha256 = files.vocabulary, files.sha256
        self.once_only = torch.tensor(self.vocabulary.word_openers(), device=prior.device)
        # For the photo itself, as in "a close up of".
        self.frame_tokens = [t[0] for t in map(self.vocabulary.encode, FRAMES) if len(t) == 1]

    @cached_property
    def content_words(self) -> torch.Tensor:
        """The embeddings of the tokens that open a content word."""
        tokens = self.once_only.nonzero().tolist()
        return self.lexicon.guess(list(map(self.vocabulary.decode, tokens)))


def color_kind(files: PriorFiles, device: torch.device) -> Kind:
    weights, pool = section(files.tensors, "lexicon."), files.tensors["pool_vectors"]
    lexicon = WordLexicon(word_bag, ColorLexicon(weights, files.vocabulary.encode, pool).evidence)
    return Kind(files, ColorEncoder(), lexicon, Prior(files.tensors, device))


def decoder_kind(files: PriorFiles, encoder: Encoder, device: torch.device) -> Kind:
    """For an encoder that brings no lexicon: the unadapted decoder stands in."""
    prior = Prior(files.tensors, device)

    def evidence(texts: Sequence[str], vectors: torch.Tensor) -> torch.Tensor:
        tokens = [files.vocabulary.encode(text) for text in texts]
        return _DECODER_TRUST * prior.evidence(prior.decoder, tokens, prior.features(vectors))

    return Kind(files, encoder, WordLexicon(word_bag, evidence), prior)
