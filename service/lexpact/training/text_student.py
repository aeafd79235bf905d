"""Trains an imitation of the text tower, which is too slow for many texts."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch.nn import functional
from tqdm import tqdm

from lexpact.model.packing import Tokens
from lexpact.perception.embeddings import TextTower
from lexpact.perception.text_student import TextStudent
from lexpact.prior_files import write_prior
from lexpact.training.student_texts import student_texts, vocabulary_of
from lexpact.training.things import Things
from lexpact.training.vectors import text_vectors

_EPOCHS, _BATCH = 16, 128
_WIDTH = 384


def imitate(
    texts: Sequence[Tokens], vectors: torch.Tensor, vocabulary: int, width: int
) -> tuple[TextStudent, float]:
    """Learn centred unit `vectors`. Also gives the mean cosine on the first 2%, held out."""
    student = TextStudent(vocabulary, width, vectors.shape[1])
    held_out = max(1, len(texts) // 50)
    batches = [
        batch + held_out
        for _ in range(_EPOCHS)
        for batch in torch.randperm(len(texts) - held_out).split(_BATCH)
    ]
    optimizer = torch.optim.AdamW(student.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, total_steps=len(batches))
    for batch in tqdm(batches, desc="Imitating the text tower", unit="step"):
        optimizer.zero_grad()
        guesses = student([texts[i] for i in batch.tolist()])
        (-(guesses * vectors[batch]).sum(1).mean()).backward()
        optimizer.step()
        schedule.step()
    student.eval().requires_grad_(False)
    cosine = (student(texts[:held_out]) * vectors[:held_out]).sum(1).mean().item()
    return student, cosine


def distill(
    captions: Sequence[str],
    things: Things | None,
    count: int,
    out: Path,
    work: Path,
    tower: TextTower,
) -> float:
    """Write the student that Speak judges its candidates with, and return its held-out cosine."""
    texts, vocabulary = student_texts(captions, count, things), vocabulary_of(captions, things)
    vectors = text_vectors(tower, texts, work)
    torch.manual_seed(0)
    order, center = torch.randperm(len(vectors)), vectors[:count].mean(0)
    tokens, centred = [vocabulary.encode(texts[i]) for i in order.tolist()], vectors[order] - center
    student, cosine = imitate(tokens, functional.normalize(centred), len(vocabulary), _WIDTH)
    tensors = {f"student.{name}": weight for name, weight in student.state_dict().items()}
    # A guess is shorter than the truth by as much as it is unsure.
    tensors |= {"center": center, "radius": cosine * centred.norm(dim=1).mean()}
    write_prior(out, tensors, vocabulary, tower.name)
    return cosine
