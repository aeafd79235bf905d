"""Finds what a message asks for, inside the courtesy and the chat around it."""

from typing import NamedTuple

import regex

from lexpact.language.names import is_filler
from lexpact.language.text import plain, tidy

_LONG_WORDS = 20  # few descriptions are longer
_RUN_ON_WORDS = 40
_TAIL_WORDS = (4, 10)  # where the point of a long run without punctuation may start
_ASIDE_WORDS = 4
# In nats, how much likelier each kind of passage is to be the point.
_REQUEST, _WISH, _LAST, _WHOLE, _LATER = 8.0, 6.0, 3.0, 2.0, 0.01

_EMOJI = regex.compile(r"\p{Extended_Pictographic}|\p{Regional_Indicator}{2}")
_SKIN_TONE = regex.compile(r"(?<=\p{Extended_Pictographic})\p{Emoji_Modifier}")
# Faces, hands, hearts and sparkles, and smileys that are typed.
_MOOD = (
    r"[\U0001f600-\U0001f637\U0001f641-\U0001f64f\U0001f910-\U0001f92f\U0001f970-\U0001f97a"
    r"\U0001f44b-\U0001f450\U0001f495-\U0001f498\u263a\u2728\u2764🎉🎊🔥💯⭐🌟✅❗👀💪]"
    r"|[:;]-?[)dp]|<3"
)
_PLEASE = r"please|pls|plz|kindly"
_THANKS = r"(?:many )?(?:thanks|thank you|thx|cheers)(?: a lot| (?:so|very) much| in advance)?"
_FAVOUR = (
    r"for me|if you (?:can|could|would|don't mind)|when you (?:can|get a chance|have a \w+)"
    r"|(?:would|will|could) you"
)
_GREETING = (
    r"(?:hi|hello|hey|good (?:morning|afternoon|evening))(?: there| again)?(?: robot| lexpact)?"
    r"|excuse me|(?:i'm )?sorry(?: to bother you)?|ok|okay|alright|oh|um+|uh+|so|well|now|robot"
)
_COURTESY = rf"{_PLEASE}|{_THANKS}|{_FAVOUR}|{_GREETING}|that would be \w+|{_MOOD}"

_FETCH = r"(?:get|bring|fetch|grab|hand|pass|give|find|show|pick|select|choose|click)"
_FETCHING = r"(?:gett|bring|fetch|grabb|hand|pass|giv|find|show|pick)ing"
_ALONG = r"(?: me| us)?(?: up| out| on| over)?"
_SOFTLY = rf"(?:(?:{_PLEASE}|possibly|just|maybe|mind|go|and|help me|be \w+(?: kind as)? to),? )*"
_REALLY = r"(?:(?:really|just|also|actually|still|do) )?"
_CLAUSE_START = r"(?<=^|[,.!?;:] |\b(?:now|just|so|go|and|anyway) )"
_REQUESTS = (
    rf"(?:(?:can|could|would|will) (?:you|u)|you (?:could|can|might|would)"
    rf"|{_PLEASE}|i(?: want| need|'d like) you to)"
    rf",? {_SOFTLY}(?:{_FETCH}|{_FETCHING}|point (?:to|at)|take|reach){_ALONG}"
    rf"|(?:can|could|may) i {_SOFTLY}(?:have|get|see)"
    r"|if you (?:brought|got|fetched|passed|handed|gave|found)(?: me| us)?|gimme"
    rf"|{_FETCH} (?:me|us)|{_CLAUSE_START}{_FETCH}{_ALONG}(?= (?:the|my|that|our) )"
)
_WISHES = (
    rf"(?:what|all|the one) i(?:'d| would)? {_REALLY}(?:want|need|like|mean)(?: right)?(?: now)? is"
    rf"|i {_REALLY}(?:want|need)|i(?:'d| would) {_REALLY}(?:like|love)|(?<=^|[.!?] )i meant?"
    rf"|i(?:'m| am) (?:looking for|after|thinking of)|{_CLAUSE_START}where(?:'s| is| are)"
    r"|have you seen|do you (?:have|see)|(?:anyway|(?<=[.!?] )(?:but |and )?now),?(?= (?:the|my) )"
)
_ASK = regex.compile(
    rf"(?<!(?:n't|not|never|to) )\b(?:(?P<request>{_REQUESTS})|{_WISHES})[,:]? (?!to |you )"
)
# "Hello kitty" is a name, so a greeting needs punctuation after it.
_OPENING = regex.compile(rf"^(?:(?:{_COURTESY}) ?[,.:!?]+ ?|(?:{_PLEASE}|{_MOOD}) )+")
_CLOSING = regex.compile(
    r"(?r)"  # searched from the end
    rf"(?:[,.!?;] ?(?:{_COURTESY}|(?:{_REQUESTS}) (?:it|them|that))"
    rf"|(?: and)? (?:{_PLEASE}|{_THANKS}|{_FAVOUR}|{_MOOD})|[,.!?; ])+$"
)
_SENTENCE_END = regex.compile(r"(?<=[.!?]) |(?<=[。!?])(?=\p{Han})")
_EXCUSE = regex.compile(r",? (?:because|since i|so that|so i|before i|as i)\b|, i(?:'m|'ve)? ")
_ELABORATION = regex.compile(r"(?:it|it's|its|they|they're|that's|the one|not|with) ")
_DENIAL = regex.compile(r"(?:\bnot|n't (?:want|need|mean)) (?:the|my|that|a)\b")
_EMPTY_WORDS = frozenset(
    "a again back favor favour for hand help here it me more now one over please some "
    "something that the them there these thing this those up".split()
)


class Passage(NamedTuple):
    words: str  # tidy, with their punctuation
    rest: str  # plain: what else the message says, its courtesy aside
    odds: float  # in nats; 0 for a sentence that only leads up to the end
    asked: bool = False


def gist(text: str) -> str:
    """The point as far as the words alone can tell: what is asked for, or else the whole."""
    return passages(text)[0].words


def passages(text: str) -> list[Passage]:
    """What may be the message's point. The first is its gist."""
    text = " ".join(_EMOJI.sub(r" \g<0> ", _SKIN_TONE.sub("", tidy(text))).split())
    asked, whole = _asked_for(text), _bare(text)
    *earlier, last = _SENTENCE_END.split(whole)
    found = sorted(asked, key=lambda passage: -passage.odds) or [Passage(whole, "", _WHOLE)]
    if asked or len(whole.split()) > _LONG_WORDS:
        words, tails = [] if _ASK.search(last) else last.split(), []
        if len(words) > _RUN_ON_WORDS:
            tails, step = [" ".join(words[-n:]) for n in _TAIL_WORDS], _TAIL_WORDS[-1]
            earlier += [" ".join(words[n : n + step]) for n in range(0, len(words) - step, step)]
        for parts, odds in ((earlier, 0.0), (tails or [last] * bool(earlier), _LAST)):
            told = (part for part in parts if _may_be_the_point(part))
            found += [_passage(whole, part, odds) for part in told]
    return found


def is_emoji(word: str) -> bool:
    return bool(_EMOJI.fullmatch(word))


def is_only_emoji(text: str) -> bool:
    """As "the 💊" is."""
    words = [word for word in plain(text).split() if not is_filler(word)]
    return bool(words) and all(map(is_emoji, words))


def _asked_for(text: str) -> list[Passage]:
    asks, found = list(_ASK.finditer(text)), []
    for place, ask in enumerate(asks):
        end = asks[place + 1].start() if ask is not asks[-1] else len(text)
        first, *later = _SENTENCE_END.split(_bare(text[ask.end() : end]))
        kept = [_EXCUSE.split(first)[0]]
        for sentence in later if kept[0] == first else ():
            if len(sentence.split()) > _ASIDE_WORDS and not _ELABORATION.match(sentence):
                break
            kept.append(sentence)
        if _says_something(words := _bare(" ".join(kept))):
            around = _bare(f"{text[: ask.start()]}{text[ask.end() :]}")
            odds = (_REQUEST if ask["request"] else _WISH) + _LATER * place
            found.append(_passage(around, words, odds)._replace(asked=True))
    return found


def _may_be_the_point(sentence: str) -> bool:
    return _says_something(sentence) and not (_ASK.search(sentence) or _DENIAL.search(sentence))


def _passage(message: str, words: str, odds: float) -> Passage:
    before, _, after = message.rpartition(words)
    rest = f"{before} {after}"
    return Passage(words, plain(rest) if _says_something(rest) else "", odds)


def _bare(text: str) -> str:
    """Without courtesy at either end, unless that is all there is."""
    for wrapping in (_CLOSING, _OPENING):
        if _says_something(inner := wrapping.sub("", text).strip()):
            text = inner
    return text.strip()


def _says_something(text: str) -> bool:
    words = set(plain(text).split()) - _EMPTY_WORDS
    return any(regex.search(r"\P{P}", word) for word in words)
