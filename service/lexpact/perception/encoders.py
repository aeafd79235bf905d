"""The photo encoders that a prior can be built on."""

import logging
from functools import partial

import numpy as np
import onnxruntime
import torch

from lexpact.errors import LexpactError
from lexpact.hardware import DeviceName, pick_device
from lexpact.model_cache import cache_root
from lexpact.perception import resnet
from lexpact.perception.embeddings import Encoder
from lexpact.perception.siglip import Siglip, open_tower
from lexpact.perception.siglip_export import Precision, is_obtainable, probe_model

PHOTO_ENCODERS = {"siglip": Siglip.name} | resnet.NAMES  # the choice -> its name in a prior
_WARNINGS, _ONLY_FATAL = 2, 4  # ONNX Runtime's log levels

_log = logging.getLogger(__name__)


def choice_of(name: str) -> str:
    """For an encoder's name in a prior."""
    return next(choice for choice, known in PHOTO_ENCODERS.items() if known == name)


def device_for(choice: str, name: DeviceName) -> torch.device:
    """Where both torch and this encoder can run. It downloads and exports nothing."""
    if choice == "siglip":
        return pick_device(name, partial(_check_onnx_runtime, quiet=name == "auto"), _check_export)
    return pick_device(name)


def photo_encoder(choice: str, device: torch.device, remember: bool = False) -> Encoder:
    if choice == "siglip":
        return Siglip(device, remember, _precision(device))
    return resnet.Resnet(choice, device, remember)


def _precision(device: torch.device) -> Precision | None:
    """None is the device's usual one."""
    if device.type == "cpu" and not is_obtainable("int8") and is_obtainable("float32"):
        _log.warning("The read-only model cache has no int8 export; using the slower float32 one.")
        return "float32"
    return None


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


def _check_export(device: torch.device) -> None:
    if not is_obtainable("float32"):
        raise LexpactError(
            f"It needs SigLIP's float32 export, and {cache_root()} is read-only and has none. "
            f"Fill it with `lexpact fetch --device {device.type}`."
        )
