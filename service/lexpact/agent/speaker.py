"""Chooses what to say about one object among others."""

from dataclasses import dataclass

from lexpact.agent.adapted import Adapted
from lexpact.agent.audience import Audience
from lexpact.agent.lesson import Context
from lexpact.errors import LexpactError
from lexpact.language.deny_list import DenyList
from lexpact.language.names import is_fluent
from lexpact.language.text import plain
from lexpact.model.decoder import Decoder
from lexpact.model.search import beam_search

_SPARES = 4  # hypotheses beyond those asked for, since some may be ill-formed
_CLEAR = 0.8  # the chance of being understood below which a pact's words aren't enough


@dataclass(frozen=True)
class Description:
    utterances: list[str]  # at least one, best first
    confusable: list[int]  # the objects that the first one fits as well


def speak(
    adapted: Adapted, target: int, context: Context, count: int, denied: DenyList
) -> Description:
    kind, key, choice = adapted.kind, context.keys[target], adapted.method.choice
    audience = Audience(adapted, context, target)

    def hypotheses(learnt: bool, wanted: int) -> dict[str, float]:
        decoder: Decoder = adapted.decoder() if learnt else kind.prior.decoder
        features, bias = kind.prior.features(audience.portrait(learnt)), audience.steering(learnt)
        scored: dict[str, float] = {}
        for found in beam_search(
            decoder, features, adapted.method.search, wanted, kind.once_only, bias
        ):
            if (text := plain(kind.vocabulary.decode(found.tokens))) and not denied.forbids(text):
                scored.setdefault(text, found.score)
        if learnt:
            scored = {
                t: s for t, s in scored.items() if not adapted.pacts.belongs_elsewhere(t, key)
            }
        return {text: score for text, score in scored.items() if is_fluent(text)} or scored

    if choice is None:
        texts = list(hypotheses(True, count + _SPARES) or hypotheses(False, count + _SPARES))
    else:
        # A decoder that has learnt many names would hand one of them to a stranger.
        scored = hypotheses(True, choice.candidates) if audience.pact else {}
        texts = audience.ranked(scored)
        if not texts or audience.missed or audience.chance(texts[0]) < _CLEAR:
            texts = audience.ranked(hypotheses(False, choice.candidates) | scored) or texts
    if not texts:
        raise LexpactError("The deny list forbids everything that the decoder would say.")
    return Description(texts[:count], audience.confusable(texts[0]))
