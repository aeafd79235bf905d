"""The one spelling of a text that the models see."""

import unicodedata

import regex

_INVISIBLE = regex.compile(r"[\p{Cf}\p{Cs}\p{Variation_Selector}]")
_SPACE = regex.compile(r"[\s\p{Cc}]+")
# Punctuation goes, except an apostrophe or hyphen inside a word.
_PUNCTUATION = regex.compile(r"(?!(?<=\w)['-]\w)\p{P}")


def tidy(text: str) -> str:
    """Lower case, one Unicode form and single spaces. Punctuation stays, for the parser."""
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).lower()
    return _SPACE.sub(" ", text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")).strip()


def plain(text: str) -> str:
    """The tidy text without punctuation, unless punctuation is all that it has."""
    text = tidy(text)
    return " ".join(_PUNCTUATION.sub(" ", text).split()) or text
