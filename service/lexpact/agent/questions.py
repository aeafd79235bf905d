"""Words a question whose options each fit one candidate and not the other."""

from collections.abc import Collection
from dataclasses import dataclass

import torch

from lexpact.agent.adapted import Adapted
from lexpact.agent.common_ground import CommonGround
from lexpact.agent.evidence import Evidence
from lexpact.agent.lesson import Context, KindName
from lexpact.agent.speaker import speak
from lexpact.errors import LexpactError
from lexpact.language.deny_list import DenyList
from lexpact.language.names import core, definite, noun_phrases

_BEAM, _HYPOTHESES = 12, 6  # Listen waits for this, so the beam is narrower than Speak's
_CHECKS = 3  # texts that the text tower gets to check, for each search
# In nats. An option must fit its own object better than the other, by looks or by being its name.
_TELLING, _ENOUGH, _CLEAR = 0.4, 1.0, 3.0
_FAMILIAR, _PER_WORD, _STALE = 0.5, 0.07, 1.5


@dataclass(frozen=True)
class Option:
    row: int
    words: str


@dataclass(frozen=True)
class Question:
    text: str
    options: tuple[Option, ...]


def question_about(
    adapted: Adapted,
    context: Context,
    rows: list[int],
    both: bool,
    stale: Collection[str],
    denied: DenyList,
) -> Question | None:
    """About the first row, or `both`. The second, if any, is what it must be told from."""
    options, said = list[Option](), {core(text) for text in stale}
    for pair in (rows, rows[::-1]) if both else (rows,):
        taken = core(options[0].words) if options else None
        if words := _telling(adapted, context.at(pair), said, taken, denied):
            options.append(Option(pair[0], words))
        elif not options:
            return None
    first, *second = (option.words for option in options)
    text = f"{first} or {_shortened(second[0], first)}?" if second else f"do you mean {first}?"
    return None if denied.forbids(text) else Question(text, tuple(options))


def _telling(
    adapted: Adapted,
    pair: Context,
    stale: Collection[frozenset[str]],
    taken: frozenset[str] | None,
    denied: DenyList,
) -> str | None:
    """Short words that set the first object apart from the second, and from the `taken` words."""
    checked: dict[str, float] = {}
    # A pact such as "the cat" may fit both, and then it takes a stranger's description.
    ground = CommonGround(adapted, pair, 0, denied)
    names = {core(name): name for name in ground.coinages}
    for speaker in [adapted, *([Adapted(adapted.kind, adapted.method)] if ground.pact else [])]:
        enough = _TELLING if speaker is adapted and ground.pact else _ENOUGH
        texts = [
            text
            for text in _hypotheses(speaker, pair, denied)
            if not (taken and (core(text) <= taken or taken <= core(text))) and text not in checked
        ]
        for text, guess in _promising(adapted, texts, pair, stale)[:_CHECKS] if texts else ():
            # The best by the student's guess is often just the one that it overrates most.
            checked[text] = guess if guess >= _CLEAR else _true_margin(adapted, text, pair)
            if checked[text] >= enough:
                break
        if max(checked.values(), default=0) >= enough:
            break
    if max(checked.values(), default=0) < _TELLING:
        return None
    best = max(checked, key=checked.__getitem__)
    return names.get(core(best)) or definite(best, pair.kind is KindName.COLOR)


def _hypotheses(adapted: Adapted, pair: Context, denied: DenyList) -> list[str]:
    try:
        utterances = speak(adapted, 0, pair, _HYPOTHESES, denied, _BEAM).utterances
    except LexpactError:  # the deny list forbids them all
        return []
    return list(dict.fromkeys(part for text in utterances for part in noun_phrases(text)))


def _promising(
    adapted: Adapted, texts: list[str], pair: Context, stale: Collection[frozenset[str]]
) -> list[tuple[str, float]]:
    """From the best, each with a guess at its margin."""
    evidence = Evidence.guessed(adapted, texts, pair)
    margins = _margins(adapted, evidence, pair)
    costs = [_PER_WORD * len(text.split()) + _STALE * (core(text) in stale) for text in texts]
    worth = margins.clamp(max=_CLEAR) + _FAMILIAR * evidence["words"][:, 0] - torch.tensor(costs)
    order = worth.argsort(descending=True, stable=True).tolist()
    return [(texts[n], margins[n].item()) for n in order if margins[n] > 0]


def _true_margin(adapted: Adapted, text: str, pair: Context) -> float:
    meaning = adapted.kind.lexicon.meaning(text)[None]
    return _margins(adapted, Evidence(adapted, [text], meaning, pair), pair).item()


def _margins(adapted: Adapted, evidence: Evidence, pair: Context) -> torch.Tensor:
    """(texts,) how much better each fits the first object than the second, or than a random one."""
    twins = adapted.pacts.views.twins(pair, 0)[1:].any()  # between which the lexicon finds noise
    scores = evidence.blended({"lexicon": 0.0 if twins else 0.5, "name": 6.0})
    return scores[:, 0] - scores[:, 1:].sum(1)


def _shortened(words: str, earlier: str) -> str:
    """As "the white bottle" is "the white one" after "the blue bottle"."""
    *start, noun = words.split()
    alike = len(start) == 2 and len(earlier.split()) <= 4 and noun == earlier.split()[-1]
    return " ".join([*start, "one"]) if alike and not noun.endswith("s") else words
