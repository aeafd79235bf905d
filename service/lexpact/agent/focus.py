"""Sorts a request's words by what they are about, and tells what they leave open."""

from itertools import pairwise
from typing import NamedTuple

import torch

from lexpact.agent import typos
from lexpact.agent.belief import Doubt
from lexpact.agent.context import Context
from lexpact.agent.features import Features
from lexpact.agent.memory import STANDING
from lexpact.agent.partner import PartnerModel
from lexpact.kinds import KindName
from lexpact.language.names import OWN, is_personal
from lexpact.language.request import (
    LOCATING,
    SURE,
    WANTING,
    Act,
    Phrase,
    Request,
    Role,
    WordClass,
    content_of,
    text_of,
    visible_part,
    with_noun,
)
from lexpact.language.text import plain

MOST_PHRASES = 6  # each may take a pass of the text tower
_SURE_OF_NOT = 0.8  # a word that is wrongly excluded turns the answer round
_VISIBLE, _AS_GOOD = 2.0, 4.0  # nats of the lexicon's fit, and behind the best object's


class Focus(NamedTuple):
    name: Phrase  # the wanted words, mended like all but `lasting`
    description: Phrase  # with what they say of the inside of its photo
    foils: list[Phrase]  # other objects: excluded ones, and landmarks
    scene: bool
    changes: dict[str, str]  # that mended them
    lasting: Phrase


def focus_of(request: Request, partner: PartnerModel, context: Context, scene: bool) -> Focus:
    name = description = request.name or request.words
    describes = not is_name(name, partner)
    scene = scene and describes
    excluded = [  # "not Bob's" holds whatever his is called
        phrase if _ends_in_an_owner(phrase) else with_noun(phrase, name)
        for phrase in request.phrases(Role.EXCLUDED)
    ]
    landmarks = request.phrases(Role.LANDMARK)[:MOST_PHRASES]
    apart = [each for each in landmarks if not _is_inside(each, name, partner, context, scene)]
    if describes and context.kind is KindName.COLOR:  # its lexicon knows "darker" and "not teal"
        description, excluded = request.words if excluded else request.description or name, []
    elif describes and request.wanted and (scene or landmarks) and not apart:
        description = request.description
    elif describes and not scene:
        description = visible_part(name)
    lasting = description if scene and request.wanted else request.lasting
    foils = list(filter(content_of, excluded + apart))[:MOST_PHRASES]
    changes = typos.mendings(partner, sum(foils, description), context)
    name, description, *foils = (typos.respelt(p, changes) for p in (name, description, *foils))
    return Focus(description if scene else name, description, foils, scene, changes, lasting)


def misreading(
    request: Request, focus: Focus, found: Features, partner: PartnerModel
) -> Doubt | None:
    if request.confidence < SURE:
        return Doubt.UNCLEAR
    if request.act is Act.NONE:
        return Doubt.NOT_A_REQUEST
    content = () if focus.scene else content_of(request.words)
    wanted = [word.confidence for word in content if word.role in WANTING]
    others = [word.confidence for word in content if word.role not in WANTING]
    # The rest may be the rest of another name: "the bag for room 7", "the right eye drops".
    has_number = any(w.role is Role.OTHER and w.text.isdecimal() for w in content)
    has_side = any((a.role, b.role) == (Role.PLACE, Role.WANTED) for a, b in pairwise(content))
    is_cut = found["short"].any() and (has_number or has_side)
    if not is_personal(focus.name):  # or "the bag that belongs to Mia"
        owners = {f"{w.text}s": 1.0 for w in content if f"{w.text}'s" in partner.memory.spellings}
        nouns = {word.text for word in content_of(focus.name)}
        is_cut = is_cut or any(nouns & {*m.words} for m in partner.memory.sharing(owners))
    core = wanted if len(request.wanted) > 1 else [max(wanted, default=1)]
    may_be_wanted = any(w.role is Role.EXCLUDED and w.confidence < _SURE_OF_NOT for w in content)
    return Doubt.UNCLEAR if is_cut or may_be_wanted or min([1, *core, *others]) < SURE else None


def unsettled(
    request: Request, focus: Focus, found: Features, penalties: torch.Tensor
) -> Doubt | None:
    """Whether it would take pointing, a place or more words to tell which object is meant."""
    is_placed = request.having(Role.POINTING, *LOCATING)
    if not content_of(request.having(*WANTING)) and not found["is_name"]:
        return Doubt.NEEDS_POSITION if is_placed else Doubt.UNCLEAR
    is_named = found["is_name"] > STANDING or (
        is_personal(focus.name) and found["like_holder"].any()
    )
    if is_named or focus.scene or len(focus.description) > len(focus.name):
        return None
    fit = found["whole"] + penalties
    if (fit > (fit.max() - _AS_GOOD).clamp(min=_VISIBLE)).sum() < 2:
        return None
    if is_placed:
        return Doubt.NEEDS_POSITION
    # A generic noun belongs to nobody.
    return Doubt.LOOK_ALIKES if found["short"].any() and not is_personal(focus.name) else None


def is_name(phrase: Phrase, partner: PartnerModel) -> bool:
    return phrase[0].text in OWN or any(m.taught for m in partner.memory.namesakes(text_of(phrase)))


def _ends_in_an_owner(phrase: Phrase) -> bool:
    return phrase[-1].word_class is WordClass.OWNER and phrase[-1].text not in ("mine", "ours")


def _is_inside(
    landmark: Phrase, name: Phrase, partner: PartnerModel, context: Context, scene: bool
) -> bool:
    """Whether it shows in the wanted thing's photo, and isn't an object of its own."""
    if is_name(landmark, partner):
        return False
    texts = [plain(text_of(phrase)) for phrase in (landmark, name)]
    if scene:
        own, wanted = partner.rough_fit(texts, context)
        return bool(own.max() < _VISIBLE or wanted[own.argmax()] > wanted.max() - _AS_GOOD)
    queries = torch.cat(list(map(partner.texts.exact, texts)))
    own, wanted = partner.lexicon.fit(texts, queries, context.embeddings)[0]
    return bool(_VISIBLE < own.max() < wanted[own.argmax()])
