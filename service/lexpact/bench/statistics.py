"""Intervals and tests that treat the game, not the trial, as the unit: its trials share a pair."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

_RESAMPLES = 10_000


class Estimate(NamedTuple):
    """A mean with its bootstrapped 95% interval."""

    mean: float
    low: float
    high: float

    def text(self, scale: float = 100) -> str:
        return "{:.1f} [{:.1f}, {:.1f}]".format(*(scale * value for value in self))


def estimate(values: ArrayLike, games: Sequence[Hashable] | np.ndarray) -> Estimate:
    sums, counts = _by_game(values, games)
    draws = np.random.default_rng(0).integers(len(sums), size=(_RESAMPLES, len(sums)))
    low, high = np.quantile(sums[draws].sum(1) / counts[draws].sum(1), [0.025, 0.975])
    return Estimate(float(sums.sum() / counts.sum()), float(low), float(high))


def paired_p_value(differences: ArrayLike, games: Sequence[Hashable] | np.ndarray) -> float:
    """Two-sided, from flipping the signs of whole games' differences at random."""
    sums, _ = _by_game(differences, games)
    signs = np.random.default_rng(0).choice([-1, 1], size=(_RESAMPLES, len(sums)))
    as_extreme = np.abs(signs @ sums) >= abs(sums.sum()) - 1e-9
    return float((as_extreme.sum() + 1) / (_RESAMPLES + 1))


def _by_game(
    values: ArrayLike, games: Sequence[Hashable] | np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    _, index = np.unique(np.asarray(games), return_inverse=True)
    return np.bincount(index, np.asarray(values, dtype=float)), np.bincount(index)
