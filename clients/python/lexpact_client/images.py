"""Turns whatever holds an image into a file's bytes, and shrinks those that are large."""

from __future__ import annotations

import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lexpact_client import ros
from lexpact_client.levels import FULL_RANGE, white_level
from lexpact_client.limits import MAX_PIXELS, STORED_SIDE
from lexpact_client.objects import Box, Bytes

_LARGE_BYTES = 2**19
_PNG_BYTES_PER_PIXEL = 2
# Pillow opens dozens more, some through external programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "PPM")
_SHRINKABLE = ("L", "LA", "RGB", "RGBA", "CMYK")
_ONLY_ARRAYS = "bgr=True is only for arrays of pixels, since files and PIL images know their order"


def file_bytes(image: Any, bgr: bool) -> bytes:
    if ros.is_image(image):
        return ros.image_file(image, bgr)
    if ros.is_compressed_image(image):
        return ros.compressed_file(image, bgr)
    if hasattr(image, "__array__") and not hasattr(image, "getbands"):
        return _array_file(image, bgr)
    if bgr:
        raise ValueError(_ONLY_ARRAYS)
    if isinstance(image, str | os.PathLike):
        return Path(image).read_bytes()
    if isinstance(image, Bytes):
        return bytes(image)
    if hasattr(image, "getbands"):
        try:
            return _tiff(_opaque(_upright(image)))
        except OSError as error:  # PIL reads its file only now
            raise ValueError(f"the image is damaged: {error}") from error
    if hasattr(image, "read"):
        if isinstance(image, io.TextIOBase):
            raise TypeError('its file must be opened with "rb"')
        if hasattr(image, "seekable") and image.seekable():
            image.seek(0)  # so that one file serves many calls
        return bytes(image.read())
    raise TypeError(
        "it must be a path, bytes, a file, a PIL image, an array, a ROS image or a Color, "
        f"not {type(image)}"
    )


def shrunk(data: bytes, boxes: Sequence[Box]) -> list[bytes] | None:
    """The boxes' pixels, or without any the whole's, exactly as the server would scale them.

    None if the file is better sent as it is.
    """
    if len(data) < _LARGE_BYTES:
        return None
    try:
        from PIL import Image

        picture: Any = Image.open(io.BytesIO(data), formats=_FORMATS)
        areas = (min((b[2] - b[0]) * (b[3] - b[1]), STORED_SIDE**2) for b in boxes)
        too_many = _PNG_BYTES_PER_PIXEL * sum(areas) > len(data)
        if too_many or picture.width * picture.height > MAX_PIXELS:
            return None
        if not boxes:
            picture.draft("RGB", (STORED_SIDE, STORED_SIDE))
        if picture.mode.startswith("I") and _white_level(picture) != FULL_RANGE:
            return None  # how bright such a file is, is the server's to say
        picture = _upright(picture)
        parts = [_crop(picture, box) for box in boxes] or [picture]
        # Scaling would lose the colours under an alpha of 0.
        if picture.mode not in _SHRINKABLE or any(_highest_alpha(part) == 0 for part in parts):
            return None
        return [_thumbnail(part) for part in parts]
    except Exception:  # no Pillow; or a bad file or box, whose fault the server will name
        return None


def _array_file(image: Any, bgr: bool) -> bytes:
    import numpy as np

    from lexpact_client import arrays

    array = np.asarray(image)
    if not arrays.holds_a_file(array):
        return arrays.netpbm(array, bgr)
    if bgr:
        raise ValueError(_ONLY_ARRAYS)
    return arrays.held_file(array)


def _upright(picture: Any) -> Any:
    from PIL import ImageOps

    picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith("I") and (white := _white_level(picture)):
        picture = picture.convert("I").point(lambda level: level * (255 / white) + 0.5).convert("L")
    elif picture.mode in ("1", "P", "PA") or "transparency" in picture.info:
        picture = picture.convert("RGBA")
    picture.info = {"icc_profile": picture.info.get("icc_profile")}
    return picture


def _white_level(picture: Any) -> int | None:
    """Of deep grey. None unless it holds 16 bits, as "I" does for a PNG in an old Pillow."""
    grey = picture.convert("I")
    darkest, brightest = grey.getextrema()
    if picture.mode == "I" and (darkest < 0 or not 255 < brightest <= FULL_RANGE):
        return None
    return white_level([level for _, level in grey.getcolors(FULL_RANGE + 1)])


def _highest_alpha(picture: Any) -> int:
    return picture.getchannel("A").getextrema()[1] if picture.mode in ("LA", "RGBA") else 255


def _opaque(picture: Any) -> Any:
    """As in an array, the highest alpha is opaque, even if it is 0."""
    highest = _highest_alpha(picture)
    if highest == 0:
        picture.putalpha(255)
    elif highest < 255:
        picture.putalpha(picture.getchannel("A").point(lambda alpha: round(alpha * 255 / highest)))
    return picture


def _crop(picture: Any, box: Box) -> Any:
    sizes = zip(box, picture.size * 2, strict=True)
    part = picture.crop([min(max(round(edge), 0), size) for edge, size in sizes])
    if min(part.size) < 2:
        raise ValueError("an empty box")
    return part


def _thumbnail(picture: Any) -> bytes:
    from PIL import Image

    picture.thumbnail((STORED_SIDE, STORED_SIDE), Image.Resampling.BICUBIC)
    if picture.mode == "CMYK":
        return _tiff(picture)
    picture.save(saved := io.BytesIO(), "PNG", compress_level=1)
    return saved.getvalue()


def _tiff(picture: Any) -> bytes:
    if picture.mode not in _SHRINKABLE and picture.mode[0] not in "IF":
        picture = picture.convert("RGB")
    picture.save(saved := io.BytesIO(), "TIFF")
    return saved.getvalue()
