"""Intervals and tests that treat the game, not the trial, as the unit: its trials share a pair."""

import warnings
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


def percent(values: Sequence[bool], games: Sequence[Hashable]) -> Estimate | None:
    return estimate(100 * np.asarray(values), games) if values else None


def calibration_error(confidences: ArrayLike, right: ArrayLike) -> float:
    """The gap between the top probability and how often it is right, over ten equal bins."""
    bins = np.minimum(np.asarray(confidences) * 10, 9).astype(int)
    gaps = np.asarray(confidences) - np.asarray(right)
    return float(np.abs(np.bincount(bins, gaps)).sum() / len(bins))


def trend(
    values: ArrayLike, repetitions: ArrayLike, games: ArrayLike, objects: Sequence[Hashable]
) -> dict[str, float | None]:
    """A mixed-effects regression on repetition and its square, as in the paper.

    Games, and objects within them, have random intercepts.
    """
    import pandas  # these take a second
    from statsmodels.formula.api import mixedlm

    steps = np.asarray(repetitions) - np.mean(np.asarray(repetitions))
    frame = pandas.DataFrame({"y": np.asarray(values, float), "step": steps, "game": games})
    frame["thing"] = pandas.factorize(pandas.Series(objects, dtype=str))[0]
    frame["square"] = steps**2
    names = "Slope", "t of the slope", "Curvature", "t of the curvature"
    if frame.y.nunique() < 2 or frame.game.nunique() < 2 or frame.step.nunique() < 3:
        return dict.fromkeys(names)
    with warnings.catch_warnings(action="ignore"):  # a variance of zero is a fine answer here
        model = mixedlm("y ~ step + square", frame, "1", {"thing": "0 + C(thing)"}, groups="game")
        result = model.fit(method="powell")
    numbers = [
        table[term] for term in ("step", "square") for table in (result.params, result.tvalues)
    ]
    return {
        name: float(n) if np.isfinite(n) else None for name, n in zip(names, numbers, strict=True)
    }
