"""Mends typos, by the words that the partner has used and by what is in view."""

from lexpact.agent.context import Context
from lexpact.agent.partner import PartnerModel
from lexpact.language import spelling
from lexpact.language.names import OWN
from lexpact.language.rarity import frequency
from lexpact.language.request import Phrase, WordClass, content_of, text_of
from lexpact.language.text import emoji_name

_FITS = 1.0  # nats from which mended words describe something in view
_GLUE = 6.0  # on Zipf's scale: words like "with", which fit nothing by themselves
_LONG_WORD = 8  # letters, from which a made-up word is seldom next to a real one
_MOST_MENDED = 12  # words; a text with more odd ones isn't English with slips in it
_SLIP, _COMMONER = 3.0, 0.7  # nats against any change, and for each step of Zipf's scale


def mendings(partner: PartnerModel, phrase: Phrase, context: Context) -> dict[str, str]:
    """What each odd word stands for. A name, an owner or a number is never one of them."""
    known, changes = partner.memory.spellings, dict[str, str]()
    new = [word for word in dict.fromkeys(phrase) if word.text not in known]
    odd = [
        w for w in new if spelling.is_suspect(w.text) and not partner.vocabulary.is_ordinary(w.text)
    ]
    has_words = any(w.text[0].isalnum() and w.text not in OWN for w in content_of(phrase))
    glue = (word.text for word in phrase if word.word_class is WordClass.GLUE)
    is_foreign = any(map(spelling.is_foreign_glue, glue))
    for text, *_ in new:
        if name := emoji_name(text):
            changes[text] = "" if has_words else name
    for word in odd if len(odd) <= _MOST_MENDED else ():
        familiar = spelling.near(word.text, known)
        if len(familiar) == 1 and word.word_class is not WordClass.OWNER:
            changes[word.text] = familiar[0]
        elif not familiar and word.word_class is not WordClass.OWNER and not is_foreign:
            changes |= _english(partner, word.text, respelt(phrase, changes), context)
    return changes


def without_slips(phrase: Phrase, changes: dict[str, str], known: set[str]) -> Phrase:
    """The words to learn. "Kitteh" may be a nickname, and "motorcylce" is none."""

    def is_slip(word: str, other: str) -> bool:
        is_known = known.issuperset(other.split()) and not (other and emoji_name(word))
        return is_known or frequency(other) > _GLUE or len(word) >= _LONG_WORD

    return respelt(phrase, {word: other for word, other in changes.items() if is_slip(word, other)})


def respelt(phrase: Phrase, changes: dict[str, str]) -> Phrase:
    words = (w._replace(text=text) for w in phrase for text in changes.get(w.text, w.text).split())
    return tuple(words) or phrase


def _english(partner: PartnerModel, word: str, phrase: Phrase, context: Context) -> dict[str, str]:
    others, is_long = spelling.english_near(word), len(word) >= _LONG_WORD
    texts = [text_of(respelt(phrase, {word: other})) for other in (word, *others)]
    as_typed, *fits = partner.rough_fit(texts, context).amax(1).tolist()
    worth = {word: 0.0}
    for other, fit in zip(others, fits, strict=True):
        odds = _COMMONER * (frequency(other) - frequency(word)) - _SLIP / (1 + is_long)
        if fit > _FITS and partner.vocabulary.is_ordinary(other):
            worth[other] = odds + fit - as_typed
        # A short word that fits nothing may be a new name, and few slip on a first letter.
        elif other[0] == word[0] and (is_long or (frequency(other) > _GLUE and len(phrase) > 3)):
            worth[other] = odds
    return {word: max(worth, key=worth.__getitem__)}
