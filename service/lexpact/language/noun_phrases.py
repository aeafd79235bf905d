"""Tells which of the decoder's texts are fit to say. Too slow a job for the parser."""

from collections.abc import Sequence
from itertools import pairwise

from lexpact.language.rarity import is_unknown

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
COLORS = "black blue brown gray green grey orange pink purple red white yellow".split()
_PLACES = frozenset("above across at down from in of on over through".split())
_COMPOUND_OPENERS = frozenset("cell fire hot parking stop street teddy tennis traffic".split())
_SCENERY = frozenset("air floor ground sky slice slices".split())
_SETTINGS = frozenset(
    "air beach city day field forest grass hill hillside mountain night ocean park road room sky "
    "slope snow street time water".split()
)
_DOINGS = POSTURES | {"eating", "holding", "playing", "watching", "wearing"}
_VERBS = frozenset("are flies has holds is rides sit sits stands".split())
_PARTICIPLES = frozenset("covered cut filled parked posing surrounded topped".split())
_WHICH = frozenset({"that", "which", "who"})
_LOOSE_ENDS = _PARTICIPLES | {"each"}
_POSSESSIVES = frozenset("my our your".split())
_PAIR_WORDS = 4
_NO_END = _ARTICLES | _LINKS | RELATIONAL_NOUNS | POSTURES | _VAGUE | _MODIFIERS
FRAMES = frozenset("close close-up closeup image photo photograph picture shot view".split())


def is_fluent(text: str) -> bool:
    """Spelt in whole characters, and free of the stutters that the search can't see."""
    pairs = list(pairwise(text.split()))
    stutters = len(set(pairs)) < len(pairs) or any(first == second for first, second in pairs)
    return not stutters and "\N{REPLACEMENT CHARACTER}" not in text


def is_name(text: str) -> bool:
    """Whether plain text is a whole noun phrase about a thing, as far as word lists can tell."""
    *before, last = words = text.split()
    if last in _NO_END or words[0] in _LINKS:
        return False
    if last in COLORS and before[-1:] != ["in"]:
        return False
    return not FRAMES & set(words[:2])


def is_scenery(text: str) -> bool:
    """Whether it says only where or when, as "snowy hill" and "night time" do."""
    words = text.split()
    return words[-1] in _SETTINGS and not _LINKS.intersection(words)


def short_names(phrases: Sequence[str]) -> list[str]:
    """Of an utterance and its noun phrases, those that can stand alone, without their articles."""
    whole, *chunks = phrases
    nouns = [_mended(chunk, whole) for chunk in chunks if _bare(chunk) not in _SCENERY]
    names = [noun for noun in nouns if noun == nouns[0] or not _is_place(noun, whole)]
    if len(nouns) > 1:  # the first two together, as in "man in a suit"
        pair = whole[whole.find(nouns[0]) : whole.find(nouns[1]) + len(nouns[1])]
        names += [pair] if 0 < len(_bare(pair).split()) <= _PAIR_WORDS else []
    return list(dict.fromkeys(_bare(name) for name in names or [whole] if is_name(name)))


def noun_phrases(text: str) -> list[str]:
    """The text unless it is a sentence, and its starts that are names, such as "a red bus"."""
    words = text.removeprefix("there is ").removeprefix("there are ").split()
    verbs = (n for n in range(1, len(words)) if words[n] in _VERBS and words[n - 1] not in _WHICH)
    verb = next(verbs, len(words))
    ends = (n for n in range(2, verb) if words[n] in _LINKS | _DOINGS | _PARTICIPLES | _WHICH)
    starts = [" ".join(words[:end]) for end in (verb, *ends) if words[end - 1] not in _LOOSE_ENDS]
    return [start for start in starts if is_name(start) or start == text] or [" ".join(words)]


def definite(name: str, adjective: bool) -> str:
    """As "the red bus" is of "a red bus"; and of an `adjective`, "the red one"."""
    if name.split()[0] in _POSSESSIVES or is_unknown(name):
        return name
    return f"the {_bare(name)}" + " one" * (adjective and "one" not in name.split())


def _mended(chunk: str, whole: str) -> str:
    """The parser ends some phrases early ("a red fire") and some late ("a room playing games")."""
    words = chunk.split()
    if doing := next((n for n in range(2, len(words)) if words[n] in _DOINGS), None):
        return " ".join(words[:doing])
    following = f" {whole} ".partition(f" {chunk} ")[2].split()[:1]
    if following and words[-1] in _COMPOUND_OPENERS and following[0] not in _NO_END:
        return f"{chunk} {following[0]}"
    return chunk


def _is_place(noun: str, whole: str) -> bool:
    """Like "a table" in "a cat on a table", which is where the thing is and says little."""
    before = f" {whole} ".partition(f" {noun} ")[0].split()[-1:]
    plain = len(_bare(noun).split()) == 1 and not is_unknown(noun)
    return plain and bool(_PLACES.intersection(before))


def _bare(phrase: str) -> str:
    first, _, rest = phrase.partition(" ")
    return rest if rest and first in _ARTICLES else phrase
