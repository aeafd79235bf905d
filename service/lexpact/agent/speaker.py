"""Chooses what to say about one object among others."""

from dataclasses import dataclass, replace

import torch

from lexpact.agent.adapted import Adapted
from lexpact.agent.audience import Audience
from lexpact.agent.common_ground import CommonGround
from lexpact.agent.lesson import Context
from lexpact.agent.steering import portrait, token_bias
from lexpact.errors import LexpactError
from lexpact.language.deny_list import DenyList
from lexpact.language.names import is_fluent
from lexpact.language.text import plain
from lexpact.model.search import Search, beam_search

_SPARES = 4  # hypotheses beyond those asked for, since some may be ill-formed
_ATTEMPTS = 8  # searches, each without the denied words of the one before
_CLEAR = 0.8  # the chance of being understood below which a pact's words aren't enough
_WORTH_MORE = 0.1  # the gain in that chance that is worth more words


@dataclass(frozen=True)
class Description:
    utterances: list[str]  # at least one, best first
    confusable: list[int]  # the objects that the first one fits as well


def speak(
    adapted: Adapted,
    target: int,
    context: Context,
    count: int,
    denied: DenyList,
    width: int | None = None,
) -> Description:
    """`width` is for a narrower beam than the method's."""
    ground, choice = CommonGround(adapted, context, target, denied), adapted.method.choice
    audience = Audience(ground)
    search = replace(adapted.method.search, width=width or adapted.method.search.width)
    wanted = min(choice.candidates if choice else count + _SPARES, search.width)

    def hypotheses(learnt: bool) -> dict[str, float]:
        scored = _search(ground, search, learnt, wanted)
        keys = [context.keys[target] if learnt else ""]
        return {t: s for t, s in scored.items() if not adapted.pacts.belongs_elsewhere(t, keys)[0]}

    if choice is None:
        # Once a denied name is struck out, what is left of its beam is broken words.
        spoilt = bool(ground.mentions) and not ground.pact
        texts = list(hypotheses(learnt=not spoilt) or hypotheses(learnt=False))
    else:
        # A decoder that has learnt many names would hand one of them to a stranger.
        scored = hypotheses(learnt=True) if ground.pact else {}
        texts = audience.ranked(scored)
        if not texts or ground.missed:
            texts = audience.ranked(hypotheses(learnt=False) | scored)
        elif (chance := audience.chance(texts[0])) < _CLEAR:
            more = audience.ranked(hypotheses(learnt=False) | scored, longer_than=texts[0])
            texts = more if audience.chance(more[0]) > chance + _WORTH_MORE else texts
    if not texts:
        raise LexpactError("The deny list forbids everything that the decoder would say.")
    return Description(texts[:count], audience.confusable(texts[0]))


def _search(ground: CommonGround, search: Search, learnt: bool, count: int) -> dict[str, float]:
    """The beam's allowed texts and their scores, from the adapted decoder or the prior."""
    adapted, kind, denied = ground.adapted, ground.adapted.kind, ground.denied
    decoder = adapted.decoder() if learnt else kind.prior.decoder
    features, bias = portrait(ground, learnt), token_bias(ground, learnt)
    sketch = kind.prior.sketch if search.shortlist else None
    cached = list(map(kind.vocabulary.encode, ground.coinages)) if learnt else []
    for _ in range(1 if learnt else _ATTEMPTS):
        found = beam_search(decoder, features, search, count, kind.once_only, bias, cached, sketch)
        scored: dict[str, float] = {}
        for hypothesis in found:
            if text := plain(kind.vocabulary.decode(hypothesis.tokens)):
                scored.setdefault(text, hypothesis.score)
        if allowed := {text: score for text, score in scored.items() if not denied.forbids(text)}:
            return {text: score for text, score in allowed.items() if is_fluent(text)} or allowed
        words = next(iter(scored), "").split()
        culprits = [word for word in words if denied.forbids(word)] or words
        bias[list(kind.vocabulary.encode(" ".join(culprits)))] = -torch.inf
    return {}
