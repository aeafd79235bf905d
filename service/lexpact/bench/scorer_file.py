"""The scorer's file, which also holds a scorer for each fold, to measure with."""

import json
from collections.abc import Sequence
from pathlib import Path

from lexpact.agent.scorer import Scorer
from lexpact.games.recorded import RecordedGame
from lexpact.games.variations import photo_id
from lexpact.text_files import read_text

Folds = list[tuple[Scorer, set[str]]]  # each with the photos that it wasn't fitted on


def write_scorers(
    path: Path, scorer: Scorer, folds: Sequence[Scorer], photos: Sequence[set[str]]
) -> None:
    def weights(of: Scorer) -> dict[str, object]:
        changed = (k for k, v in of.weights.items() if of is scorer or v is not scorer.weights[k])
        return {name: of.weights[name].double().round(decimals=4).tolist() for name in changed}

    held_out = [
        {"held_out": sorted(ids), "weights": weights(fold)}
        for fold, ids in zip(folds, photos, strict=True)
    ]
    fields = {
        "features": scorer.features,
        "threshold": scorer.threshold,
        "weights": weights(scorer),
    }
    path.write_text(json.dumps(fields | {"folds": held_out}) + "\n", encoding="utf-8")


def read_folds(path: Path) -> Folds:
    """The last is the whole scorer."""
    whole, fields = Scorer.read(path), json.loads(read_text(path))
    folds = [
        (
            Scorer.from_json(fields | {"weights": fields["weights"] | fold["weights"]}),
            set(fold["held_out"]),
        )
        for fold in fields.get("folds", ())
    ]
    return [*folds, (whole, set())]


def unfitted_on(folds: Folds, game: RecordedGame) -> Scorer:
    photo = photo_id(game.trials[0].target)
    return next((scorer for scorer, held_out in folds if photo in held_out), folds[-1][0])
