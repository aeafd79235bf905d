"""Makes up names of things, with the class of each word."""

import json
import random
import string
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path

from wordfreq import top_n_list, word_frequency

from lexpact.language.request import WordClass

Words = list[tuple[str, WordClass | None]]  # None where the class isn't known

WORDS: dict[str, list[str]] = json.loads(Path(__file__).with_name("words.json").read_bytes())
_CLASS_OF = (
    dict.fromkeys(WORDS["look"], WordClass.LOOK)
    | {word: WordClass.COLOR for word in WORDS["colour"] if word not in WORDS["noun"]}
    | {word: WordClass.MARK for word in WORDS["time"] + WORDS["number"] if word != "one"}
    | dict.fromkeys(WORDS["glue"], WordClass.GLUE)
    | dict.fromkeys(WORDS["possessive"], WordClass.OWNER)
)
_NOUNS = frozenset(WORDS["noun"])
_LANGUAGES = "es fr de it pt nl sv pl ru el tr fi ar hi he ko ja zh".split()
_GLUE_WORDS = 80
_EMOJI = "💊🐈🐕☕🍎🧸🔑📱👓🎒🥛🍼🚗📕🧣"


def classed(text: str, word_class: WordClass | None) -> Words:
    return [(word, word_class) for word in text.split()]


def written(text: str) -> Words:
    """Words that were written out have a class only if the lists settle it."""
    plain = {word: WordClass.PLAIN for word in text.split() if word in _NOUNS}
    owners = {word: WordClass.OWNER for word in text.split() if word.removesuffix("'s") in _OWNERS}
    known = plain | {word: owners[word] for word in owners if word.endswith("'s")}
    return [(word, _CLASS_OF.get(word, known.get(word))) for word in text.split()]


_OWNERS = frozenset(WORDS["first_name"] + WORDS["kin"])


def foreign_class(word: str, language: str) -> WordClass:
    """A language's commonest words are its glue."""
    return WordClass.GLUE if word in top_n_list(language, _GLUE_WORDS) else WordClass.PLAIN


class Phrases:
    def __init__(self, nouns: Sequence[str], draw: random.Random) -> None:
        self._nouns, self._draw = nouns or WORDS["noun"], draw
        # Common nouns fill the lines that ask for nothing, so they must often be wanted too.
        frequencies = (word_frequency(noun, "en") * (" " not in noun) for noun in self._nouns)
        self._odds = list(accumulate(max(each, 1e-6) ** 0.5 for each in frequencies))

    def pick(self, name: str) -> str:
        return self._draw.choice(WORDS[name])

    def noun_phrase(self) -> Words:
        makers = [self._described, self.marked, self.nickname, self.foreign, self._vague]
        return self._draw.choices(makers, [60, 20, 13, 3, 4])[0]()

    def nominal(self, plural: bool = False) -> Words:
        noun = self.pick("noun")
        if self._chance(0.45):
            [noun] = self._draw.choices(self._nouns, cum_weights=self._odds)
        if plural and not noun.endswith("s"):
            noun += "es" if noun.endswith(("x", "ch", "sh")) else "s"
        count = self._draw.choices([0, 1, 2], [55, 37, 8])[0]
        before = [word for _ in range(count) for word in self.adjective()]
        if self._chance(0.08):  # as in "sugar jar"
            before += classed(self.pick("noun"), WordClass.PLAIN)
        elif self._chance(0.08):  # as in "wedding present"
            before += written(self.common_word())
        return before + classed(noun, WordClass.PLAIN)

    def adjective(self) -> Words:
        if self._chance(0.5):
            return classed(self.pick("look"), WordClass.LOOK)
        if self._chance(0.08):
            return self.color() + written("and") + self.color()
        return self.color()

    def color(self) -> Words:
        basic = WORDS["colour"][:12]
        word = self._draw.choice(basic if self._chance(0.6) else WORDS["colour"])
        return classed(word, WordClass.COLOR)

    def person(self) -> Words:
        return classed(self.pick("first_name" if self._chance(0.6) else "kin"), None)

    def owner(self) -> Words:
        name = self.person()[-1][0]
        before = self._draw.choice(["", "", "my", "the"]) if name in WORDS["kin"] else ""
        start = written(before)
        if name not in WORDS["kin"] and self._chance(0.15):
            start = classed(self._draw.choice(["mr", "mrs", "dr", "auntie"]), WordClass.OWNER)
            name = name if self._chance(0.5) else self._coinage()
        return [*start, (name + ("s" if self._chance(0.3) else "'s"), WordClass.OWNER)]

    def code(self) -> Words:
        digits, letter = (
            str(self._draw.randrange(1, 13)),
            self._draw.choice("aabbcd" + string.ascii_lowercase),
        )
        large = str(self._draw.randrange(1000))
        options = [
            digits,
            digits,
            large,
            letter,
            letter,
            digits + letter,
            self.pick("number"),
            "one",
        ]
        return classed(self._draw.choice(options), WordClass.MARK)

    def marked(self) -> Words:
        """With a word that can't be seen."""
        noun, start = self.nominal(self._chance(0.25))[-2:], self._determiner()
        kind = self._draw.choices(["code", "time", "trait", "side"], [40, 25, 27, 8])[0]
        if kind != "code":
            return start + classed(self.pick(kind), WordClass.MARK) + noun
        if self._chance(0.15):  # as in "the room 4 bag"
            return start + self.nominal()[-1:] + self.code() + noun
        number = written("number") if self._chance(0.15) else []
        second = self.nominal()[-1:] + self.code() if self._chance(0.2) else []
        return (start if self._chance(0.25) else []) + noun + number + self.code() + second

    def nickname(self) -> Words:
        if self._chance(0.45):
            return classed(self.pick("nickname"), None)
        options = [
            self._coinage(),
            self._coinage(),
            self.pick("first_name"),
            self._draw.choice(_EMOJI),
        ]
        word = self._draw.choice([*options, self._draw.choice(_common_words("en")[2000:])])
        start = self._draw.choice(["", "", "", "my", "the", "mr", "old", "little"])
        return written(start) + classed(word, WordClass.PLAIN)

    def common_word(self) -> str:
        return self._draw.choice(_common_words("en")[600:6000])

    def foreign(self) -> Words:
        language = self._draw.choice(_LANGUAGES)
        words = self._draw.choices(_common_words(language)[300:], k=self._draw.randint(1, 3))
        return classed(("" if language in ("ja", "zh") else " ").join(words), WordClass.PLAIN)

    def foreign_thing(self, thing: str, language: str) -> str:
        """Often with another word at its end, so that the reader doesn't learn the list."""
        if self._chance(0.6):
            return thing
        word = self._draw.choice(_common_words(language)[1500:])
        return thing[:-2] + word if language == "zh" else " ".join([*thing.split()[:-1], word])

    def _described(self) -> Words:
        tail = written(self.pick("tail")) if self._chance(0.16) else []
        if self._chance(0.05):
            tail = written("of") + self.nominal()[-1:]
        return self._determiner() + self.nominal(self._chance(0.15)) + tail

    def _vague(self) -> Words:
        noun = classed(self._draw.choice(["one", "one", "thing"]), WordClass.GLUE)
        if self._chance(0.3):
            return written("the") + noun + written(self.pick("tail"))
        return written("the") + self.adjective() + noun

    def _determiner(self) -> Words:
        if self._chance(0.14):
            return self.owner()
        options = ["the", "my", "a", "", self.pick("possessive"), "some"]
        return written(self._draw.choices(options, [48, 27, 7, 12, 4, 2])[0])

    def _coinage(self) -> str:
        first, second = self._draw.sample(_common_words(self._draw.choice(["en", "nl", "it"])), 2)
        return first[:4] + second[-3:] + self._draw.choice(["", "", "y", "o", "ie", "ex"])

    def _chance(self, share: float) -> bool:
        return self._draw.random() < share


@cache
def _common_words(language: str) -> list[str]:
    return [word for word in top_n_list(language, 12_000) if word.isalpha()]
