"""A colour's stored form and its vector."""

import colorsys
import struct
from collections.abc import Sequence
from itertools import product

import torch

from lexpact.errors import Reason, RefusedError
from lexpact.perception.embeddings import Likeness, ObjectEmbeddings

RGB = struct.Struct("<3d")
# Waves over the RGB cube, after Monroe et al. (2017), let a shallow network carve out any region.
_FREQUENCIES = torch.tensor(list(product(range(3), repeat=3))[1:], dtype=torch.float32)
DIMENSIONS = 3 + 2 * len(_FREQUENCIES)


def color_bytes(hue: float, saturation: float, lightness: float) -> bytes:
    """Red, green and blue from 0 to 1, so that a grey is the same whatever its hue."""
    if not (0 <= hue <= 360 and 0 <= saturation <= 100 and 0 <= lightness <= 100):
        message = f"hsl({hue}, {saturation}, {lightness}) is outside hsl(0-360, 0-100, 0-100)"
        raise RefusedError(Reason.INVALID_FIELD, message)
    return RGB.pack(*colorsys.hls_to_rgb(hue / 360, lightness / 100, saturation / 100))


def color_hsl(content: bytes) -> tuple[float, float, float]:
    hue, lightness, saturation = colorsys.rgb_to_hls(*RGB.unpack(content))
    return 360 * hue, min(100 * saturation, 100), 100 * lightness


class ColorEncoder:
    name = "rgb-waves-1"
    dimensions = DIMENSIONS
    likeness = Likeness(strict=3.5, lenient=5.5)

    def see(self, contents: Sequence[bytes]) -> ObjectEmbeddings:
        return ObjectEmbeddings.of(self.encode(contents))

    def encode(self, contents: Sequence[bytes]) -> torch.Tensor:
        rgb = torch.tensor([RGB.unpack(content) for content in contents])
        # Half a period at most per unit, so that 0 and 1 stay apart.
        phases = torch.pi * rgb @ _FREQUENCIES.T
        return torch.cat([4 * rgb - 2, phases.cos(), phases.sin()], dim=1)


def hsl_vectors(colors: Sequence[tuple[float, float, float]]) -> torch.Tensor:
    return ColorEncoder().encode([color_bytes(*color) for color in colors])
