"""One partner's decoder and memory, for one kind of object."""

from collections.abc import Sequence

import torch

from lexpact.agent.config import KindConfig
from lexpact.agent.context import Context
from lexpact.agent.embeddings import TextEmbeddings
from lexpact.agent.kind import Kind
from lexpact.agent.memory import NameMemory
from lexpact.agent.state import State
from lexpact.model.decoder import Decoder, Weights
from lexpact.model.prior import section
from lexpact.pacing import checkpoint


class PartnerModel:
    def __init__(self, kind: Kind, config: KindConfig, saved: Weights | None = None) -> None:
        self.kind, self.config = kind, config
        self.prior, self.lexicon, self.vocabulary = kind.prior, kind.lexicon, kind.vocabulary
        self.state = State.restored(section(saved, "state.")) if saved else State()
        # The copy aligns the memory as a fresh tensor's is, which exact replay depends on.
        delta = section(saved or {}, "delta.").items()
        self.delta = {name: tensor.to(kind.prior.device, copy=True) for name, tensor in delta}
        self.memory = NameMemory(kind.encoder.likeness, self.state)
        self.texts = TextEmbeddings(kind.lexicon, self.state.texts, self.state.text_numbers)

    @property
    def size_bytes(self) -> int:
        return sum(tensor.nbytes for tensor in self.delta.values()) + self.state.size_bytes

    def saved(self) -> Weights:
        parts = {"delta": self.delta, "state": self.state.saved()}
        return {f"{part}.{k}": v for part, tensors in parts.items() for k, v in tensors.items()}

    def decoder(self) -> Decoder:
        return self.prior.adapted(self.delta)

    def features(self, context: Context) -> torch.Tensor:
        """For the adapted decoder, which sees a known key as it looked at its first pact."""
        features, anchors = self.prior.features(context.vectors), self.state.anchors
        if known := {row: anchors[key] for row, key in enumerate(context.keys) if key in anchors}:
            features[list(known)] = self.state.features.take(list(known.values())).to(features)
        return features

    def log_likelihoods(self, text: str, context: Context) -> torch.Tensor:
        """(objects,) Eq. 3, before the softmax."""
        checkpoint()
        tokens = [self.vocabulary.encode(text)]
        return self.decoder().log_likelihoods(tokens, self.features(context))[0].cpu()

    def rough_fit(self, texts: Sequence[str], context: Context) -> torch.Tensor:
        """(texts, objects) by the lexicon, without the text tower."""
        return self.lexicon.fit(texts, self.lexicon.guess(texts), context.embeddings)[0]
