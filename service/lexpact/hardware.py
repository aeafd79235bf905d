"""Chooses the device and sizes the thread pools."""

import logging
import warnings
from collections.abc import Callable
from typing import Literal

import torch

from lexpact.errors import LexpactError

DeviceName = Literal["auto", "cpu", "cuda"]

_log = logging.getLogger(__name__)


def pick_device(name: DeviceName, *checks: Callable[[torch.device], None]) -> torch.device:
    """The GPU, if torch can compute on it and none of `checks` raises a LexpactError for it."""
    if name == "cuda" and not torch.cuda.is_available():
        raise LexpactError("CUDA was asked for, but torch finds no GPU. Use --device cpu or auto.")
    if name == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    gpu = torch.device("cuda")
    try:
        for check in (_check_torch, *checks):
            check(gpu)
    except LexpactError as error:
        if name == "cuda":
            raise LexpactError(f"CUDA was asked for, but the GPU can't be used. {error}") from error
        _log.warning("Running on the CPU, since the GPU can't be used. %s", error)
        return torch.device("cpu")
    return gpu


def still_computes(device: torch.device) -> bool:
    """After a fault in any kernel, ONNX Runtime's too, CUDA fails until the process ends."""
    try:
        torch.ones(1, device=device).item()
    except RuntimeError as error:
        return isinstance(error, torch.OutOfMemoryError)  # which passes by itself
    return True


def _check_torch(device: torch.device) -> None:
    """Torch also finds cards that it has no kernels for."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of the same fault, in many lines
            square = torch.ones(8, 8, device=device)
            (square @ square).sum().item()
    except Exception as error:  # CUDA's start-up raises several types
        cause = str(error).strip().partition("\n")[0]
        raise LexpactError(f"Torch fails on it: {cause}") from error


def limit_threads(threads: int | None = None) -> None:
    """Size torch's pool, which the encoders copy. Torch alone would ignore a pod's CPU quota."""
    from loky import cpu_count  # here, so that the decoder alone runs on a GPU without it

    torch.set_num_threads(threads or min(cpu_count(), cpu_count(only_physical_cores=True)))
