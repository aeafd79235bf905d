"""The photo encoders that a prior can be built on."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np
import onnxruntime
import torch

from lexpact.errors import LexpactError
from lexpact.hardware import DeviceName, pick_device
from lexpact.model_cache import cache_root
from lexpact.perception import resnet
from lexpact.perception.checkpoints import SIGLIP, SIGLIP2, Checkpoint
from lexpact.perception.embeddings import Encoder, TextTower
from lexpact.perception.siglip import Siglip, open_tower
from lexpact.perception.siglip_export import PRECISIONS, exported_folder, is_obtainable, probe_model
from lexpact.prior_files import SHIPPED, PriorFiles, read_prior

_WARNINGS, _ONLY_FATAL = 2, 4  # ONNX Runtime's log levels

_log = logging.getLogger(__name__)


class PhotoEncoder(Encoder, Protocol):
    @property
    def tower(self) -> TextTower | None: ...

    @property
    def providers(self) -> Sequence[str]:
        """ONNX Runtime's, if it runs on that."""


class EncoderChoice(Protocol):
    """An encoder that isn't loaded yet."""

    @property
    def name(self) -> str:
        """As a prior gives it."""

    @property
    def fitted(self) -> Path:
        """The folder with its scorer and, if it has a text tower, its text student."""

    def device(self, name: DeviceName) -> torch.device:
        """Where both torch and it can run. This downloads and exports nothing."""

    def fetch(self, device_type: str) -> None: ...

    def open(self, device: torch.device, remember: bool = False) -> PhotoEncoder: ...


@dataclass(frozen=True)
class _SiglipChoice:
    checkpoint: Checkpoint
    fitted: Path

    @property
    def name(self) -> str:
        return self.checkpoint.name

    def device(self, name: DeviceName) -> torch.device:
        runs = partial(_check_onnx_runtime, quiet=name == "auto")
        return pick_device(name, runs, self._check_export)

    def fetch(self, device_type: str) -> None:
        exported_folder(self.checkpoint, PRECISIONS[device_type])

    def open(self, device: torch.device, remember: bool = False) -> PhotoEncoder:
        has = partial(is_obtainable, self.checkpoint)
        if device.type == "cpu" and not has("int8") and has("float32"):
            _log.warning(
                "The read-only model cache has no int8 export; using the slower float32 one."
            )
            return Siglip(self.checkpoint, device, remember, "float32")
        return Siglip(self.checkpoint, device, remember)

    def _check_export(self, device: torch.device) -> None:
        if not is_obtainable(self.checkpoint, "float32"):
            raise LexpactError(
                f"It needs SigLIP's float32 export, and {cache_root()} is read-only and has none. "
                f"Fill it with `lexpact fetch --device {device.type}`."
            )


@dataclass(frozen=True)
class _ResnetChoice:
    architecture: str
    fitted: Path = SHIPPED / "siglip"  # none was fitted for it

    @property
    def name(self) -> str:
        return resnet.NAMES[self.architecture]

    def device(self, name: DeviceName) -> torch.device:
        return pick_device(name)

    def fetch(self, device_type: str) -> None:
        self.open(torch.device("cpu"))

    def open(self, device: torch.device, remember: bool = False) -> PhotoEncoder:
        return resnet.Resnet(self.architecture, device, remember)


ENCODERS: dict[str, EncoderChoice] = {
    "siglip2": _SiglipChoice(SIGLIP2, SHIPPED / "siglip2"),
    "siglip": _SiglipChoice(SIGLIP, SHIPPED / "siglip"),
    **{architecture: _ResnetChoice(architecture) for architecture in resnet.NAMES},
}


def read_photo_prior(folder: Path | None) -> tuple[PriorFiles, EncoderChoice]:
    """None is the shipped one."""
    by_name = {choice.name: choice for choice in ENCODERS.values()}
    files = read_prior(folder or SHIPPED / "photo", *by_name)
    return files, by_name[files.encoder]


def _check_onnx_runtime(device: torch.device, quiet: bool) -> None:
    """Its kernels are built for other cards than torch's, and fail only when they run."""
    onnxruntime.set_default_logger_severity(_ONLY_FATAL if quiet else _WARNINGS)
    try:
        open_tower(probe_model(), device).run(None, {"batch": np.ones((1, 1, 8, 8), np.float32)})
    except LexpactError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise LexpactError(f"ONNX Runtime fails on it: {' '.join(str(error).split())}") from error
    finally:
        onnxruntime.set_default_logger_severity(_WARNINGS)
