"""Turns an uploaded image into the one form that is stored and encoded."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from lexpact.errors import LexpactError, Reason, RefusedError
from lexpact.limits import MAX_IMAGE_PIXELS

STORED_SIDE = 448
# Pillow opens dozens more, some through external programs; a server shouldn't offer those.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")


def normalize_photo(data: bytes) -> bytes:
    """Return a JPEG that is upright, at most STORED_SIDE px and free of metadata."""
    try:
        picture = _upright(data)
    except UnidentifiedImageError:
        message = f"the bytes are not an image in a known format ({', '.join(FORMATS)})"
        raise RefusedError(Reason.BAD_IMAGE, message) from None
    except Image.DecompressionBombError:
        raise _too_large() from None
    except RefusedError:
        raise
    except Exception as error:  # Pillow's decoders raise many types on damaged files.
        raise RefusedError(Reason.BAD_IMAGE, f"the image is damaged: {error}") from error
    picture.thumbnail((STORED_SIDE, STORED_SIDE), Image.Resampling.BICUBIC)
    picture.info.clear()
    stored = io.BytesIO()
    picture.save(stored, "JPEG", quality=95, subsampling=0)
    return stored.getvalue()


def read_photo(path: Path) -> bytes:
    """A file in the form that normalize_photo gives."""
    try:
        return normalize_photo(path.read_bytes())
    except RefusedError as error:
        raise LexpactError(f"{path}: {error}") from error


def open_photo(path: Path) -> Image.Image:
    return Image.open(io.BytesIO(read_photo(path)))


def _too_large() -> RefusedError:
    return RefusedError(Reason.LIMIT_EXCEEDED, f"the image has over {MAX_IMAGE_PIXELS:,} pixels")


def _upright(data: bytes) -> Image.Image:
    picture = Image.open(io.BytesIO(data), formats=FORMATS)
    if picture.width * picture.height > MAX_IMAGE_PIXELS:
        raise _too_large()
    picture.draft("RGB", (STORED_SIDE, STORED_SIDE))  # a JPEG decodes faster at a reduced size
    return _opaque_rgb(ImageOps.exif_transpose(picture))


def _opaque_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I"):  # convert() would clip 16-bit greys to white
        picture = Image.fromarray((np.asarray(picture).clip(0, 65535) >> 8).astype(np.uint8))
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    return picture.convert("RGB")
