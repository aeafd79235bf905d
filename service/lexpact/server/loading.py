"""Loads the frozen models that a server's settings ask for."""

from dataclasses import dataclass

import torch

from lexpact.agent.agent import Agent, Models
from lexpact.agent.kind import Kind
from lexpact.agent.lesson import Context, KindName, Lesson
from lexpact.agent.presets import PRESETS
from lexpact.hardware import limit_threads, pick_device
from lexpact.language.phrases import PhraseParser
from lexpact.model.prior import section
from lexpact.perception.color_lexicon import ColorLexicon
from lexpact.perception.colors import ColorEncoder
from lexpact.perception.photo_lexicon import PhotoLexicon
from lexpact.perception.siglip import Siglip
from lexpact.prior_files import SHIPPED, read_prior
from lexpact.server.settings import Settings


@dataclass(frozen=True)
class Loaded:
    kinds: dict[KindName, Kind]
    parser: PhraseParser
    device: torch.device
    providers: list[str]


def load(settings: Settings) -> Loaded:
    device = pick_device(settings.device)
    limit_threads(settings.threads)
    photos = read_prior(settings.prior or SHIPPED / KindName.PHOTO, Siglip.name)
    colors = read_prior(settings.color_prior or SHIPPED / KindName.COLOR, ColorEncoder.name)
    parser = PhraseParser(settings.spacy_model)
    siglip = Siglip(device)
    photo_lexicon = PhotoLexicon(siglip, photos.tensors["pool_vectors"])
    color_lexicon = ColorLexicon(
        section(colors.tensors, "lexicon."),
        colors.vocabulary.encode,
        colors.tensors["pool_vectors"],
    )
    kinds = {
        KindName.PHOTO: Kind(photos, siglip, photo_lexicon, device),
        KindName.COLOR: Kind(colors, ColorEncoder(), color_lexicon, device),
    }
    _warm_up(kinds)
    return Loaded(kinds, parser, device, siglip.providers)


def _warm_up(kinds: dict[KindName, Kind]) -> None:
    """The first update takes seconds of imports and precomputing. No partner should wait for it."""
    agent = Agent(Models(kinds, PRESETS["default"]))
    for name, kind in kinds.items():
        context = Context(name, kind.prior.pool_vectors[:1].cpu(), ("",))
        agent.learn(Lesson(context, ("this one",), target=0, excluded=(), seed=0))
        agent.listen("this one", context)
