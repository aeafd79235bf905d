"""One partner's agent, and the frozen models that all agents share."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, partial

from lexpact.agent import listener, repair, speaker
from lexpact.agent.adapted import Adapted, Learner
from lexpact.agent.kind import Kind
from lexpact.agent.lesson import Context, KindName, Lesson, Naming
from lexpact.agent.pacts import Pact
from lexpact.agent.presets import Preset
from lexpact.batching import Batcher
from lexpact.language.deny_list import DenyList
from lexpact.model.decoder import Weights
from lexpact.model.prior import section
from lexpact.model.update import updated

# Raise this when a change to the code makes a log give another state. Snapshots are then rebuilt.
_LEARNING_VERSION = 4


@dataclass(frozen=True)
class Models:
    kinds: dict[KindName, Kind]
    preset: Preset
    denied: DenyList
    batching: bool = False  # whether sessions' updates may share a batch, and so its rounding

    @cached_property
    def learners(self) -> dict[KindName, Learner]:
        return {
            name: Batcher(partial(updated, kind.prior, self.preset[name].update))
            for name, kind in self.kinds.items()
            if self.batching and not self.preset[name].update.dense
        }

    @cached_property
    def fingerprint(self) -> str:
        """Covers everything besides the log that a session's weights depend on."""
        parts = [
            (kind.sha256, kind.encoder.name, kind.lexicon.name, self.preset[name].learning)
            for name, kind in self.kinds.items()
        ]
        return hashlib.sha256(repr((_LEARNING_VERSION, parts)).encode()).hexdigest()


class Agent:
    def __init__(self, models: Models, saved: Weights | None = None) -> None:
        self._denied = models.denied
        self._adapted = {
            name: Adapted(
                kind,
                models.preset[name],
                models.learners.get(name),
                section(saved or {}, f"{name}/"),
            )
            for name, kind in models.kinds.items()
        }

    @property
    def size_bytes(self) -> int:
        return sum(adapted.size_bytes for adapted in self._adapted.values())

    def listen(self, utterance: str, context: Context) -> repair.Hearing:
        adapted = self._adapted[context.kind]
        belief = listener.listen(adapted, utterance, context)
        return repair.concluded(adapted, belief, context, self._denied)

    def clarify(
        self, belief: listener.Belief, answer: str, excluded: Collection[int], context: Context
    ) -> repair.Hearing:
        adapted = self._adapted[context.kind]
        belief = repair.revised(adapted, belief.without(excluded), answer, context)
        return repair.concluded(adapted, belief, context, self._denied)

    def speak(self, target: int, context: Context, count: int = 1) -> speaker.Description:
        return speaker.speak(self._adapted[context.kind], target, context, count, self._denied)

    def learn(self, lesson: Lesson | Naming) -> None:
        self._adapted[lesson.context.kind].learn(lesson)

    def borrow(self, lender: "Agent | None") -> None:
        """Spare a replay the text tower, by taking texts' vectors from the session's last state."""
        for name, adapted in self._adapted.items():
            lent = lender._adapted[name].meanings if lender else None
            adapted.meanings.lender = lent and (lent.lender or lent)

    def pacts(self) -> list[Pact]:
        """From the latest used."""
        each = (adapted.pacts.standing() for adapted in self._adapted.values())
        return sorted((pact for pacts in each for pact in pacts), reverse=True)

    def repetitions(self, context: Context) -> list[int]:
        return self._adapted[context.kind].pacts.repetitions(context)

    def saved(self) -> Weights:
        """All that it has learnt."""
        return {
            f"{kind}/{name}": tensor
            for kind, adapted in self._adapted.items()
            for name, tensor in adapted.saved().items()
        }
