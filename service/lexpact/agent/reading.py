"""Reads a message as it was meant: finds its point and mends its typos, given what is in view."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import regex
import torch

from lexpact.agent.adapted import Adapted
from lexpact.agent.evidence import Evidence
from lexpact.agent.lesson import Context
from lexpact.language import spelling
from lexpact.language.rarity import frequency, is_unknown
from lexpact.language.requests import Passage, is_emoji, is_only_emoji, passages
from lexpact.language.text import plain

_ABOUT = {"lexicon": 1.0, "words": 3.0, "name": 6.0}
_UNRELATED, _CLEARLY_ABOUT = -1.5, 3.0  # nats: past these, a passage's place decides
_CHAT_WORDS = 50  # up to here, even a description that seems to fit nothing may be just that
_THROUGHOUT = 0.4  # mean nats from which all of a message's sentences are about the objects
_FITS = 1.0  # nats from which mended words describe something in view
_GLUE = 6.0  # on Zipf's scale: words like "with", which fit nothing by themselves
_LONG_WORD = 7  # letters, from which a made-up word is seldom next to a real one
_MOST_MENDED = 12  # words; a text with more odd ones isn't English with slips in it
# In nats: against any change, for a word that this partner uses, and for each step of Zipf's scale.
_SLIP, _FAMILIAR, _COMMONER = 3.0, 6.0, 0.7


class Reading(NamedTuple):
    point: str  # tidy, with its punctuation
    words: str  # the same, mended
    rest: str  # plain: what else the message says


def read(adapted: Adapted, message: str, context: Context) -> Reading:
    found = passages(message)
    point = _point(adapted, found, context) if len(found) > 1 else found[0]
    return Reading(point.words, _mended(adapted, point.words, context), point.rest)


def _point(adapted: Adapted, found: list[Passage], context: Context) -> Passage:
    scores = _evidence(adapted, [passage.words for passage in found], context).blended(_ABOUT)
    fits = scores.amax(1).clamp(_UNRELATED, _CLEARLY_ABOUT)
    odds = torch.tensor([passage.odds for passage in found])
    is_long = len(found[0].words.split()) > _CHAT_WORDS
    if found[0].asked or (is_long and (fits[odds == 0] - _THROUGHOUT).sum() < 0):
        return found[int((fits + odds).argmax())]
    # It is one long description, unless its end singles out an object or turns to another.
    end = int((fits + odds)[1:].argmax()) + 1
    near = scores[end] > scores[end].max() - _CLEARLY_ABOUT
    is_clear = near.sum() == 1 or not near[scores[0].argmax()]
    return found[end if is_clear and odds[end] > 0 and fits[end] > _FITS else 0]


def _mended(adapted: Adapted, text: str, context: Context) -> str:
    known, kind = adapted.pacts.words, adapted.kind
    words = [word for word in dict.fromkeys(plain(text).split()) if word.casefold() not in known]
    for word in words:
        if names := spelling.names_within(word, known):
            text = _replaced(text, word, " ".join(names))
    odd = [w for w in words if is_emoji(w) or (spelling.is_suspect(w) and not kind.is_ordinary(w))]
    if len(odd) > _MOST_MENDED:
        return text
    choices = {word: found for word in odd if (found := _changes(word, text, known))}
    # Each word is judged with the others at their likeliest, since a typo spoils a text's fit.
    chosen = {word: max(found, key=found.__getitem__) for word, found in choices.items()}
    for word, found in choices.items():
        texts = [_changed(text, chosen | {word: other}) for other in (word, *found)]
        as_typed, *fits = _evidence(adapted, texts, context)["lexicon"].amax(1).tolist()
        worth = {word: 0.0}
        for (other, odds), fit in zip(found.items(), fits, strict=True):
            is_glue = frequency(other) > _GLUE and text.count(" ") > 2
            if is_emoji(word):
                worth[other] = odds + (fit - as_typed if len(found) > 1 else 0)
            elif other in known or (fit > _FITS and kind.is_ordinary(other)):
                worth[other] = odds + fit - as_typed
            # A short word that fits nothing may be a new name, and few slip on a first letter.
            elif other[0] == word[0] and (len(word) >= _LONG_WORD or is_glue):
                worth[other] = odds
        chosen[word] = max(worth, key=worth.__getitem__)
    return _changed(text, chosen)


def _changes(word: str, text: str, known: Collection[str]) -> dict[str, float]:
    """What may stand for the word, each with its odds in nats."""
    if is_emoji(word):
        names = {name: _SLIP / 2} if (name := spelling.emoji_name(word)) else {}
        return names if is_only_emoji(text) else {"": 1.5 * _SLIP} | names
    familiar = spelling.near(word.casefold(), known)
    if sum(map(is_unknown, familiar)) > 1:  # it is between two of the partner's names
        return {}
    against = _SLIP / 2 if len(word) >= _LONG_WORD else _SLIP
    return {
        other: _FAMILIAR * (other in familiar)
        + _COMMONER * (frequency(other) - frequency(word))
        - against
        for other in familiar + spelling.english_near(word)
    }


def _changed(text: str, changes: dict[str, str]) -> str:
    for word, other in changes.items():
        text = _replaced(text, word, other)
    return text


def _replaced(text: str, word: str, other: str) -> str:
    whole_word = rf"(?<!\w['-]?){regex.escape(word)}(?!['-]?\w)"
    return " ".join(regex.sub(whole_word, lambda _: other, text).split())


def _evidence(adapted: Adapted, texts: Sequence[str], context: Context) -> Evidence:
    return Evidence.guessed(adapted, [plain(text) for text in texts], context)
