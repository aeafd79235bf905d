"""Turns whatever holds an image into a file's bytes, and shrinks those that are large."""

from __future__ import annotations

import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lexpact_client.limits import MAX_PIXELS, STORED_SIDE
from lexpact_client.objects import Box

_LARGE_BYTES = 2**19
_PNG_BYTES_PER_PIXEL = 2
# Pillow opens dozens more, some through external programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "PPM")
_SHRINKABLE = ("L", "LA", "RGB", "RGBA", "CMYK")


def file_bytes(image: Any, bgr: bool) -> bytes:
    if bgr and (hasattr(image, "getbands") or not hasattr(image, "__array__")):
        raise ValueError("bgr=True is only for arrays, since files and PIL images know their order")
    if isinstance(image, str | os.PathLike):
        return Path(image).read_bytes()
    if isinstance(image, bytes | bytearray | memoryview):
        return bytes(image)
    if hasattr(image, "getbands"):
        try:
            return _tiff(_upright(image))
        except OSError as error:  # PIL reads its file only now
            raise ValueError(f"the image is damaged: {error}") from error
    if hasattr(image, "__array__"):
        return _netpbm(image, bgr)
    if hasattr(image, "read"):
        if isinstance(image, io.TextIOBase):
            raise TypeError('its file must be opened with "rb"')
        if hasattr(image, "seekable") and image.seekable():
            image.seek(0)  # so that one file serves many calls
        return bytes(image.read())
    raise TypeError(
        f"it must be a path, bytes, a file, a PIL image, an array or a Color, not {type(image)}"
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
        picture = _upright(picture)
        parts = [_crop(picture, box) for box in boxes] or [picture]
        return [_thumbnail(part) for part in parts] if picture.mode in _SHRINKABLE else None
    except Exception:  # no Pillow; or a bad file or box, whose fault the server will name
        return None


def _upright(picture: Any) -> Any:
    from PIL import ImageOps

    picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith("I;16"):
        picture = picture.convert("I").point(lambda level: level / 257 + 0.5).convert("L")
    elif picture.mode in ("1", "P", "PA") or "transparency" in picture.info:
        picture = picture.convert("RGBA")
    picture.info = {"icc_profile": picture.info.get("icc_profile")}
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


def _netpbm(image: Any, bgr: bool) -> bytes:
    """The one format that takes no library to write."""
    import numpy as np

    pixels = np.asarray(image)
    pixels = pixels[..., None] if pixels.ndim == 2 else pixels
    if pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4) or not pixels.size:
        raise ValueError(f"its shape must be (height, width, 1, 3 or 4), not {np.shape(image)}")
    if pixels.dtype != np.uint8:
        white = {"u2": 65535, "b1": 1}.get(
            pixels.dtype.str[1:], 1 if pixels.dtype.kind == "f" else 255
        )
        if (
            pixels.dtype.kind not in "buif"
            or not 0 <= pixels.min() <= pixels.max() <= white * 1.001
        ):
            raise ValueError(f"an array of {pixels.dtype} must have values from 0 to {white}")
        pixels = (pixels * np.float32(255 / white)).round().astype(np.uint8)
    height, width, channels = pixels.shape
    if channels == 4:
        hidden = (255 - pixels[..., :3]) * (pixels[..., 3:] / np.float32(255))
        pixels = 255 - hidden.round().astype(np.uint8)
    if bgr:
        pixels = np.stack([pixels[..., n] for n in reversed(range(pixels.shape[2]))], axis=2)
    return f"P{5 if channels == 1 else 6} {width} {height} 255\n".encode() + pixels.tobytes()
