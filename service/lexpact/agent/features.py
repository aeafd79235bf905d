"""Turns a phrase, the objects and the memory into a table of numbers, each (objects,)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch.nn import functional

from lexpact.agent.context import Context
from lexpact.agent.memory import STANDING, name_of
from lexpact.agent.partner import PartnerModel
from lexpact.agent.state import Mention
from lexpact.kinds import KindName
from lexpact.language.names import OWN, Match, compare, is_personal
from lexpact.language.noun_phrases import COLORS
from lexpact.language.rarity import word_rarities
from lexpact.language.reader import Reader
from lexpact.language.request import Phrase, WordClass, text_of, visible_part
from lexpact.model.prior import log_mean

Features = dict[str, torch.Tensor]

_DECODER_NATS = 12.0  # unbounded, a long text would outweigh every other feature
_DETAIL_WORDS, _DETAIL_NATS = 3, 4.0
_RIDGE = 0.3
_TOSS_UP, _MAY_BE_SEEN = 0.02, 0.4  # of resemblance


class Recall(NamedTuple):
    """The mentions that bear on some texts: the objects' own, and those that share words."""

    mentions: list[Mention]
    weights: torch.Tensor  # (objects, mentions)
    covered: torch.Tensor  # (texts, mentions) the share of the text's words, by rarity

    def best(self, values: torch.Tensor) -> torch.Tensor:
        """(..., mentions) -> (..., objects)"""
        return _most(values[..., None, :] * self.weights)


def recall(partner: PartnerModel, texts: Sequence[str], context: Context) -> Recall:
    memory, said = partner.memory, [word_rarities(name_of(text)) for text in texts]
    sharing = memory.sharing({word: rarity for words in said for word, rarity in words.items()})
    around = memory.mentions_of(memory.views.candidates(context))
    mentions = sorted({*sharing, *around}, key=lambda mention: mention.turn)
    shared = [[sum(words[w] for w in words if w in m.words) for m in mentions] for words in said]
    totals = torch.tensor([[sum(words.values())] for words in said])
    return Recall(mentions, memory.weights(context, mentions), torch.tensor(shared) / totals)


def looks(partner: PartnerModel, text: str, query: torch.Tensor, context: Context) -> Features:
    """How well the words fit, as a stranger would judge."""
    whole, parts = partner.lexicon.fit([text], query, context.embeddings)
    own = partner.lexicon.rough_fit(query, context.vectors)[0]
    others = partner.lexicon.rough_fit(partner.kind.content_words, context.vectors)
    return {
        "whole": whole[0],
        "parts": parts[0],
        "against_other_words": own - log_mean(others.T)[:, 0],
    }


def details(partner: PartnerModel, text: str, context: Context) -> Features:
    """Each few words vote for the object that has such a part. One vector loses the small ones."""
    words = list(
        filter(partner.vocabulary.is_ordinary, text.split())
    )  # the student knows no others
    if not (words and context.embeddings.parts.shape[1]):
        return {"details": torch.zeros(len(context.keys))}
    starts = range(max(len(words) - _DETAIL_WORDS, 0) + 1)
    texts = [" ".join(words[start : start + _DETAIL_WORDS]) for start in starts]
    _, fit = partner.lexicon.fit(texts, partner.lexicon.guess(texts), context.embeddings)
    votes = (fit - fit.amax(1, keepdim=True)).clamp(min=-_DETAIL_NATS)
    return {"details": votes.sum(0) / len(texts) ** 0.5}


def color_check(partner: PartnerModel, phrase: Phrase, context: Context) -> Features:
    """How much better the phrase would fit with other colours in it. A noun alone fits well."""
    words = [word.text for word in phrase]
    first = next((n for n, word in enumerate(phrase) if word.word_class is WordClass.COLOR), None)
    if first is None or context.kind is KindName.COLOR:
        return {"other_colors": torch.zeros(len(context.keys))}
    texts = [" ".join([*words[:first], c, *words[first + 1 :]]) for c in (words[first], *COLORS)]
    fit = partner.lexicon.rough_fit(partner.lexicon.guess(texts), context.vectors)
    return {"other_colors": fit.logsumexp(0) - fit[0]}


def decoder(partner: PartnerModel, text: str, context: Context) -> Features:
    scores = partner.log_likelihoods(text, context)
    rarities = word_rarities(text)
    unknown = sum(r for word, r in rarities.items() if not partner.vocabulary.is_ordinary(word))
    return {
        "decoder": ((scores - scores.max()) / _DECODER_NATS).tanh(),
        "unknown_words": torch.tensor(unknown / sum(rarities.values())),
    }


def history(
    partner: PartnerModel, query: torch.Tensor, found: Recall, context: Context
) -> Features:
    """How the text echoes what was said of each object before."""
    covered, weights = found.covered[0], found.weights
    numbers = [partner.state.text_numbers[mention.text] for mention in found.mentions]
    queries = partner.state.texts.take(numbers) if numbers else query[:0]
    past = functional.normalize(queries)
    cosines, presence = past @ functional.normalize(query)[0], weights.amax(0).clamp(min=1e-4)
    # The text as a mix of the mentions, by ridge regression, so that what all share cancels out.
    mix = torch.linalg.solve(past @ past.T + torch.diag(_RIDGE / presence), cosines)
    own = weights > STANDING * _most(weights)[:, None]
    is_last = own & (own.flip(1).cumsum(1).flip(1) == 1)
    absence = torch.tensor([mention.strength for mention in found.mentions]) - presence
    return {
        "described": found.best(torch.tensor([1.0 - m.arbitrary for m in found.mentions])),
        "words": found.best(covered),
        "last_words": (weights * is_last) @ covered,
        "meaning": found.best(cosines),
        "analogy": weights / presence @ mix,
        "echo_of_absent": _most(absence * (cosines + covered) / 2),
        "early": torch.tensor(math.exp(-len(partner.state.rehearsal) / len(context.keys))),
    }


def names(
    partner: PartnerModel,
    reader: Reader,
    phrase: Phrase,
    found: Recall,
    context: Context,
    scene: bool,
) -> Features:
    """Whose name the phrase is. What was said of a scene counts only word for word."""
    mentions, memory, key = found.mentions, partner.memory, name_of(text_of(phrase))
    stems = {word.removesuffix("s") for word in key.split()} - {*OWN}

    def match(mention: Mention) -> Match:
        if mention.name == key:
            return Match.EXACT
        is_related = any(word.removesuffix("s") in stems for word in mention.words)
        if not is_related or mention.strength < STANDING or (scene and not mention.taught):
            return Match.NONE
        how = compare(phrase, name := reader.name(mention.text))
        is_description = not (mention.taught or is_personal(name))
        return Match.NONE if how is Match.CONFLICT and is_description else how

    def where(*wanted: Match) -> torch.Tensor:
        return torch.tensor([how in wanted for how in matches], dtype=torch.float)

    matches = list(map(match, mentions))
    standing = torch.tensor([m.strength >= STANDING for m in mentions], dtype=torch.float)
    arbitrary = torch.tensor([m.arbitrary for m in mentions])
    taught = torch.tensor([float(m.taught) for m in mentions])
    # "Zorvex" isn't short for "zorvex junior", if it is a name itself.
    unrivalled = 1 - _most(where(Match.EXACT) * standing)
    exact = where(Match.EXACT) + unrivalled * where(Match.ALIKE)
    short, longer = (
        unrivalled * (1 - _most(exact * standing)) * where(how)
        for how in (Match.SHORT, Match.LONGER)
    )
    fitting = exact + short + longer
    resemblance = found.weights
    if mentions:
        resemblance = memory.views.resemblance(context, [m.view for m in mentions])
        resemblance *= memory.strengths(context, mentions)
    namesakes = torch.tensor([[m.name == other.name for other in mentions] for m in mentions])
    seen = _most(namesakes * resemblance.amax(0))
    unseen = [word for word in visible_part(phrase) if word.text not in OWN]
    is_nearest = resemblance >= resemblance.amax(0) - _TOSS_UP
    return {
        "exact": found.best(exact),
        "short": found.best(short),
        "longer": found.best(longer),
        "arbitrary": found.best(fitting * arbitrary),
        "taught": found.best(fitting * taught),
        "like_holder": _most(resemblance * fitting),
        "like_conflicting": _most(resemblance * is_nearest * where(Match.CONFLICT)),
        "is_name": _most(exact * standing * arbitrary),
        "holder_absent": _most(fitting * standing * (1 - seen / _MAY_BE_SEEN).clamp(min=0)),
        "contested": _most(where(Match.CONFLICT)),
        "personal": torch.tensor(float(is_personal(unseen))),
    }


def situation(context: Context, scene: bool) -> Features:
    numbers = {
        "scene": scene,
        "color": context.kind is KindName.COLOR,
        "objects": math.log(len(context.keys)),
    }
    return {name: torch.tensor(float(number)) for name, number in numbers.items()}


def _most(values: torch.Tensor) -> torch.Tensor:
    """Along the last axis, which may be empty; and at least 0."""
    return functional.pad(values, (0, 1)).amax(-1)
