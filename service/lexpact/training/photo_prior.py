"""The recipe for a photo prior."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch.nn import functional

from lexpact.errors import LexpactError
from lexpact.language.vocabulary import Vocabulary
from lexpact.perception.embeddings import TextTower
from lexpact.perception.encoders import PhotoEncoder
from lexpact.perception.glossary import Glossary
from lexpact.prior_files import write_prior
from lexpact.training import sources
from lexpact.training.captioner import Captioner, Shape
from lexpact.training.coco import Scene, paired_first
from lexpact.training.glossary import build_glossary
from lexpact.training.loop import Schedule, fit
from lexpact.training.modality_gap import SceneSimulator, ThingSimulator
from lexpact.training.sources import Source
from lexpact.training.student_texts import student_texts, vocabulary_of
from lexpact.training.text_student import imitate
from lexpact.training.things import Things
from lexpact.training.vectors import Crop, photo_vectors, text_vectors

_SHAPE = Shape(embedding=300, features=300, hidden=512)
_POOL = 3072  # keeps the file under 25 MB
_JITTER = 0.5  # the norm of Gaussian noise on every vector, so that no photo is memorized
_FEWEST_PHOTOS = 4
_FEATURE_SCALE = 4.0
_EXAMPLES_TO_SEE, _MOST_EPOCHS = 950_000, 12

Meanings = Callable[[Sequence[Sequence[str]]], torch.Tensor]


@dataclass(frozen=True)
class PhotoRecipe:
    epochs: int | None
    max_photos: int
    max_texts: int  # how many captions the text tower encodes; a student guesses the rest


def train_photo_prior(
    splits: tuple[list[Scene], list[Scene]],
    things: Things | None,
    recipe: PhotoRecipe,
    encoder: PhotoEncoder,
    out: Path,
    work: Path,
    device: torch.device,
) -> dict[str, float]:
    """Write a prior to `out`, and return its held-out scores."""
    (train, held_out), tower = splits, encoder.tower
    if things and not tower:
        raise LexpactError("--things takes an encoder with a text tower.")
    # Captioned photos come first, and so does each one's row in every table below.
    scenes = paired_first(train)
    paths = [Crop(scene.photo) for scene in scenes if scene.photo][: recipe.max_photos]
    paired = sum(bool(scene.captions) for scene in scenes[: len(paths)])
    if paired < _FEWEST_PHOTOS:
        raise LexpactError(f"Training needs {_FEWEST_PHOTOS} captioned photos, and has {paired}.")
    if not tower:  # only that lets unpaired data teach
        scenes, paths = scenes[:paired], paths[:paired]
    captions = [scene.captions for scene in scenes]
    texts = [text for each in captions for text in each]
    vocabulary = vocabulary_of(texts, things)

    held_out_photos = photo_vectors(encoder, [Crop(s.photo) for s in held_out if s.photo], work)
    raw_photos = photo_vectors(encoder, paths + (things.frames if things else []), work)
    center = raw_photos.mean(0)
    photos = functional.normalize(raw_photos - center, dim=-1)
    torch.manual_seed(0)
    pairs = [(row, text) for row, each in enumerate(captions[:paired]) for text in each]
    teaching, glossary = [sources.paired(photos, pairs)], None
    if tower:
        meanings_of = _meanings(
            tower, student_texts(texts, recipe.max_texts, things), vocabulary, work
        )
        meanings = meanings_of(captions)
        gists = sources.gists_of(captions, meanings)
        teaching += [
            sources.simulated(captions, gists, SceneSimulator(gists[:paired], photos[:paired])),
            sources.nearest_captions(photos, texts, meanings),
        ]
        if things:
            glossary = build_glossary(things, tower, work)
            crops = photo_vectors(encoder, things.crops, work)
            teaching += _about_things(things, glossary, crops, center, meanings_of)

    torch.manual_seed(0)
    captioner = Captioner(len(vocabulary), _SHAPE, center, device)
    run = hashlib.sha256(repr((recipe, texts, things)).encode() + raw_photos.numpy().tobytes())
    checkpoint = work / f"checkpoint-{run.hexdigest()[:24]}.safetensors"
    _fit(captioner, teaching, vocabulary, center, recipe.epochs, checkpoint)

    pool = raw_photos[torch.randperm(len(raw_photos), generator=torch.manual_seed(0))[:_POOL]]
    write_prior(
        out, captioner.prior_tensors(pool, _FEATURE_SCALE), vocabulary, encoder.name, glossary
    )
    rows = [row for row, scene in enumerate(held_out) for _ in scene.captions]
    truth = [vocabulary.encode(text) for scene in held_out for text in scene.captions]
    shown = {"": held_out_photos, " given the wrong photo": held_out_photos.roll(1, dims=0)}
    return {f"perplexity{k}": captioner.loss(v[rows], truth).exp().item() for k, v in shown.items()}


def _fit(
    captioner: Captioner,
    teaching: Sequence[Source],
    vocabulary: Vocabulary,
    center: torch.Tensor,
    epochs: int | None,
    checkpoint: Path,
) -> None:
    def loss_of(batch: torch.Tensor) -> torch.Tensor:
        drawn = []
        for source in teaching:
            if len(numbers := batch[(batch >= 0) & (batch < source.size)]):
                drawn.append(source.draw(numbers))
            batch = batch - source.size
        vectors = torch.cat([vectors for vectors, _ in drawn])
        vectors += torch.randn_like(vectors) * _JITTER / vectors.shape[1] ** 0.5
        tokens = [vocabulary.encode(text) for _, texts in drawn for text in texts]
        return captioner.telling_loss(vectors + center, tokens)

    examples = sum(source.size for source in teaching)
    epochs = epochs or min(max(round(_EXAMPLES_TO_SEE / examples), 1), _MOST_EPOCHS)
    batch = min(max(examples // 50, 8), 192)  # small data still needs many steps
    schedule = Schedule(epochs, batch, learning_rate=3e-3)
    fit("Training the decoder", captioner.weights, loss_of, examples, schedule, checkpoint)


def _about_things(
    things: Things,
    glossary: Glossary,
    crops: torch.Tensor,
    center: torch.Tensor,
    meanings_of: Meanings,
) -> list[Source]:
    nouns = (crops @ glossary.noun_vectors.T).argmax(1)
    colours = (crops @ glossary.look_vectors[: len(glossary.groups["colour"])].T).argmax(1)
    has = functional.one_hot(colours, len(glossary.looks)).float()
    centred = functional.normalize(crops - center)
    simulator = ThingSimulator(glossary.meanings(glossary.noun_vectors[nouns], has), centred)
    gists = sources.gists_of(things.expressions, meanings_of(things.expressions))
    return [
        sources.labelled_crops(glossary, centred, nouns, colours),
        sources.invented_things(glossary, simulator),
        sources.simulated(things.expressions, gists, simulator),
    ]


def _meanings(tower: TextTower, taught: list[str], vocabulary: Vocabulary, work: Path) -> Meanings:
    """Gives each text of some groups a unit vector, from their mean. Most are guessed."""
    vectors, order = text_vectors(tower, taught, work), torch.randperm(len(taught))
    vectors = functional.normalize(vectors - vectors.mean(0))
    tokens = [vocabulary.encode(taught[row]) for row in order.tolist()]
    student, _ = imitate(tokens, vectors[order], len(vocabulary), vectors.shape[1])
    exact = dict(zip(taught, vectors, strict=True))

    def meanings_of(groups: Sequence[Sequence[str]]) -> torch.Tensor:
        texts = [text for group in groups for text in group]
        said = list(map(vocabulary.encode, texts))
        guesses = torch.cat([student(said[i : i + 4096]) for i in range(0, len(said), 4096)])
        found = torch.stack([exact.get(*pair) for pair in zip(texts, guesses, strict=True)])
        return functional.normalize(found - found.mean(0))

    return meanings_of
