"""One partner's decoder for one kind of object, and how it learns."""

import random

import torch

from lexpact.agent.kind import Kind
from lexpact.agent.lesson import Lesson
from lexpact.agent.meanings import Meanings
from lexpact.agent.pacts import STANDING, Mention, Pacts
from lexpact.agent.presets import Method
from lexpact.language.names import short_names
from lexpact.language.rarity import is_unknown
from lexpact.model.decoder import Decoder, Weights, zero_delta
from lexpact.model.objective import Example
from lexpact.model.search import greedy_captions
from lexpact.model.update import updated

_PHRASE_TOKENS = 48  # a longer phrase is learnt in windows, which bounds an update's memory
_ABSENT_STAND_INS = 3  # pool objects that stand for "something that isn't in view"
_DESCRIPTIVE = 0.5  # nats of fit from which words describe an object
_TRUTH = 0.1  # what a nat of fit is worth in a name
_COINAGE_BONUS = 10.0  # a made-up word is the name, though no lexicon can tell
_SUBJECT_BONUS = 0.3  # nats for the first noun phrase, which is usually the thing itself


class Adapted:
    def __init__(self, kind: Kind, method: Method) -> None:
        self.kind = kind
        self.method = method
        self.delta: Weights = {}  # empty until the first lesson
        self.pacts = Pacts(method.likeness)
        self.meanings = Meanings(kind.lexicon)
        self._history: list[tuple[list[Example], Mention | None]] = []
        self._history_bytes = 0

    @property
    def size_bytes(self) -> int:
        weights = sum(tensor.nbytes for tensor in self.delta.values())
        return weights + self._history_bytes + self.pacts.size_bytes + self.meanings.size_bytes

    def decoder(self) -> Decoder:
        return Decoder(self.kind.prior.weights, self.delta)

    def remember(self, lesson: Lesson) -> bool:
        """Take in a lesson without changing the delta. Returns whether the delta should."""
        if lesson.missed:  # the decoder learns only from the speaker's successes
            self.pacts.miss(lesson)
            return False
        mention = None
        if lesson.target is not None:
            mention = self._mention(lesson, lesson.target)
        else:
            self._deny(lesson)
        features = self.kind.prior.features(self.pacts.views.anchored(lesson.context))
        examples = self._examples(lesson, features)
        self._history.append((examples, mention))
        self._history_bytes += examples[0].features.nbytes
        return self._trusted(mention)

    def learn(self, lesson: Lesson) -> None:
        prior, update = self.kind.prior, self.method.update
        if not self.remember(lesson) or not update.steps:
            return
        *earlier, trial = [examples for examples, m in self._history if self._trusted(m)]
        if update.prior_captions and lesson.target is not None:
            earlier += self._prior_captions(trial[0].features)
        delta = self.delta or zero_delta(prior.weights, update.rank)
        self.delta = updated(prior, delta, trial, earlier, update, lesson.seed + len(self._history))

    def _trusted(self, mention: Mention | None) -> bool:
        return not (self.method.wary and mention and mention.strength < STANDING)

    def _mention(self, lesson: Lesson, target: int) -> Mention:
        text = lesson.phrases[0]
        meaning = self.meanings.keep(text)
        fit, _ = self.kind.lexicon.fit([text], meaning[None].float(), lesson.context.sights)
        arbitrary = 1.0 if is_unknown(text) else (_DESCRIPTIVE - fit[0, target]).sigmoid().item()
        return self.pacts.use(lesson, target, meaning, arbitrary)

    def _deny(self, lesson: Lesson) -> None:
        texts, lexicon = lesson.phrases[:1], self.kind.lexicon
        fit, _ = lexicon.fit(texts, lexicon.guessed_meanings(texts), lesson.context.sights)
        excluded = sorted(lesson.excluded, key=lambda row: -fit[0, row].item())
        self.pacts.deny(texts[0], lesson.context, excluded)

    def _phrases(self, lesson: Lesson, target: int) -> tuple[str, ...]:
        """What to learn, each as often as it should be drawn."""
        if not self.method.sub_phrases:
            return lesson.phrases[:1]
        if not self.method.short_names:
            # The first noun phrase names the object, and the others its surroundings.
            return lesson.phrases + lesson.phrases[1:2]
        names = short_names(lesson.phrases)
        if len(names) > 1:
            meanings = self.kind.lexicon.guessed_meanings(names)
            fit, _ = self.kind.lexicon.fit(names, meanings, lesson.context.sights)
            telling = (fit / 2).log_softmax(1)[:, target] + _TRUTH * fit[:, target].clamp(max=4)
            telling += torch.tensor([_COINAGE_BONUS * is_unknown(name) for name in names])
            telling[0] += _SUBJECT_BONUS
            names.append(names[int(telling.argmax())])
        return (lesson.phrases[0], *names)

    def _examples(self, lesson: Lesson, features: torch.Tensor) -> list[Example]:
        """Rivals are ordered by looks, so a context's order doesn't change what is learnt."""
        if lesson.target is not None:
            phrases, possible = self._phrases(lesson, lesson.target), 1
            others = [row for row in range(len(features)) if row != lesson.target]
            meant = features[[lesson.target]]
            rows = torch.cat(
                [meant, _nearest(features[others], meant[0], self.method.update.rivals)]
            )
        else:
            phrases = lesson.phrases[:1]  # a part of the words may well fit an excluded object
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
