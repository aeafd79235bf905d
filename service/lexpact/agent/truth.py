"""Checks each word of a scene's descriptions; a caption may fit well despite a false one."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from lexpact.agent.context import Context
from lexpact.agent.partner import PartnerModel
from lexpact.language.noun_phrases import COLORS
from lexpact.language.rarity import frequency

_GLUE = 5.9  # on Zipf's scale
_LEAST_FIT = -0.5  # nats, for the photo or its best parts
_COLOR_BEHIND = 2.0  # nats behind the best colour for that noun


def false_texts(
    partner: PartnerModel, texts: Sequence[str], target: Context, agreed: Collection[str]
) -> set[str]:
    """`agreed` words have been understood, whatever they usually mean."""
    said = {word for text in texts for word in text.split()}.difference(agreed, COLORS)
    words = sorted(word for word in said if frequency(word) < _GLUE)
    false: set[object] = set()
    if words:
        whole, parts = partner.lexicon.fit(words, partner.lexicon.guess(words), target.embeddings)
        fits = whole.maximum(parts)[:, 0].tolist()
        false |= {word for word, fit in zip(words, fits, strict=True) if fit < _LEAST_FIT}
    pairs = {pair for text in texts for pair in pairwise(text.split())}
    coloured = [(a, b) for a, b in pairs if a in COLORS and a not in agreed and b in words]
    if nouns := sorted({noun for _, noun in coloured}):
        phrases = partner.lexicon.guess([f"{color} {noun}" for noun in nouns for color in COLORS])
        fit = partner.lexicon.rough_fit(phrases, target.vectors).view(len(nouns), -1)
        behind = dict(zip(nouns, (fit.amax(1, keepdim=True) - fit).tolist(), strict=True))
        false |= {(a, b) for a, b in coloured if behind[b][COLORS.index(a)] > _COLOR_BEHIND}
    return {text for text in texts if false & {*text.split(), *pairwise(text.split())}}
