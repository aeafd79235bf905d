"""Listen, Speak, Clarify and Teach, which open or continue a trial. Each is a session's job."""

import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from lexpact.agent.agent import Agent
from lexpact.agent.belief import Belief, Doubt, Hearing, Outcome
from lexpact.agent.context import Context
from lexpact.calls.commit import Reply, commit, repeated
from lexpact.calls.replies import Heard, Said, Taught
from lexpact.calls.requests import (
    Call,
    ClarifyCall,
    ListenCall,
    ShowingCall,
    SpeakCall,
    TeachCall,
    TrialCall,
)
from lexpact.errors import Reason, RefusedError
from lexpact.kinds import KindName
from lexpact.language.request import Act, text_of
from lexpact.language.text import plain, tidy
from lexpact.pacing import checkpoint, stop_if_unwanted
from lexpact.runtime.runtime import Runtime
from lexpact.runtime.ticket import Ticket
from lexpact.runtime.wording import BELIEF
from lexpact.store.log import SessionLog
from lexpact.store.photos import Photos
from lexpact.store.records import Event, EventType, Look, Role, Trial, TrialObject, standing

TrialReply = TypeVar("TrialReply", Heard, Said)

_BYTES_PER_PLACE = 4 * 2**20


def places(runtime: Runtime, call: Call) -> int:
    """That a call takes in the queue: for the memory that it holds, and the work that it brings."""
    if not isinstance(call, ShowingCall):
        return 1
    work = runtime.looks.cost(call.session.tenant, call.objects)
    return 1 + work + call.size_bytes // _BYTES_PER_PLACE


def listen(runtime: Runtime, call: ListenCall, ticket: Ticket) -> Heard:
    def answer(
        agent: Agent, behind: bool, context: Context | None, trial: Trial
    ) -> tuple[Heard, Trial]:
        trial = replace(trial, utterance=tidy(call.utterance))
        if context is None:
            request = runtime.models.reader.read(call.utterance)
            words = plain(text_of(request.name or request.words))
            reason = Doubt.NOT_A_REQUEST if request.act is Act.NONE else Doubt.NOT_IN_VIEW
            return Heard(Outcome.NO_MATCH, {}, words, reason=reason), trial
        hearing = agent.listen(call.utterance, context, behind)
        trial = replace(trial, guess=hearing.belief.guess, belief=_stored(hearing.belief))
        return _heard(hearing, call.ids), trial

    return _play(runtime, call, Role.LISTEN, Heard, answer, ticket)


def speak(runtime: Runtime, call: SpeakCall, ticket: Ticket) -> Said:
    def answer(
        agent: Agent, behind: bool, context: Context | None, trial: Trial
    ) -> tuple[Said, Trial]:
        agent = Agent(runtime.models) if behind else agent  # its names may have moved since
        target, count = call.ids.index(call.target_id), call.alternatives + 1
        said = Said(**vars(agent.speak(target, context, count))) if context else Said([])
        return said, replace(trial, utterance=said.utterances[0], target=target)

    return _play(runtime, call, Role.SPEAK, Said, answer, ticket)


def clarify(runtime: Runtime, call: ClarifyCall, ticket: Ticket) -> Heard:
    if earlier := _repeated(runtime, call, Heard, ticket):
        return earlier
    with runtime.database.reading() as connection:
        log = SessionLog.of(connection, call.session)
        trial, events = log.open_trial(call.trial_id), standing(log.events_of(call.trial_id))
    if not (trial.kind and trial.belief):
        raise RefusedError(Reason.WRONG_TRIAL, "this trial has no guess to revise; call Listen")
    context = runtime.looks.recall(call.session.tenant, trial.kind, trial.objects, parts=True)
    ticket.lap("encode")
    agent, behind = _agent(runtime, call, ticket)
    excluded = events[max(events)].excluded if events else ()
    belief = BELIEF.validate_json(trial.belief)
    hearing = agent.clarify(belief, call.answer, excluded, context, behind)
    heard = _heard(hearing, [shown.object_id for shown in trial.objects])
    ticket.lap("model")

    def write(log: SessionLog) -> Heard:
        log.revise(trial, _stored(hearing.belief))
        return _of_trial(replace(heard, catching_up=behind), trial)

    return _commit(runtime, call, Heard, write, ticket)


def teach(runtime: Runtime, call: TeachCall, ticket: Ticket) -> Taught:
    if earlier := _repeated(runtime, call, Taught, ticket):
        return earlier
    looks = runtime.looks.perceive(call.session.tenant, call.objects)
    ticket.lap("encode")
    trial = replace(_opened(runtime, call, Role.TEACH, looks), utterance=tidy(call.name))
    encoder = runtime.models.kinds[looks[0].kind].encoder.name
    event = Event(EventType.TEACH, trial.trial_id, target=0, encoder=encoder, add=call.add)
    event = runtime.wording.worded(event, trial)
    ticket.lap("model")

    def write(log: SessionLog) -> Taught:
        _add(log, call, looks, trial)
        return Taught(trial.trial_id, log.append([event]))

    taught = _commit(runtime, call, Taught, write, ticket)
    runtime.learning.later(call.session)
    return taught


def _play(
    runtime: Runtime,
    call: TrialCall,
    role: Role,
    reply_type: type[TrialReply],
    answer: Callable[[Agent, bool, Context | None, Trial], tuple[TrialReply, Trial]],
    ticket: Ticket,
) -> TrialReply:
    if not call.record:
        ticket.lap("queue")
    elif earlier := _repeated(runtime, call, reply_type, ticket):
        return earlier
    looks = runtime.looks.perceive(call.session.tenant, call.objects)
    ticket.lap("encode")
    agent, behind = _agent(runtime, call, ticket)
    context = runtime.looks.context(call.objects, looks) if looks else None
    repetitions = agent.repetitions(context) if context and call.record else []
    reply, trial = answer(agent, behind, context, _opened(runtime, call, role, looks, repetitions))
    reply = replace(reply, catching_up=behind)
    ticket.lap("model")

    def write(log: SessionLog) -> TrialReply:
        _add(log, call, looks, trial)
        return _of_trial(reply, trial)

    return _commit(runtime, call, reply_type, write, ticket) if call.record else reply


def _agent(runtime: Runtime, call: Call, ticket: Ticket) -> tuple[Agent, bool]:
    found = runtime.learning.for_call(call.session, ticket.remaining())
    ticket.lap("catch_up")
    checkpoint()
    return found


def _opened(
    runtime: Runtime,
    call: ShowingCall,
    role: Role,
    looks: list[Look],
    repetitions: Sequence[int | None] = (),
) -> Trial:
    """A trial that has no words yet."""
    rows = zip(call.objects, looks, repetitions or [None] * len(looks), strict=True)
    objects = tuple(TrialObject(shown.id, shown.key, look.digest, n) for shown, look, n in rows)
    kind, now = looks[0].kind if looks else None, time.time()
    expires_at = now + runtime.budget.trial_ttl
    return Trial(uuid.uuid4().hex, role, kind, objects, "", None, now, expires_at)


def _repeated(
    runtime: Runtime, call: Call, reply_type: type[Reply], ticket: Ticket
) -> Reply | None:
    ticket.lap("queue")
    earlier = repeated(runtime.database, call, reply_type)
    ticket.lap("store")
    return earlier


def _commit(
    runtime: Runtime,
    call: Call,
    reply_type: type[Reply],
    write: Callable[[SessionLog], Reply],
    ticket: Ticket,
) -> Reply:
    stop_if_unwanted()
    reply = commit(runtime.database, call, reply_type, write)
    ticket.lap("store")
    return reply


def _add(log: SessionLog, call: ShowingCall, looks: list[Look], trial: Trial) -> None:
    photos = Photos(log.connection, call.session.tenant)
    photos.keep(looks)
    if trial.kind is KindName.PHOTO:
        pairs = zip(looks, call.objects, strict=True)
        photos.add_uploads({(look.digest, shown.upload) for look, shown in pairs})
    log.add_trials([trial])


def _heard(hearing: Hearing, ids: list[str]) -> Heard:
    outcome, reason, several, belief = hearing
    chances = dict(zip(ids, belief.probabilities, strict=True))
    return Heard(outcome, chances, plain(belief.words), belief.question, reason, several)


def _of_trial(reply: TrialReply, trial: Trial) -> TrialReply:
    return replace(reply, trial_id=trial.trial_id, expires_at=trial.expires_at)


def _stored(belief: Belief) -> str:
    return BELIEF.dump_json(belief).decode()
