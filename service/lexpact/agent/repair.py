"""Mends a misunderstanding: asks when unsure, and adds the answer to the first description."""

from dataclasses import replace
from typing import NamedTuple

import torch

from lexpact.agent.adapted import Adapted
from lexpact.agent.lesson import Context
from lexpact.agent.listener import Belief, Outcome, decide, evidence_for
from lexpact.agent.questions import Option, question_about
from lexpact.agent.reading import read
from lexpact.language.answers import Move, Remark, remarks
from lexpact.language.deny_list import DenyList
from lexpact.language.names import is_filler
from lexpact.language.text import plain

_RIVAL_CHANCE = 0.05  # a runner-up that is less likely isn't offered
_ASKED_KEPT = 8  # options' words that the next question avoids
_CERTAIN = 6.0  # nats for an object that the partner chose
_ECHO = 2.0  # nats for an option of which the answer has some words
# The first description has already counted whom the partner is likely to bring up.
_ANSWER = {"lexicon": 0.75, "words": 2.5, "name": 5.0, "ruled_out": -3.0}


class Hearing(NamedTuple):
    outcome: Outcome
    probabilities: list[float]
    belief: Belief  # with the question to ask, if any


def concluded(adapted: Adapted, belief: Belief, context: Context, denied: DenyList) -> Hearing:
    outcome, probabilities = decide(belief)
    question = None
    if outcome is Outcome.UNSURE:
        leaders = belief.ranking[:2]
        both = len(leaders) > 1 and probabilities[leaders[1]] >= _RIVAL_CHANCE
        rows = leaders if len(leaders) > 1 else [*leaders, *context.nearest(leaders[0], 1)]
        stale = {plain(belief.words), *belief.asked}
        question = question_about(adapted, context, rows, both, stale, denied)
    offered = [option.words for option in question.options] if question else []
    asked = (*belief.asked, *offered)[-_ASKED_KEPT:]
    return Hearing(outcome, probabilities, replace(belief, question=question, asked=asked))


def revised(adapted: Adapted, belief: Belief, answer: str, context: Context) -> Belief:
    """`answer` may be empty."""
    options = belief.question.options if belief.question else ()
    offered = [option.row for option in options] or belief.ranking[:1]
    said = [remark for remark in remarks(answer) if remark.move is not Move.PASS]
    if echoed := [o.row for o in options if plain(answer) == o.words]:  # whatever words it has
        return _chosen(belief, echoed)
    for remark in said:
        match remark.move:
            case Move.YES if len(offered) == 1 and not _describes(said):
                belief = _chosen(belief, offered)
            case Move.NO if len(offered) == 1 or len(said) == 1:
                belief = belief.without(offered)
            case Move.NEITHER:
                belief = belief.without(offered)
            case Move.NOT_THAT:
                belief = belief.without(offered[:1])
            case Move.FIRST if options:
                belief = _chosen(belief, offered[:1])
            case Move.SECOND:
                belief = _chosen(belief, offered[1:])
            case Move.DENY | Move.DESCRIBE:
                belief = _described(adapted, belief, remark, options, context)
    return belief


def _describes(said: list[Remark]) -> bool:
    """As in "yes, but the blue one"."""
    return any(remark.move is Move.DESCRIBE for remark in said)


def _chosen(belief: Belief, rows: list[int]) -> Belief:
    scores, presences = list(belief.scores), list(belief.presences)
    for row in rows:
        scores[row], presences[row] = max(belief.scores) + _CERTAIN, 2 * _CERTAIN
    return replace(belief, scores=scores, presences=presences)


def _described(
    adapted: Adapted, belief: Belief, remark: Remark, options: tuple[Option, ...], context: Context
) -> Belief:
    text, denies = plain(read(adapted, remark.words, context).words), remark.move is Move.DENY
    words = _content(text)
    within = [option.row for option in options if words and words <= _content(option.words)]
    if len(within) == 1:
        return belief.without(within) if denies else _chosen(belief, within)
    evidence = evidence_for(adapted, text, context)
    scores = evidence.blended(_ANSWER)[0]
    if denies:
        return replace(belief, scores=(torch.tensor(belief.scores) - scores.clamp(min=0)).tolist())
    for option in options:
        scores[option.row] += _ECHO * len(words & _content(option.words)) / max(len(words), 1)
    # The answer has to fit by itself, or "the green one" would pick the less blue of two blues.
    presences = evidence.blended(adapted.method.in_view)[0].tolist()
    scores += torch.tensor(belief.scores)
    return replace(belief, scores=scores.tolist(), presences=presences)


def _content(text: str) -> set[str]:
    return {word for word in text.split() if not is_filler(word)} - {"with", "in", "on"}
