"""One partner's decoder for one kind of object, and how it learns."""

import random
from collections.abc import Callable

import torch

from lexpact.agent.kind import Kind
from lexpact.agent.lesson import Context, Lesson, Naming
from lexpact.agent.meanings import Meanings
from lexpact.agent.pacts import STANDING, Pacts
from lexpact.agent.presets import Method
from lexpact.agent.record import Exercise, Mention, Record
from lexpact.language.names import short_names
from lexpact.language.rarity import is_unknown
from lexpact.model.decoder import Decoder, Weights
from lexpact.model.descent import Task
from lexpact.model.objective import Example
from lexpact.model.prior import section
from lexpact.model.search import greedy_captions
from lexpact.model.update import updated

_PHRASE_TOKENS = 48  # a longer phrase is learnt in windows, which bounds an update's memory
_ABSENT_STAND_INS = 3  # pool objects that stand for "something that isn't in view"
_DESCRIPTIVE = 0.5  # nats of fit from which words describe an object
_TRUTH = 0.1  # what a nat of fit is worth in a name
_COINAGE_BONUS = 10.0  # a made-up word is the name, though no lexicon can tell
_SUBJECT_BONUS = 0.3  # nats for the first noun phrase, which is usually the thing itself

Learner = Callable[[Task], Weights]


class Adapted:
    def __init__(
        self,
        kind: Kind,
        method: Method,
        learner: Learner | None = None,  # for one that other sessions share
        saved: Weights | None = None,
    ) -> None:
        self.kind, self.method = kind, method
        self._learner = learner or (lambda task: updated(kind.prior, method.update, [task])[0])
        self.record = Record.restored(section(saved, "record.")) if saved else Record()
        # The copy aligns the memory as a fresh tensor's is, which exact replay depends on.
        delta = section(saved or {}, "delta.").items()
        self.delta = {name: tensor.to(kind.prior.device, copy=True) for name, tensor in delta}
        self.pacts = Pacts(method.likeness, self.record)
        self.meanings = Meanings(kind.lexicon, self.record)

    @property
    def size_bytes(self) -> int:
        return sum(tensor.nbytes for tensor in self.delta.values()) + self.record.size_bytes

    def saved(self) -> Weights:
        parts = {"delta": self.delta, "record": self.record.saved()}
        return {f"{part}.{k}": v for part, tensors in parts.items() for k, v in tensors.items()}

    def decoder(self) -> Decoder:
        return self.kind.prior.adapted(self.delta)

    def features(self, context: Context) -> torch.Tensor:
        """For the adapted decoder, which sees a known key as it looked at its first pact."""
        features, anchors = self.kind.prior.features(context.vectors), self.record.anchors
        if known := {row: anchors[key] for row, key in enumerate(context.keys) if key in anchors}:
            features[list(known)] = self.record.features.take(list(known.values())).to(features)
        return features

    def learn(self, lesson: Lesson | Naming) -> None:
        if isinstance(lesson, Naming):
            mentions = self.pacts.teach(lesson, self.meanings.keep(lesson.lesson.phrases[0]))
            for view, mention in zip(lesson.views(), mentions, strict=True):
                self._practise(view, mention.number)
        elif lesson.missed:  # the decoder learns only from the speaker's successes
            self.pacts.miss(lesson)
        elif lesson.target is None:
            self._deny(lesson)
            self._practise(lesson, None)
        else:
            self._practise(lesson, self._mention(lesson, lesson.target).number)

    def _practise(self, lesson: Lesson, mention: int | None) -> None:
        features, update = self.features(lesson.context), self.method.update
        if lesson.target is not None and (key := lesson.context.keys[lesson.target]):
            self.record.anchors[key] = self.record.features.add(features[lesson.target])
        exercises = self.record.exercises
        exercises.append(self._exercise(lesson, features, mention))
        *earlier, last = exercises
        if not update.steps or not self._trusted([last]):
            return
        draw, trial = random.Random(lesson.seed + len(exercises)), self._examples(last)
        rehearsed: list[Exercise | list[Example]] = [*self._trusted(earlier)]
        if update.prior_captions and mention is not None:
            rehearsed += self._prior_captions(trial[0].features)
        drawn = draw.choices(rehearsed, k=update.rehearsals) if rehearsed else []
        found = {id(e): self._examples(e) if isinstance(e, Exercise) else e for e in drawn}
        examples = [draw.choice(found[id(entry)]) for entry in drawn]
        self.delta = self._learner(Task(self.delta, trial, examples, draw.getrandbits(32)))

    def _trusted(self, exercises: list[Exercise]) -> list[Exercise]:
        if not self.method.wary:
            return exercises
        mentions = self.record.mentions
        return [
            e for e in exercises if e.mention is None or mentions[e.mention].strength >= STANDING
        ]

    def _examples(self, exercise: Exercise) -> list[Example]:
        features = self.record.features.take(exercise.features).to(self.kind.prior.device)
        phrases = list(map(tuple, exercise.phrases))
        distinct = {tokens: Example(tokens, features, exercise.possible) for tokens in phrases}
        return [distinct[tokens] for tokens in phrases]

    def _mention(self, lesson: Lesson, target: int) -> Mention:
        text = lesson.phrases[0]
        fit, _ = self.kind.lexicon.fit([text], self.meanings.of(text), lesson.context.sights)
        arbitrary = 1.0 if is_unknown(text) else (_DESCRIPTIVE - fit[0, target]).sigmoid().item()
        return self.pacts.use(lesson, target, self.meanings.keep(text), arbitrary)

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

    def _exercise(self, lesson: Lesson, features: torch.Tensor, mention: int | None) -> Exercise:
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
        return Exercise(windows, list(map(self.record.features.add, rows.cpu())), possible, mention)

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
