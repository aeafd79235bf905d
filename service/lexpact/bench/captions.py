"""The quality of the prior's own captions, on held-out photos."""

import math
from collections.abc import Sequence

import sacrebleu
import torch

from lexpact.bench.local import Lab
from lexpact.bench.plots import plot
from lexpact.bench.report import Report
from lexpact.bench.statistics import estimate
from lexpact.language.noun_phrases import is_fluent
from lexpact.model.search import Search, beam_search
from lexpact.training.coco import Scene

_MOST_OBJECTS = 16


def report(lab: Lab, scenes: Sequence[Scene]) -> Report:
    """Every scene has a photo and captions."""
    kind, decoder = lab.kind, lab.kind.prior.decoder
    photos = [scene.photo for scene in scenes if scene.photo]
    features = kind.prior.features(lab.vectors(photos))
    best = [beam_search(decoder, row, Search(), 1, kind.once_only)[0] for row in features]
    said = [kind.vocabulary.decode(hypothesis.tokens) for hypothesis in best]
    most = max(len(scene.captions) for scene in scenes)
    references = [[(s.captions + [None] * most)[n] for s in scenes] for n in range(most)]

    # (scenes, objects) how well a scene's first caption fits its own photo, then the next ones.
    sizes = range(1, min(_MOST_OBJECTS, len(scenes)) + 1)
    truth = [[kind.vocabulary.encode(text) for text in scene.captions] for scene in scenes]
    fits = torch.cat([
        decoder.log_likelihoods(texts[:1], features.roll(-row, 0)[: len(sizes)])
        for row, texts in enumerate(truth)
    ]).cpu()  # fmt: skip
    picked = [estimate(100 * (fits[:, :n].argmax(1) == 0), range(len(scenes))) for n in sizes]

    def perplexity(shown: torch.Tensor) -> float:
        pairs = zip(truth, shown, strict=True)
        total = sum(decoder.log_likelihoods(texts, row[None]).sum().item() for texts, row in pairs)
        return math.exp(-total / sum(len(tokens) + 1 for texts in truth for tokens in texts))

    numbers = {
        "Photos": len(scenes),
        "Perplexity a token": perplexity(features),
        "The same, given the wrong photo": perplexity(features.roll(1, 0)),
        "BLEU-4 of the beam's best": sacrebleu.corpus_bleu(said, references).score,  # type: ignore[arg-type]
        "Words": sum(len(text.split()) for text in said) / len(said),
        "Distinct captions, %": 100 * len(set(said)) / len(said),
        "Captions that stutter, %": 100 * sum(not is_fluent(text) for text in said) / len(said),
        f"A person's caption picks its photo among {sizes[-1]}, %": picked[-1],
    }
    return Report(
        "captions",
        {
            "Captions": [
                {"Photo": p.name, "Caption": t} for p, t in zip(photos, said, strict=True)
            ],
            "Quality": [{"Measure": title, "Value": value} for title, value in numbers.items()],
        },
        {"picking": plot({"A caption picks its photo, %": {"Eq. 3": picked}}, "Photos")},
    )
