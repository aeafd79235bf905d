"""The paper's encoder, which has no text tower."""

import io
from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load_file
from torch.nn import functional

from lexpact.errors import LexpactError
from lexpact.model_cache import cache_root, hub_folder
from lexpact.perception.embeddings import Likeness, ObjectEmbeddings
from lexpact.perception.tower import Tower

NAMES = {"resnet152": "resnet152-imagenet1k-v1", "resnet50": "resnet50-a1-in1k-767268603ca0"}
_RESNET50 = "timm/resnet50.a1_in1k", "767268603ca0cb0bfe326fa87277f19c419566ef"
_SIDE = 224
_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], "f4")  # ImageNet's


class Resnet:
    """The pooled output of the last block, as a unit vector on the CPU."""

    dimensions = 2048
    likeness = Likeness(strict=0.45, lenient=0.7)
    tower = None
    providers: Sequence[str] = ()

    def __init__(self, architecture: str, device: torch.device, remember: bool = False) -> None:
        try:
            import torchvision  # takes seconds
        except ModuleNotFoundError as error:
            raise LexpactError(
                "A prior on a ResNet needs torchvision, which is in the research extra. "
                'In a clone, run: pip install ".[research]"'
            ) from error

        self.name = NAMES[architecture]
        self._device = device
        self._network = torchvision.models.get_model(architecture)
        self._network.load_state_dict(_weights(architecture))
        self._network.fc = torch.nn.Identity()
        self._network.to(device).eval().requires_grad_(False)
        self._tower = Tower(self._run, device, self.name if remember else None)

    def see(self, photos: Sequence[bytes]) -> ObjectEmbeddings:
        """Encode photos as normalize_photo returns them."""
        squares = [Image.open(io.BytesIO(photo)).resize((_SIDE, _SIDE)) for photo in photos]
        pixels = (np.array(squares, np.float32) / 255 - _MEAN) / _DEVIATION
        return ObjectEmbeddings.of(functional.normalize(self._tower(pixels), dim=-1))

    def _run(self, pixels: np.ndarray) -> np.ndarray:
        batch = torch.from_numpy(pixels).to(self._device).permute(0, 3, 1, 2)
        return self._network(batch).cpu().numpy()


def _weights(architecture: str) -> dict[str, torch.Tensor]:
    if architecture == "resnet50":
        return load_file(hub_folder(*_RESNET50, ["model.safetensors"]) / "model.safetensors")
    from torchvision.models import ResNet152_Weights

    try:
        return ResNet152_Weights.IMAGENET1K_V1.get_state_dict(
            model_dir=cache_root() / "torchvision", check_hash=True, weights_only=True
        )
    except (OSError, RuntimeError) as error:
        raise LexpactError(f"Could not download ResNet-152's weights: {error}") from error
