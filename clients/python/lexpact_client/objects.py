"""The things that a context holds."""

from __future__ import annotations

import colorsys
import os
import re
from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(frozen=True)
class Color:
    """A patch of one sRGB colour. Make one with `hsl`, `rgb` or `hex`."""

    hue: float
    saturation: float
    lightness: float

    @classmethod
    def hsl(cls, hue: float, saturation: float, lightness: float) -> Color:
        """As in CSS: degrees, percent, percent."""
        if not (0 <= saturation <= 100 and 0 <= lightness <= 100):
            raise ValueError(f"saturation and lightness are 0 to 100: {saturation}, {lightness}")
        return cls(hue % 360, saturation, lightness)

    @classmethod
    def rgb(cls, red: float, green: float, blue: float) -> Color:
        """Each from 0 to 255."""
        if not all(0 <= channel <= 255 for channel in (red, green, blue)):
            raise ValueError(f"red, green and blue are 0 to 255: {red}, {green}, {blue}")
        hue, lightness, saturation = colorsys.rgb_to_hls(red / 255, green / 255, blue / 255)
        return cls(hue * 360, min(saturation * 100, 100), lightness * 100)  # rounding can pass 100

    @classmethod
    def hex(cls, code: str) -> Color:
        """Such as "#4d80b3" or "48b"."""
        digits = code.strip().removeprefix("#")
        if not re.fullmatch(r"([0-9a-fA-F]{3}){1,2}", digits):
            raise ValueError(f"a hex colour has 3 or 6 hex digits: {code!r}")
        if len(digits) == 3:
            digits = "".join(digit * 2 for digit in digits)
        return cls.rgb(*bytes.fromhex(digits))


class Array(Protocol):
    """Such as NumPy's: (height, width), or with a last axis of 1, 3 or 4 channels."""

    def __array__(self) -> Any: ...


class PilImage(Protocol):
    def getbands(self) -> tuple[str, ...]: ...


class BinaryFile(Protocol):
    def read(self) -> bytes: ...


class RosImage(Protocol):
    """A sensor_msgs/Image or CompressedImage."""

    @property
    def header(self) -> Any: ...

    @property
    def data(self) -> Any: ...


Bytes = bytes | bytearray | memoryview | array
Image = str | os.PathLike | Bytes | BinaryFile | PilImage | Array | RosImage
Appearance = Image | Color
Box = tuple[float, ...]  # left, top, right, bottom


@dataclass(frozen=True, init=False)
class Object:
    """An appearance, and what else is known of it.

    Its pacts follow a lasting `key`, such as a barcode. `box` is its left, top, right and bottom in
    pixels of the upright picture. `bgr` says that an array is in OpenCV's order.
    """

    appearance: Appearance
    key: str
    box: Box | None
    bgr: bool

    def __init__(
        self,
        appearance: Appearance,
        key: str = "",
        *,
        box: Iterable[float] | None = None,
        bgr: bool = False,
    ) -> None:
        edges = None if box is None else tuple(map(float, box))
        if edges is not None and len(edges) != 4:
            raise ValueError(f"a box is left, top, right and bottom, not {edges}")
        if isinstance(appearance, Color) and (edges or bgr):
            raise ValueError("a Color takes no box and no bgr")
        vars(self).update(appearance=appearance, key=key, box=edges, bgr=bgr)


Objects = Mapping[str, Appearance | Object]


def in_frame(
    frame: Image, boxes: Mapping[str, Iterable[float]], *, bgr: bool = False
) -> dict[str, Object]:
    """The objects of one camera frame, by id. The frame is sent once."""
    return {name: Object(frame, box=box, bgr=bgr) for name, box in boxes.items()}
