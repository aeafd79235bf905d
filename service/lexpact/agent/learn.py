"""Learns from one event: notes it in memory, and updates the decoder as in Algorithm 1."""

import random
from collections.abc import Callable
from dataclasses import replace

import torch

from lexpact.agent.context import FeedbackEvent
from lexpact.agent.memory import STANDING
from lexpact.agent.partner import PartnerModel
from lexpact.agent.state import Mention, RehearsalItem
from lexpact.language.noun_phrases import short_names
from lexpact.language.rarity import is_unknown
from lexpact.model.decoder import Weights
from lexpact.model.descent import Task
from lexpact.model.objective import Example
from lexpact.model.search import greedy_captions

_PHRASE_TOKENS = 48  # a longer phrase is learnt in windows, which bounds an update's memory
_ABSENT_STAND_INS = 3  # pool objects that stand for "something that isn't in view"
_DESCRIPTIVE = 0.5  # nats of fit from which words describe an object
# In nats, for a short name: each nat of fit, a made-up word, and being the first noun phrase.
_TRUTH, _COINAGE_BONUS, _SUBJECT_BONUS = 0.1, 10.0, 0.3

Updater = Callable[[Task], Weights]


def learn(partner: PartnerModel, event: FeedbackEvent, update: Updater) -> None:
    text, context, memory = event.phrases[0], event.context, partner.memory
    if event.missed:  # the decoder learns only from the speaker's successes
        memory.miss(event)
    elif event.target is None:
        fit = partner.rough_fit([text], context)[0]
        memory.deny(text, context, sorted(event.excluded, key=lambda row: -fit[row].item()))
        _practise(partner, event, None, update)
    elif event.taught:
        partner.texts.keep(text)
        for row, mention in enumerate(memory.teach(event)):
            _practise(partner, replace(event, context=context.at([row])), mention, update)
    else:
        partner.texts.keep(text)
        fit, _ = partner.lexicon.fit([text], partner.texts.exact(text), context.embeddings)
        arbitrary = max((_DESCRIPTIVE - fit[0, event.target]).sigmoid().item(), is_unknown(text))
        _practise(partner, event, memory.use(event, event.target, float(arbitrary)), update)


def _practise(
    partner: PartnerModel, event: FeedbackEvent, mention: Mention | None, update: Updater
) -> None:
    features, config, state = partner.features(event.context), partner.config, partner.state
    if event.target is not None and (key := event.context.keys[event.target]):
        state.anchors[key] = state.features.add(features[event.target])
    state.rehearsal.append(new := _item(partner, event, features, mention))
    trusted = [
        item
        for item in state.rehearsal
        if item.mention is None
        or not config.wary
        or state.mentions[item.mention].strength >= STANDING
    ]
    if not (config.update.steps and trusted and trusted[-1] is new):
        return
    draw, trial = random.Random(event.seed + len(state.rehearsal)), _examples(partner, new)
    pool: list[RehearsalItem | list[Example]] = [*trusted[:-1]]
    if config.update.prior_captions and mention:
        shown = trial[0].features
        captions = greedy_captions(partner.prior.decoder, shown)
        pool += [[Example(tokens, shown.roll(-row, 0))] for row, tokens in enumerate(captions)]
    drawn = draw.choices(pool, k=config.update.rehearsals) if pool else []
    found = {id(e): e if isinstance(e, list) else _examples(partner, e) for e in drawn}
    rehearsed = [draw.choice(found[id(entry)]) for entry in drawn]
    partner.delta = update(Task(partner.delta, trial, rehearsed, draw.getrandbits(32)))


def _examples(partner: PartnerModel, item: RehearsalItem) -> list[Example]:
    features = partner.state.features.take(item.features).to(partner.prior.device)
    phrases = list(map(tuple, item.phrases))
    distinct = {tokens: Example(tokens, features, item.possible) for tokens in phrases}
    return [distinct[tokens] for tokens in phrases]


def _item(
    partner: PartnerModel, event: FeedbackEvent, features: torch.Tensor, mention: Mention | None
) -> RehearsalItem:
    """Rivals are ordered by looks, so a context's order doesn't change what is learnt."""
    if event.target is not None:
        phrases, possible = _phrases(partner, event, event.target), 1
        meant, others = features[event.target], _without(features, (event.target,))
        nearest = (others @ meant).topk(min(partner.config.update.rivals, len(others))).indices
        rows = torch.cat([meant[None], others[nearest]])
    else:
        phrases = event.phrases[:1]  # a part of the words may well fit an excluded object
        pool = partner.prior.pool_features
        absent = pool[random.Random(event.seed).choices(range(len(pool)), k=_ABSENT_STAND_INS)]
        left = _likeliest(partner, phrases[0], _without(features, event.excluded))
        wrong = _likeliest(partner, phrases[0], features[list(event.excluded)])
        rows, possible = torch.cat([absent, left, wrong]), len(absent) + len(left)
    windows = [
        tokens[start : start + _PHRASE_TOKENS]
        for tokens in map(partner.vocabulary.encode, phrases)
        for start in range(0, len(tokens), _PHRASE_TOKENS)
    ]
    numbers = list(map(partner.state.features.add, rows.cpu()))
    return RehearsalItem(windows, numbers, possible, mention.number if mention else None)


def _phrases(partner: PartnerModel, event: FeedbackEvent, target: int) -> tuple[str, ...]:
    """What to learn, each as often as it should be drawn."""
    if not partner.config.sub_phrases:
        return event.phrases[:1]
    if not partner.config.short_names:
        # The first noun phrase names the object, and the others its surroundings.
        return event.phrases + event.phrases[1:2]
    names = short_names(event.phrases)
    if len(names) > 1:
        fit = partner.rough_fit(names, event.context)
        telling = (fit / 2).log_softmax(1)[:, target] + _TRUTH * fit[:, target].clamp(max=4)
        telling += torch.tensor([_COINAGE_BONUS * is_unknown(name) for name in names])
        telling[0] += _SUBJECT_BONUS
        names.append(names[int(telling.argmax())])
    return (event.phrases[0], *names)


def _likeliest(partner: PartnerModel, text: str, features: torch.Tensor) -> torch.Tensor:
    if len(features) <= partner.config.update.rivals:
        return features
    tokens = partner.vocabulary.encode(text)[:_PHRASE_TOKENS]
    scores = partner.prior.decoder.log_likelihoods([tokens], features)[0]
    return features[scores.topk(partner.config.update.rivals).indices]


def _without(features: torch.Tensor, rows: tuple[int, ...]) -> torch.Tensor:
    return features[[row for row in range(len(features)) if row not in rows]]
