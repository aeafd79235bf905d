"""Chooses what to say about one object among others."""

from itertools import pairwise

import torch

from lexpact.agent.adapted import Adapted
from lexpact.agent.lesson import Context
from lexpact.agent.listener import Evidence
from lexpact.agent.presets import Rerank
from lexpact.language.text import plain
from lexpact.model.decoder import Decoder
from lexpact.model.search import beam_search
from lexpact.pragmatics import rsa

_SPARES = 4  # hypotheses beyond those asked for, since some may be ill-formed
_MOST_RIVALS = 7
_FAMILIAR = 0.3  # how sure it must be that the target was talked about


def speak(adapted: Adapted, target: int, context: Context, count: int) -> list[str]:
    """At most `count` utterances and at least one, best first."""
    rerank, pacts, key = adapted.method.rerank, adapted.pacts, context.keys[target]
    wanted = max(count + _SPARES, rerank.candidates if rerank else 0)
    scored: dict[str, float] = {}
    # A decoder that has learnt many names would hand one of them to a stranger.
    if not adapted.method.prior_for_strangers or pacts.named(context)[target] > _FAMILIAR:
        learnt = _candidates(adapted, adapted.decoder(), pacts.anchored(context)[target], wanted)
        scored = {text: s for text, s in learnt.items() if not pacts.belongs_elsewhere(text, key)}
    if not scored:
        scored = _candidates(adapted, adapted.kind.prior.decoder, context.vectors[target], wanted)
    texts = list(scored)
    if rerank and len(context.keys) > 1:
        # Only the head competes, so that asking for alternatives doesn't change the utterance.
        head = {text: scored[text] for text in texts[: rerank.candidates]}
        texts[: len(head)] = _by_rsa(adapted, head, _with_rivals(context, target), rerank)
    return texts[:count]


def _candidates(
    adapted: Adapted, decoder: Decoder, vector: torch.Tensor, count: int
) -> dict[str, float]:
    kind = adapted.kind
    features = kind.prior.features(vector)
    scored: dict[str, float] = {}
    for hypothesis in beam_search(decoder, features, adapted.method.search, count, kind.once_only):
        if text := plain(kind.vocabulary.decode(hypothesis.tokens)):
            scored.setdefault(text, hypothesis.score)
    return {text: score for text, score in scored.items() if _well_formed(text)} or scored


def _well_formed(text: str) -> bool:
    """Spelt in whole characters, and free of the stutters that the search can't see."""
    pairs = list(pairwise(text.split()))
    stutters = len(set(pairs)) < len(pairs) or any(first == second for first, second in pairs)
    return not stutters and "\N{REPLACEMENT CHARACTER}" not in text


def _with_rivals(context: Context, target: int) -> Context:
    """The target, then the objects that look most like it."""
    distances = (context.vectors - context.vectors[target]).norm(dim=1)
    distances[target] = -1
    rows = distances.argsort()[: _MOST_RIVALS + 1].tolist()
    return Context(context.kind, context.vectors[rows], tuple(context.keys[row] for row in rows))


def _by_rsa(
    adapted: Adapted, scored: dict[str, float], context: Context, rerank: Rerank
) -> list[str]:
    texts = list(scored)
    evidence = Evidence(adapted, texts, context, background=1)
    fluency = torch.tensor(list(scored.values()))
    costs = -rerank.cost * fluency - rerank.loyalty * evidence.words[:, 0]
    game = rsa.Game.of(evidence.blended(rerank.listener), costs)
    speaker = rsa.pragmatic_speaker(game, rsa.literal_listener(game), alpha=1.0)
    return [texts[row] for row in speaker[:, 0].argsort(descending=True, stable=True).tolist()]
