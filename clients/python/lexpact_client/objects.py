"""The things that a context holds."""

from __future__ import annotations

import colorsys
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from lexpact_client.v1 import lexpact_pb2 as pb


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


Appearance = str | os.PathLike | bytes | bytearray | memoryview | Color


@dataclass(frozen=True)
class Object:
    """An appearance with a lasting key, such as a barcode, that its pacts follow."""

    appearance: Appearance
    key: str = ""


Objects = Mapping[str, Appearance | Object]


def to_messages(objects: Objects) -> list[pb.Object]:
    if not isinstance(objects, Mapping):
        raise TypeError(f"objects must map ids to images or colours, not be {type(objects)}")
    return [_to_message(object_id, value) for object_id, value in objects.items()]


def _to_message(object_id: str, value: Appearance | Object) -> pb.Object:
    if not isinstance(object_id, str):
        raise TypeError(f"an object's id must be a string, not {object_id!r}")
    appearance, key = (value.appearance, value.key) if isinstance(value, Object) else (value, "")
    if isinstance(appearance, Color):
        return pb.Object(id=object_id, key=key, color=pb.Color(**vars(appearance)))
    if isinstance(appearance, str | os.PathLike):
        return pb.Object(id=object_id, key=key, image=Path(appearance).read_bytes())
    if isinstance(appearance, bytes | bytearray | memoryview):
        return pb.Object(id=object_id, key=key, image=bytes(appearance))
    raise TypeError(
        f"object {object_id!r} must be a path, bytes or a Color, not {type(appearance)}"
    )
