"""Weighs which object an utterance means, and whether to act on it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import torch

from lexpact.agent.adapted import Adapted
from lexpact.agent.lesson import Context
from lexpact.agent.presets import Blend
from lexpact.model.decoder import Decoder

_BACKGROUND = 16  # pool objects that stand for everything out of view
_MATCH_CONFIDENCE = 0.7


class Outcome(StrEnum):
    MATCH = "MATCH"
    UNSURE = "UNSURE"
    NO_MATCH = "NO_MATCH"


@dataclass(frozen=True)
class Understanding:
    outcome: Outcome
    probabilities: list[float]  # given that the meant object is in view


class Evidence:
    """(texts, objects) log ratios of a text's fit to an object over its fit to a random one."""

    def __init__(
        self, adapted: Adapted, texts: Sequence[str], context: Context, background: int
    ) -> None:
        self._adapted, self._texts, self._context = adapted, texts, context
        self._kind = adapted.kind
        self._background = self._kind.prior.pool_features[:background]

    def blended(self, blend: Blend) -> torch.Tensor:
        weights = vars(blend).items()
        return torch.stack([w * getattr(self, source) for source, w in weights if w]).sum(0)

    @cached_property
    def lexicon(self) -> torch.Tensor:
        fit = self._kind.lexicon.evidence(self._texts, self._context.vectors)
        # Words that a pact gave to an object can't count against it, whatever they usually mean.
        return torch.where(fit < 0, fit * (1 - self.words), fit)

    @cached_property
    def words(self) -> torch.Tensor:
        shares = [self._adapted.pacts.shares(text, self._context) for text in self._texts]
        return torch.stack(shares).masked_fill(self._barred, 0)

    @cached_property
    def named(self) -> torch.Tensor:
        return self._adapted.pacts.named(self._context).expand(len(self._texts), -1)

    @cached_property
    def prior(self) -> torch.Tensor:
        return self._decoded(self._kind.prior.decoder, self._context.vectors)

    @cached_property
    def decoder(self) -> torch.Tensor:
        if not self._adapted.delta:
            return self.prior
        learnt = self._decoded(self._adapted.decoder(), self._adapted.pacts.anchored(self._context))
        return torch.where(self._barred, self.prior, learnt) if self._barred.any() else learnt

    @cached_property
    def _barred(self) -> torch.Tensor:
        """Where the text is another key's name, so nothing learnt may speak for this object."""
        pacts, keys = self._adapted.pacts, self._context.keys
        return torch.tensor(
            [[pacts.belongs_elsewhere(t, key) for key in keys] for t in self._texts]
        )

    def _decoded(self, decoder: Decoder, vectors: torch.Tensor) -> torch.Tensor:
        features = torch.cat([self._kind.prior.features(vectors), self._background])
        tokens = [self._kind.vocabulary.encode(text) for text in self._texts]
        scores = decoder.log_likelihoods(tokens, features).cpu()
        return scores[:, : len(vectors)] - _log_mean(scores[:, len(vectors) :])


def listen(adapted: Adapted, text: str, context: Context) -> Understanding:
    method = adapted.method
    evidence = Evidence(adapted, [text], context, _BACKGROUND)
    probabilities = evidence.blended(method.listener)[0].double().softmax(0)
    in_view = _log_mean(evidence.blended(method.in_view)).sigmoid().item()
    if in_view < 0.5:
        outcome = Outcome.NO_MATCH
    elif in_view * probabilities.max().item() >= _MATCH_CONFIDENCE:
        outcome = Outcome.MATCH
    else:
        outcome = Outcome.UNSURE
    return Understanding(outcome, probabilities.tolist())


def _log_mean(logs: torch.Tensor) -> torch.Tensor:
    return logs.logsumexp(-1, keepdim=True) - math.log(logs.shape[-1])
