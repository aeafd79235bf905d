"""Trains the reader's deltas and heads."""

import hashlib
import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import save
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from lexpact.games import speech
from lexpact.language.reader import read_deltas
from lexpact.language.request import Act, Role, WordClass
from lexpact.language.tagger import MOST_PIECES, Tagger
from lexpact.language.text import characters
from lexpact.model.decoder import Weights
from lexpact.text_files import read_text
from lexpact.training.coco import read_splits
from lexpact.training.loop import Schedule, fit
from lexpact.training.reader_sentences import Corpora, Generator, Sentence
from lexpact.training.things import read_names

_RANK, _WIDTH = 32, 384
_PIECES_PER_BATCH = 512
_LEARNING_RATE = 1.5e-3
_SMOOTHING = 0.02  # so that it stays able to doubt
_CHECKED = 500
_UNKNOWN = -100
_WANTING = ("find_phone", "order", "car_rental")  # intents that do ask for a thing


class _Batch(NamedTuple):
    pieces: torch.Tensor  # (texts, pieces)
    acts: torch.Tensor  # (texts,)
    roles: torch.Tensor  # (texts, pieces, roles) whether each is right; none is, inside a word
    classes: torch.Tensor  # (texts, pieces)


def read_corpora(folder: Path) -> Corpora:
    """From the folder of speech, and from `names` and `coco` beside it."""
    data = folder.resolve().parent
    nouns = sorted({name.lower() for names in read_names(data) for name in names})
    expressions = read_text(data / "coco/referring_expressions.txt").splitlines()
    scenes = read_splits(data / "coco", None)[0]
    captions = [text for scene in scenes for text in scene.captions][: len(expressions) // 2]
    said = [line for line in speech.assistant_lines(folder, False) if line.intent not in _WANTING]
    return Corpora(
        nouns,
        [text for text in expressions + captions if text.strip()],
        [(line.said, line.intent) for line in said],
        [(line.said, line.meant) for line in speech.corrections(folder)],
    )


def train_reader(
    corpora: Corpora, count: int, out: Path, work: Path, start: Path | None = None
) -> float:
    """Returns the share of further generated sentences that it reads wholly right."""
    generator = Generator(corpora, seed=int(bool(start)))
    sentences = [generator.sentence() for _ in range(count + _CHECKED)]
    tagger = Tagger({})
    learnt = read_deltas(start) if start else _fresh_weights(tagger.weights)
    tagger.weights |= learnt
    batches = _batches(tagger, sentences[_CHECKED:])
    run = hashlib.sha256(repr(sentences).encode() + save(learnt))
    checkpoint = work / f"reader-{run.hexdigest()[:16]}.safetensors"

    def loss_of(numbers: torch.Tensor) -> torch.Tensor:
        return _loss(tagger, batches[int(numbers)])

    schedule = Schedule(1, 1, _LEARNING_RATE / 2 if start else _LEARNING_RATE)
    fit("The reader", learnt, loss_of, len(batches), schedule, checkpoint)
    out.write_bytes(save({name: weight.half() for name, weight in learnt.items()}))
    right = [_is_right(tagger, batch) for batch in _batches(tagger, sentences[:_CHECKED])]
    return torch.cat(right).float().mean().item()


def _fresh_weights(base: Weights) -> Weights:
    torch.manual_seed(0)
    learnt = {}
    for name, matrix in base.items():
        if name.startswith("encoder") and matrix.dim() == 2:
            rows, columns = matrix.shape
            learnt[name.replace(".weight", ".down")] = torch.randn(_RANK, columns) / columns**0.5
            learnt[name.replace(".weight", ".up")] = torch.zeros(rows, _RANK)
    for head, labels in (("act", Act), ("role", Role), ("word_class", WordClass)):
        learnt[f"{head}.weight"] = 0.02 * torch.randn(len(labels), _WIDTH)
        learnt[f"{head}.bias"] = torch.zeros(len(labels))
    return learnt


def _batches(tagger: Tagger, sentences: Sequence[Sentence]) -> list[_Batch]:
    """Of about equal lengths, so that little is padding."""
    examples = [e for s in sentences if len((e := _example(tagger, s)).pieces) <= MOST_PIECES]
    draw, groups = random.Random(0), [list[_Batch]()]
    for example in sorted(examples, key=lambda e: len(e.pieces) * draw.uniform(1, 1.15)):
        if len(groups[-1]) * len(example.pieces) > _PIECES_PER_BATCH:
            groups.append([])
        groups[-1].append(example)
    return [
        _Batch(
            pad_sequence([e.pieces for e in group], True),
            torch.stack([e.acts for e in group]),
            pad_sequence([e.roles for e in group], True),
            pad_sequence([e.classes for e in group], True, _UNKNOWN),
        )
        for group in groups
    ]


def _example(tagger: Tagger, sentence: Sentence) -> _Batch:
    parts = [t._replace(text=part) for t in sentence.tokens for part in characters(t.text)]
    pieces, starts = tagger.encode([token.text for token in parts], sentence.is_answer)
    roles, classes = [[False] * len(Role)] * len(pieces), [_UNKNOWN] * len(pieces)
    for start, token in zip(starts, parts, strict=True):
        roles[start] = [role in token.roles for role in Role]
        classes[start] = _UNKNOWN if token.word_class is None else token.word_class
    return _Batch(*map(torch.tensor, (pieces, sentence.act, roles, classes)))


def _loss(tagger: Tagger, batch: _Batch) -> torch.Tensor:
    acts, roles, classes = tagger(batch.pieces)
    words = batch.roles.any(2)
    chances = roles[words].log_softmax(1)
    right = chances.masked_fill(~batch.roles[words], -torch.inf).logsumexp(1)
    role_loss = -right.lerp(chances.mean(1), _SMOOTHING).sum()
    act_loss = functional.cross_entropy(
        acts, batch.acts, reduction="sum", label_smoothing=_SMOOTHING
    )
    class_loss = functional.cross_entropy(classes.transpose(1, 2), batch.classes, reduction="sum")
    return (role_loss + 3 * act_loss + class_loss / 2) / _PIECES_PER_BATCH


def _is_right(tagger: Tagger, batch: _Batch) -> torch.Tensor:
    acts, roles, _ = tagger(batch.pieces)
    right = batch.roles.gather(2, roles.argmax(2, keepdim=True))[..., 0] | ~batch.roles.any(2)
    return right.all(1) & (acts.argmax(1) == batch.acts)
