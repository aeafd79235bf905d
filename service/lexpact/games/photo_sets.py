"""Makes contexts of four from a folder of photos."""

import random
import warnings
from collections.abc import Sequence
from pathlib import Path

import torch
from scipy.cluster.vq import kmeans2

from lexpact.errors import LexpactError
from lexpact.games.recorded import RecordedGame
from lexpact.games.variations import photo_id

OBJECTS = 4
PhotoSet = tuple[Path, ...]

_PHOTOS_PER_CLUSTER = 8
_MOST_CLUSTERS = 100  # the paper's


def simple_sets(
    photos: Sequence[Path], vectors: torch.Tensor, count: int, seed: int
) -> list[PhotoSet]:
    """Each has photos from four different clusters."""
    wanted = min(max(len(photos) // _PHOTOS_PER_CLUSTER, OBJECTS), _MOST_CLUSTERS)
    clusters, draw = _clusters(vectors, wanted, seed), random.Random(seed)
    if len(clusters) < OBJECTS:
        raise LexpactError(f"A simple context takes {OBJECTS} photos that differ.")
    return [
        tuple(photos[draw.choice(cluster)] for cluster in draw.sample(clusters, OBJECTS))
        for _ in range(count)
    ]


def challenging_sets(
    photos: Sequence[Path], vectors: torch.Tensor, count: int, seed: int
) -> list[PhotoSet]:
    """A photo from each of `count` clusters, with its three nearest neighbours."""
    draw = random.Random(seed)
    centers = [draw.choice(cluster) for cluster in _clusters(vectors, count, seed)]
    nearest = (vectors[centers] @ vectors.T).topk(OBJECTS).indices.sort().values
    return list(dict.fromkeys(tuple(photos[i] for i in rows) for rows in nearest.tolist()))


def recorded_sets(games: Sequence[RecordedGame]) -> list[PhotoSet]:
    """Each game's first context, without repeats."""
    contexts = [game.trials[0].context for game in games]
    return list({frozenset(map(photo_id, context)): context for context in contexts}.values())


def _clusters(vectors: torch.Tensor, count: int, seed: int) -> list[list[int]]:
    if len(vectors) < OBJECTS:
        raise LexpactError(f"A context takes {OBJECTS} photos, and there are {len(vectors)}.")
    count = min(count, len(vectors.unique(dim=0)))
    with warnings.catch_warnings(action="ignore"):  # about empty clusters, which are dropped
        _, labels = kmeans2(vectors.double().numpy(), count, iter=20, minit="++", rng=seed)
    return [(labels == label).nonzero()[0].tolist() for label in sorted(set(labels))]
