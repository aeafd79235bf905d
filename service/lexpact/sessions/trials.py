"""The calls that open or continue a trial. Each runs in its session's lane."""

import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import sqlalchemy as sql

from lexpact.agent.agent import Agent, Models
from lexpact.agent.belief import Belief, Doubt, Hearing, Outcome
from lexpact.agent.context import Context
from lexpact.errors import Reason, RefusedError
from lexpact.language.request import Act, text_of
from lexpact.language.text import plain, tidy
from lexpact.sessions.calls import (
    Call,
    ClarifyCall,
    Heard,
    ListenCall,
    Said,
    ShowingCall,
    SpeakCall,
    Taught,
    TeachCall,
    TrialCall,
)
from lexpact.sessions.database import Database
from lexpact.sessions.learning import Learning
from lexpact.sessions.log import SessionLog
from lexpact.sessions.looks import Looks, keep
from lexpact.sessions.receipts import Reply, earlier_reply, receipted
from lexpact.sessions.records import Event, EventType, Look, Role, Trial, TrialObject, standing
from lexpact.sessions.stopwatch import Stopwatch
from lexpact.sessions.uploads import remember_uploads
from lexpact.sessions.wording import BELIEF, Wording

TrialReply = TypeVar("TrialReply", Heard, Said)


@dataclass(frozen=True)
class Trials:
    models: Models
    wording: Wording
    database: Database
    looks: Looks
    learning: Learning
    ttl: float  # seconds

    def listen(self, call: ListenCall, watch: Stopwatch) -> Heard:
        def answer(
            agent: Agent, behind: bool, context: Context | None, trial: Trial
        ) -> tuple[Heard, Trial]:
            trial = replace(trial, utterance=tidy(call.utterance))
            if context is None:
                request = self.models.reader.read(call.utterance)
                words = plain(text_of(request.name or request.words))
                reason = Doubt.NOT_A_REQUEST if request.act is Act.NONE else Doubt.NOT_IN_VIEW
                return Heard(Outcome.NO_MATCH, {}, words, reason=reason), trial
            hearing = agent.listen(call.utterance, context, behind)
            trial = replace(trial, guess=hearing.belief.guess, belief=_stored(hearing.belief))
            return _heard(hearing, call.ids), trial

        return self._play(call, Role.LISTEN, Heard, answer, watch)

    def speak(self, call: SpeakCall, watch: Stopwatch) -> Said:
        def answer(
            agent: Agent, behind: bool, context: Context | None, trial: Trial
        ) -> tuple[Said, Trial]:
            agent = Agent(self.models) if behind else agent  # its names may have moved since
            target, count = call.ids.index(call.target_id), call.alternatives + 1
            said = Said(**vars(agent.speak(target, context, count))) if context else Said([])
            return said, replace(trial, utterance=said.utterances[0], target=target)

        return self._play(call, Role.SPEAK, Said, answer, watch)

    def clarify(self, call: ClarifyCall, watch: Stopwatch) -> Heard:
        if earlier := self._repeated(call, Heard, watch):
            return earlier
        with self.database.reading() as connection:
            log = SessionLog(connection, call.session)
            trial, events = log.open_trial(call.trial_id), standing(log.events_of(call.trial_id))
        if not (trial.kind and trial.belief):
            raise RefusedError(Reason.WRONG_TRIAL, "this trial has no guess to revise; call Listen")
        context = self.looks.recall(call.session.tenant, trial.kind, trial.objects, parts=True)
        watch.lap("encode")
        agent, behind = self.learning.for_call(call.session, watch.remaining())
        watch.lap("catch_up")
        excluded = events[max(events)].excluded if events else ()
        hearing = agent.clarify(
            BELIEF.validate_json(trial.belief), call.answer, excluded, context, behind
        )
        heard = _heard(hearing, [shown.object_id for shown in trial.objects])
        watch.lap("model")

        def write(connection: sql.Connection, log: SessionLog) -> Heard:
            log.revise(trial, _stored(hearing.belief))
            return _of_trial(replace(heard, catching_up=behind), trial)

        return self._commit(call, Heard, write, watch)

    def teach(self, call: TeachCall, watch: Stopwatch) -> Taught:
        if earlier := self._repeated(call, Taught, watch):
            return earlier
        looks = self.looks.perceive(call.session.tenant, call.objects)
        watch.lap("encode")
        trial = replace(self._opened(call, Role.TEACH, looks), utterance=tidy(call.name))
        encoder = self.models.kinds[looks[0].kind].encoder.name
        event = Event(EventType.TEACH, trial.trial_id, target=0, encoder=encoder, add=call.add)
        event = self.wording.worded(event, trial)
        watch.lap("model")

        def write(connection: sql.Connection, log: SessionLog) -> Taught:
            _add(connection, call, looks, trial)
            return Taught(trial.trial_id, log.append([event]))

        taught = self._commit(call, Taught, write, watch)
        self.learning.later(call.session)
        return taught

    def _play(
        self,
        call: TrialCall,
        role: Role,
        reply_type: type[TrialReply],
        answer: Callable[[Agent, bool, Context | None, Trial], tuple[TrialReply, Trial]],
        watch: Stopwatch,
    ) -> TrialReply:
        if not call.record:
            watch.lap("queue")
        elif earlier := self._repeated(call, reply_type, watch):
            return earlier
        looks = self.looks.perceive(call.session.tenant, call.objects)
        watch.lap("encode")
        agent, behind = self.learning.for_call(call.session, watch.remaining())
        watch.lap("catch_up")
        context = self.looks.context(call.objects, looks) if looks else None
        repetitions = agent.repetitions(context) if context and call.record else []
        reply, trial = answer(agent, behind, context, self._opened(call, role, looks, repetitions))
        reply = replace(reply, catching_up=behind)
        watch.lap("model")

        def write(connection: sql.Connection, log: SessionLog) -> TrialReply:
            _add(connection, call, looks, trial)
            return _of_trial(reply, trial)

        return self._commit(call, reply_type, write, watch) if call.record else reply

    def _opened(
        self,
        call: ShowingCall,
        role: Role,
        looks: list[Look],
        repetitions: Sequence[int | None] = (),
    ) -> Trial:
        """A trial that has no words yet."""
        rows = zip(call.objects, looks, repetitions or [None] * len(looks), strict=True)
        objects = tuple(TrialObject(shown.id, shown.key, look.digest, n) for shown, look, n in rows)
        kind, now = looks[0].kind if looks else None, time.time()
        return Trial(uuid.uuid4().hex, role, kind, objects, "", None, now, now + self.ttl)

    def _repeated(self, call: Call, reply_type: type[Reply], watch: Stopwatch) -> Reply | None:
        watch.lap("queue")
        with self.database.reading() as connection:
            earlier = earlier_reply(SessionLog(connection, call.session), call, reply_type)
        watch.lap("store")
        return earlier

    def _commit(
        self,
        call: Call,
        reply_type: type[Reply],
        write: Callable[[sql.Connection, SessionLog], Reply],
        watch: Stopwatch,
    ) -> Reply:
        with self.database.writing() as connection:
            log = SessionLog(connection, call.session)
            log.lock()
            earlier = earlier_reply(log, call, reply_type)  # another replica may have been faster
            reply = earlier or receipted(log, call, write(connection, log))
        watch.lap("store")
        return reply


def _add(connection: sql.Connection, call: ShowingCall, looks: list[Look], trial: Trial) -> None:
    keep(connection, call.session.tenant, looks)
    remember_uploads(connection, call.session.tenant, call.objects, looks)
    SessionLog(connection, call.session).add_trial(trial)


def _heard(hearing: Hearing, ids: list[str]) -> Heard:
    outcome, reason, several, belief = hearing
    chances = dict(zip(ids, belief.probabilities, strict=True))
    return Heard(outcome, chances, plain(belief.words), belief.question, reason, several)


def _of_trial(reply: TrialReply, trial: Trial) -> TrialReply:
    return replace(reply, trial_id=trial.trial_id, expires_at=trial.expires_at)


def _stored(belief: Belief) -> str:
    return BELIEF.dump_json(belief).decode()
