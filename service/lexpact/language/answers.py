"""Takes apart what a partner says to a question or a guess."""

from enum import Enum, auto
from typing import NamedTuple

import regex

from lexpact.language.requests import gist
from lexpact.language.text import plain, tidy


class Move(Enum):
    YES = auto()
    NO = auto()
    NOT_THAT = auto()
    NEITHER = auto()
    FIRST = auto()
    SECOND = auto()
    PASS = auto()
    DENY = auto()  # its words fit an object that isn't meant
    DESCRIBE = auto()


class Remark(NamedTuple):
    move: Move
    words: str = ""


_FORMULAS = {
    Move.YES: r"(?:yes|yeah|yep|yup|y|sure|correct|exactly|👍)|th(?:at|is) one"
    r"|that(?:'?s| is) (?:it|right|correct|the one)",
    Move.NO: r"no|nope|nah|n|👎",
    Move.NOT_THAT: r"(?:(?:that|it)(?:'?s| is) )?(?:not (?:that|this|it|the one)|(?:the )?wrong)"
    r"(?: one)?(?: either)?|that isn'?t it|i don'?t (?:mean|want) (?:that|this|it)(?: one)?"
    r"|(?:the other|other|another|a different|the next|next)(?: one)?|try again|something else",
    Move.NEITHER: r"(?:neither|none)(?: one)?(?: of (?:them|those|these|the two))?",
    Move.FIRST: r"(?:the )?(?:first|1st|former|1)(?: one)?",
    Move.SECOND: r"(?:the )?(?:second|2nd|latter|last|2)(?: one)?",
    Move.PASS: r"i don'?t know|(?:i'm )?not sure|both|either|what|oh|um+|h+m+|sorry|actually|please"
    r"|thanks|thank you|ok|okay|i meant?",
}
# "No" ends a clause in "no the red one", and doesn't in "no shirt".
_CLAUSE_END = regex.compile(
    r"[,.;:!?]| but | (?=not (?:the|my|that|this) )"
    r"|(?<=^(?:no|nope|yes|yeah)) (?=(?:the|not|i|my|that|that's|it's|no|please|thanks)\b)"
)


def remarks(answer: str) -> list[Remark]:
    """One for each formula and each denial, in order, and a last one for all other words."""
    found, described = [], []
    for clause in filter(str.strip, _CLAUSE_END.split(tidy(answer))):
        words = plain(gist(clause))
        bare = regex.sub(r" (?:please|thanks|thank you)$", "", words)
        if move := next((m for m, form in _FORMULAS.items() if regex.fullmatch(form, bare)), None):
            found.append(Remark(move))
        elif denied := regex.match(r"(?:it'?s |it is )?not (.+)", words):
            found.append(Remark(Move.DENY, denied[1]))
        else:
            described.append(clause.strip())
    return found + ([Remark(Move.DESCRIBE, ". ".join(described))] if described else [])
