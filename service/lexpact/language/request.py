"""What a message says, as the reader found it."""

from dataclasses import dataclass
from enum import IntEnum
from itertools import groupby, pairwise
from typing import NamedTuple

from lexpact.language.rarity import is_unknown
from lexpact.language.text import is_punctuation


class Act(IntEnum):
    """What a message does. All but the first two are for answers."""

    NONE = 0  # asks for nothing
    REQUEST = 1
    YES = 2
    NO = 3
    OTHER = 4  # not the guess, or not the first option
    NEITHER = 5
    FIRST = 6
    SECOND = 7
    PASS = 8
    CANCEL = 9
    MORE = 10  # adds to the first description
    INSTEAD = 11  # replaces it


class Role(IntEnum):
    OTHER = 0
    WANTED = 1
    ALSO = 2  # the start of a further wanted thing
    COUNT = 3  # "both"
    PLACE = 4  # or relative size
    RELATION = 5
    LANDMARK = 6
    EXCLUDED = 7
    RETRACTED = 8
    POINTING = 9  # "that one"


class WordClass(IntEnum):
    PLAIN = 0  # mostly nouns
    GLUE = 1  # "the", "with", "one", "thing"
    OWNER = 2
    MARK = 3  # tells things of a kind apart, and can't be seen: "2", "b", "evening", "spare"
    COLOR = 4
    LOOK = 5


class Word(NamedTuple):
    text: str
    role: Role
    word_class: WordClass
    confidence: float = 1.0  # in whether it is wanted


Phrase = tuple[Word, ...]
SURE = 0.6  # the confidence from which a reading is acted on
_MAY_BELONG, _SURE_OF_CHAT = 0.9, 0.92
_BARE_WORDS = 2
_BEFORE_A_NOUN = {"mine": "my", "ours": "our"}
WANTING = (Role.WANTED, Role.ALSO)
LOCATING = (Role.PLACE, Role.RELATION, Role.LANDMARK)


@dataclass(frozen=True)
class Request:
    act: Act
    words: Phrase  # all of them, with the punctuation
    confidence: float  # in the act

    def having(self, *roles: Role) -> Phrase:
        return tuple(w for w in self.words if w.role in roles and not is_punctuation(w.text))

    def phrases(self, role: Role) -> list[Phrase]:
        """Each run of words with this role."""
        runs = (tuple(run) for key, run in groupby(self.words, lambda w: w.role) if key is role)
        return [run for run in runs if not all(is_punctuation(word.text) for word in run)]

    @property
    def wanted(self) -> list[Phrase]:
        """A phrase for each thing."""
        things: list[Phrase] = []
        for role, run in groupby(self.having(*Role), lambda word: word.role):
            if role is Role.ALSO or (role is Role.WANTED and not things):
                things.append(())
            if role in WANTING:
                things[-1] += tuple(run)
        return things

    @property
    def lasting(self) -> Phrase:
        """The words that will still mean the thing tomorrow, as far as the message tells."""
        if not self.having(*list(Role)[1:]):
            # Feedback on a doubtful message shows that it did mean something: "lucky", "quux".
            is_short = len(self.having(Role.OTHER)) <= _BARE_WORDS
            is_odd = self.confidence < _SURE_OF_CHAT or is_unknown(text_of(self.words))
            return self.words if self.confidence < SURE or (is_short and is_odd) else ()
        return self.name if len(self.wanted) == 1 and content_of(self.name) else ()

    @property
    def name(self) -> Phrase:
        return with_noun(self.having(*WANTING), self.having(Role.EXCLUDED, Role.RETRACTED))

    @property
    def description(self) -> Phrase:
        """From the first word about the thing or its place to the last, less what isn't wanted."""
        kept = [w for w in self.words if w.role not in (Role.EXCLUDED, Role.RETRACTED)]
        roles = (*WANTING, *LOCATING, Role.COUNT)
        about = [n for n, w in enumerate(kept) if w.role in roles or w.confidence < _MAY_BELONG]
        return tuple(kept[about[0] : about[-1] + 1]) if about else ()


def text_of(phrase: Phrase) -> str:
    return " ".join(word.text for word in phrase)


def content_of(phrase: Phrase) -> Phrase:
    """Empty for "the thing"."""
    return tuple(word for word in phrase if word.word_class is not WordClass.GLUE)


def visible_part(phrase: Phrase) -> Phrase:
    """As "the mug" is of "the mug that I use at work", and of "the mug for guests"."""
    for end, (noun, link) in enumerate(pairwise(phrase), start=1):
        clause = phrase[end + (link.text == "that") :][:1]
        if noun.word_class is WordClass.PLAIN and text_of(clause) in ("i", "we", "you", "for"):
            return phrase[:end]
    return phrase


def with_noun(phrase: Phrase, donor: Phrase) -> Phrase:
    """As "the blue one" is "the blue mug" after "the red mug"."""
    nouns = [word for word in donor if word.word_class is WordClass.PLAIN]
    if not nouns or not content_of(phrase) or any(w.word_class is WordClass.PLAIN for w in phrase):
        return phrase
    *start, last = phrase
    if last.word_class is WordClass.GLUE:
        return (*start, nouns[-1])
    if last.word_class is WordClass.COLOR and last.text.endswith("s"):  # "the blueberries"
        return phrase
    return (*start, last._replace(text=_BEFORE_A_NOUN.get(last.text, last.text)), nouns[-1])
