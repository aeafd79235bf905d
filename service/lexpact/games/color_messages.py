"""The simplified colour task of Hu, Levy and Zaslavsky: one message out of the 100 commonest."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np
import torch
from wordfreq import tokenize, word_frequency

from lexpact.games.colors import Round, split
from lexpact.perception.colors import hsl_vectors

_MESSAGES = 100
# At full weight, a second word would cost so much that no lexicon in (0, 1) could pay for it.
_COST_WEIGHT = 0.15
_RAREST = 1e-8  # the frequency given to words that wordfreq doesn't know


@dataclass(frozen=True)
class Part:
    rounds: list[Round]
    vectors: torch.Tensor  # (rounds, 3, dimensions), the target first
    said: torch.Tensor  # (rounds,) indices into the messages

    @property
    def games(self) -> np.ndarray:
        return np.array([played.game for played in self.rounds])


@dataclass(frozen=True)
class MessageTask:
    messages: list[str]
    costs: torch.Tensor  # (messages,) from surprisal in general English; the cheapest is 0
    train: Part
    dev: Part
    test: Part


def message_task(rounds: list[Round]) -> MessageTask:
    single = [played for played in rounds if len(played.messages) == 1]
    counts = Counter(played.messages[0] for played in single)
    messages = sorted(counts, key=lambda message: (-counts[message], message))[:_MESSAGES]
    index = {message: number for number, message in enumerate(messages)}

    def part(kept: list[Round]) -> Part:
        vectors = hsl_vectors([color for played in kept for color in played.colors])
        said = torch.tensor([index[played.messages[0]] for played in kept])
        return Part(kept, vectors.unflatten(0, (len(kept), 3)), said)

    parts = map(part, split([played for played in single if played.messages[0] in index]))
    costs = torch.tensor([_surprisal(message) for message in messages])
    return MessageTask(messages, _COST_WEIGHT * (costs - costs.min()), *parts)


def _surprisal(message: str) -> float:
    words = tokenize(message, "en") or [message]
    return -sum(math.log(word_frequency(word, "en", minimum=_RAREST)) for word in words)
