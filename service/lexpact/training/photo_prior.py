"""The recipe for a photo prior."""

import hashlib
import random
from dataclasses import dataclass
from pathlib import Path

import torch
from torch.nn import functional

from lexpact.errors import LexpactError
from lexpact.language.vocabulary import Vocabulary
from lexpact.model.packing import Tokens
from lexpact.perception.embeddings import Encoder
from lexpact.perception.siglip import Siglip
from lexpact.prior_files import write_prior
from lexpact.training.captioner import Captioner, Shape
from lexpact.training.coco import Scene, paired_first
from lexpact.training.loop import Schedule, fit
from lexpact.training.modality_gap import PhotoSimulator
from lexpact.training.text_student import imitate
from lexpact.training.vectors import photo_vectors, text_vectors

_SHAPE = Shape(embedding=300, features=300, hidden=512)
_VOCABULARY = 4096
_POOL = 3072  # keeps the file under 25 MB
_NEAREST_CAPTIONS = 4
_JITTER = 0.5  # the norm of Gaussian noise on every vector, so that no photo is memorized
_FEWEST_PHOTOS = 4
_FEATURE_SCALE = 4.0
_EXAMPLES_TO_SEE, _MOST_EPOCHS = 550_000, 12


@dataclass(frozen=True)
class PhotoRecipe:
    epochs: int | None
    max_photos: int
    max_texts: int  # how many captions the text tower encodes; a student guesses the rest


def train_photo_prior(
    splits: tuple[list[Scene], list[Scene]],
    recipe: PhotoRecipe,
    encoder: Encoder,
    out: Path,
    work: Path,
    device: torch.device,
) -> dict[str, float]:
    """Write a prior to `out`, and return its held-out scores."""
    train, held_out = splits
    # Captioned photos come first, and so does each one's row in every table below.
    scenes = paired_first(train)
    paths = [scene.photo for scene in scenes if scene.photo][: recipe.max_photos]
    paired = sum(bool(scene.captions) for scene in scenes[: len(paths)])
    if paired < _FEWEST_PHOTOS:
        raise LexpactError(f"Training needs {_FEWEST_PHOTOS} captioned photos, and has {paired}.")
    if not isinstance(encoder, Siglip):  # only a text tower lets unpaired data teach
        scenes, paths = scenes[:paired], paths[:paired]
    texts = [text for scene in scenes for text in scene.captions]
    scene_of = torch.tensor([row for row, scene in enumerate(scenes) for _ in scene.captions])
    vocabulary = Vocabulary.train(texts, _VOCABULARY)
    captions = [vocabulary.encode(text) for text in texts]

    held_out_photos = photo_vectors(encoder, [s.photo for s in held_out if s.photo], work)
    raw_photos = photo_vectors(encoder, paths, work)
    center = raw_photos.mean(0)
    photos = functional.normalize(raw_photos - center, dim=-1)
    torch.manual_seed(0)
    # An example is (caption, photo). Photo -1 asks for a simulated one, drawn anew each time.
    pairs = [(i, row) for i, row in enumerate(scene_of.tolist()) if row < paired]
    simulator, scores = None, dict[str, float]()
    if isinstance(encoder, Siglip):
        meanings, scores = _caption_vectors(
            encoder, texts, captions, len(vocabulary), recipe.max_texts, work
        )
        gists = torch.zeros(len(scenes), meanings.shape[1]).index_add(0, scene_of, meanings)
        gists = functional.normalize(gists, dim=-1)
        simulator = PhotoSimulator(gists[:paired], photos[:paired])
        pairs = [(i, -1) for i in range(len(texts))] + pairs + _nearest_pairs(photos, meanings)
    examples = torch.tensor(pairs)
    captioner = Captioner(len(vocabulary), _SHAPE, center, device)

    def loss_of(batch: torch.Tensor) -> torch.Tensor:
        caption, photo = examples[batch].T
        vectors = photos[photo]
        if simulator:
            simulated = simulator.draw(gists[scene_of[caption]])
            vectors = torch.where(photo[:, None] < 0, simulated, vectors)
        vectors += torch.randn_like(vectors) * _JITTER / vectors.shape[1] ** 0.5
        return captioner.loss(vectors + center, [captions[i] for i in caption.tolist()])

    run = hashlib.sha256(repr((recipe, texts)).encode() + raw_photos.numpy().tobytes())
    checkpoint = work / f"checkpoint-{run.hexdigest()[:24]}.safetensors"
    epochs = recipe.epochs or min(max(round(_EXAMPLES_TO_SEE / len(examples)), 1), _MOST_EPOCHS)
    batch = min(max(len(examples) // 50, 8), 192)  # small data still needs many steps
    schedule = Schedule(epochs, batch, learning_rate=3e-3)
    fit("Training the decoder", captioner.weights, loss_of, len(examples), schedule, checkpoint)

    pool = raw_photos[torch.randperm(len(raw_photos), generator=torch.manual_seed(0))[:_POOL]]
    write_prior(out, captioner.prior_tensors(pool, _FEATURE_SCALE), vocabulary, encoder.name)
    rows = [row for row, scene in enumerate(held_out) for _ in scene.captions]
    truth: list[Tokens] = [vocabulary.encode(text) for s in held_out for text in s.captions]
    scores["perplexity"] = captioner.loss(held_out_photos[rows], truth).exp().item()
    wrong_photos = held_out_photos.roll(1, dims=0)[rows]
    scores["perplexity given the wrong photo"] = captioner.loss(wrong_photos, truth).exp().item()
    return scores


def _caption_vectors(
    encoder: Siglip,
    texts: list[str],
    captions: list[Tokens],
    vocabulary: int,
    most: int,
    work: Path,
) -> tuple[torch.Tensor, dict[str, float]]:
    """A centred unit vector for every text, and the student's score if one was needed."""
    order = random.Random(0).sample(range(len(texts)), len(texts))
    known = text_vectors(encoder, [texts[i] for i in order[:most]], work)
    vectors = functional.normalize(known - known.mean(0), dim=-1)
    scores = {}
    if len(texts) > most:
        tokens = [captions[i] for i in order]
        student, cosine = imitate(tokens[:most], vectors, vocabulary, vectors.shape[1])
        guessed = [student(tokens[i : i + 4096]) for i in range(most, len(tokens), 4096)]
        vectors, scores = torch.cat([vectors, *guessed]), {"text student's cosine": cosine}
    return vectors[torch.tensor(order).argsort()], scores


def _nearest_pairs(photos: torch.Tensor, meanings: torch.Tensor) -> list[tuple[int, int]]:
    count = min(_NEAREST_CAPTIONS, len(meanings))
    nearest = torch.cat([(part @ meanings.T).topk(count).indices for part in photos.split(256)])
    return [(caption, row) for row, captions in enumerate(nearest.tolist()) for caption in captions]
