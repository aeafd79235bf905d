"""One partner's decoder for one kind of object, and how it learns."""

import random

import torch

from lexpact.agent.kind import Kind
from lexpact.agent.lesson import Lesson
from lexpact.agent.pacts import Pacts
from lexpact.agent.presets import Method
from lexpact.model.decoder import Decoder, Weights, zero_delta
from lexpact.model.objective import Example
from lexpact.model.search import greedy_captions
from lexpact.model.update import updated

_PHRASE_TOKENS = 48  # a longer phrase is learnt in windows, which bounds an update's memory
_ABSENT_STAND_INS = 3  # pool objects that stand for "something that isn't in view"


class Adapted:
    def __init__(self, kind: Kind, method: Method) -> None:
        self.kind = kind
        self.method = method
        self.delta: Weights = {}  # empty until the first lesson
        self.pacts = Pacts(method.likeness)
        self._history: list[list[Example]] = []
        self._history_bytes = 0

    @property
    def size_bytes(self) -> int:
        weights = sum(tensor.nbytes for tensor in self.delta.values())
        return weights + self._history_bytes + self.pacts.size_bytes

    def decoder(self) -> Decoder:
        return Decoder(self.kind.prior.weights, self.delta)

    def remember(self, lesson: Lesson) -> None:
        """Take in a lesson that the delta has already learnt."""
        self.pacts.remember(lesson)
        features = self.kind.prior.features(self.pacts.anchored(lesson.context))
        examples = self._examples(lesson, features)
        self._history.append(examples)
        self._history_bytes += examples[0].features.nbytes

    def learn(self, lesson: Lesson) -> None:
        prior, update = self.kind.prior, self.method.update
        self.remember(lesson)
        *earlier, trial = self._history
        if update.prior_captions and lesson.target is not None:
            earlier += self._prior_captions(trial[0].features)
        delta = self.delta or zero_delta(prior.weights, update.rank)
        self.delta = updated(prior, delta, trial, earlier, update, lesson.seed + len(self._history))

    def _examples(self, lesson: Lesson, features: torch.Tensor) -> list[Example]:
        """Rivals are ordered by looks, so a context's order doesn't change what is learnt."""
        # The first noun phrase counts twice: it names the object, and the others its surroundings.
        phrases, possible = lesson.phrases + lesson.phrases[1:2], 1
        if lesson.target is not None:
            others = [row for row in range(len(features)) if row != lesson.target]
            meant = features[[lesson.target]]
            rows = torch.cat(
                [meant, _nearest(features[others], meant[0], self.method.update.rivals)]
            )
        else:
            phrases = phrases[:1]  # a part of the words may well fit an excluded object
            pool = self.kind.prior.pool_features
            absent = pool[random.Random(lesson.seed).choices(range(len(pool)), k=_ABSENT_STAND_INS)]
            left = [row for row in range(len(features)) if row not in lesson.excluded]
            wrong = self._likeliest(phrases[0], features[list(lesson.excluded)])
            rows = torch.cat([absent, self._likeliest(phrases[0], features[left]), wrong])
            possible = len(rows) - len(wrong)
        windows = [
            tokens[start : start + _PHRASE_TOKENS]
            for tokens in map(self.kind.vocabulary.encode, phrases)
            for start in range(0, len(tokens), _PHRASE_TOKENS)
        ]
        distinct = {tokens: Example(tokens, rows, possible) for tokens in windows}
        return [distinct[tokens] for tokens in windows]

    def _likeliest(self, text: str, features: torch.Tensor) -> torch.Tensor:
        if len(features) <= self.method.update.rivals:
            return features
        tokens = self.kind.vocabulary.encode(text)[:_PHRASE_TOKENS]
        scores = self.kind.prior.decoder.log_likelihoods([tokens], features)[0]
        return features[scores.topk(self.method.update.rivals).indices]

    def _prior_captions(self, features: torch.Tensor) -> list[list[Example]]:
        captions = greedy_captions(self.kind.prior.decoder, features)
        return [[Example(tokens, features.roll(-row, 0))] for row, tokens in enumerate(captions)]


def _nearest(features: torch.Tensor, to: torch.Tensor, count: int) -> torch.Tensor:
    return features[(features @ to).topk(min(count, len(features))).indices]
