"""One partner's agent, and the frozen models that all agents share."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, partial

import torch

from lexpact.agent.belief import Belief, Doubt, Hearing, Outcome, decide
from lexpact.agent.clarify import clarify
from lexpact.agent.config import Preset
from lexpact.agent.context import Context, FeedbackEvent
from lexpact.agent.kind import Kind
from lexpact.agent.learn import learn
from lexpact.agent.listen import Listener
from lexpact.agent.memory import STANDING, Pact
from lexpact.agent.partner import PartnerModel
from lexpact.agent.questions import with_question
from lexpact.agent.scorer import Scorer
from lexpact.agent.speak import Description, speak
from lexpact.batching import Batcher
from lexpact.kinds import KindName
from lexpact.language.deny_list import DenyList
from lexpact.language.reader import Reader
from lexpact.model.decoder import Weights
from lexpact.model.descent import Task
from lexpact.model.prior import section
from lexpact.model.update import updated

# Raise this when a change to the code makes a log give another state. Snapshots are then rebuilt.
_LEARNING_VERSION = 5
_UNASKED = (Doubt.SEVERAL, Doubt.CATCHING_UP)  # no choice between two would help


@dataclass(frozen=True)
class Models:
    kinds: dict[KindName, Kind]
    reader: Reader
    scorer: Scorer
    preset: Preset
    denied: DenyList
    batching: bool = False  # whether sessions' updates may share a batch, and so its rounding

    def update(self, name: KindName, task: Task) -> Weights:
        if self.batching and not self.preset[name].update.dense:
            return self._batchers[name](task)
        return updated(self.kinds[name].prior, self.preset[name].update, [task])[0]

    @cached_property
    def _batchers(self) -> dict[KindName, Batcher]:
        each = self.kinds.items()
        return {n: Batcher(partial(updated, k.prior, self.preset[n].update)) for n, k in each}

    @cached_property
    def fingerprint(self) -> str:
        """Covers everything besides the log that a session's weights depend on."""
        parts = [
            (
                k.sha256,
                k.encoder.name,
                k.encoder.likeness,
                k.lexicon.name,
                self.preset[name].learning,
            )
            for name, k in self.kinds.items()
        ]
        return hashlib.sha256(
            repr((_LEARNING_VERSION, self.reader.sha256, parts)).encode()
        ).hexdigest()


class Agent:
    def __init__(self, models: Models, saved: Weights | None = None) -> None:
        self._models = models
        self.partners = {
            name: PartnerModel(kind, models.preset[name], section(saved or {}, f"{name}/"))
            for name, kind in models.kinds.items()
        }

    @property
    def size_bytes(self) -> int:
        return sum(partner.size_bytes for partner in self.partners.values())

    def listen(self, utterance: str, context: Context, behind: bool = False) -> Hearing:
        """While it is `behind` its log, any name may have moved since."""
        listener = self.listener(context)
        return self._conclude(listener.listen(listener.read(utterance)), context, behind)

    def clarify(
        self,
        belief: Belief,
        answer: str | None,
        excluded: Collection[int],
        context: Context,
        behind: bool = False,
    ) -> Hearing:
        belief = belief.without(excluded)
        if answer:
            belief = clarify(self.listener(context), belief, answer)
        return self._conclude(belief, context, behind)

    def speak(self, target: int, context: Context, count: int = 1) -> Description:
        scene = self._models.scorer.is_scene(context)
        return speak(
            self.partners[context.kind], target, context, scene, count, self._models.denied
        )

    def learn(self, event: FeedbackEvent) -> None:
        kind = event.context.kind
        learn(self.partners[kind], event, partial(self._models.update, kind))

    def listener(self, context: Context) -> Listener:
        return Listener(
            self.partners[context.kind], self._models.reader, self._models.scorer, context
        )

    def borrow(self, lender: "Agent | None") -> None:
        """Spare a replay the text tower, by taking texts' vectors from the session's last state."""
        for name, partner in self.partners.items():
            lent = lender.partners[name].texts if lender else None
            partner.texts.lender = lent and (lent.lender or lent)

    def pacts(self) -> list[Pact]:
        """From the latest used."""
        each = (partner.memory.pacts() for partner in self.partners.values())
        return sorted((pact for pacts in each for pact in pacts), reverse=True)

    def repetitions(self, context: Context) -> list[int]:
        """For each object, one more than the recent times that it was talked about."""
        memory = self.partners[context.kind].memory
        views = memory.views.candidates(context)
        uses = [sum(mention.uses for mention in memory.mentions_of([view])) for view in views]
        own = memory.views.identity(context, views) >= STANDING
        return (1 + (own * torch.tensor(uses, dtype=torch.long)).sum(1)).tolist()

    def saved(self) -> Weights:
        """All that it has learnt."""
        each = self.partners.items()
        return {f"{kind}/{k}": v for kind, partner in each for k, v in partner.saved().items()}

    def _conclude(self, belief: Belief, context: Context, behind: bool) -> Hearing:
        if behind and belief.obstacle is not Doubt.NOT_A_REQUEST:
            belief = replace(belief, obstacle=Doubt.CATCHING_UP)
        hearing = decide(replace(belief, question=None), self._models.scorer.threshold)
        if hearing.outcome is not Outcome.UNSURE or hearing.reason in _UNASKED:
            return hearing
        partner, scene = self.partners[context.kind], self._models.scorer.is_scene(context)
        asking = with_question(partner, hearing.belief, context, scene, self._models.denied)
        return hearing._replace(belief=asking)
