"""Weighs which object a request means: read, features, scorer."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch

from lexpact.agent import features, typos
from lexpact.agent.belief import Belief, Doubt
from lexpact.agent.context import Context, KindName
from lexpact.agent.features import Features
from lexpact.agent.memory import STANDING, name_of
from lexpact.agent.partner import PartnerModel
from lexpact.agent.scorer import Scorer
from lexpact.language.names import OWN, name_key
from lexpact.language.rarity import is_unknown, word_rarities
from lexpact.language.reader import Reader
from lexpact.language.request import (
    LOCATING,
    SURE,
    WANTING,
    Act,
    Phrase,
    Request,
    Role,
    is_vague,
    text_of,
    with_noun,
)
from lexpact.language.text import plain

_MOST_PHRASES = 6  # each may take a pass of the text tower
_VETO = 20.0  # nats against an object that the words rule out
_TAUGHT = 40.0  # nats that let Teach work at once where Eq. 3 alone ranks
_RESEMBLES = 0.15
_VISIBLE, _AS_GOOD = 2.0, 4.0  # nats of the lexicon's fit, and behind the best object's


class Focus(NamedTuple):
    """The parts of a request, mended and sorted by what they are about."""

    name: Phrase  # the wanted words
    description: Phrase  # with what they say of the inside of its photo
    foils: list[Phrase]  # other objects: excluded ones, and landmarks
    scene: bool
    changes: dict[str, str]  # that mended them
    lasting: Phrase  # as typed


@dataclass(frozen=True)
class Listener:
    partner: PartnerModel
    reader: Reader
    scorer: Scorer
    context: Context

    def read(self, text: str, is_answer: bool = False) -> Request:
        mentions = self.partner.memory.sharing(word_rarities(name_of(text)))
        standing = [mention for mention in mentions if mention.strength >= STANDING]
        names = {m.name for m in standing if m.arbitrary > STANDING or m.name == name_of(text)}
        return self.reader.read(text, is_answer, frozenset(names))

    def listen(self, request: Request) -> Belief:
        focus = self.focus(request)
        text = plain(text_of(focus.description))
        found = self.features(focus.name, text, focus.scene)
        scores = logits = self.scorer.logits(self.scorer.table(found))
        if self.partner.config.decoder_only:
            taught = _TAUGHT * found["taught"] * found["exact"]
            scores = self.partner.log_likelihoods(text, self.context) + taught
        penalties = sum((self._against(foil, focus.scene) for foil in focus.foils), _vetoes(found))
        several = self._several(request, focus, penalties)
        obstacle = (
            _unsettled(request, focus, found, penalties) if several is None else Doubt.SEVERAL
        )
        lasting = () if obstacle in (Doubt.SEVERAL, Doubt.NEEDS_POSITION) else focus.lasting
        mended = typos.without_slips(lasting, focus.changes, self.partner.memory)
        return Belief(
            text_of(focus.description),
            (scores + penalties).tolist(),
            (logits + penalties + math.log(len(logits))).tolist(),
            text_of(lasting),
            text_of(mended) if logits.logsumexp(0) > 0 else None,
            _misreading(request, focus) or obstacle,
            bool((found["personal"] or is_unknown(text)) and not found["holder_absent"]),
            several or (),
        )

    def focus(self, request: Request) -> Focus:
        name = request.name or request.description or request.words
        scene = self.scorer.is_scene(self.context) and not self._is_name(name)
        excluded = [with_noun(phrase, name) for phrase in request.phrases(Role.EXCLUDED)]
        landmarks = request.phrases(Role.LANDMARK)[:_MOST_PHRASES]
        apart = [phrase for phrase in landmarks if not self._is_inside(phrase, name, scene)]
        is_whole = (scene or landmarks) and not apart and not self._is_name(name)
        description = request.description if is_whole and request.description else name
        foils = (excluded + apart)[:_MOST_PHRASES]
        if self.context.kind is KindName.COLOR and not self._is_name(name):
            # Its lexicon knows "darker" and "not the teal".
            description, foils = request.words if excluded else request.description or name, apart
        changes = typos.mendings(self.partner, sum(foils, description), self.context)
        lasting = description if scene and request.wanted else request.lasting
        name, description, *foils = (typos.respelt(p, changes) for p in (name, description, *foils))
        return Focus(description if scene else name, description, foils, scene, changes, lasting)

    def features(self, name: Phrase, text: str, scene: bool, quick: bool = False) -> Features:
        partner, context = self.partner, self.context
        query = partner.texts.guessed([text]) if quick else partner.texts.exact(text)
        found = features.recall(partner, [text], context)
        return (
            features.looks(partner, text, query, context)
            | features.color_check(partner, name, context)
            | features.decoder(partner, text, context)
            | features.history(partner, text, query, found, context)
            | features.names(partner, self.reader, name, found, context, scene)
            | features.situation(text, context, scene)
        )

    def _logits(self, phrase: Phrase, scene: bool, alone: bool = False) -> torch.Tensor:
        """For a phrase beside the main one. `alone` judges each object without the others."""
        found = self.features(phrase, plain(text_of(phrase)), scene, quick=scene)
        if alone:
            table = self.scorer.table(
                found | {"objects": torch.zeros(()), "decoder": torch.zeros(())}
            )
            return self.scorer.logits(table[:, None])[:, 0] + _vetoes(found)
        return self.scorer.logits(self.scorer.table(found)) + _vetoes(found)

    def _against(self, foil: Phrase, scene: bool) -> torch.Tensor:
        """Nats against each object, for being what the foil means."""
        logits = self._logits(foil, scene)
        chances = logits.logsumexp(0).sigmoid() * (logits - logits.max()).exp()
        return torch.where(chances > 0.5, -_VETO, (-chances).log1p())

    def _is_name(self, phrase: Phrase) -> bool:
        namesakes = self.partner.memory.namesakes(text_of(phrase))
        return phrase[0].text in OWN or any(mention.taught for mention in namesakes)

    def _is_inside(self, landmark: Phrase, name: Phrase, scene: bool) -> bool:
        """Whether it shows in the wanted thing's photo, and isn't an object of its own."""
        if self._is_name(landmark):
            return False
        texts = [plain(text_of(phrase)) for phrase in (landmark, name)]
        if scene:
            own, wanted = self.partner.rough_fit(texts, self.context)
            return bool(own.max() < _VISIBLE or wanted[own.argmax()] > wanted.max() - _AS_GOOD)
        queries = torch.cat(list(map(self.partner.texts.exact, texts)))
        own, wanted = self.partner.lexicon.fit(texts, queries, self.context.embeddings)[0]
        return bool(_VISIBLE < own.max() < wanted[own.argmax()])

    def _several(
        self, request: Request, focus: Focus, penalties: torch.Tensor
    ) -> tuple[int, ...] | None:
        """None if one object is asked for, and empty if some of several can't be found."""
        scene = focus.scene
        things = [
            typos.respelt(with_noun(t, request.wanted[-1]), focus.changes) for t in request.wanted
        ]
        count = name_key(text_of(request.having(Role.COUNT)))
        if len(things) > _MOST_PHRASES:
            return ()
        if len(things) > 1:
            each = (torch.cat([self._logits(t, scene) + penalties, torch.zeros(1)]) for t in things)
            chances, rows = torch.stack(list(each)).softmax(1)[:, :-1].max(1)
            if (chances < self.scorer.threshold).any():
                return None if scene else ()
            return tuple(dict.fromkeys(rows.tolist())) if len(rows.unique()) > 1 else None
        if not (things and any(count)):
            return None
        logits = self._logits(things[0], scene, alone=True) + penalties
        fitting = tuple((logits > 0).nonzero()[:, 0].tolist())
        number = 2 if "both" in count else next((int(n) for n in count if n.isdecimal()), None)
        if number in (None, len(fitting)) or (scene and number):
            return fitting if len(fitting) > 1 and number in (None, len(fitting)) else None
        return ()


def _vetoes(found: Features) -> torch.Tensor:
    """Against an object whose name the words contradict."""
    return -_VETO * (found["like_conflicting"] > found["like_holder"].clamp(min=_RESEMBLES))


def _misreading(request: Request, focus: Focus) -> Doubt | None:
    doubts = [request.confidence] + [word.confidence for word in request.words if not focus.scene]
    if request.act is Act.NONE and request.confidence >= SURE:
        return Doubt.NOT_A_REQUEST
    return Doubt.UNCLEAR if min(doubts) < SURE else None


def _unsettled(
    request: Request, focus: Focus, found: Features, penalties: torch.Tensor
) -> Doubt | None:
    """Whether it would take pointing, a place or a landmark to tell which object is meant."""
    is_placed = request.having(Role.POINTING, *LOCATING)
    if is_vague(request.having(*WANTING)) and not found["is_name"]:
        return Doubt.NEEDS_POSITION if is_placed else Doubt.UNCLEAR
    if not is_placed or focus.description != focus.name or focus.scene:
        return None
    if found["arbitrary"].max() > 0.5 or (found["personal"] and found["exact"].max() > 0):
        return None
    fit = found["whole"] + penalties
    return (
        Doubt.NEEDS_POSITION
        if (fit > (fit.max() - _AS_GOOD).clamp(min=_VISIBLE)).sum() > 1
        else None
    )
