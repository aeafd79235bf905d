"""The sources of evidence that a text means an object."""

import math
from collections.abc import Sequence
from functools import cached_property

import torch

from lexpact.agent.adapted import Adapted
from lexpact.agent.lesson import Context
from lexpact.agent.presets import Blend
from lexpact.agent.recollection import Recollection
from lexpact.model.packing import Tokens
from lexpact.pragmatics import rsa

# These are properties of Recollection, and the others of Evidence.
_RECALLED = frozenset(
    "words last_words closest_meaning same_meaning name taught analogy echo".split()
)
_DECODER_NATS = 12.0
WHOLE_SHARE = 0.4
_EARLY_TURNS_PER_OBJECT = 1.5
_GOOD_ENOUGH = -2.0  # nats of fit at which an object is as likely as not to be in the running


class Evidence:
    """Each source is (texts, objects).

    The lexicon's and the decoders' are logs of how much better a text fits than a random object.
    """

    def __init__(
        self, adapted: Adapted, texts: Sequence[str], meanings: torch.Tensor, context: Context
    ) -> None:
        self._adapted, self._texts, self._context = adapted, texts, context
        self._kind, self._meanings = adapted.kind, meanings
        self._nothing = torch.zeros(len(texts), len(context.keys))

    @classmethod
    def guessed(cls, adapted: Adapted, texts: Sequence[str], context: Context) -> "Evidence":
        """Without the text tower, which is too slow for many texts."""
        return cls(adapted, texts, adapted.meanings.guessed(texts), context)

    def blended(self, blend: Blend) -> torch.Tensor:
        return sum((weight * self[source] for source, weight in blend.items()), self._nothing)

    def __getitem__(self, source: str) -> torch.Tensor:
        if source not in _RECALLED:
            return getattr(self, source) + self._nothing
        if self.recollection is None:
            return self._nothing
        return getattr(self.recollection, source).masked_fill(self._barred, 0)

    @cached_property
    def recollection(self) -> Recollection | None:
        if not self._adapted.record.mentions:
            return None
        return Recollection(self._adapted.pacts, self._texts, self._meanings, self._context)

    @property
    def constant(self) -> float:
        return 1.0

    @cached_property
    def whole(self) -> torch.Tensor:
        return self._forgiven(self._fit[0])

    @cached_property
    def parts(self) -> torch.Tensor:
        return self._forgiven(self._fit[1])

    @cached_property
    def lexicon(self) -> torch.Tensor:
        return self.parts.lerp(self.whole, WHOLE_SHARE)

    @cached_property
    def misfit(self) -> torch.Tensor:
        return self.lexicon.clamp(max=0)

    @cached_property
    def alternatives(self) -> torch.Tensor:
        """RSA's normalizer: the more words fit an object, the less any one text says for it."""
        fit = self._kind.lexicon.rough_fit(self._kind.content_words[1], self._context.vectors)
        total = rsa.log_sum(fit, rsa.UTTERANCES)
        return total - total.mean()

    @property
    def known(self) -> torch.Tensor | float:
        """How surely each object is one that was talked about."""
        return self.recollection.weights.amax(1) if self.recollection else 0.0

    @cached_property
    def known_fit(self) -> torch.Tensor:
        """The fit of the objects that have pacts, which count for more than their looks."""
        return self.lexicon * self.known

    @cached_property
    def prior(self) -> torch.Tensor:
        prior = self._kind.prior
        return prior.evidence(prior.decoder, self._tokens, prior.features(self._context.vectors))

    @cached_property
    def decoder(self) -> torch.Tensor:
        """Eq. 3, before the softmax."""
        if not self._adapted.delta:
            return self.prior
        features = self._adapted.features(self._context)
        learnt = self._kind.prior.evidence(self._adapted.decoder(), self._tokens, features)
        return torch.where(self._barred, self.prior, learnt) if self._barred.any() else learnt

    @cached_property
    def bounded_decoder(self) -> torch.Tensor:
        """Against the best object's. Unbounded, a long text would outweigh every other source."""
        if self._barred.any():
            scores = self.decoder
        else:  # a random object's likelihood would cancel out, and it takes most of the time
            features = self._adapted.features(self._context)
            scores = self._adapted.decoder().log_likelihoods(self._tokens, features).cpu()
        return ((scores - scores.amax(1, keepdim=True)) / _DECODER_NATS).tanh()

    @cached_property
    def learnt(self) -> torch.Tensor:
        """What adapting has added to the decoder's evidence, bounded likewise."""
        return ((self.decoder - self.prior) / _DECODER_NATS).tanh()

    @cached_property
    def foreseen(self) -> torch.Tensor:
        """The fit that the mentions like this text had already. Only the rest is news."""
        if self.recollection is None:
            return self._nothing
        texts = [mention.text for mention in self.recollection.mentions]
        whole, parts = self._kind.lexicon.fit(
            texts, self.recollection.meanings, self._context.sights, relative=True
        )
        fit = parts.lerp(whole, WHOLE_SHARE)
        return self.recollection.mix @ (fit - fit.mean(1, keepdim=True))

    @cached_property
    def spoken_for(self) -> torch.Tensor:
        """Had they meant a described object, they would have used its words.

        That only breaks a tie: it counts as far as the text fits some other object too.
        """
        if self.recollection is None:
            return self._nothing
        others = 1 - torch.eye(len(self._context.keys))
        fits = (self.lexicon - _GOOD_ENOUGH).sigmoid()[:, None] * others
        return self.recollection.described * fits.amax(2)

    @cached_property
    def spoken_for_early(self) -> torch.Tensor:
        """A new partner brings up new objects; one who knows the agent returns to old ones."""
        early = _EARLY_TURNS_PER_OBJECT * len(self._context.keys)
        return self.spoken_for * math.exp(-self._adapted.record.turns / early)

    @cached_property
    def reworded(self) -> torch.Tensor:
        return self.spoken_for * (self.recollection.new_words if self.recollection else 0)

    @cached_property
    def ruled_out(self) -> torch.Tensor:
        return torch.stack([self._adapted.pacts.ruled_out(t, self._context) for t in self._texts])

    @cached_property
    def elsewhere(self) -> torch.Tensor:
        """How much closer the text is to the words for an absent object than to this one's."""
        if self.recollection is None:
            return self._nothing
        absent, own = self.recollection.echo_of_absent.clamp(min=0), self["echo"].clamp(min=0)
        return (absent**2 - own**2).clamp(min=0)

    @cached_property
    def _fit(self) -> tuple[torch.Tensor, torch.Tensor]:
        return self._kind.lexicon.fit(self._texts, self._meanings, self._context.sights)

    def _forgiven(self, fit: torch.Tensor) -> torch.Tensor:
        """A name can't count against its object, whatever its words usually mean."""
        return torch.where(fit < 0, fit * (1 - self["name"]), fit)

    @cached_property
    def _barred(self) -> torch.Tensor:
        """Where the text is another key's name, so nothing learnt may speak for this object."""
        pacts, keys = self._adapted.pacts, self._context.keys
        return torch.tensor([pacts.belongs_elsewhere(text, keys) for text in self._texts])

    @cached_property
    def _tokens(self) -> list[Tokens]:
        return [self._kind.vocabulary.encode(text) for text in self._texts]
