"""Makes up photo vectors for scenes and things of which there are only words."""

from typing import Protocol

import torch
from torch.nn import functional

_RIDGE = 3.0  # chosen by leave-one-out error on COCO
_CLEAREST = 3.0  # a made-up thing shows what it is up to this much more than a real crop does


class Simulator(Protocol):
    def draw(self, texts: torch.Tensor) -> torch.Tensor: ...


class SceneSimulator:
    """photo = a linear map of the captions' mean vector + what captions leave unsaid.

    Both sides are centred unit vectors. The unsaid part is drawn from real photos' residuals,
    because it lies in the directions that carry meaning, which plain Gaussian noise would spare.
    """

    def __init__(self, texts: torch.Tensor, photos: torch.Tensor) -> None:
        identity = torch.eye(texts.shape[1])
        # The towers share a space, so shrink towards a multiple of the identity, not towards zero.
        shared = (texts * photos).sum(1).mean() * identity
        solver = torch.linalg.solve(texts.T @ texts + _RIDGE * identity, texts.T)
        self._map = shared + solver @ (photos - texts @ shared)
        leverage = (texts * solver.T).sum(1, keepdim=True)
        self._residuals = (photos - texts @ self._map) / (1 - leverage)  # as on unseen photos

    def draw(self, texts: torch.Tensor) -> torch.Tensor:
        return functional.normalize(texts @ self._map + _mixes(self._residuals, len(texts)))


class ThingSimulator:
    """photo = some multiple of the phrase's vector + what real crops have besides their labels.

    A map that was fitted on the few kinds that are boxed would lose all other nouns.
    """

    def __init__(self, labels: torch.Tensor, crops: torch.Tensor) -> None:
        self._strengths = (labels * crops).sum(1, keepdim=True)
        residuals = crops - self._strengths * labels
        self._offset = residuals.mean(0)  # sets things apart from scenes
        self._residuals = residuals - self._offset

    def draw(self, texts: torch.Tensor) -> torch.Tensor:
        strengths = self._strengths[torch.randint(len(self._strengths), (len(texts),))]
        clarity, offset = torch.rand(2, len(texts), 1)
        rest = (0.3 + offset) * self._offset + _mixes(self._residuals, len(texts))
        return functional.normalize(strengths * _CLEAREST**clarity * texts + rest)


def _mixes(residuals: torch.Tensor, count: int) -> torch.Tensor:
    picks = torch.randint(len(residuals), (count, 3))
    return (functional.normalize(torch.randn(count, 1, 3), dim=-1) @ residuals[picks])[:, 0]
