"""Compares some texts with what was said before about a context's objects.

Each public property is (texts, objects) and from about 0 to 1, unless it says otherwise.
"""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch.nn import functional

from lexpact.agent.lesson import Context
from lexpact.agent.pacts import STANDING, Pacts
from lexpact.agent.record import Mention
from lexpact.language.names import core
from lexpact.language.rarity import word_rarities

_LATEST_PER_OBJECT = 8
_BEST_BY_WORDS = 16
_RIDGE = 0.3
_TELLING = 10.0  # the rarity of a word like "pizza"
_DESCRIPTION_WORDS = 4
_FULLER = 0.1  # of a text's rarity
_NEGATIONS = frozenset({"no", "not", "without"})


class Recollection:
    """Only made for a session that has a mention."""

    def __init__(
        self, pacts: Pacts, texts: Sequence[str], meanings: torch.Tensor, context: Context
    ) -> None:
        said = [word_rarities(text) for text in texts]
        self._cores = [core(text) for text in texts]
        self.mentions, self.weights = _relevant(pacts, said, context)  # (objects, mentions)
        past = [mention.words for mention in self.mentions]
        rarities = _table(said + past)
        self._said, self._past = rarities.split([len(said), len(past)])  # (..., words)
        self._shared = self._said @ self._past.sign().T  # (texts, mentions)
        self.meanings = pacts.record.meanings.take([mention.meaning for mention in self.mentions])
        self._meanings = functional.normalize(self.meanings)
        self._cosines = functional.normalize(meanings) @ self._meanings.T  # (texts, mentions)

    @cached_property
    def words(self) -> torch.Tensor:
        """The share of the words that were used for the object before."""
        return self._said @ self._own_words.T / self._said.sum(1, keepdim=True)

    @cached_property
    def new_words(self) -> torch.Tensor:
        """The log of how many telling words were never used for the object."""
        return (self._said @ (1 - self._own_words).T / _TELLING).log1p()

    @cached_property
    def last_words(self) -> torch.Tensor:
        """The share of the words that its last mention had."""
        return self._covered @ self._last.T

    @cached_property
    def closest_meaning(self) -> torch.Tensor:
        return self._best(self._cosines.clamp(min=0))

    @cached_property
    def same_meaning(self) -> torch.Tensor:
        return self.closest_meaning**2

    @cached_property
    def name(self) -> torch.Tensor:
        """Whether the text holds an arbitrary name of the object, whatever else it says."""
        return self._best(self._named)

    @cached_property
    def taught(self) -> torch.Tensor:
        """The same, for the names that came from Teach."""
        return self._best(self._named * torch.tensor([m.taught for m in self.mentions]))

    @cached_property
    def described(self) -> torch.Tensor:
        """(objects,) whether each has had a description, and not just a name."""
        descriptions = [
            max(1 - m.arbitrary, float(len(m.words) >= _DESCRIPTION_WORDS)) for m in self.mentions
        ]
        return (self.weights * torch.tensor(descriptions)).amax(1)

    @cached_property
    def analogy(self) -> torch.Tensor:
        """Whom the text points to, when it is written as a mix of the mentions."""
        return self.mix @ (self.weights / self._presence).T

    @cached_property
    def mix(self) -> torch.Tensor:
        """(texts, mentions) by ridge regression, so that what all mentions share cancels out."""
        gram = self._meanings @ self._meanings.T + torch.diag(_RIDGE / self._presence)
        return torch.linalg.solve(gram, self._cosines.T).T

    @cached_property
    def echo(self) -> torch.Tensor:
        """How closely the text repeats a mention of the object, in words and meaning."""
        return self._best(self._echoes)

    @cached_property
    def echo_of_absent(self) -> torch.Tensor:
        """(texts, 1) the same for the objects that are out of view."""
        strengths = torch.tensor([mention.strength for mention in self.mentions])
        return (self._echoes * (strengths - self._presence)).amax(1, keepdim=True)

    @cached_property
    def _named(self) -> torch.Tensor:
        names = [(mention, mention.core) for mention in self.mentions]
        held = torch.tensor([[_holds(said, *name) for name in names] for said in self._cores])
        # "Zorvex" isn't meant by "zorvex junior", if that too is a name in view.
        fullest = (self._covered * self._presence).amax(1, keepdim=True)
        return held * (1 - (fullest - self._covered) / _FULLER).clamp(0, 1)

    @cached_property
    def _echoes(self) -> torch.Tensor:
        return (self._cosines + self._covered) / 2

    @cached_property
    def _covered(self) -> torch.Tensor:
        return self._shared / self._said.sum(1, keepdim=True)

    @cached_property
    def _presence(self) -> torch.Tensor:
        return self.weights.amax(0).clamp(min=1e-4)

    @cached_property
    def _own_words(self) -> torch.Tensor:
        """(objects, words)"""
        return (self.weights @ self._past.sign()).minimum(self.weights.amax(1, keepdim=True))

    @cached_property
    def _last(self) -> torch.Tensor:
        """The weights, with only each object's last mention left."""
        own = self.weights > STANDING * self.weights.amax(1, keepdim=True)
        return self.weights * (own & (own.flip(1).cumsum(1).flip(1) == 1))

    def _best(self, values: torch.Tensor) -> torch.Tensor:
        return (values[:, None] * self.weights).amax(2)


def _relevant(
    pacts: Pacts, said: list[dict[str, float]], context: Context
) -> tuple[list[Mention], torch.Tensor]:
    """Each object's latest mentions, and those of any age that share the most words."""
    words = {word: rarity for text in said for word, rarity in text.items()}
    best = {*pacts.best_matches(words, _BEST_BY_WORDS), *filter(None, [pacts.last])}
    around = pacts.mentions_of(pacts.views.candidates(context))
    mentions = sorted(best.union(around), key=lambda mention: mention.turn)
    weights = pacts.weights(context, mentions)
    own = weights > STANDING * weights.amax(1, keepdim=True)
    latest = (own & (own.flip(1).cumsum(1).flip(1) <= _LATEST_PER_OBJECT)).any(0)
    kept = latest | torch.tensor([mention in best for mention in mentions])
    return [mentions[i] for i in kept.nonzero()[:, 0].tolist()], weights[:, kept]


def _holds(said: frozenset[str], mention: Mention, name: frozenset[str]) -> float:
    """ "It" is a name only on its own; "zorvex" is one inside any request that doesn't deny it."""
    if said == name:
        return mention.arbitrary
    if not said > name or _NEGATIONS & (said - name):
        return 0.0
    return (
        mention.arbitrary
        * min(sum(mention.words[word] for word in sorted(name)) / _TELLING, 1) ** 2
    )


def _table(texts: list[dict[str, float]]) -> torch.Tensor:
    columns: dict[str, int] = {}
    cells = [
        (row, columns.setdefault(word, len(columns)))
        for row, words in enumerate(texts)
        for word in words
    ]
    rarities = torch.tensor([rarity for words in texts for rarity in words.values()])
    return torch.zeros(len(texts), len(columns)).index_put(tuple(torch.tensor(cells).T), rarities)
