"""Judges which of a glossary's words are true of photos of single things."""

from collections import defaultdict
from typing import NamedTuple

import torch
from torch.nn import functional

from lexpact.perception.glossary import Glossary

_CANDIDATES = 6
_NAMED = 0.6  # the chance of some noun, below which the broad ones are asked alone
_BROAD_TRUST = 0.8  # since the right one may not be among them
# Cosines around the mean noun. From the first, two mean the same ("sofa", "couch"); from the
# second, one that is a part of the other is true of it ("dog" of "toy dog", and not of "hot dog").
_SYNONYMS, _SYNONYM_WIDTH, _RELATED = 0.72, 0.05, 0.4
_UNREMARKABLE = 2.5  # nats that a look must add to a noun, unless it is a colour


class Words(NamedTuple):
    """For each word, (objects,) the chance that it is true of each."""

    nouns: dict[str, torch.Tensor]  # those that may be true of the first object
    looks: dict[str, torch.Tensor]
    aptness: dict[str, float]  # the chance that a noun is the very word for the first object
    meaning: torch.Tensor  # (dimensions,) the first object's direction, going by the words


class Namer:
    def __init__(self, glossary: Glossary, logit_scale: float) -> None:
        self.glossary, self._scale = glossary, logit_scale
        vectors = glossary.noun_vectors
        self._directions = functional.normalize(vectors - vectors.mean(0))
        self._rows = {noun: row for row, noun in enumerate(glossary.nouns)}
        self._broader = [self._implied(noun) for noun in glossary.nouns]
        self._narrower = defaultdict[int, list[int]](list)
        for row, implied in enumerate(self._broader):
            for other in implied:
                self._narrower[other].append(row)
        self._only_broad = torch.tensor(
            [float(noun in glossary.broad) for noun in glossary.nouns]
        ).log()

    def words(self, vectors: torch.Tensor) -> Words:
        glossary = self.glossary
        logits = self._scale * vectors @ glossary.noun_vectors.T + glossary.noun_priors
        # In a blurred or cluttered crop, thousands of rare nouns drown out the broad ones.
        chances, broadly = logits.softmax(1), (logits + self._only_broad).softmax(1)
        best = chances[0].topk(min(_CANDIDATES, len(glossary.nouns))).indices.tolist()
        best.append(int(broadly[0].argmax()))
        rows = list(dict.fromkeys(other for row in best for other in self._broader[row]))
        cosines = self._directions[rows] @ self._directions.T
        implied = ((cosines - _SYNONYMS) / _SYNONYM_WIDTH).sigmoid()  # (rows, nouns)
        for place, row in enumerate(rows):
            implied[place, self._narrower[row]] = 1
        names, looks = [glossary.nouns[row] for row in rows], self._looks(vectors)
        truths = implied @ chances.T
        if truths[:, 0].max() < _NAMED:
            truths = truths.maximum(_BROAD_TRUST * implied @ broadly.T)
        return Words(
            dict(zip(names, truths, strict=True)),
            dict(zip(glossary.looks, looks.T, strict=True)),
            dict(zip(names, chances[0, rows].tolist(), strict=True)),
            glossary.meanings(chances[0] @ glossary.noun_vectors, looks[0]),
        )

    def _looks(self, vectors: torch.Tensor) -> torch.Tensor:
        """(objects, looks) Everything has a colour, but few things show their material."""
        groups, chances = self.glossary.groups, []
        logits = self._scale * vectors @ self.glossary.look_vectors.T
        for name, part in zip(
            groups, logits.split(list(map(len, groups.values())), 1), strict=True
        ):
            none = -torch.inf if name == "colour" else _UNREMARKABLE
            chances.append(functional.pad(part, (1, 0), value=none).softmax(1)[:, 1:])
        return torch.cat(chances, dim=1)

    def _implied(self, noun: str) -> list[int]:
        """The rows of itself, and of the nouns that are true of whatever it is."""
        words, own = noun.split(), self._directions[self._rows[noun]]
        spans = (
            words[start:end] for start in range(len(words)) for end in range(len(words), start, -1)
        )
        parts = (self._rows[part] for part in map(" ".join, spans) if part in self._rows)
        rows = [row for row in parts if own @ self._directions[row] > _RELATED]
        broad = self._rows.get(self.glossary.broader.get(noun, ""))
        return rows if broad is None else [*rows, broad]
