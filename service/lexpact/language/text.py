"""The one spelling of a text that the models see."""

import unicodedata

import regex

_INVISIBLE = regex.compile(r"[\p{Cf}\p{Cs}\p{Variation_Selector}]")
_SPACE = regex.compile(r"[\s\p{Cc}]+")
# Punctuation goes, except an apostrophe or hyphen inside a word.
_PUNCTUATION = regex.compile(r"(?!(?<=\w)['-]\w)\p{P}")
_EMOJI = regex.compile(r"\p{Extended_Pictographic}|\p{Regional_Indicator}{2}")
_APART = regex.compile(rf"({_PUNCTUATION.pattern}|{_EMOJI.pattern})\p{{Emoji_Modifier}}?")
_ACCENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}]\p{Mn}*)\p{Mn}")
HAN = regex.compile(r"\p{Han}")
_CHINESE_PARTS = regex.compile(r"\p{Han}|\P{Han}+")
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")


def tidy(text: str) -> str:
    """Lower case, one Unicode form and single spaces. Punctuation stays, for the parser."""
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).lower()
    return _SPACE.sub(" ", text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")).strip()


def plain(text: str) -> str:
    """The tidy text without punctuation, unless punctuation is all that it has."""
    text = tidy(text)
    return " ".join(_PUNCTUATION.sub(" ", text).split()) or text


def tokens(text: str) -> list[str]:
    """Words, emoji and punctuation marks."""
    return _APART.sub(r" \1 ", tidy(text)).split()


def characters(token: str) -> list[str]:
    """Those of a Chinese token, which may be a whole sentence; any other stays whole."""
    return [token] if _KANA.search(token) else _CHINESE_PARTS.findall(token)


def is_punctuation(token: str) -> bool:
    return bool(_PUNCTUATION.fullmatch(token))


def emoji_name(token: str) -> str:
    """Empty for any other token."""
    name = unicodedata.name(token[0], "") if _EMOJI.fullmatch(token) else ""
    return name.lower().removesuffix(" face")


def unaccented(text: str) -> str:
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text)))
