"""One partner's agent, and the frozen models that all agents share."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import torch

from lexpact.agent import listener, speaker
from lexpact.agent.adapted import Adapted
from lexpact.agent.kind import Kind
from lexpact.agent.lesson import Context, KindName, Lesson
from lexpact.agent.presets import Preset
from lexpact.language.deny_list import DenyList
from lexpact.language.text import plain
from lexpact.model.decoder import Weights
from lexpact.model.prior import section

# Raise this when a change to the code makes a log give other weights. Snapshots are then rebuilt.
_LEARNING_VERSION = 2
_MEANINGS = "meanings"


@dataclass(frozen=True)
class Models:
    kinds: dict[KindName, Kind]
    preset: Preset
    denied: DenyList

    @cached_property
    def fingerprint(self) -> str:
        """Covers everything besides the log that a session's weights depend on."""
        parts = [
            (kind.sha256, kind.encoder.name, kind.lexicon.name, self.preset[name].learning)
            for name, kind in self.kinds.items()
        ]
        return hashlib.sha256(repr((_LEARNING_VERSION, parts)).encode()).hexdigest()


class Agent:
    def __init__(self, models: Models) -> None:
        self._denied = models.denied
        self._adapted = {n: Adapted(kind, models.preset[n]) for n, kind in models.kinds.items()}

    @property
    def size_bytes(self) -> int:
        return sum(adapted.size_bytes for adapted in self._adapted.values())

    def listen(self, utterance: str, context: Context) -> listener.Understanding:
        return listener.listen(self._adapted[context.kind], plain(utterance), context)

    def speak(self, target: int, context: Context, count: int = 1) -> speaker.Description:
        return speaker.speak(self._adapted[context.kind], target, context, count, self._denied)

    def learn(self, lesson: Lesson) -> None:
        self._adapted[lesson.context.kind].learn(lesson)

    def weights(self) -> Weights:
        return {
            f"{kind}/{name}": tensor
            for kind, adapted in self._adapted.items()
            for name, tensor in (adapted.delta | {_MEANINGS: adapted.meanings.saved()}).items()
        }

    def restore(self, weights: Weights, lessons: list[Lesson]) -> None:
        """Bring a new agent to where one stood that had these weights after these lessons."""
        for kind, adapted in self._adapted.items():
            device: torch.device = adapted.kind.prior.device
            # The copy aligns the memory as a fresh tensor's is, which exact replay depends on.
            delta = section(weights, f"{kind}/")
            adapted.meanings.restore(delta.pop(_MEANINGS, torch.empty(0)))
            adapted.delta = {name: tensor.to(device, copy=True) for name, tensor in delta.items()}
        for lesson in lessons:
            self._adapted[lesson.context.kind].remember(lesson)
