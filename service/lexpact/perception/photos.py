"""Turns an uploaded image into the one form that is stored and encoded."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from lexpact.errors import LexpactError, Reason, RefusedError
from lexpact.limits import MAX_IMAGE_PIXELS, MAX_IMAGE_SIDE

STORED_SIDE = 448
# Pillow opens dozens more, some through external programs; a server shouldn't offer those.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "PPM", "HEIF")
_LEAST_BOX_SIDE = 2  # so that a box in fractions of the picture is refused
_SKIMMED = 4  # how much quicker a JPEG is decoded at a small size

Box = tuple[int, int, int, int]  # left, top, right, bottom


def decoding_cost(data: bytes, whole: bool) -> int:
    """In pixels, from its header. Only a box needs the `whole` resolution."""
    picture = _opened(data)
    is_skimmed = picture.format in ("JPEG", "MPO") and not whole
    return picture.width * picture.height // (_SKIMMED if is_skimmed else 1)


def stored_forms(data: bytes, boxes: Sequence[Box | None]) -> list[bytes | RefusedError]:
    """Of each box, or for None of the picture. The list ends in a refusal if one has none."""
    frame, forms = cache(partial(upright, data)), list[bytes | RefusedError]()
    try:
        for box in boxes:
            forms.append(normalize_crop(frame(), box) if box else normalize_photo(data))
    except RefusedError as error:
        forms.append(error)
    return forms


def normalize_photo(data: bytes) -> bytes:
    """Return an sRGB JPEG that is upright, at most STORED_SIDE px and free of metadata."""
    return _stored(upright(data, reduced=True))


def normalize_crop(picture: Image.Image, box: Box) -> bytes:
    """The same for a part of an upright picture."""
    sizes = zip(box, picture.size * 2, strict=True)
    left, top, right, bottom = (min(max(edge, 0), size) for edge, size in sizes)
    if min(right - left, bottom - top) < _LEAST_BOX_SIDE:
        raise RefusedError(
            Reason.INVALID_FIELD,
            f"its box {box} holds almost nothing of the {picture.width} by {picture.height} "
            "picture; give left, top, right and bottom in pixels",
        )
    return _stored(picture.crop((left, top, right, bottom)))


def upright(data: bytes, reduced: bool = False) -> Image.Image:
    """The first frame. If `reduced`, a JPEG is decoded no larger than the stored form needs."""
    picture = _opened(data)
    with _as_refusal():
        if reduced:
            picture.draft("RGB", (STORED_SIDE, STORED_SIDE))
        picture.load()
        picture.getexif()
        picture.info.pop("exif", None)  # it has been read, and odd tags fail to be written back
        ImageOps.exif_transpose(picture, in_place=True)
        return _resizable(picture)


def read_photo(path: Path) -> bytes:
    """A file in the form that normalize_photo gives."""
    try:
        return normalize_photo(path.read_bytes())
    except RefusedError as error:
        raise LexpactError(f"{path}: {error}") from error


def open_photo(path: Path) -> Image.Image:
    return Image.open(io.BytesIO(read_photo(path)))


def _opened(data: bytes) -> Image.Image:
    """Reads only the header."""
    _register_heif()
    with _as_refusal():
        picture = Image.open(io.BytesIO(data), formats=FORMATS)
        if picture.width * picture.height > MAX_IMAGE_PIXELS:
            raise Image.DecompressionBombError
    if max(picture.size) > MAX_IMAGE_SIDE:  # each row costs memory of its own
        raise RefusedError(
            Reason.LIMIT_EXCEEDED, f"the image has a side of over {MAX_IMAGE_SIDE:,}"
        )
    return picture


@cache
def _register_heif() -> None:
    from pillow_heif import register_heif_opener

    register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


@contextmanager
def _as_refusal() -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError:
        message = f"the bytes are not an image in a known format ({', '.join(FORMATS)})"
        raise RefusedError(Reason.BAD_IMAGE, message) from None
    except Image.DecompressionBombError:
        message = f"the image has over {MAX_IMAGE_PIXELS:,} pixels"
        raise RefusedError(Reason.LIMIT_EXCEEDED, message) from None
    except Exception as error:  # Pillow's decoders raise many types on damaged files.
        raise RefusedError(Reason.BAD_IMAGE, f"the image is damaged: {error!s:.200}") from error


def _stored(picture: Image.Image) -> bytes:
    """Colours are converted last, so a picture that the SDK has shrunk gives the same bytes."""
    profile, stored = picture.info.get("icc_profile"), io.BytesIO()
    with _as_refusal():
        picture.thumbnail((STORED_SIDE, STORED_SIDE), Image.Resampling.BICUBIC)
        if picture.has_transparency_data:
            white = Image.new("RGBA", picture.size, "white")
            picture = Image.alpha_composite(white, picture.convert("RGBA")).convert("RGB")
        picture = _in_srgb(picture, profile)
    picture.info.clear()
    picture.save(stored, "JPEG", quality=95, subsampling=0)
    return stored.getvalue()


def _resizable(picture: Image.Image) -> Image.Image:
    if picture.mode[0] in "IF":  # convert() would clip deep greys to white
        levels = np.nan_to_num(np.asarray(picture, np.float32), posinf=0).clip(0)
        return Image.fromarray((levels * (255 / _white(picture, levels))).round().astype(np.uint8))
    if picture.mode in ("1", "P", "PA") or "transparency" in picture.info:
        picture = picture.convert("RGBA")
    if picture.mode in ("LA", "RGBA") and not picture.getchannel("A").getbbox():
        picture.putalpha(255)  # a camera's fourth byte is often just padding
    return picture


def _white(picture: Image.Image, levels: np.ndarray) -> float:
    from lexpact_client.levels import FULL_RANGE, white_level  # as the SDK reads an array

    brightest = float(levels.max())
    if picture.mode == "F" or brightest > FULL_RANGE:
        return next((white for white in (1, 255, FULL_RANGE) if brightest <= white), brightest)
    return white_level(np.flatnonzero(np.bincount(levels.astype(np.uint16).ravel())).tolist())


def _in_srgb(picture: Image.Image, profile: bytes | None) -> Image.Image:
    """Phones save Display P3, and printers' CMYK means little without its profile."""
    if profile and picture.mode in ("RGB", "CMYK"):
        with suppress(ImageCms.PyCMSError, OSError, TypeError):  # viewers ignore a bad one too
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            if "sRGB" not in ImageCms.getProfileDescription(source):
                srgb = ImageCms.createProfile("sRGB")
                picture = (
                    ImageCms.profileToProfile(picture, source, srgb, outputMode="RGB") or picture
                )
    return picture.convert("RGB")
