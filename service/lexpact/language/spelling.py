"""What else a word may have been meant as."""

from collections.abc import Collection
from functools import cache

import regex

from lexpact.language.rarity import frequency
from lexpact.language.text import UNSPACED, unaccented

_SUSPECT = 3.3  # on the Zipf scale; commoner words are taken as they are
_ENGLISH_GLUE, _GLUE_WORDS = 5.5, 150
_ENGLISH_WORDS = 30_000
_MOST_SPELLINGS = 5
_SHORT = 3  # letters: too many other words are one letter from such a word
_UNSPACED_DENIAL = regex.compile("不|别|別|没|ない|なく|ไม่")


def is_suspect(word: str) -> bool:
    """Never one with a digit: "47b" and "47c" are two names."""
    letters = regex.fullmatch(r"[\p{L}\p{M}]{3,30}", word) and not UNSPACED.search(word)
    return bool(letters) and frequency(word) < _SUSPECT


def is_foreign_glue(word: str) -> bool:
    """Such as "le" and "den": what follows is no misspelt English."""
    return frequency(word) < _ENGLISH_GLUE and word in _foreign_glue()


def near(word: str, others: Collection[str]) -> list[str]:
    """Those that differ by one slip of the finger, or only in their accents."""
    from rapidfuzz import distance, process

    found = process.extract(
        word, list(others), scorer=distance.OSA.distance, score_cutoff=1, limit=None
    )
    slips = [other for other, *_ in found if _is_slip(word, other)]
    plain = unaccented(word)
    accented = others if plain != word else (other for other in others if not other.isascii())
    return list(dict.fromkeys([o for o in accented if unaccented(o) == plain] + slips))


def english_near(word: str) -> list[str]:
    """From the commonest."""
    found = set(near(unaccented(word), _english())) - {word}
    return sorted(found, key=lambda other: (-frequency(other), other))[:_MOST_SPELLINGS]


def names_within(text: str, names: Collection[str]) -> list[str]:
    """For scripts without spaces, in which a whole request is one word."""
    if not UNSPACED.match(text) or _UNSPACED_DENIAL.search(text):
        return []
    found = [name for name in names if name in text and UNSPACED.match(name[1:])]
    return [name for name in found if not any(name in other for other in set(found) - {name})]


def _is_slip(word: str, other: str) -> bool:
    if len(word) > _SHORT:
        return other.isalpha() or not other.isascii()
    return other.isalpha() and (len(other) > _SHORT or sorted(word) == sorted(other))


@cache
def _english() -> list[str]:
    from wordfreq import top_n_list

    return [word for word in top_n_list("en", _ENGLISH_WORDS) if word.isascii() and word.isalpha()]


@cache
def _foreign_glue() -> set[str]:
    from wordfreq import top_n_list

    return {word for code in ("es", "de", "fr") for word in top_n_list(code, _GLUE_WORDS, "small")}
