"""Checks a request's objects, and finds each one's bytes."""

import math
import re
from collections.abc import Callable, Sequence
from functools import cache

from lexpact import limits
from lexpact.errors import Reason, RefusedError, about_object
from lexpact.kinds import KindName
from lexpact.perception.colors import color_bytes
from lexpact.perception.photos import Box
from lexpact.runtime.looks import Shown
from lexpact.store.records import content_digest
from lexpact_client.v1 import lexpact_pb2 as pb

_Hashed = tuple[bytes | None, str]


def shown_objects(objects: Sequence[pb.Object], frames: Sequence[bytes]) -> tuple[Shown, ...]:
    if len(frames) > limits.MAX_OBJECTS:
        message = f"too many frames: the limit is {limits.MAX_OBJECTS}"
        raise RefusedError(Reason.LIMIT_EXCEEDED, message)

    @cache  # each read of a field copies its bytes
    def frame(position: int) -> _Hashed:
        if not 0 <= position < len(frames):
            raise _invalid(f"it names frame {position}, but the request has {len(frames)}")
        return _hashed(frames[position])

    # One past the limit is enough to refuse the call.
    return tuple(_shown(message, frame) for message in objects[: limits.MAX_OBJECTS + 1])


def _shown(message: pb.Object, frame: Callable[[int], _Hashed]) -> Shown:
    with about_object(message.id):
        kind, box = KindName.PHOTO, _box(message.box) if message.HasField("box") else None
        match message.WhichOneof("appearance"):
            case "image":
                source = _hashed(message.image)
            case "frame":
                source = frame(message.frame)
            case "image_sha256":
                if not re.fullmatch("[0-9a-f]{64}", message.image_sha256):
                    raise _invalid("its image_sha256 is not 64 lower-case hex digits")
                source = None, message.image_sha256
            case "color":
                if box:
                    raise _invalid("a color takes no box")
                kind, color = KindName.COLOR, message.color
                source = _hashed(color_bytes(color.hue, color.saturation, color.lightness))
            case _:
                raise _invalid("it has neither an image, a frame, an image_sha256 nor a color")
    return Shown(message.id, message.key, kind, *source, box)


def _box(box: pb.Box) -> Box:
    edges = box.left, box.top, box.right, box.bottom
    if not all(math.isfinite(edge) and abs(edge) < 1e9 for edge in edges):
        raise _invalid(f"its box {edges} is not in pixels")
    return round(box.left), round(box.top), round(box.right), round(box.bottom)


def _hashed(data: bytes) -> _Hashed:
    return data, content_digest(data)


def _invalid(message: str) -> RefusedError:
    return RefusedError(Reason.INVALID_FIELD, message)
