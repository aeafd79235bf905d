"""Words a question whose options each fit one candidate and not the other."""

from dataclasses import replace

import torch

from lexpact.agent.belief import Belief, Option, Question
from lexpact.agent.context import Context
from lexpact.agent.contrast import contrasting
from lexpact.agent.partner import PartnerModel
from lexpact.agent.rerank import CommonGround, judge
from lexpact.agent.speak import speak
from lexpact.errors import LexpactError
from lexpact.kinds import KindName
from lexpact.language.deny_list import DenyList
from lexpact.language.names import name_key
from lexpact.language.noun_phrases import definite, noun_phrases
from lexpact.perception.namer import Namer

_RIVAL_CHANCE = 0.05  # a runner-up that is less likely isn't offered
_ASKED_KEPT = 8  # options' words that the next question avoids
_BEAM, _HYPOTHESES = 12, 6  # Listen waits for this, so the beam is narrower than Speak's
_CHECKS = 3  # texts that the text tower gets to check, for each search
# In nats. An option must fit its own object better than the other, by looks or by being its name.
_TELLING, _ENOUGH, _CLEAR = 0.4, 1.0, 3.0
_FAMILIAR, _PER_WORD, _STALE = 0.5, 0.07, 1.5


def with_question(
    partner: PartnerModel, belief: Belief, context: Context, scene: bool, denied: DenyList
) -> Belief:
    """About the leader, and about the runner-up if that has a chance."""
    rows, options = belief.ranking[:2], list[Option]()
    both = len(rows) > 1 and belief.probabilities[rows[1]] >= _RIVAL_CHANCE
    rows = rows if len(rows) > 1 else [*rows, *context.nearest(rows[0], 1)]
    stale = {name_key(text) for text in (belief.words, *belief.asked)}
    plain: list[str | None] = [None, None]
    if partner.kind.namer and not scene:
        plain = contrasting(
            partner.kind.namer,
            context.vectors[rows],
            lambda text: _STALE * (name_key(text) in stale),
            denied,
        )
    for side, pair in enumerate((rows, rows[::-1]) if both else (rows,)):
        taken = {*name_key(options[0].words)} if options else None
        words = _telling(partner, context.at(pair), scene, stale, taken, denied)
        if words := words or plain[side]:
            options.append(Option(pair[0], words))
        elif not options:  # "not that one" must mean the guess
            return belief
    first, *second = offered = [option.words for option in options]
    text = (
        f"{first} or {_shortened(second[0], first, partner.kind.namer)}?"
        if second
        else f"do you mean {first}?"
    )
    if denied.forbids(text):
        return belief
    asked = (*belief.asked, *offered)[-_ASKED_KEPT:]
    return replace(belief, question=Question(text, tuple(options)), asked=asked)


def _telling(
    partner: PartnerModel,
    pair: Context,
    scene: bool,
    stale: set[tuple[str, ...]],
    taken: set[str] | None,
    denied: DenyList,
) -> str | None:
    """Short words that set the first object apart from the second, and from the `taken` words."""
    checked: dict[str, float] = {}
    ground = CommonGround(partner, pair, 0, denied)
    # A pact such as "the cat" may fit both, and then it takes a stranger's description.
    speakers = [(partner, _TELLING)] if ground.pact else []
    if scene or not partner.kind.namer:  # or `contrasting` has the stranger's words
        speakers.append((PartnerModel(partner.kind, partner.config), _ENOUGH))
    for speaker, enough in speakers:
        texts = [
            text
            for text in _hypotheses(speaker, pair, scene, denied)
            if not (taken and ({*name_key(text)} <= taken or taken <= {*name_key(text)}))
        ]
        if not texts:
            continue
        margins, familiar = _margins(partner, texts, partner.texts.guessed(texts), pair)
        costs = [_PER_WORD * len(t.split()) + _STALE * (name_key(t) in stale) for t in texts]
        worth = margins.clamp(max=_CLEAR) + _FAMILIAR * familiar - torch.tensor(costs)
        order = worth.argsort(descending=True, stable=True).tolist()
        for text, guess in [(texts[n], margins[n]) for n in order if margins[n] > 0][:_CHECKS]:
            # The best by the student's guess is often just the one that it overrates most.
            if guess < _CLEAR:
                guess, _ = _margins(partner, [text], partner.lexicon.embed(text)[None], pair)
            checked[text] = guess.item()
            if checked[text] >= enough:
                break
        if max(checked.values(), default=0) >= enough:
            break
    if max(checked.values(), default=0) < _TELLING:
        return None
    best = max(checked, key=checked.__getitem__)
    coined = (name for name in ground.coinages if name_key(name) == name_key(best))
    return next(coined, definite(best, pair.kind is KindName.COLOR))


def _hypotheses(partner: PartnerModel, pair: Context, scene: bool, denied: DenyList) -> list[str]:
    try:
        utterances = speak(partner, 0, pair, scene, _HYPOTHESES, denied, _BEAM).utterances
    except LexpactError:  # the deny list forbids them all
        return []
    return list(dict.fromkeys(part for text in utterances for part in noun_phrases(text)))


def _margins(
    partner: PartnerModel, texts: list[str], queries: torch.Tensor, pair: Context
) -> tuple[torch.Tensor, torch.Tensor]:
    """(texts,) how much better each fits the first object, and how familiar it is."""
    found = judge(partner, texts, queries, pair)
    twins = partner.memory.views.twins(pair, 0)[1:].any()  # between which the lexicon finds noise
    scores = (0.0 if twins else 0.5) * found.fit + 6 * found.name
    return scores[:, 0] - scores[:, 1:].sum(1), found.words[:, 0]


def _shortened(words: str, earlier: str, namer: Namer | None) -> str:
    """As "the white bottle" is "the white one" after "the blue bottle"."""
    start, noun = words.split()[:2], words.split()[2:]
    is_shared = noun and len(earlier.split()) <= 5 and earlier.split()[-len(noun) :] == noun
    is_look = namer is None or start[-1] in namer.glossary.looks  # not "the juice one"
    is_plural = words.endswith("s") and not words.endswith("ss")
    return " ".join([*start, "one"]) if is_shared and is_look and not is_plural else words
