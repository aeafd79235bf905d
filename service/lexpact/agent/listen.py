"""Weighs which object a message means: read, features, scorer."""

import math
from dataclasses import dataclass

import regex
import torch

from lexpact.agent import features, typos
from lexpact.agent.belief import Belief, Doubt
from lexpact.agent.context import Context
from lexpact.agent.features import Features
from lexpact.agent.focus import MOST_PHRASES, Focus, focus_of, is_name, misreading, unsettled
from lexpact.agent.memory import STANDING, name_of
from lexpact.agent.partner import PartnerModel
from lexpact.agent.scorer import Scorer
from lexpact.language.names import is_personal, name_key
from lexpact.language.rarity import is_unknown, word_rarities
from lexpact.language.reader import Reader
from lexpact.language.request import (
    SURE,
    Act,
    Phrase,
    Request,
    Role,
    content_of,
    text_of,
    with_noun,
)
from lexpact.language.spelling import names_within
from lexpact.language.text import plain, tidy

_VETO = 40.0  # nats against an object that the words rule out; and in `paper`, for a taught name
_DENIED = 4.0  # nats for "not that one", which a later use lifts
_RESEMBLES = 0.32  # from here, an object may be the one in a view
_CLEARLY = 2.0  # nats by which one fit is better than another
# Among pictures, "I have the man on a bike" picks one out. Among things, it needs no fetching.
_HAVING = regex.compile(r"\b(?:i (?:also )?(?:have|see)|i've got|do you have) (.+)")


@dataclass(frozen=True)
class Listener:
    partner: PartnerModel
    reader: Reader
    scorer: Scorer
    context: Context

    def read(self, text: str, is_answer: bool = False) -> Request:
        memory = self.partner.memory
        text = " ".join(names_within(plain(text), memory.spellings)) or text
        mentions = memory.sharing(word_rarities(key := name_of(text)))
        standing = [mention for mention in mentions if mention.strength >= STANDING]
        names = {m.name for m in standing if m.arbitrary > STANDING or m.name == key}
        request = self.reader.read(text, is_answer, names)
        is_idle = request.act is Act.NONE or (request.confidence < SURE and not is_answer)
        if (
            is_idle
            and (having := _HAVING.search(tidy(text)))
            and self.scorer.is_scene(self.context)
        ):
            rest = self.reader.read(having[1], names=names)
            is_all = rest.wanted and not content_of(rest.having(Role.OTHER, Role.EXCLUDED))
            if is_all and not is_name(rest.name, self.partner):
                return rest
        return request

    def listen(self, request: Request) -> Belief:
        focus = self.focus(request)
        text = plain(text_of(focus.description))
        found = self.features(focus.name, text, focus.scene)
        scores = logits = self.scorer.logits(self.scorer.table(found))
        if self.partner.config.decoder_only:
            scores = self.partner.log_likelihoods(text, self.context) + _VETO * found["taught"]
        against = (self._against(foil, focus, logits, found["whole"]) for foil in focus.foils)
        penalties = sum(against, torch.zeros_like(logits))
        several = self._several(request, focus, penalties)
        penalties += self._vetoes(focus.name, found)
        obstacle = unsettled(request, focus, found, penalties) if several is None else Doubt.SEVERAL
        is_generic = obstacle is Doubt.NEEDS_POSITION and not is_personal(focus.name)
        lasting = () if is_generic or several is not None else focus.lasting
        is_familiar = found["words"][logits.argmax()] + found["like_holder"].max() > 0
        known = self.partner.memory.spellings if is_familiar else set()
        mended = typos.without_slips(lasting, focus.changes, known)
        return Belief(
            words=text_of(focus.description),
            scores=(scores + penalties).tolist(),
            presences=(logits + penalties + math.log(len(logits))).tolist(),
            typed=text_of(lasting),
            mended=text_of(mended) if logits.logsumexp(0) > 0 else None,
            obstacle=misreading(request, focus, found, self.partner) or obstacle,
            unknown=bool((is_personal(focus.name) or is_unknown(text)) and not found["is_name"]),
            several=several or (),
        )

    def focus(self, request: Request) -> Focus:
        return focus_of(request, self.partner, self.context, self.scorer.is_scene(self.context))

    def features(self, name: Phrase, text: str, scene: bool, quick: bool = False) -> Features:
        partner, context = self.partner, self.context
        query = partner.texts.guessed([text]) if quick else partner.texts.exact(text)
        found = features.recall(partner, [text], context)
        return (
            features.looks(partner, text, query, context)
            | features.details(partner, text, context)
            | features.color_check(partner, name, context)
            | features.decoder(partner, text, context)
            | features.history(partner, query, found, context)
            | features.names(partner, self.reader, name, found, context, scene)
            | features.situation(context, scene)
        )

    def _logits(self, phrase: Phrase, scene: bool) -> tuple[torch.Tensor, torch.Tensor]:
        """For a phrase beside the main one; and the lexicon's fit."""
        found = self.features(phrase, plain(text_of(phrase)), scene, quick=scene)
        logits = self.scorer.logits(self.scorer.table(found)) + self._vetoes(phrase, found)
        return logits, found["whole"]

    def _vetoes(self, name: Phrase, found: Features) -> torch.Tensor:
        """Nats against an object that the words contradict, were denied for, or aren't keyed to."""
        conflicts = found["like_conflicting"] > found["like_holder"].clamp(min=_RESEMBLES)
        keyed = torch.tensor([bool(key) for key in self.context.keys])
        is_anothers = keyed & (found["is_name"] > STANDING) & (found["like_holder"] == 0)
        denied = self.partner.memory.ruled_out(text_of(name), self.context)
        return -_VETO * (conflicts | is_anothers) - _DENIED * denied

    def _against(
        self, foil: Phrase, focus: Focus, wanted: torch.Tensor, wanted_fit: torch.Tensor
    ) -> torch.Tensor:
        """Nats against each object, for being what the foil means."""
        logits, fit = self._logits(foil, focus.scene)
        is_excluded = foil[0].role is Role.EXCLUDED  # which people do to what they can see
        in_view = (logits.logsumexp(0) + _CLEARLY * is_excluded).sigmoid()
        chances = in_view * (logits - logits.max()).exp()
        if focus.lasting and not is_name(foil, self.partner):  # a mug may pass for "the table"
            is_close = (logits > wanted - _CLEARLY) | (is_excluded & (fit > wanted_fit - _CLEARLY))
            is_close &= (is_excluded | (fit > _CLEARLY)) & (not is_name(focus.name, self.partner))
            chances *= (logits > wanted) | is_close
        return torch.where(chances > 0.5, -_VETO, (-chances).log1p())

    def _several(
        self, request: Request, focus: Focus, penalties: torch.Tensor
    ) -> tuple[int, ...] | None:
        """None if one object is asked for, and empty if some of several can't be found."""
        wanted, count = request.wanted, request.having(Role.COUNT)
        not_found = None if focus.scene else ()  # "a man and a dog" is one photo
        if len(wanted) > MOST_PHRASES:
            return not_found
        if not wanted or (len(wanted) == 1 and not count):
            return None
        things = (typos.respelt(with_noun(thing, wanted[-1]), focus.changes) for thing in wanted)
        logits = torch.stack([self._logits(thing, focus.scene)[0] for thing in things]) + penalties
        if len(wanted) > 1:
            best, rows = logits.max(1)
            chances = (best - logits.logsumexp(1).logaddexp(torch.zeros(1))).exp()
            number, is_clear = None, bool(chances.min() >= self.scorer.threshold)
        else:
            words, (ranked, order) = (
                name_key(text_of(count)),
                logits[0].sort(descending=True, stable=True),
            )
            number = 2 if "both" in words else next(map(int, filter(str.isdecimal, words)), None)
            rows = order[ranked > ranked[0] - _CLEARLY].sort().values
            gaps = ranked[len(rows) - 1] - ranked[len(rows) :]
            in_view = logits.logsumexp(1).sigmoid() >= self.scorer.threshold
            is_clear = bool(in_view and (gaps > _CLEARLY / 2).all())
        chosen = tuple(dict.fromkeys(rows.tolist()))
        if not is_clear or number not in (None, len(chosen)):
            return not_found
        return chosen if len(chosen) > 1 else None
