"""The short phrases that are true of a single thing, and how well each sets it apart."""

import math
from typing import NamedTuple

import torch

from lexpact.perception.namer import Namer

ANYTHING = "thing"
_TRUE_NOUN, _TRUE_LOOK = 0.4, 0.6  # the chances from which a word may be said
_ONLY_LOOK = 0.3  # the same where no noun may
_MOST_LOOKS = 2
_APT, _LEAST_APT = 0.6, 0.003  # nats for each nat of a noun's aptness; and a broad noun's
_PER_LOOK = 0.1  # nats
_FALSE_FIT, _TRUE_FIT = -2.0, 6.0  # on the lexicon's scale


class Phrase(NamedTuple):
    looks: tuple[str, ...]
    noun: str

    def __str__(self) -> str:
        return " ".join(["the", *self.looks, self.noun])


class Naming:
    """For the first of some objects."""

    def __init__(self, namer: Namer, vectors: torch.Tensor) -> None:
        words, self.groups = namer.words(vectors), namer.glossary.groups
        self.meaning, self._aptness = words.meaning, words.aptness
        self.nouns = {noun: truth for noun, truth in words.nouns.items() if truth[0] >= _TRUE_NOUN}
        if self.nouns:  # "the fruit" is no way to tell two pears apart
            aptest = self.nouns[max(self.nouns, key=self._aptness.__getitem__)]
            for noun, truth in self.nouns.items():
                self.nouns[noun] = torch.cat([truth[:1], truth[1:].maximum(aptest[1:])])
        least = _TRUE_LOOK if self.nouns else _ONLY_LOOK
        self.looks = {look: truth for look, truth in words.looks.items() if truth[0] >= least}
        self.nouns[ANYTHING] = torch.ones(len(vectors))

    @property
    def terms(self) -> list[str]:
        return ["the", *self.looks, *self.nouns]

    def parse(self, text: str) -> Phrase | None:
        """None unless it is "the", some true looks and a true noun."""
        article, *words = text.split()
        for count in range(min(len(words), _MOST_LOOKS + 1) if article == "the" else 0):
            looks, noun = tuple(words[:count]), " ".join(words[count:])
            if noun in self.nouns and self.is_sayable(Phrase(looks, noun)):
                return Phrase(looks, noun)
        return None

    def is_sayable(self, phrase: Phrase) -> bool:
        """Not "the orange orange", nor "the red blue thing"."""
        looks = phrase.looks
        groups = {name for name, group in self.groups.items() if {*group} & {*looks}}
        is_true = all(look in self.looks and look not in phrase.noun.split() for look in looks)
        return is_true and len(groups) == len(looks)

    def truth(self, phrase: Phrase) -> torch.Tensor:
        """(objects,)"""
        return math.prod((self.looks[look] for look in phrase.looks), start=self.nouns[phrase.noun])

    def fit(self, phrase: Phrase) -> torch.Tensor:
        return _FALSE_FIT + (_TRUE_FIT - _FALSE_FIT) * self.truth(phrase)

    def cost(self, phrase: Phrase) -> float:
        """In nats, for being vague, doubtful or long."""
        aptness = max(self._aptness.get(phrase.noun, 0), _LEAST_APT)
        aptness *= _LEAST_APT if phrase.noun == ANYTHING else 1
        doubt = -math.log(self.truth(phrase)[0])
        return doubt - _APT * math.log(aptness) + _PER_LOOK * len(phrase.looks)
