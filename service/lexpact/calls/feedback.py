"""Feedback: which events it adds to a trial's earlier ones."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from lexpact.calls.commit import commit, earlier_reply
from lexpact.calls.replies import Acknowledged
from lexpact.calls.requests import FeedbackCall, position_of
from lexpact.errors import Reason, RefusedError
from lexpact.language.text import plain
from lexpact.runtime.runtime import Runtime
from lexpact.runtime.ticket import Ticket
from lexpact.store.log import SessionLog
from lexpact.store.records import Event, EventType, Log, Role, Trial, standing

LAST_REPETITION = 6  # later ones count with it


class Verdict(NamedTuple):
    role: Role
    repetition: int
    understood: bool


def feedback(
    runtime: Runtime, call: FeedbackCall, tally: Counter[Verdict], ticket: Ticket
) -> Acknowledged:
    with runtime.database.reading() as connection:
        log = SessionLog.of(connection, call.session)
        if earlier := earlier_reply(log, call, Acknowledged):
            return earlier
        trial = log.open_trial(call.trial_id)
    ticket.lap("store")
    stated, verdicts = _stated_event(runtime, call, trial), list[Verdict | None]()
    ticket.lap("model")

    def write(log: SessionLog) -> Acknowledged:
        before = log.events_of(trial.trial_id)
        events = _new_events(stated, standing(before), call.replace)
        if not any(_verdict_of(event, trial) for event in before.values()):
            verdicts.extend(_verdict_of(event, trial) for event in events)
        return Acknowledged(log.append(events) if events else max(standing(before)))

    reply = commit(runtime.database, call, Acknowledged, write)
    ticket.lap("store")
    tally.update(filter(None, verdicts))
    runtime.learning.later(call.session)
    return reply


def _stated_event(runtime: Runtime, call: FeedbackCall, trial: Trial) -> Event:
    """What the call says, taken alone."""
    ids = [shown.object_id for shown in trial.objects]
    if call.object_id is not None:
        target = position_of(call.object_id, ids, "the object")
        event = Event(EventType.OUTCOME, trial.trial_id, target=target)
    else:
        excluded = {position_of(name, ids, "the object") for name in call.not_these or ids}
        event = Event(EventType.EXCLUSION, trial.trial_id, excluded=tuple(sorted(excluded)))
    spoken = call.utterance and plain(call.utterance)
    encoder = runtime.models.kinds[trial.kind].encoder.name if trial.kind else ""
    event = replace(event, spoken=spoken, encoder=encoder)
    return runtime.wording.worded(event, trial, call.utterance)


def _new_events(stated: Event, earlier: Log, overrule: bool) -> list[Event]:
    """`earlier` are the trial's standing events; its last one sums them up."""
    if not earlier:
        return [stated]
    known = earlier[max(earlier)]
    settled = known.target is not None and not overrule
    if stated.spoken is None and (known.spoken or settled):
        stated = replace(
            stated,
            spoken=known.spoken,
            phrases=known.phrases,
            seed=known.seed,
            reading=known.reading,
        )
    if not overrule:
        stated = _narrowed(known, stated)
    same_words = stated.phrases[:1] == known.phrases[:1]
    if same_words and (stated.target, stated.excluded) == (known.target, known.excluded):
        return []
    if overrule or not same_words:
        return [Event(EventType.UNDO, stated.trial_id, undone=tuple(earlier)), stated]
    return [stated]


def _verdict_of(event: Event, trial: Trial) -> Verdict | None:
    """Whether communication succeeded, if this event settles that."""
    meant, picked = event.target, trial.guess
    if trial.role is Role.SPEAK and (event.target is not None or trial.target in event.excluded):
        meant, picked = trial.target, event.target
    if meant is None or not (repetition := trial.objects[meant].repetition):
        return None
    return Verdict(trial.role, min(repetition, LAST_REPETITION), picked == meant)


def _narrowed(known: Event, stated: Event) -> Event:
    if known.spoken not in (None, stated.spoken):
        raise _contradiction("gave other spoken words")
    if stated.target in known.excluded:
        raise _contradiction("ruled that object out")
    if known.target is not None:
        if stated.target not in (None, known.target):
            raise _contradiction("named another object")
        if known.target in stated.excluded:
            raise _contradiction("named an object that this rules out")
        return replace(stated, type=known.type, target=known.target, excluded=())
    if stated.target is None:
        return replace(stated, excluded=tuple(sorted({*known.excluded, *stated.excluded})))
    return stated


def _contradiction(what: str) -> RefusedError:
    message = (
        f"this contradicts earlier feedback on the trial, which {what}; set replace to overrule"
    )
    return RefusedError(Reason.CONTRADICTORY_FEEDBACK, message)
