"""Adds an answer to what was heard before."""

from dataclasses import replace

from lexpact.agent.belief import Belief, Doubt, Outcome, decide
from lexpact.agent.listen import Listener
from lexpact.language.names import is_personal, name_key
from lexpact.language.request import (
    LOCATING,
    SURE,
    WANTING,
    Act,
    Request,
    Role,
    WordClass,
    content_of,
    text_of,
    with_noun,
)
from lexpact.language.text import plain

_CERTAIN = 6.0  # nats for an object that the partner chose
_MISFIT = 4.0  # nats behind the best, from which the first words can't have meant an object


def clarify(listener: Listener, belief: Belief, text: str) -> Belief:
    answer = listener.read(text, is_answer=True)
    options = belief.question.options if belief.question else ()
    offered = [option.row for option in options] or belief.ranking[:1]
    wanted, excluded = answer.having(*WANTING), answer.having(Role.EXCLUDED)
    describes = bool(wanted or answer.having(*LOCATING))
    outcome, reason, *_ = decide(belief, listener.scorer.threshold)
    had_guess = outcome is not Outcome.NO_MATCH and reason is not Doubt.SEVERAL
    if echoed := [o.row for o in options if plain(text) == o.words]:
        return _chosen(belief, echoed)
    match answer.act if answer.confidence >= SURE or describes else Act.PASS:
        case Act.YES if had_guess and len(offered) == 1 and not describes:
            return _chosen(belief, offered)
        case Act.FIRST if options:
            return _chosen(belief, offered[:1])
        case Act.SECOND if len(offered) > 1:
            return _chosen(belief, offered[1:])
        case Act.CANCEL:
            return replace(belief, obstacle=Doubt.NOT_A_REQUEST, typed="", mended="")
        case Act.INSTEAD if wanted:
            return listener.listen(answer)
        case Act.NO if len(offered) == 1 or not (describes or excluded):
            belief = belief.without(offered if had_guess else ())
        case Act.NEITHER:
            belief = belief.without(offered)
        case Act.OTHER:
            belief = belief.without(offered[:1])
        case Act.PASS:  # whatever it was, it may have been an objection
            return replace(belief, obstacle=belief.obstacle or Doubt.UNCLEAR)
    for phrase, verdict in ((() if describes else excluded, Belief.without), (wanted, _chosen)):
        words = {*name_key(text_of(content_of(phrase)))}
        if len(within := [o.row for o in options if words <= {*name_key(o.words)}]) == 1:
            return verdict(belief, within)
    adds = wanted or ((describes or excluded) and reason is not Doubt.NOT_A_REQUEST)
    return _described(listener, belief, answer) if adds else belief


def _chosen(belief: Belief, rows: list[int]) -> Belief:
    scores, presences = list(belief.scores), list(belief.presences)
    for row in rows:
        scores[row], presences[row] = max(belief.scores) + _CERTAIN, 2 * _CERTAIN
    return replace(belief, scores=scores, presences=presences, obstacle=None)


def _described(listener: Listener, belief: Belief, answer: Request) -> Belief:
    first, wanted = listener.reader.name(belief.words), answer.having(*WANTING)
    was_understood = replace(belief, rejected=()).in_view > 0.5
    if not wanted:  # "not the red one" leaves the first words to say what is wanted
        words = (*(w._replace(role=Role.WANTED, confidence=1) for w in first), *answer.words)
        heard = listener.listen(replace(answer, words=words))
        return replace(heard, typed=belief.typed, mended=belief.mended, rejected=belief.rejected)
    shares_noun = is_personal(wanted) or (was_understood and not is_personal(first))
    full = with_noun(wanted, first) if shares_noun else wanted
    others = tuple(word for word in answer.words if word.role not in WANTING)
    words = tuple(word._replace(role=Role.WANTED) for word in full) + others
    heard = listener.listen(replace(answer, words=words) if full != wanted else answer)
    heard = heard.without(belief.rejected)
    agrees = heard.guess is None or belief.scores[heard.guess] > max(belief.scores) - _MISFIT
    has_noun = any(word.word_class is WordClass.PLAIN for word in wanted)
    # After "the cat", "no, the coffee" is a new request. After "my meds", it explains them.
    is_new = (
        was_understood and not agrees and has_noun and is_personal(wanted) >= is_personal(first)
    )
    if is_new or belief.obstacle in (Doubt.NOT_A_REQUEST, Doubt.CATCHING_UP):
        return heard
    # The answer has to fit by itself, or "the green one" would pick the less blue of two blues.
    earlier = belief.scores if was_understood and agrees else [0.0] * len(belief.scores)
    scores = [old + new for old, new in zip(earlier, heard.scores, strict=True)]
    return replace(
        belief,
        scores=scores,
        presences=heard.presences,
        obstacle=heard.obstacle,
        several=heard.several,
    )
