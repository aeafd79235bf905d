"""Reads a message into a Request."""

import hashlib
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import groupby, islice, pairwise, takewhile
from pathlib import Path
from statistics import fmean

import torch
from safetensors import SafetensorError
from safetensors.torch import load

from lexpact.errors import LexpactError
from lexpact.language.names import name_key
from lexpact.language.request import WANTING, Act, Phrase, Request, Role, Word, WordClass
from lexpact.language.tagger import MOST_PIECES, Tagger
from lexpact.language.text import HAN, characters, is_punctuation, tokens

_NAME_WORDS = 12  # a longer name is found only when it is said alone
_GREED = 2.0  # nats: a character too many does little harm, and half a word means something else
_STAND_IN = ("the", "backpack")  # for a name: words that can be nothing but a thing


def read_deltas(path: Path) -> dict[str, torch.Tensor]:
    try:
        return {name: tensor.float() for name, tensor in load(path.read_bytes()).items()}
    except SafetensorError as error:
        raise LexpactError(f"{path} is not a readable reader: {error}") from error


class Reader:
    def __init__(self, path: Path) -> None:
        self.sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
        self._tagger = Tagger(read_deltas(path))
        self._tagger.merge()
        self._tag = lru_cache(1024)(self._tagged)

    def name(self, text: str) -> Phrase:
        """For words that are known to be wholly a name."""
        return self._tag(tuple(tokens(text)), False, is_name=True).having(*Role)

    def read(self, text: str, is_answer: bool = False, names: Collection[str] = ()) -> Request:
        """Each of `names`, which are keys, counts as one noun, whatever its words usually do."""
        if " ".join(name_key(text)) in names:
            tagged = self._tag(tuple(tokens(text)), False, is_name=True).words
            whole = (w._replace(role=Role.WANTED, confidence=1) for w in tagged)
            return Request(Act.MORE if is_answer else Act.REQUEST, tuple(whole), 1)
        chunks = list(_chunks(tokens(text), names))
        shown = [
            token for words, is_name in chunks for token in (_STAND_IN if is_name else [words])
        ]
        request, found = self._tag(tuple(shown), is_answer), list[Word]()
        tags = iter(request.words)
        for words, is_name in chunks:
            if is_name:
                article, noun = next(tags), next(tags)
                role = Role.ALSO if article.role is Role.ALSO else noun.role
                found += [
                    w._replace(role=role, confidence=noun.confidence) for w in self.name(words)
                ]
            else:
                rest = words
                while rest:  # a Chinese token may have been cut up
                    found.append(next(tags))
                    rest = rest.removeprefix(found[-1].text)
        return replace(request, words=tuple(found))

    @torch.inference_mode()
    def _tagged(self, words: tuple[str, ...], is_answer: bool, is_name: bool = False) -> Request:
        parts = [part for word in words for part in characters(word)]
        pieces, starts = self._tagger.encode(parts, is_answer)
        if len(pieces) > MOST_PIECES:  # no sentence has so many in the characters allowed
            unread = tuple(Word(word, Role.WANTED, WordClass.PLAIN) for word in words)
            return Request(Act.MORE if is_answer else Act.REQUEST, unread, 0.0)
        acts, roles, classes = (logits[0] for logits in self._tagger(torch.tensor([pieces])))
        acts[slice(Act.YES) if is_answer else slice(Act.YES, None)] = -torch.inf
        roles = roles[starts]
        roles[:, Role.OTHER] -= _GREED * torch.tensor([bool(HAN.fullmatch(part)) for part in parts])
        chances, classes = roles.softmax(1), classes[starts].argmax(1)
        wanted = chances[:, list(WANTING)].sum(1)
        sureness = wanted.maximum(1 - wanted).masked_fill(classes == WordClass.GLUE, 1)
        labels = map(Role, chances.argmax(1).tolist()), map(WordClass, classes.tolist())
        each = map(Word, parts, *labels, sureness.tolist())
        tagged = [
            _joined(list(run))
            for word in words
            for _, run in groupby(islice(each, len(characters(word))), lambda w: is_name or w.role)
        ]
        return Request(Act(int(acts.argmax())), _in_order(tagged), acts.softmax(0).max().item())


def _joined(parts: list[Word]) -> Word:
    text, confidence = "".join(p.text for p in parts), fmean(p.confidence for p in parts)
    is_noun = any(part.word_class is WordClass.PLAIN for part in parts)
    return Word(
        text, parts[0].role, WordClass.PLAIN if is_noun else parts[0].word_class, confidence
    )


def _in_order(words: list[Word]) -> Phrase:
    """Mends sequences of roles that no sentence has."""
    for at, (before, word) in enumerate(pairwise(words), start=1):
        is_modifier = before.role is Role.WANTED and before.word_class > WordClass.OWNER
        if is_modifier and (word.role, word.word_class) == (Role.POINTING, WordClass.GLUE):
            words[at] = word._replace(role=Role.WANTED)  # "one", in "the quuxy one"
    roles = [word.role for word in words]
    start = list(takewhile((Role.LANDMARK, Role.PLACE).__contains__, roles))
    if Role.LANDMARK in start and not {*WANTING, Role.POINTING} & {*roles}:  # a landmark for what?
        words[: len(start)] = [word._replace(role=Role.WANTED) for word in words[: len(start)]]
    return tuple(words)


def _chunks(words: list[str], names: Collection[str]) -> Iterator[tuple[str, bool]]:
    """Each word, or the longest name that starts there, and which of the two it is."""
    start, longest = 0, _NAME_WORDS if names else 0
    while start < len(words):
        spans = (words[start : start + size] for size in range(longest, 0, -1))
        clean = (s for s in spans if not (is_punctuation(s[0]) or is_punctuation(s[-1])))
        name = next((span for span in clean if " ".join(name_key(" ".join(span))) in names), [])
        yield " ".join(name) or words[start], bool(name)
        start += len(name) or 1
