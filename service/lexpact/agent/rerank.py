"""How the partner would take what the agent might say about one target."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import torch

from lexpact.agent.config import RerankConfig
from lexpact.agent.context import Context
from lexpact.agent.features import recall
from lexpact.agent.memory import STANDING, name_of
from lexpact.agent.naming import ANYTHING, Naming, Phrase
from lexpact.agent.partner import PartnerModel
from lexpact.agent.state import Mention
from lexpact.agent.truth import false_texts
from lexpact.language.deny_list import DenyList
from lexpact.language.noun_phrases import is_name, is_scenery, short_names
from lexpact.language.rarity import is_unknown, word_rarities
from lexpact.pragmatics import rsa

_LATEST = 4  # mentions and misses that shape what is said
_NAME_WORDS = 4
_WHOLE_SHARE = 0.4  # of the lexicon's fit; the rest is the parts'
_TRUE_ENOUGH, _TOSS_UP = 4.0, 0.2  # nats
_AS_TRUE = 0.5  # of its chance for the target
_TAUGHT_NATS = 3.0  # a taught name was made among no objects, so all are newcomers to it


class CommonGround:
    """What the agent and its partner have said so far about one target."""

    def __init__(
        self, partner: PartnerModel, context: Context, target: int, denied: DenyList
    ) -> None:
        self.config, memory = partner.config.rerank or RerankConfig(), partner.memory
        self.rows = [target, *context.nearest(target, self.config.rivals)]
        self.context = context.at(self.rows)  # the target, then its rivals from the most alike
        candidates = memory.views.candidates(self.context)
        identity = memory.views.identity(self.context, candidates)[0].tolist()
        views = [view for view, own in zip(candidates, identity, strict=True) if own >= STANDING]
        weights = memory.weights(self.context, around := memory.mentions_of(views))[0].tolist()
        self.mentions = [m for m, weight in zip(around, weights, strict=True) if weight >= STANDING]
        self.pact = [m for m in self.mentions[-_LATEST:] if not denied.forbids(m.text)]
        misses = [miss for miss in partner.state.misses if miss.view in views]
        since = self.mentions[-1].turn if self.mentions else 0
        self.missed = [miss.text for miss in misses if miss.turn > since][-_LATEST:]
        balance = Counter(miss.text for miss in misses)
        for mention in self.mentions:
            balance[mention.text] -= mention.uses
        self.failed = {*+balance, *self.missed}  # also those that missed more often than not
        # The names that don't describe the target, so that no prior would think of them.
        coined = [m for m in self.pact if self.config.pact_token_bonus and m.arbitrary > STANDING]
        self.coinages = list(dict.fromkeys(name for m in coined for name in self.names(m)))

    def names(self, mention: Mention) -> list[str]:
        """A made-up name is kept whole, since the parser can only guess at it."""
        if mention.taught or (mention.arbitrary > STANDING and len(mention.words) <= _NAME_WORDS):
            return [mention.text]
        return short_names(mention.phrases) if self.config.noun_phrases else [*mention.phrases]


class Judgement(NamedTuple):
    """Each is (texts, objects)."""

    fit: torch.Tensor
    words: torch.Tensor  # the share of the text's words that the object has had
    name: torch.Tensor  # whether the text is an arbitrary name of it
    taught: torch.Tensor


def judge(
    partner: PartnerModel, texts: Sequence[str], queries: torch.Tensor, context: Context
) -> Judgement:
    found, keys = (
        recall(partner, texts, context),
        [name_of(text).removeprefix("my ") for text in texts],
    )
    named = torch.tensor(
        [[m.name.removeprefix("my ") == key for m in found.mentions] for key in keys]
    )
    name = found.best(named * torch.tensor([m.arbitrary for m in found.mentions]))
    taught = found.best(named * torch.tensor([m.taught for m in found.mentions]))
    # A name can't count against its object, whatever its words usually mean.
    fits = partner.lexicon.fit(texts, queries, context.embeddings)
    whole, parts = (torch.where(fit < 0, fit * (1 - name), fit) for fit in fits)
    return Judgement(parts.lerp(whole, _WHOLE_SHARE), found.best(found.covered), name, taught)


class Reranker:
    def __init__(self, partner: PartnerModel, ground: CommonGround, naming: Naming | None) -> None:
        self._partner, self._ground, self._config = partner, ground, ground.config
        self._naming = naming
        # For each text: the partner's scores of the objects, and the words that each has had.
        self._heard: dict[str, tuple[torch.Tensor, torch.Tensor]] = {}

    def ranked(self, scored: dict[str, float], longer_than: str = "") -> list[str]:
        """By an RSA speaker, given the beam's scores."""
        config, ground = self._config, self._ground
        texts = self._eligible(list(scored), ground.missed[-1] if ground.missed else longer_than)
        if not texts:
            return []
        found, scores = self._hear(texts)
        costs = (
            -config.fluency * torch.tensor([scored[text] for text in texts])
            - config.truth * found.fit[:, 0].clamp(max=_TRUE_ENOUGH)
            + config.repetition * torch.tensor([_overlap(text, ground.missed) for text in texts])
        )
        if self._naming and not ground.pact:
            costs += torch.tensor([self._naming.cost(p) for p in self._phrases(texts)])
        if ground.pact and not ground.missed and not longer_than:
            extra_words = torch.tensor([max(len(text.split()) - 2, 0) for text in texts])
            afresh = (found.fit / 2).log_softmax(1)[:, 0].clamp(min=-2)
            phrases = ground.names(ground.pact[-1])
            is_phrase = torch.tensor([text in phrases for text in texts])
            loyalty = (found.words + found.name + found.taught)[:, 0] + is_phrase / 2
            costs += (
                config.brevity * extra_words - config.clarity * afresh - config.loyalty * loyalty
            )
        game = rsa.Game.of(scores, costs)
        speaker = rsa.pragmatic_speaker(game, rsa.literal_listener(game), alpha=1.0)
        return [texts[row] for row in speaker[:, 0].argsort(descending=True, stable=True).tolist()]

    def chance(self, text: str) -> float:
        return self._heard[text][0].softmax(0)[0].item()

    def confusable(self, text: str) -> list[int]:
        """The other objects that the text fits as well, and twins that no pact tells apart."""
        if text not in self._heard:
            self._hear([text])
        (scores, words), ground = self._heard[text], self._ground
        twins = self._partner.memory.views.twins(ground.context, 0) & (words[0] - words < _TOSS_UP)
        close = (twins | (scores[0] - scores < _TOSS_UP)).tolist()
        if self._naming and not ground.pact:
            truth = self._naming.truth(*self._phrases([text]))
            close = (truth > _AS_TRUE * truth[0]).tolist()
        return sorted(row for row, flag in zip(ground.rows[1:], close[1:], strict=True) if flag)

    def _phrases(self, texts: list[str]) -> list[Phrase]:
        return [phrase for text in texts if self._naming and (phrase := self._naming.parse(text))]

    def _eligible(self, texts: list[str], longer_than: str) -> list[str]:
        """Each rule gives way if no text meets it."""
        ground = self._ground
        agreed = {*(mention.text for mention in ground.pact), *ground.coinages}
        agreed |= set(map(str, self._phrases(texts)))
        known = {word for text in agreed for word in text.split()}
        is_checked = self._config.truth and not self._naming  # which has checked its own
        false = (
            false_texts(self._partner, texts, ground.context.at([0]), known) if is_checked else ()
        )
        failed = {text.replace(" ", "") for text in ground.failed}  # "tea pot" sounds like "teapot"
        for rule in (
            lambda text: not any(map(is_unknown, set(text.split()) - known)),
            lambda text: text != f"the {ANYTHING}",
            lambda text: text.replace(" ", "") not in failed,
            lambda text: not self._config.noun_phrases or text in agreed or is_name(text),
            lambda text: text not in false,
            lambda text: not self._config.noun_phrases or text in agreed or not is_scenery(text),
            lambda text: len(text.split()) > len(longer_than.split()),
        ):
            texts = list(filter(rule, texts)) or texts
        return texts

    def _hear(self, texts: list[str]) -> tuple[Judgement, torch.Tensor]:
        partner, ground, config = self._partner, self._ground, self._config
        found = judge(partner, texts, partner.texts.guessed(texts), ground.context)
        if self._naming and not ground.pact:  # the glossary's vectors are exact
            found = found._replace(fit=torch.stack([*map(self._naming.fit, self._phrases(texts))]))
        pact = config.words * found.words + config.name * found.name
        scores = config.lexicon * found.fit + pact
        if ground.pact:
            # A pact holds against the objects that it was made among. A newcomer that its words
            # fit is as likely a pick as if there were none.
            beside = partner.memory.views.seen_beside(ground.context, [m.view for m in ground.pact])
            beside[0] = 1
            # Any photo may seem to fit a word that the prior doesn't know.
            ordinary = torch.tensor([[partner.vocabulary.is_ordinary(text)] for text in texts])
            doubt = torch.where(ordinary, 2.5, -2.5) - _TAUGHT_NATS * found.taught[:, :1]
            fits = ((found.fit + doubt) / 2).clamp(0, 1)
            fits *= torch.tensor([[not is_unknown(text)] for text in texts])
            scores += (pact[:, :1] - pact).clamp(min=0) * (1 - beside) * fits
        self._heard |= {text: (scores[n], found.words[n]) for n, text in enumerate(texts)}
        return found, scores


def _overlap(text: str, others: list[str]) -> float:
    """From 0 to 1: the shared words' part of all the words, by rarity, for the closest other."""
    words, overlaps = word_rarities(text), [0.0]
    for other in map(word_rarities, others):
        shared = sum(rarity for word, rarity in words.items() if word in other)
        overlaps.append(shared / sum((words | other).values()))
    return max(overlaps)
