"""Makes up photo vectors for scenes that have only captions."""

import torch
from torch.nn import functional

_RIDGE = 3.0  # chosen by leave-one-out error on COCO


class PhotoSimulator:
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
        picks = torch.randint(len(self._residuals), (len(texts), 3))
        mix = functional.normalize(torch.randn(len(texts), 1, 3), dim=-1)
        return functional.normalize(
            texts @ self._map + (mix @ self._residuals[picks])[:, 0], dim=-1
        )
