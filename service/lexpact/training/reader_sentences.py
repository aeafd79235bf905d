"""Generates the reader's training sentences from marked-up templates and from real text."""

import difflib
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import regex

from lexpact.language.request import LOCATING, Act, Role, WordClass
from lexpact.language.text import is_punctuation, plain, tokens
from lexpact.training.phrases import WORDS, Phrases, Words, classed, foreign_class, written

_TEMPLATES = Path(__file__).with_name("sentences")
_MARKS = dict(zip("WANPRLXTD", list(Role)[1:], strict=True))
_SPAN = regex.compile(r"\[(\w) ([^\]]*)\]|([^\[]+)")
_SLOT = regex.compile(r"\{(\w+)\}('s)?")
_OFTEN = 8
_DESCRIBING = (Role.WANTED, *LOCATING)


class Token(NamedTuple):
    text: str
    roles: tuple[Role, ...]  # any of them is right
    word_class: WordClass | None


class Sentence(NamedTuple):
    act: Act
    tokens: list[Token]

    @property
    def is_answer(self) -> bool:
        return self.act >= Act.YES


@dataclass(frozen=True)
class Corpora:
    nouns: Sequence[str]
    descriptions: Sequence[str]  # of photos and of things in them
    assistant: Sequence[tuple[str, str]]  # what was said, and its intent
    corrections: Sequence[tuple[str, str]]  # what was said, and what was meant


def read_templates() -> dict[str, list[tuple[Act, str]]]:
    """By file."""
    return {path.stem: _acts(_sections(path)) for path in sorted(_TEMPLATES.glob("*.txt"))}


def read_languages() -> dict[str, tuple[list[tuple[Act, str]], list[str]]]:
    """For each language besides English, its templates and the things that fill them."""
    files = {path.stem: _sections(path) for path in sorted(_TEMPLATES.glob("languages/*.txt"))}
    things = {language: sections.pop("things") for language, sections in files.items()}
    return {language: (_acts(files[language]), things[language]) for language in files}


def _sections(path: Path) -> dict[str, list[str]]:
    """A line `## title` starts each."""
    sections: dict[str, list[str]] = {}
    for section in path.read_text(encoding="utf-8").split("## ")[1:]:
        title, *lines = filter(str.strip, section.splitlines())
        sections.setdefault(title, []).extend(lines)
    return sections


def _acts(sections: dict[str, list[str]]) -> list[tuple[Act, str]]:
    return [(Act[title.upper()], line) for title, lines in sections.items() for line in lines]


def editing_phrases(corrections: Sequence[tuple[str, str]]) -> list[str]:
    """Such as "no wait": common ends of what speakers dropped, in words that they seldom keep."""
    endings, spoken, dropped = Counter[tuple[str, ...]](), Counter[str](), Counter[str]()
    for pair in corrections:
        said, meant = (plain(text).split() for text in pair)
        spoken.update(said)
        dropped.update(Counter(said) - Counter(meant))
        for change, start, end, *_ in difflib.SequenceMatcher(None, said, meant).get_opcodes():
            if change == "delete":
                endings.update(tuple(said[first:end]) for first in range(start + 1, end - 1))
    share = {word: dropped[word] / count for word, count in spoken.items()}
    common = (words for words, count in endings.items() if count >= _OFTEN)
    found = [words for words in common if share[words[0]] > 0.8 and share[words[-1]] > 0.3]
    return sorted(" ".join(words) for words in found if "".join(words).isalpha()) or ["i mean"]


class Generator:
    def __init__(self, corpora: Corpora, seed: int) -> None:
        self._corpora, self._draw = corpora, random.Random(seed)
        self._phrases = Phrases(corpora.nouns, self._draw)
        templates = read_templates()
        lines = [line for each in templates.values() for line in each]
        self._answers = [(act, line) for act, line in lines if act >= Act.YES]
        self._templates = [(act, line) for act, line in lines if act < Act.YES]
        self._chat = templates["chat"]
        self._requests = [line for act, line in self._templates if act is Act.REQUEST]
        self._languages = read_languages()
        self._edits = editing_phrases(corpora.corrections)

    def sentence(self) -> Sentence:
        shares = {
            self._templated: 66, self._bare: 8, self._answer: 9, self._described: 9,
            self._unrelated: 7, self._corrected: 3, self._in_chat: 3.5, self._rambling: 0.5,
            self._foreign: 40,
        }  # fmt: skip
        return self._as_typed(self._draw.choices(list(shares), list(shares.values()))[0]())

    def _templated(self) -> Sentence:
        act, template = self._draw.choice(self._templates)
        return Sentence(act, self._polite(self._filled(template)))

    def _foreign(self) -> Sentence:
        language = self._draw.choice(list(self._languages))
        templates, things = self._languages[language]
        act, template = (
            (Act.REQUEST, "[W {thing}]") if self._chance(0.1) else self._draw.choice(templates)
        )

        def thing(_: object) -> str:
            return self._phrases.foreign_thing(self._draw.choice(things), language)

        words = self._filled(_SLOT.sub(thing, template))
        return Sentence(
            act, [w._replace(word_class=foreign_class(w.text, language)) for w in words]
        )

    def _bare(self) -> Sentence:
        places = ["[P {place}]", "[R {relation}] [L {np}]", "[R {relation}] [L {surface}]"]
        places += ["and [A {np}]"]
        where = self._draw.choice(places) if self._chance(0.2) else ""
        return Sentence(Act.REQUEST, self._polite(self._filled(f"[W {{np}}] {where}")))

    def _answer(self) -> Sentence:
        if self._chance(0.12):
            plain_requests = [
                line for line in self._requests if line.count("[") == 1 and len(line) < 40
            ]
            template = self._draw.choice(plain_requests) if self._chance(0.5) else "[W {np}]"
            return Sentence(Act.MORE, self._filled(template))
        act, template = self._draw.choice(self._answers)
        closer = self._filled(self._draw.choice(["please", "thanks"])) if self._chance(0.05) else []
        return Sentence(act, self._filled(template) + closer)

    def _described(self) -> Sentence:
        """People's descriptions, whose words of place aren't marked."""
        texts = self._draw.choices(self._corpora.descriptions, k=1 + self._chance(0.12))
        words = [
            Token(text, _DESCRIBING, known)
            for text, known in written(" ".join(tokens(", ".join(texts))))
        ]
        template = self._draw.choice(self._requests)
        if self._chance(0.7) or template.count("[") > 1 or "[W {np}]" not in template:
            return Sentence(Act.REQUEST, words)
        before, after = template.split("[W {np}]")
        return Sentence(Act.REQUEST, self._filled(before) + words + self._filled(after))

    def _unrelated(self) -> Sentence:
        said, intent = self._draw.choice(self._corpora.assistant)
        answers = {"yes": Act.YES, "no": Act.NO, "maybe": Act.PASS, "cancel": Act.CANCEL}
        act = answers.get(intent, Act.NONE) if self._chance(0.7) else Act.NONE
        return Sentence(act, [Token(t, (Role.OTHER,), None) for t in tokens(said)])

    def _corrected(self) -> Sentence:
        """A wanted phrase gets a false start, and an editing phrase that people really used."""
        template = self._draw.choice([line for line in self._requests if "[W {np}]" in line])
        repair = f"[T {{np}}], {self._draw.choice(self._edits)}, [W {{np}}]"
        return Sentence(Act.REQUEST, self._filled(template.replace("[W {np}]", repair, 1)))

    def _in_chat(self, most: int = 2) -> Sentence:
        act, words = self._bare() if self._chance(0.25) else self._templated()
        for _ in range(self._draw.randint(1, most)):
            chat, stop = self._filled(self._draw.choice(self._chat)[1]), self._filled(".")
            first, second = (chat, words) if self._chance(0.75) else (words, chat)
            words = first + ([] if is_punctuation(first[-1].text) else stop) + second
        return Sentence(act, words)

    def _rambling(self) -> Sentence:
        return self._in_chat(most=24)

    def _polite(self, words: list[Token]) -> list[Token]:
        opener = f"{self._phrases.pick('opener')}," if self._chance(0.14) else ""
        closer = f", {self._phrases.pick('closer')}" if self._chance(0.14) else ""
        return self._filled(opener) + words + self._filled(closer)

    def _filled(self, template: str) -> list[Token]:
        found = []
        for mark, inside, outside in _SPAN.findall(template):
            role = _MARKS[mark] if mark else Role.OTHER
            for place, (text, word_class) in enumerate(self._words(inside or outside)):
                later = role is Role.ALSO and place > 0
                found.append(Token(text, (Role.WANTED if later else role,), word_class))
        return found

    def _words(self, text: str) -> Words:
        words, start = Words(), 0
        for slot in _SLOT.finditer(text):
            words += written(" ".join(tokens(text[start : slot.start()])))
            *filling, (last, word_class) = self._slot(slot[1])
            words += [*filling, (f"{last}'s", WordClass.OWNER) if slot[2] else (last, word_class)]
            start = slot.end()
        words += written(" ".join(tokens(text[start:])))
        return [(token, word_class) for word, word_class in words for token in tokens(word)]

    def _slot(self, name: str) -> Words:
        phrases = self._phrases
        makers = {
            "np": phrases.noun_phrase, "nom": phrases.nominal, "adj": phrases.adjective,
            "noms": lambda: phrases.nominal(plural=True), "colour": phrases.color,
            "person": phrases.person, "foreign": phrases.foreign,
        }  # fmt: skip
        return makers[name]() if name in makers else classed(self._draw.choice(WORDS[name]), None)

    def _as_typed(self, sentence: Sentence) -> Sentence:
        """Half are transcripts, without punctuation. Some have a slip or a filler."""
        words = list(sentence.tokens)
        if self._chance(0.5):
            words = [word for word in words if not is_punctuation(word.text)] or words
        elif not is_punctuation(words[-1].text) and self._chance(0.4):
            words += self._filled(self._draw.choice("..?!"))
        if self._chance(0.15):
            words = [word._replace(text=word.text.replace("'", "") or "'") for word in words]
        place = self._draw.randrange(len(words))
        if len(text := words[place].text) > 3 and self._chance(0.15):
            at = self._draw.randrange(1, len(text) - 1)
            slip = self._draw.choice(
                [text[at + 1], text[at + 1] + text[at], text[at] + text[at : at + 2]]
            )
            words[place] = words[place]._replace(text=text[:at] + slip + text[at + 2 :])
        place = self._draw.randrange(len(words))
        text, roles, _ = words[place]
        # A word that no template has shouldn't throw it.
        if (
            roles == (Role.OTHER,)
            and len(text) > 4
            and text.isalpha()
            and len(words) > 7
            and self._chance(0.5)
        ):
            words[place] = Token(self._phrases.common_word(), roles, None)
        if self._chance(0.04):
            words.insert(
                place,
                Token(self._draw.choice(["um", "uh", "er", "erm"]), (Role.OTHER,), WordClass.GLUE),
            )
        marks = [
            w._replace(word_class=WordClass.GLUE) if is_punctuation(w.text) else w for w in words
        ]
        return Sentence(sentence.act, marks)

    def _chance(self, share: float) -> bool:
        return self._draw.random() < share
