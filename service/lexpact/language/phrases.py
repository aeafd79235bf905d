"""Finds the sub-phrases of an utterance that could stand for the whole."""

import asyncio
import threading
from pathlib import Path

import rattler
import spacy
from rattler.package_streaming import download_and_extract
from spacy.tokens import Span

from lexpact.errors import LexpactError
from lexpact.language.noun_phrases import POSTURES, RELATIONAL_NOUNS
from lexpact.language.text import plain, tidy
from lexpact.model_cache import cached_folder

_PACKAGE = "spacy-model-en_core_web_sm-3.8.0-pyhd8ed1ab_0"
_PACKAGE_SHA256 = "27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121"
_PIPELINE = "site-packages/en_core_web_sm/en_core_web_sm-3.8.0"

_MOST_WORDS = 100  # every tenant waits for the parser
_DENIALS = frozenset("except instead neither nor not than unlike without".split())


class PhraseParser:
    def __init__(self, model: str | None = None) -> None:
        """`model` is the name or path of a spaCy pipeline. The default is fetched on first use."""
        source = model or cached_folder(_PACKAGE, _fetch) / _PIPELINE
        try:
            self._pipeline = spacy.load(source, exclude=["ner", "lemmatizer"])
        except OSError as error:
            raise LexpactError(f"Could not load the spaCy model {source}: {error}") from error
        if not self._pipeline("a test").has_annotation("DEP"):
            raise LexpactError(f"The spaCy model {source} has no dependency parser.")
        self._lock = threading.Lock()

    def sub_phrases(self, utterance: str) -> list[str]:
        """The whole utterance, then its noun phrases, as plain text."""
        start = " ".join(tidy(utterance).split()[:_MOST_WORDS])
        # Without the zone, spaCy would keep every word that it ever saw.
        with self._lock, self._pipeline.memory_zone():
            names = [_name(chunk) for chunk in self._pipeline(start).noun_chunks]
        return list(dict.fromkeys(filter(None, [plain(utterance), *names])))


def _name(chunk: Span) -> str:
    following = chunk.doc[chunk.end : chunk.end + 1]
    if (chunk[-1].text in RELATIONAL_NOUNS and following.text in ("of", "up")) or _denied(chunk):
        return ""
    if following and following[0].tag_ in ("JJ", "NN") and not following[0].is_stop:
        chunk = chunk.doc[chunk.start : following.end]  # the parser cuts "a fire hydrant" short
    if chunk[-1].text in POSTURES:  # the tagger takes "a zebra standing" for a compound noun
        chunk = chunk[:-1]
    return plain(chunk.text) if any(not token.is_stop for token in chunk) else ""


def _denied(chunk: Span) -> bool:
    """Whether the clause says what the object is not, as in "not the teal"."""
    for token in reversed(list(chunk.doc[: chunk.start])):
        if token.is_punct or token.text == "but":
            return False
        if token.norm_ in _DENIALS:
            return True
    return False


def _fetch(folder: Path) -> None:
    url = f"{rattler.Channel('conda-forge').base_url}noarch/{_PACKAGE}.conda"
    digest = bytes.fromhex(_PACKAGE_SHA256)
    try:
        asyncio.run(download_and_extract(rattler.Client(), url, folder, digest))
    except Exception as error:  # rattler's errors share no base class
        message = f"Could not fetch {_PACKAGE} from conda-forge; see --spacy-model. {error}"
        raise LexpactError(message) from error
