"""Reads a message into a Request."""

import hashlib
from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load

from lexpact.errors import LexpactError
from lexpact.language.names import name_key
from lexpact.language.request import WANTING, Act, Phrase, Request, Role, Word, WordClass
from lexpact.language.tagger import MOST_PIECES, Tagger
from lexpact.language.text import is_punctuation, tokens

_STAND_IN = "backpack"  # for a name: a noun that can be nothing else


class Reader:
    def __init__(self, path: Path) -> None:
        try:
            weights = load(content := path.read_bytes())
        except SafetensorError as error:
            raise LexpactError(f"{path} is not a readable reader: {error}") from error
        self.sha256 = hashlib.sha256(content).hexdigest()
        self._tagger = Tagger({name: tensor.float() for name, tensor in weights.items()})
        self._tagger.merge()
        self._tag = lru_cache(1024)(self._tagged)

    def name(self, text: str) -> Phrase:
        """For words that are known to be wholly a name."""
        return self._tag(tuple(tokens(text)), False).having(*Role)

    def read(self, text: str, is_answer: bool = False, names: Collection[str] = ()) -> Request:
        """Each of `names`, which are keys, counts as one noun, whatever its words usually do."""
        if " ".join(name_key(text)) in names:
            whole = (
                w._replace(role=Role.WANTED, confidence=1)
                for w in self.name(text) or self.read(text).words
            )
            return Request(Act.MORE if is_answer else Act.REQUEST, tuple(whole), 1)
        chunks = _chunks(tokens(text), names)
        request = self._tag(
            tuple(_STAND_IN if is_name else words for words, is_name in chunks), is_answer
        )
        found: list[Word] = []
        for (words, is_name), tagged in zip(chunks, request.words, strict=True):
            inside = self.name(words) if is_name else [tagged]
            found += [tagged._replace(text=w.text, word_class=w.word_class) for w in inside]
        return replace(request, words=tuple(found))

    @torch.inference_mode()
    def _tagged(self, words: tuple[str, ...], is_answer: bool) -> Request:
        pieces, starts = self._tagger.encode(words, is_answer)
        if len(pieces) > MOST_PIECES:  # no sentence has so many in the characters allowed
            unread = tuple(Word(word, Role.WANTED, WordClass.PLAIN) for word in words)
            return Request(Act.MORE if is_answer else Act.REQUEST, unread, 0.0)
        acts, roles, classes = (logits[0] for logits in self._tagger(torch.tensor([pieces])))
        acts[slice(Act.YES) if is_answer else slice(Act.YES, None)] = -torch.inf
        chances, classes = roles[starts].softmax(1), classes[starts].argmax(1)
        wanted = chances[:, list(WANTING)].sum(1)
        sureness = wanted.maximum(1 - wanted).masked_fill(classes == WordClass.GLUE, 1)
        labels = map(Role, chances.argmax(1).tolist()), map(WordClass, classes.tolist())
        tagged = tuple(map(Word, words, *labels, sureness.tolist()))
        return Request(Act(int(acts.argmax())), tagged, acts.softmax(0).max().item())


def _chunks(words: list[str], names: Collection[str]) -> list[tuple[str, bool]]:
    """Each word, or the longest name that starts there, and which of the two it is."""
    chunks, start = [], 0
    firsts, longest = (
        {name.split()[0] for name in names},
        max(map(len, map(str.split, names)), default=0),
    )
    while start < len(words):
        ends = range(start + longest + 2, start, -1) if name_key(words[start])[0] in firsts else ()
        spans = (
            words[start:end]
            for end in ends
            if end <= len(words) and not is_punctuation(words[end - 1])
        )
        name = next((span for span in spans if " ".join(name_key(" ".join(span))) in names), None)
        chunks.append((" ".join(name or [words[start]]), bool(name)))
        start += len(name) if name else 1
    return chunks
