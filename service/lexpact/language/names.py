"""Tells whether a phrase is a name, a short form of it, or the name of another thing."""

from collections.abc import Iterable
from enum import Enum, auto
from itertools import pairwise
from string import ascii_lowercase

import regex

from lexpact.language.rarity import frequency
from lexpact.language.request import Phrase, Word, WordClass
from lexpact.language.text import UNSPACED, plain, tokens, unaccented

Key = tuple[str, ...]

_PIECE = regex.compile(rf"\d+|{UNSPACED.pattern}|(?:(?!{UNSPACED.pattern})[^\d\s-])+")
_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen".split()
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety hundred".split()
_NUMBERS = dict(zip(_UNITS + _TENS, [*range(20), *range(20, 101, 10)], strict=True))
_LETTERS = set(ascii_lowercase) - set("ai")  # that are no words
OWN = ("my", "our")
_COMMON = 4.3  # on the Zipf scale: from here, a noun means a thing by itself


class Match(Enum):
    NONE = auto()
    EXACT = auto()
    ALIKE = auto()  # but for "my", a plural or glue
    SHORT = auto()  # words are left out
    LONGER = auto()  # words are added, which the object's looks must bear out
    CONFLICT = auto()


def name_key(text: str) -> Key:
    """Texts with one key are one name. Case, accents, apostrophes and a first article go."""
    words = " ".join(tokens(plain(text))).casefold()
    pieces = _PIECE.findall(unaccented(words).replace("'", "")) or [plain(text)]
    if len(pieces) > 1 and pieces[0] in ("the", "a", "an"):
        del pieces[0]
    key: list[str] = []
    for before, piece in pairwise(["", *pieces]):
        number = _NUMBERS.get(piece, 0)
        if (
            before in _TENS
            and 0 < number < _NUMBERS[before] // 2
            and (number < 10 or before == "hundred")
        ):
            key[-1] = str(int(key[-1]) + number)
        elif before in _UNITS and number == 100:
            key[-1] += "00"
        else:
            key.append(str(number) if piece in _NUMBERS else piece)
    return tuple(key)


def compare(said: Phrase, name: Phrase) -> Match:
    heard, known = _classed(said), _classed(name)
    if [word for word, _ in heard] == [word for word, _ in known]:
        return Match.EXACT
    if any(kind is WordClass.MARK and len(word) == 1 for word, kind in known):
        heard[1:] = [  # as in "vitamin a pills"
            (word, WordClass.MARK if (word, before) == ("a", WordClass.PLAIN) else kind)
            for (_, before), (word, kind) in pairwise(heard)
        ]
    content = [(word, kind) for word, kind in heard if kind is not WordClass.GLUE]
    places = _places([word for word, _ in content], [word for word, _ in known])
    shared = {
        kind
        for (word, kind), at in zip(content, places, strict=True)
        if at is not None and word not in OWN
    }
    extra = [(word, kind) for (word, kind), at in zip(content, places, strict=True) if at is None]
    missing = {kind for at, (_, kind) in enumerate(known) if at not in places} - {WordClass.GLUE}
    added = {kind for word, kind in extra if word not in OWN or WordClass.OWNER in missing}
    kept = [at for at in places if at is not None]
    if not shared:
        return Match.NONE
    if added & {WordClass.MARK, WordClass.OWNER} or (added & missing) - {WordClass.LOOK}:
        return Match.CONFLICT if WordClass.PLAIN in shared else Match.NONE
    if _is_displaced(kept, known):
        return Match.CONFLICT
    if added:
        return Match.NONE if missing or (_head(heard), WordClass.PLAIN) in extra else Match.LONGER
    if not missing:
        return Match.ALIKE
    # "The dog" isn't short for "the dog food".
    (last, kind), following = content[-1], [kind for _, kind in known[max(kept) + 1 :][:1]]
    is_cut = [kind] == following == [WordClass.PLAIN] and frequency(last) > _COMMON
    return Match.NONE if is_cut else Match.SHORT


def is_personal(phrase: Iterable[Word]) -> bool:
    """Whether it has a word that no photo could bear out."""
    return any(word.word_class in (WordClass.OWNER, WordClass.MARK) for word in phrase)


def _classed(phrase: Phrase) -> list[tuple[str, WordClass]]:
    classes = {piece: word.word_class for word in phrase for piece in name_key(word.text)}
    digits = {piece for word in phrase for piece in regex.findall(r"\d+", word.text)}
    key = name_key(" ".join(word.text for word in phrase))
    letters = {piece for piece in key if piece in _LETTERS} | ({"a"} & set(key[-1:]))
    classes |= dict.fromkeys(digits | letters, WordClass.MARK)
    return [(piece, classes.get(piece, WordClass.MARK)) for piece in key]


def _places(words: list[str], name: list[str]) -> list[int | None]:
    """Where each word stands in the name. A plural or a possessive's "s" makes no difference."""
    places: list[int | None] = []
    for word in words:
        stem = word.removesuffix("s")  # but "mrs" is no plural
        forms = {word, f"{word}s", stem} if len(stem) > 2 else {word}
        free = (at for at, other in enumerate(name) if other in forms and at not in places)
        places.append(next(free, None))
    return places


def _is_displaced(kept: list[int], known: list[tuple[str, WordClass]]) -> bool:
    """As "room 3" is in "room 12 bed 3", and "milk chocolate" in "chocolate milk"."""
    marks = {at for at, (_, kind) in enumerate(known) if kind is WordClass.MARK}
    numbers = {at for at in marks if known[at][0].isdigit() or len(known[at][0]) == 1}
    skips = any(b in numbers and numbers & set(range(a + 1, b)) for a, b in pairwise(kept))
    swaps = any(b < a and (known[a][1] is known[b][1] or len(marks) > 1) for a, b in pairwise(kept))
    return skips or swaps


def _head(words: list[tuple[str, WordClass]]) -> str:
    """The word before the first link: "lid" in "red lid of my mug"."""
    links = (
        a
        for (a, first), (_, second) in pairwise(words)
        if first is WordClass.PLAIN and second is WordClass.GLUE
    )
    return next(links, words[-1][0])
