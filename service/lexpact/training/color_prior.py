"""The recipe for a colour prior: a decoder, and the lexicon that goes with it."""

import hashlib
import random
from collections.abc import Sequence
from pathlib import Path

import torch
from torch.nn import functional

from lexpact.games.colors import Round, Splits
from lexpact.language.vocabulary import Vocabulary
from lexpact.model.decoder import Weights
from lexpact.perception.color_lexicon import ColorLexicon, ColorReader
from lexpact.perception.colors import ColorEncoder, hsl_vectors
from lexpact.prior_files import write_prior
from lexpact.training import color_simulation as simulation
from lexpact.training.captioner import Captioner, Shape
from lexpact.training.color_simulation import Described
from lexpact.training.loop import Schedule, fit

_SHAPE = Shape(embedding=64, features=64, hidden=128)
_VOCABULARY = 1024
_POOL = 2048
_READERS = 3
_EPOCHS = 8
_LONGEST_CAPTION = 6  # words; longer messages are mostly chat


def train_color_prior(
    splits: Splits, epochs: int | None, out: Path, work: Path, device: torch.device
) -> dict[str, float]:
    """Write a prior to `out`, and return its scores on the development games."""
    draw, size, epochs = random.Random(0), len(splits.train), epochs or _EPOCHS
    run = hashlib.sha256(repr((splits.train, epochs)).encode()).hexdigest()[:24]
    heard = described(splits.train)
    heard += simulation.named_rounds(size // 4, draw, framed=True)
    heard += simulation.shade_rounds(size // 40, draw)
    vocabulary = Vocabulary.train((text for text, _ in heard), _VOCABULARY)
    heard += simulation.nonsense_rounds(size // 25, draw)
    # The speaker learns from descriptions that worked.
    said = described([r for r in splits.train if r.human_correct and len(r.messages) == 1])
    said = [(text, colors) for text, colors in said if len(text.split()) <= _LONGEST_CAPTION]
    said += simulation.named_rounds(size // 4, draw, framed=False)
    pool = hsl_vectors([simulation.random_color(draw) for _ in range(_POOL)])

    torch.manual_seed(0)
    captioner = Captioner(len(vocabulary), _SHAPE, pool.mean(0), device)
    captions, contexts = _tensors(said, vocabulary)
    fit(
        "Training the decoder",
        captioner.weights,
        lambda batch: captioner.loss(
            contexts[batch, 0], [captions[i] for i in batch.tolist()], 0.2
        ),
        len(said),
        Schedule(epochs, batch=128, learning_rate=5e-3),
        work / f"checkpoint-{run}.safetensors",
    )
    lexicon = train_lexicon(heard, vocabulary, epochs, work / f"checkpoint-{run}")
    tensors = captioner.prior_tensors(pool) | {f"lexicon.{k}": v for k, v in lexicon.items()}
    write_prior(out, tensors, vocabulary, ColorEncoder.name)

    captions, contexts = _tensors(described(splits.dev), vocabulary)
    reader = ColorLexicon(lexicon, vocabulary.encode, pool)
    pairs = zip(splits.dev, contexts, strict=True)
    right = [reader.evidence([played.text], context).argmax() == 0 for played, context in pairs]
    return {
        "perplexity": captioner.loss(contexts[:, 0], captions).exp().item(),
        "accuracy of the lexicon, %": 100 * torch.stack(right).float().mean().item(),
    }


def described(rounds: Sequence[Round]) -> list[Described]:
    return [(played.text, played.colors) for played in rounds]


def train_lexicon(
    rounds: Sequence[Described],
    vocabulary: Vocabulary,
    epochs: int,
    checkpoints: Path | None = None,
    first_seed: int = 0,
) -> Weights:
    texts, contexts = _tensors(rounds, vocabulary)
    weights: Weights = {}
    for number in range(_READERS):
        torch.manual_seed(first_seed + number)
        reader = ColorReader(len(vocabulary))

        def loss_of(batch: torch.Tensor, reader: ColorReader = reader) -> torch.Tensor:
            meanings = reader.read([texts[i] for i in batch.tolist()])
            chosen = reader.in_context(meanings, contexts[batch]).log_softmax(1)[:, 0]
            # Against the batch's other targets, so that the fit means something with no context.
            alone = reader.fit(meanings, contexts[batch, 0])
            return 0.5 * functional.cross_entropy(alone, torch.arange(len(batch))) - chosen.mean()

        schedule = Schedule(epochs, batch=256, learning_rate=6e-3, seed=first_seed + number)
        checkpoint = checkpoints and Path(f"{checkpoints}-reader-{number}.safetensors")
        title = f"Training the lexicon, {number + 1} of {_READERS}"
        fit(title, dict(reader.named_parameters()), loss_of, len(texts), schedule, checkpoint)
        weights |= reader.state_dict(prefix=f"{number}.")
    return weights


def _tensors(
    rounds: Sequence[Described], vocabulary: Vocabulary
) -> tuple[list[tuple[int, ...]], torch.Tensor]:
    vectors = hsl_vectors([color for _, colors in rounds for color in colors])
    return [vocabulary.encode(text) for text, _ in rounds], vectors.unflatten(0, (len(rounds), -1))
