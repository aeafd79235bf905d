"""Finds plain words for a question about single things."""

from collections.abc import Callable, Iterator
from itertools import product

import torch

from lexpact.agent.naming import ANYTHING, Naming, Phrase
from lexpact.language.deny_list import DenyList
from lexpact.perception.namer import Namer

# A question needs only to tell two things apart, so it can hold out for surer words than Speak.
_SURE_NOUN, _SURE_LOOK = 0.8, 0.6
_FALSE = 0.2  # at most, for the other object
_UNEVEN = 1.5  # nats against two options that differ in more than one thing


def contrasting(
    namer: Namer, pair: torch.Tensor, staleness: Callable[[str], float], denied: DenyList
) -> list[str | None]:
    """For each of two vectors, or of one, words that are true of it and false of the other."""
    sides = [Naming(namer, pair.roll(-row, 0)) for row in range(len(pair))]
    costs: list[dict[Phrase | None, float]] = [
        {p: side.cost(p) + staleness(str(p)) for p in _telling(side) if not denied.forbids(str(p))}
        or {None: 0}
        for side in sides
    ]

    def cost(phrases: tuple[Phrase | None, ...]) -> float:
        total = sum(each[phrase] for each, phrase in zip(costs, phrases, strict=True))
        first, second, *_ = *phrases, None
        return total + _UNEVEN * bool(first and second and not _is_even(first, second, sides[0]))

    return [str(phrase) if phrase else None for phrase in min(product(*costs), key=cost)]


def _telling(naming: Naming) -> Iterator[Phrase]:
    looks = {look: truth for look, truth in naming.looks.items() if truth[0] >= _SURE_LOOK}
    # One word must tell by itself, or two doubts would add up to a difference.
    telling = [(look,) for look, truth in looks.items() if (truth[1:] < _FALSE).all()]
    for noun, truth in naming.nouns.items():
        if truth[0] >= _SURE_NOUN:
            alone = [()] if noun != ANYTHING and (truth[1:] < _FALSE).all() else []
            yield from filter(
                naming.is_sayable, (Phrase(each, noun) for each in [*alone, *telling])
            )


def _is_even(first: Phrase, second: Phrase, naming: Naming) -> bool:
    if not (first.looks or second.looks):
        return True
    looks = {*first.looks, *second.looks}
    is_one_group = any(looks <= {*group} for group in naming.groups.values())
    return first.noun == second.noun and len(looks) == 2 and is_one_group
