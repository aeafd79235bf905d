"""The photo encoders that a prior can be built on."""

import torch

from lexpact.perception import resnet
from lexpact.perception.embeddings import Encoder
from lexpact.perception.siglip import Siglip

PHOTO_ENCODERS = {"siglip": Siglip.name} | resnet.NAMES  # the choice -> its name in a prior


def choice_of(name: str) -> str:
    """For an encoder's name in a prior."""
    return next(choice for choice, known in PHOTO_ENCODERS.items() if known == name)


def photo_encoder(choice: str, device: torch.device, remember: bool = False) -> Encoder:
    if choice == "siglip":
        return Siglip(device, remember)
    return resnet.Resnet(choice, device, remember)
