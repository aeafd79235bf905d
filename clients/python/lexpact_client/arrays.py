"""Turns an array into an image file's bytes. It needs NumPy, so it is imported only for one."""

from __future__ import annotations

from typing import Any

import numpy as np

from lexpact_client.levels import FULL_RANGE, white_level


def holds_a_file(array: Any) -> bool:
    """A single row or column of integers, as from cv2.imencode, is no picture."""
    is_vector = array.size > 1 and array.size in array.shape[:2]
    return is_vector and array.dtype.kind in "ui"


def held_file(array: Any) -> bytes:
    if array.itemsize > 1 and not 0 <= array.min() <= array.max() <= 255:
        raise ValueError(f"an array of shape {array.shape} must hold an image file's bytes")
    return array.astype(np.uint8).tobytes()


def netpbm(array: Any, bgr: bool) -> bytes:
    """The one format that takes no library to write."""
    pixels = array[..., None] if array.ndim == 2 else array
    if pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4) or not pixels.size:
        raise ValueError(f"its shape must end in 1, 3 or 4 channels, not {array.shape}")
    _check_range(pixels)
    height, width, channels = pixels.shape
    colors = _in_8_bits(pixels[..., :3])
    if channels == 4:
        colors = _over_white(colors, pixels[..., 3:])
    if bgr:
        colors = np.stack([colors[..., n] for n in reversed(range(colors.shape[2]))], axis=2)
    return f"P{5 if channels == 1 else 6} {width} {height} 255\n".encode() + colors.tobytes()


def _highest_level(dtype: Any) -> int:
    if dtype.kind in "bf":
        return 1
    return FULL_RANGE if dtype.type is np.uint16 else 255


def _check_range(pixels: Any) -> None:
    if pixels.dtype == np.uint8:
        return
    highest = _highest_level(pixels.dtype)
    if pixels.dtype.kind not in "buif" or not 0 <= pixels.min() <= pixels.max() <= highest * 1.001:
        raise ValueError(f"an array of {pixels.dtype} must have values from 0 to {highest}")


def _in_8_bits(colors: Any) -> Any:
    if colors.dtype == np.uint8:
        return colors
    if colors.dtype.type is np.uint16:
        white = white_level(np.flatnonzero(np.bincount(colors.ravel())).tolist())
    else:
        white = _highest_level(colors.dtype)
    return (colors * np.float32(255 / white)).round().astype(np.uint8)


def _over_white(colors: Any, alpha: Any) -> Any:
    """Cameras leave the fourth channel at 0, and masks are 0 or 1, so its highest is opaque."""
    opaque = alpha.max()
    if alpha.min() == opaque:
        return colors
    darkness = (255 - colors) * (alpha / np.float32(opaque))
    return 255 - darkness.round().astype(np.uint8)
