"""Chooses what to say about one object among others."""

from dataclasses import dataclass, replace

import torch

from lexpact.agent.context import Context
from lexpact.agent.naming import Naming
from lexpact.agent.partner import PartnerModel
from lexpact.agent.rerank import CommonGround, Reranker
from lexpact.errors import LexpactError
from lexpact.language.deny_list import DenyList
from lexpact.language.noun_phrases import is_fluent
from lexpact.language.text import plain
from lexpact.model.packing import BOUNDARY
from lexpact.model.search import beam_search
from lexpact.pacing import checkpoint

_SPARES = 4  # hypotheses beyond those asked for, since some may be ill-formed
_ATTEMPTS = 8  # searches, each without the denied words of the one before
_CLEAR = 0.8  # the chance of being understood below which a pact's words aren't enough
_WORTH_MORE = 0.1  # the gain in that chance that is worth more words
_NEAREST = 3  # rivals that the target is moved away from
_FED = 1.0  # how far a thing is moved towards the words that fit it


@dataclass(frozen=True)
class Description:
    utterances: list[str]  # at least one, best first
    confusable: list[int]  # the objects that the first one fits as well


def speak(
    partner: PartnerModel,
    target: int,
    context: Context,
    scene: bool,
    count: int,
    denied: DenyList,
    width: int | None = None,
) -> Description:
    """`width` is for a narrower beam than the preset's."""
    ground, rerank = CommonGround(partner, context, target, denied), partner.config.rerank
    kind, is_thing = partner.kind, rerank and not scene
    naming = Naming(kind.namer, ground.context.vectors) if kind.namer and is_thing else None
    reranker = Reranker(partner, ground, naming)
    search = replace(partner.config.search, width=width or partner.config.search.width)
    wanted = min(rerank.candidates if rerank else count + _SPARES, search.width)

    def hypotheses(adapted: bool) -> dict[str, float]:
        """The beam's allowed texts and their scores, from the adapted decoder or the prior."""
        decoder = partner.decoder() if adapted else partner.prior.decoder
        features, bias = _steering(partner, ground, naming, adapted)
        sketch = partner.prior.sketch if search.shortlist else None
        cached = list(map(partner.vocabulary.encode, ground.coinages)) if adapted else []
        if naming and not adapted:  # the decoder has met some nouns too seldom to spell them
            cached = [partner.vocabulary.encode(f"the {noun}") for noun in naming.nouns]
        for _ in range(1 if adapted else _ATTEMPTS):
            checkpoint()
            found = beam_search(
                decoder, features, search, wanted, kind.once_only, bias, cached, sketch
            )
            scored: dict[str, float] = {}
            for hypothesis in found:
                if text := plain(partner.vocabulary.decode(hypothesis.tokens)):
                    scored.setdefault(text, hypothesis.score)
            if naming:
                scored = {t: s for t, s in scored.items() if _is_true(t, ground, naming)}
            if allowed := {
                text: score for text, score in scored.items() if not denied.forbids(text)
            }:
                return {
                    text: score for text, score in allowed.items() if is_fluent(text)
                } or allowed
            words = next(iter(scored), "").split()
            culprits = [word for word in words if denied.forbids(word)] or words
            bias[list(partner.vocabulary.encode(" ".join(culprits)))] = -torch.inf
        return {}

    if rerank is None:
        # The beam would give a new key another's name, and a denied name in broken words.
        as_stranger = not ground.pact and bool(ground.mentions or context.keys[target])
        texts = list(hypotheses(adapted=not as_stranger) or hypotheses(adapted=False))
    else:
        # A decoder that has learnt many names would hand one of them to a stranger.
        scored = hypotheses(adapted=True) if ground.pact else {}
        texts = reranker.ranked(scored)
        if not texts or ground.missed:
            texts = reranker.ranked(hypotheses(adapted=False) | scored)
        elif (chance := reranker.chance(texts[0])) < _CLEAR:
            more = reranker.ranked(hypotheses(adapted=False) | scored, longer_than=texts[0])
            texts = more if reranker.chance(more[0]) > chance + _WORTH_MORE else texts
    if not texts:
        raise LexpactError("The deny list forbids everything that the decoder would say.")
    if rerank and kind.namer and scene and not ground.pact and texts[0].startswith("the "):
        # The prior opens so for a single thing, whose noun the glossary knows better.
        return speak(partner, target, context, False, count, denied, width)
    return Description(texts[:count], reranker.confusable(texts[0]))


def _is_true(text: str, ground: CommonGround, naming: Naming) -> bool:
    """Of a thing. What is added to a pact's words must be true too."""
    names = [name for m in ground.pact for name in (m.text, *ground.names(m))]
    agreed, words = {word for name in names for word in name.split()}, text.split()
    # Not "the red bell" for a bell pepper.
    is_whole = any(name.split()[-1] == words[-1] for name in names)
    return bool(naming.parse(text)) or (is_whole and {*words} <= {*agreed, "the", *naming.looks})


def _steering(
    partner: PartnerModel, ground: CommonGround, naming: Naming | None, adapted: bool
) -> tuple[torch.Tensor, torch.Tensor]:
    """The target's features, and (vocabulary,) a bias for the decoder's logits."""
    config, prior, kind = ground.config, partner.prior, partner.kind
    bias = torch.zeros(len(kind.once_only), device=prior.device)
    if adapted:
        features = partner.features(ground.context)[0]
        used = [
            token for mention in ground.pact for token in partner.vocabulary.encode(mention.text)
        ]
        bias[[BOUNDARY, *used]] = config.pact_token_bonus
    elif naming:
        features = prior.features(prior.nudged(ground.context.vectors[0], _FED * naming.meaning))
        true = [token for term in naming.terms for token in partner.vocabulary.encode(term)]
        bias.fill_(-torch.inf)[[BOUNDARY, *true]] = 0
    else:
        target, rivals = ground.context.vectors[0], ground.context.vectors[1 : 1 + _NEAREST]
        # Rivals count as far as they are alike: a bus says nothing of how to describe a cat.
        likeness = prior.likeness(rivals, target).clamp(min=0) / max(len(rivals), 1)
        features = prior.features(target + config.rival_offset * likeness @ (target - rivals))
        bias[kind.frame_tokens if config.noun_phrases else []] = -torch.inf
    for text in ground.missed:
        failed = list(set(partner.vocabulary.encode(text)))
        bias[failed] -= config.miss_penalty * kind.once_only[failed]
    return features, bias
