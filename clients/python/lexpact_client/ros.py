"""Reads sensor_msgs/Image and CompressedImage by their fields, without importing ROS."""

from __future__ import annotations

from typing import Any, NamedTuple


class _Encoding(NamedTuple):
    channels: int
    bytes_per_level: int
    bgr: bool | None  # None where the name doesn't say, or the picture is grey


_ENCODINGS = {
    "mono8": _Encoding(1, 1, None),
    "mono16": _Encoding(1, 2, None),
    "rgb8": _Encoding(3, 1, False),
    "rgb16": _Encoding(3, 2, False),
    "rgba8": _Encoding(4, 1, False),
    "rgba16": _Encoding(4, 2, False),
    "bgr8": _Encoding(3, 1, True),
    "bgr16": _Encoding(3, 2, True),
    "bgra8": _Encoding(4, 1, True),
    "bgra16": _Encoding(4, 2, True),
    "8uc1": _Encoding(1, 1, None),
    "8uc3": _Encoding(3, 1, None),
    "8uc4": _Encoding(4, 1, None),
    "16uc3": _Encoding(3, 2, None),
    "16uc4": _Encoding(4, 2, None),
}
_DEPTH = ("16uc1", "32fc1", "64fc1")
_YUV = ("yuv", "yuy", "uyvy", "nv12", "nv21", "nv24")


def is_image(message: Any) -> bool:
    return all(hasattr(message, name) for name in ("encoding", "height", "width", "step", "data"))


def is_compressed_image(message: Any) -> bool:
    return hasattr(message, "format") and hasattr(message, "data")


def image_file(message: Any, bgr: bool) -> bytes:
    """`bgr` is what the caller said, for an encoding that gives no order."""
    channels, size, is_bgr = _encoding(message.encoding, bgr)
    height, width, step, data = message.height, message.width, message.step, bytes(message.data)
    if not 0 < width * channels * size <= step or not 0 < height * step == len(data):
        raise ValueError(
            f"its {len(data):,} bytes of data don't fit {width} by {height} pixels "
            f"of {message.encoding} with a step of {step}"
        )
    import numpy as np  # which ROS brings

    from lexpact_client.arrays import netpbm

    dtype = f"{'>' if message.is_bigendian else '<'}u{size}"
    strides = step, channels * size, size
    pixels = np.ndarray((height, width, channels), dtype, data, strides=strides)
    return netpbm(pixels, bool(is_bgr))


def compressed_file(message: Any, bgr: bool) -> bytes:
    """Its `format` is such as "jpeg", or image_transport's "rgb8; jpeg compressed bgr8"."""
    source, _, codec = (part.strip() for part in message.format.partition(";"))
    if "compresseddepth" in message.format.lower() or source.lower() in _DEPTH:
        raise _not_a_photo(message.format, "depth")
    if "compressed" in codec:
        stored = codec.partition("compressed")[2].strip() or source
        encoding = _encoding(stored, bgr)
        # OpenCV writes whatever it gets as BGR, but other publishers use this name for good files.
        if encoding.channels > 1 and not encoding.bgr:
            raise ValueError(
                f"the format {message.format!r} may have red and blue swapped; "
                "pass the message's data if it looks right as a file"
            )
    return bytes(message.data)


def _encoding(name: str, bgr: bool) -> _Encoding:
    encoding = _ENCODINGS.get(name.lower())
    if encoding is None:
        raise _unreadable(name)
    if bgr and encoding.bgr is False:
        raise ValueError(f"bgr=True contradicts the encoding {name!r}")
    if encoding.channels == 1 or encoding.bgr is not None:
        return encoding
    if not bgr:  # ROS's own viewers differ on it, and a wrong guess makes red things blue
        raise ValueError(
            f"the encoding {name!r} gives no channel order; pass bgr=True if it is OpenCV's, "
            "or else set an encoding such as rgb8"
        )
    return encoding._replace(bgr=True)


def _unreadable(name: str) -> ValueError:
    if name.lower() in _DEPTH:
        return _not_a_photo(name, "depth")
    if name.lower().startswith("bayer"):
        return _not_a_photo(name, "a Bayer mosaic")
    if name.lower().startswith(_YUV):
        return _not_a_photo(name, "YUV")
    return _not_a_photo(name, "not a known encoding")


def _not_a_photo(name: str, what: str) -> ValueError:
    return ValueError(f"{name!r} is {what}; give a photo in rgb8, bgr8, mono8 or the like")
