"""Encodes the words for things and their looks."""

import math
from pathlib import Path

import torch

from lexpact.language.rarity import frequency
from lexpact.perception.embeddings import TextTower
from lexpact.perception.glossary import Glossary
from lexpact.training.things import BROADER, LOOKS, Things
from lexpact.training.vectors import text_vectors

_COMMONER = 0.15  # nats for each step of Zipf's scale
# Each comes in most colours and materials.
_CARRIERS = (
    "bag ball bottle bowl box chair cup hat lamp object pillow shirt shoe toy vase watch".split()
)


def build_glossary(things: Things, tower: TextTower, work: Path) -> Glossary:
    nouns = things.nouns
    priors = torch.tensor([math.log(things.listings[n]) + _COMMONER * frequency(n) for n in nouns])
    broader = {noun: BROADER[noun] for noun in nouns if noun in BROADER}
    broad = sorted({*broader.values(), *(noun for noun in broader if broader[noun] == "person")})
    vectors = text_vectors(tower, list(map(prompt, nouns)), work)
    return Glossary(nouns, broader, broad, LOOKS, priors, vectors, _look_vectors(tower, work))


def prompt(words: str) -> str:
    return f"a photo of {'an' if words[0] in 'aeiou' else 'a'} {words}"


def look_phrases() -> list[str]:
    return [f"{look} {noun}" for group in LOOKS.values() for look in group for noun in _CARRIERS]


def _look_vectors(tower: TextTower, work: Path) -> torch.Tensor:
    """(looks, dimensions) what each adds to a noun's vector, on average."""
    bare, phrases = (
        text_vectors(tower, list(map(prompt, texts)), work) for texts in (_CARRIERS, look_phrases())
    )
    return (phrases.unflatten(0, (-1, len(_CARRIERS))) - bare).mean(1)
