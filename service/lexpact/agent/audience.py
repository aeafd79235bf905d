"""How the partner would take what the agent might say about one target."""

from collections.abc import Sequence
from functools import cached_property

import torch

from lexpact.agent.adapted import Adapted
from lexpact.agent.evidence import WHOLE_SHARE, Evidence
from lexpact.agent.lesson import Context
from lexpact.agent.pacts import STANDING, Mention, Miss
from lexpact.agent.presets import Choice
from lexpact.language.deny_list import DenyList
from lexpact.language.names import is_chat, is_name, short_names, without_request
from lexpact.language.rarity import is_unknown, overlap, word_rarities
from lexpact.model.packing import BOUNDARY
from lexpact.model.prior import log_mean
from lexpact.pragmatics import rsa

_LATEST = 4  # mentions and misses that shape what is said
_LIKELY_WORDS = 256  # only these are looked for in the photos' parts
_NAME_WORDS = 4
_NEAREST = 3
_TOSS_UP = 0.2  # nats
_STEERING_NATS = 3.0


class Audience:
    def __init__(self, adapted: Adapted, context: Context, target: int, denied: DenyList) -> None:
        self._adapted, self._pacts, self._denied = adapted, adapted.pacts, denied
        self._choice = adapted.method.choice or Choice()
        self._rows = [target, *context.nearest(target, self._choice.rivals)]
        self._context = context.at(self._rows)
        self._heard: dict[str, torch.Tensor] = {}  # the partner's scores of the objects

    @cached_property
    def pact(self) -> list[Mention]:
        """The target's latest mentions that may be said."""
        return [mention for mention in self.mentions if not self._denied.forbids(mention.text)]

    @cached_property
    def mentions(self) -> list[Mention]:
        mentions = self._pacts.mentions
        own = self._pacts.weights(self._context, mentions)[0] >= STANDING
        return [mentions[i] for i in own.nonzero()[-_LATEST:, 0].tolist()]

    @cached_property
    def missed(self) -> list[Miss]:
        """The target's misses since its last success."""
        since = self.mentions[-1].turn if self.mentions else 0
        misses = [miss for miss in self._pacts.misses if miss.turn > since]
        own = self._pacts.views.identity(self._context, [miss.view for miss in misses])[0]
        return [misses[i] for i in (own >= STANDING).nonzero()[-_LATEST:, 0].tolist()]

    @cached_property
    def coinages(self) -> list[str]:
        """The pact's names that don't describe the target, so that no prior would think of them."""
        arbitrary = [m for m in self.pact if self._choice.habit and m.arbitrary > STANDING]
        return list(dict.fromkeys(name for m in arbitrary for name in self._names(m)))

    def portrait(self, learnt: bool) -> torch.Tensor:
        """The target's vector for the decoder. The prior gets one with its differences stressed."""
        if learnt:
            return self._pacts.views.anchored(self._context)[0]
        target, rivals = self._context.vectors[0], self._context.vectors[1 : 1 + _NEAREST]
        if not len(rivals):
            return target
        # Rivals count as far as they are alike: a bus says nothing of how to describe a cat.
        likeness = self._adapted.kind.prior.likeness(rivals, target).clamp(min=0)
        return target + self._choice.caricature * likeness @ (target - rivals) / len(rivals)

    def steering(self, learnt: bool) -> torch.Tensor:
        """(vocabulary,) added to the decoder's logits, so that the beam holds telling words."""
        choice, kind = self._choice, self._adapted.kind
        bias = torch.zeros(len(kind.once_only))
        if learnt:
            bias[[BOUNDARY, *self._tokens(self.pact)]] = choice.habit
        elif choice.noun_phrases:
            bias[kind.frame_tokens] = -torch.inf
        if not learnt and choice.contrast and len(self._rows) > 1:
            bias[kind.content_words[0]] += self._telling()
        content = kind.once_only.cpu()
        for miss in self.missed:
            bias[self._tokens([miss])] -= choice.retreat * content[self._tokens([miss])]
        return bias.to(kind.prior.device)

    def _telling(self) -> torch.Tensor:
        """For each content word, how much better it fits the target than its nearest rivals."""
        lexicon, meanings = self._adapted.kind.lexicon, self._adapted.kind.content_words[1]
        sights = self._context.sights.at(range(min(len(self._rows), 1 + _NEAREST)))
        fit = lexicon.rough_fit(meanings, (sights.vectors + sights.looks) / 2)  # (words, objects)
        if sights.parts.shape[1]:
            likely = fit[:, 0].topk(min(_LIKELY_WORDS, len(fit))).indices
            whole, parts = lexicon.fit([], meanings[likely], sights)
            fit[likely] = parts.lerp(whole, WHOLE_SHARE)
        gain = fit[:, 0] - log_mean(fit[:, 1:])[:, 0]
        return (self._choice.contrast * gain).clamp(-_STEERING_NATS, _STEERING_NATS)

    def _tokens(self, said: Sequence[Mention | Miss]) -> list[int]:
        return sorted({t for each in said for t in self._adapted.kind.vocabulary.encode(each.text)})

    def ranked(self, scored: dict[str, float], longer_than: str = "") -> list[str]:
        """By an RSA speaker, given the beam's scores."""
        texts = self._eligible(list(scored), self.missed[-1].text if self.missed else longer_than)
        if not texts:
            return []
        choice, evidence = self._choice, self._evidence(texts)
        lengths = torch.tensor([len(text.split()) for text in texts])
        costs = (
            -choice.fluency * torch.tensor([scored[text] for text in texts])
            - choice.truth * evidence["lexicon"][:, 0].clamp(max=choice.true_enough)
            + choice.repetition * torch.tensor([self._repetition(text) for text in texts])
        )
        if self.pact and not self.missed and not longer_than:
            afresh = (evidence["lexicon"] / 2).log_softmax(1)[:, 0].clamp(min=-2)
            costs += choice.brevity * (lengths - 2).clamp(min=0) - choice.clarity * afresh
            costs -= choice.loyalty * self._loyalty(texts, evidence)
        game = rsa.Game.of(self._hear(texts, evidence), costs)
        speaker = rsa.pragmatic_speaker(game, rsa.literal_listener(game), alpha=1.0)
        return [texts[row] for row in speaker[:, 0].argsort(descending=True, stable=True).tolist()]

    def chance(self, text: str) -> float:
        return self._heard[text].softmax(0)[0].item()

    def confusable(self, text: str) -> list[int]:
        """The other objects that the text fits as well, and twins that no pact tells apart."""
        evidence = self._evidence([text])
        scores = self._heard[text] if text in self._heard else self._hear([text], evidence)[0]
        echo = evidence["echo"][0]
        twins = self._pacts.views.twins(self._context, 0) & (echo[0] - echo < _TOSS_UP)
        close = (twins | (scores[0] - scores < _TOSS_UP)).tolist()
        return sorted(row for row, flag in zip(self._rows[1:], close[1:], strict=True) if flag)

    def _eligible(self, texts: list[str], longer_than: str) -> list[str]:
        """Each rule gives way if no text meets it."""
        failed = {miss.text for miss in self.missed}
        taught = {mention.text for mention in self.pact if not is_chat(mention.text)}
        taught |= set(self.coinages)
        known = {word for mention in self.pact for word in mention.words}
        for rule in (
            lambda text: not any(map(is_unknown, set(text.split()) - known)),
            lambda text: text not in failed,
            lambda text: not self._choice.noun_phrases or text in taught or is_name(text),
            lambda text: len(text.split()) > len(longer_than.split()),
        ):
            texts = list(filter(rule, texts)) or texts
        return texts

    def _evidence(self, texts: list[str]) -> Evidence:
        return Evidence(self._adapted, texts, self._adapted.meanings.guessed(texts), self._context)

    def _hear(self, texts: list[str], evidence: Evidence) -> torch.Tensor:
        scores = evidence.blended(self._choice.listener)
        if self.pact:
            # A pact holds against the objects that it was made among. A newcomer that its words
            # fit is as likely a pick as if there were none.
            beside = self._pacts.views.seen_beside(self._context, [m.view for m in self.pact])
            beside[0] = 1
            pact = scores - self._choice.listener["lexicon"] * evidence["lexicon"]
            # Any photo may seem to fit a word that the prior doesn't know.
            ordinary = torch.tensor([[self._adapted.kind.is_ordinary(text)] for text in texts])
            fits = ((evidence["lexicon"] + torch.where(ordinary, 2.5, -2.5)) / 2).clamp(0, 1)
            fits *= torch.tensor([[not is_unknown(text)] for text in texts])
            scores += (pact[:, :1] - pact).clamp(min=0) * (1 - beside) * fits
        self._heard |= dict(zip(texts, scores, strict=True))
        return scores

    def _loyalty(self, texts: list[str], evidence: Evidence) -> torch.Tensor:
        """Whether each text keeps to the pact's words, and is a phrase of its last mention."""
        phrases = self._names(self.pact[-1])
        whole = torch.tensor([text in phrases for text in texts])
        return evidence["words"][:, 0] + evidence["name"][:, 0] + whole / 2

    def _names(self, mention: Mention) -> list[str]:
        """A made-up name is kept whole, since the parser can only guess at it."""
        name = without_request(mention.text)
        if mention.arbitrary > STANDING and len(name.split()) <= _NAME_WORDS:
            return [name]
        return short_names(mention.phrases) if self._choice.noun_phrases else [*mention.phrases]

    def _repetition(self, text: str) -> float:
        words = word_rarities(text)
        return max((overlap(words, word_rarities(miss.text)) for miss in self.missed), default=0.0)
