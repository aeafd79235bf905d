"""Recorded games, with their utterances as people type them to a robot."""

import random
import string
from dataclasses import replace
from enum import StrEnum, auto

from lexpact.games.recorded import RecordedGame

_POLITE = (
    "Could you get me {}, thanks",
    "hi! can you please bring me {}? thank you 🙏",
    "I'd like {} please",
    "Would you mind fetching {} for me?",
    "{}, if you don't mind",
    "Hey there, I'm looking for {}. Cheers :)",
    "pls find {} thx",
    "I was wondering whether you might pick {}",
)
_CHAT = (
    "I hardly slept last night, because the neighbours' dog kept barking.",
    "My sister rang this morning and we talked for an hour about her new job.",
    "The weather has been dreadful all week.",
    "I still have to pay the gas bill before Friday.",
    "We had pizza on Sunday and watched the baseball game.",
    "The doctor says that I should walk a bit more.",
    "It took ages to get home, as the bus never came.",
    "Yesterday the cat knocked a vase off the kitchen table.",
    "I keep forgetting what I came in here for.",
)
_POINTS = ("Anyway, could you get me {}?", "So what I need now is {}.", "{}", "Right. {}")


class Typing(StrEnum):
    TYPOS = auto()
    POLITE = auto()
    RAMBLING = auto()


def retyped(game: RecordedGame, typing: Typing, seed: int) -> RecordedGame:
    draw = random.Random(f"{seed} {game.game_id}")

    def typed(text: str) -> str:
        if typing is Typing.TYPOS:
            return _with_typo(text, draw)
        if typing is Typing.POLITE:
            return draw.choice(_POLITE).format(text)
        return " ".join([*draw.sample(_CHAT, 5), draw.choice(_POINTS).format(text)])

    return replace(game, trials=[replace(t, utterance=typed(t.utterance)) for t in game.trials])


def _with_typo(text: str, draw: random.Random) -> str:
    """One letter of the longest word is dropped, doubled, changed, or swapped with the next."""
    word = max(text.split(), key=len)
    if len(word) < 4:
        return text
    at = draw.randrange(1, len(word) - 1)
    first, second = word[at], word[at + 1]
    wrong = draw.choice(string.ascii_lowercase)
    pair = draw.choice([second, first + first + second, wrong + second, second + first])
    return text.replace(word, word[:at] + pair + word[at + 2 :], 1)
