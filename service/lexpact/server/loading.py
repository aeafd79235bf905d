"""Loads the frozen models that a server's settings ask for."""

import io
from dataclasses import dataclass
from pathlib import Path

import torch
from PIL import Image

from lexpact.agent.agent import Agent, Models
from lexpact.agent.config import PRESETS, Preset
from lexpact.agent.context import Context, FeedbackEvent
from lexpact.agent.kind import Kind, color_kind, decoder_kind
from lexpact.agent.scorer import Scorer
from lexpact.errors import LexpactError
from lexpact.hardware import limit_threads, still_computes
from lexpact.kinds import KindName
from lexpact.language.deny_list import DenyList
from lexpact.language.phrases import PhraseParser
from lexpact.language.reader import Reader
from lexpact.model.prior import Prior
from lexpact.perception.colors import ColorEncoder
from lexpact.perception.embeddings import ObjectEmbeddings
from lexpact.perception.encoders import PhotoEncoder, read_photo_prior
from lexpact.perception.namer import Namer
from lexpact.perception.photo_lexicon import PhotoLexicon
from lexpact.prior_files import SHIPPED, PriorFiles, read_prior
from lexpact.server.settings import Settings


@dataclass(frozen=True)
class Loaded:
    kinds: dict[KindName, Kind]
    parser: PhraseParser
    reader: Reader
    scorer: Scorer
    device: torch.device
    providers: list[str]

    def models(self, preset: Preset, denied: DenyList, batching: bool = False) -> Models:
        return Models(self.kinds, self.reader, self.scorer, preset, denied, batching)

    def is_sound(self) -> bool:
        """False once the CUDA context is broken, which only a new process mends."""
        return still_computes(self.device)


def load(settings: Settings, remember: bool = False) -> Loaded:
    """With `remember`, the encoders keep their outputs in the model cache, for benchmarks."""
    limit_threads(settings.threads)
    photos, choice = read_photo_prior(settings.prior)
    colors = read_prior(settings.color_prior or SHIPPED / KindName.COLOR, ColorEncoder.name)
    device = choice.device(settings.device)
    parser = PhraseParser(settings.spacy_model)
    scorer = Scorer.read(settings.scorer or choice.fitted / "scorer.json")
    student = settings.text_student or choice.fitted / "text-student"
    encoder = choice.open(device, remember)
    limit_threads(1)  # or this thread would keep a team of its own; see Scheduler._work
    try:
        kinds = {
            KindName.PHOTO: _photo_kind(photos, encoder, student, device),
            KindName.COLOR: color_kind(colors, device),
        }
        reader = Reader(settings.reader or SHIPPED / "listener/reader.safetensors")
        loaded = Loaded(kinds, parser, reader, scorer, device, list(encoder.providers))
        _warm_up(loaded.models(PRESETS["default"], DenyList()))
    finally:
        limit_threads(settings.threads)
    return loaded


def _photo_kind(
    files: PriorFiles, encoder: PhotoEncoder, folder: Path, device: torch.device
) -> Kind:
    if encoder.tower is None:
        return decoder_kind(files, encoder, device)
    student = read_prior(folder, encoder.name)
    if "radius" not in student.tensors:
        raise LexpactError(f"{folder} is a prior, and not a text student.")
    lexicon = PhotoLexicon(encoder.tower, files.tensors["pool_vectors"], student)
    namer = Namer(files.glossary, encoder.tower.logit_scale) if files.glossary else None
    return Kind(files, encoder, lexicon, Prior(files.tensors, device), namer)


def _warm_up(models: Models) -> None:
    """The first update takes seconds of imports and precomputing. No partner should wait for it."""
    photo = io.BytesIO()
    Image.new("RGB", (8, 8)).save(photo, "JPEG")
    models.kinds[KindName.PHOTO].encoder.see([photo.getvalue()])
    agent = Agent(models)
    for name, kind in models.kinds.items():
        context = Context(name, ObjectEmbeddings.of(kind.prior.pool_vectors[:2].cpu()), ("", ""))
        agent.speak(0, context)
        agent.learn(FeedbackEvent(context, ("this one",), target=0))
        agent.listen("the mispeled one", context)
