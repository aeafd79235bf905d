"""Tells which texts a person would use to name a thing. Too slow a job for the parser."""

from collections.abc import Sequence
from itertools import pairwise

# Before "of" these place or count a thing, and don't name it: "a couple of", "on top of".
RELATIONAL_NOUNS = frozenset(
    "back bottom bunch close closeup couple crowd edge end flock front group herd image kind "
    "lot lots middle number pair part photo picture piece pile row set shot side sort top type "
    "up variety view".split()
)
POSTURES = frozenset("flying grazing laying lying riding sitting standing walking".split())

_ARTICLES = frozenset("a an the some his her its their another this that".split())
_LINKS = frozenset(
    "about above across against along and are around as at atop be been behind being below "
    "beneath beside between but by down during for from has have in inside into is it near next "
    "of off on onto or other out outside over than there they through to toward towards under "
    "underneath was were which while who with".split()
)
_VAGUE = frozenset(
    "area assortment background camera close-up corner day distance foreground half items "
    "object objects photograph scene something stuff thing things".split()
)
_MODIFIERS = frozenset(
    "big carrying covered cute different dressed empty few filled full holding huge large little "
    "long looking many old one open parked ready several short small tall three topped two "
    "various very wearing wooden young".split()
)
_COLORS = frozenset("black blue brown gray green grey pink purple red white yellow".split())
_CHAT = frozenset("can could do hello hi i i'm me please thanks want would yes you".split())
_FILLERS = _CHAT | frozenset(
    "a about again an are be bring fetch find for get give go grab hand have here hey i'd is it "
    "just know let like me mean meant my need now oh ok okay one over pass pick robot said see "
    "show some take thank that the there this to um up us where where's will".split()
)
_PAIR_WORDS = 4
_NO_END = _ARTICLES | _LINKS | RELATIONAL_NOUNS | POSTURES | _VAGUE | _MODIFIERS
_FRAMES = frozenset("close close-up closeup image photo photograph picture shot view".split())


def is_fluent(text: str) -> bool:
    """Spelt in whole characters, and free of the stutters that the search can't see."""
    pairs = list(pairwise(text.split()))
    stutters = len(set(pairs)) < len(pairs) or any(first == second for first, second in pairs)
    return not stutters and "\N{REPLACEMENT CHARACTER}" not in text


def is_name(text: str) -> bool:
    """Whether plain text is a whole noun phrase about a thing, as far as word lists can tell."""
    *before, last = words = text.split()
    if last in _NO_END or words[0] in _LINKS or is_chat(text):
        return False
    if last in _COLORS and before[-1:] != ["in"]:
        return False
    return not _FRAMES & set(words[:2])


def is_chat(text: str) -> bool:
    return bool(_CHAT & set(text.split()[:3])) or text.endswith(" please")


def core(text: str) -> frozenset[str]:
    """The words without the request around them. Two texts with one core are one name."""
    words = text.split()
    start, end = 0, len(words)
    while start < end - 1 and words[start] in _FILLERS:
        start += 1
    while start < end - 1 and words[end - 1] in _FILLERS:
        end -= 1
    return frozenset(words[start:end]) - {"a", "the"} or frozenset(words)


def short_names(phrases: Sequence[str]) -> list[str]:
    """Of an utterance and its noun phrases, those that can stand alone, without their articles."""
    whole, *nouns = phrases
    if len(nouns) > 1 and nouns[1] in whole:  # the two together, as in "man in a suit"
        pair = whole[whole.find(nouns[0]) : whole.find(nouns[1]) + len(nouns[1])]
        nouns += [pair] if 0 < len(_bare(pair).split()) <= _PAIR_WORDS else []
    return list(dict.fromkeys(_bare(phrase) for phrase in nouns or [whole] if is_name(phrase)))


def _bare(phrase: str) -> str:
    first, _, rest = phrase.partition(" ")
    return rest if rest and first in _ARTICLES else phrase
