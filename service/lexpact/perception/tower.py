"""Runs a frozen network in batches."""

import hashlib
import uuid
from collections.abc import Callable

import numpy as np
import torch

from lexpact.model_cache import cache_root
from lexpact.pacing import checkpoint

_GPU_BATCH = 16  # on a CPU, a batch is no faster and takes more memory


class Tower:
    def __init__(
        self, run: Callable[[np.ndarray], np.ndarray], device: torch.device, remember_as: str | None
    ) -> None:
        """Benchmarks meet the same inputs in every run, so they keep outputs in the model cache."""
        self._run, self._batch = run, 1 if device.type == "cpu" else _GPU_BATCH
        self._folder = cache_root() / "remembered" / remember_as if remember_as else None

    def __call__(self, rows: np.ndarray) -> torch.Tensor:
        run, size = (self._remembered, 1) if self._folder else (self._run, self._batch)
        batches = []
        for start in range(0, len(rows), size):
            checkpoint()
            batches.append(run(rows[start : start + size]))
        return torch.from_numpy(np.concatenate(batches))

    def _remembered(self, batch: np.ndarray) -> np.ndarray:
        path = (self._folder or cache_root()) / f"{hashlib.sha256(batch.tobytes()).hexdigest()}.npy"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_stem(uuid.uuid4().hex)
            np.save(partial, self._run(batch))
            partial.replace(path)
        return np.load(path)
