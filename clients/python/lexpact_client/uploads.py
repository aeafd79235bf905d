"""Puts objects into a request, so that no photo crosses the network twice."""

from __future__ import annotations

import hashlib
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from lexpact_client.checks import check_text, refusal
from lexpact_client.errors import InvalidArgumentError
from lexpact_client.images import file_bytes, shrunk
from lexpact_client.limits import MAX_MESSAGE_BYTES, MAX_PIXELS
from lexpact_client.objects import Box, Color, Object, Objects
from lexpact_client.v1 import lexpact_pb2 as pb

_REMEMBERED = 20_000


class Pixels(NamedTuple):
    sha256: str
    box: Box | None


class Uploads:
    """For the pixels that callers gave, the pixels that the server got: maybe shrunk or cropped."""

    def __init__(self) -> None:
        self._sent: OrderedDict[Pixels, Pixels] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, given: Pixels) -> Pixels | None:
        return self._sent.get(given)

    def note(self, sent: Mapping[Pixels, Pixels]) -> None:
        with self._lock:
            for given, received in sent.items():
                self._sent[given] = received
                self._sent.move_to_end(given)
            while len(self._sent) > _REMEMBERED:
                self._sent.popitem(last=False)


class Context:
    """A call's objects. Each file is read once, however often the request is made."""

    def __init__(self, objects: Objects) -> None:
        if not isinstance(objects, Mapping):
            raise TypeError(f"objects must map ids to images or colours, not be {type(objects)}")
        self._files: dict[str, bytes] = {}
        self._objects: list[tuple[str, str, Pixels | Color]] = []
        hashes: dict[tuple[int, bool], str] = {}
        for name, value in dict(objects).items():
            if not isinstance(name, str):
                raise TypeError(f"an object's id must be a string, not {name!r}")
            thing = value if isinstance(value, Object) else Object(value)
            check_text(f"object {name!r}: its id", name)
            check_text(f"object {name!r}: its key", thing.key)
            if isinstance(thing.appearance, Color):
                self._objects.append((name, thing.key, thing.appearance))
                continue
            if (source := (id(thing.appearance), thing.bgr)) not in hashes:
                data = _read(name, thing)
                self._files[hashes.setdefault(source, _sha256(data))] = data
            self._objects.append((name, thing.key, Pixels(hashes[source], thing.box)))

    def write(self, objects: Any, frames: Any, uploads: Uploads) -> dict[Pixels, Pixels]:
        """Fills these fields of a request. Returns what the server has once that succeeds."""
        del objects[:], frames[:]
        given = dict.fromkeys(look for *_, look in self._objects if isinstance(look, Pixels))
        sent = {pixels: known for pixels in given if (known := uploads.get(pixels))}
        files = self._files_for([pixels for pixels in given if pixels not in sent], sent)
        frames.extend(files.values())
        for name, key, look in self._objects:
            message = objects.add(id=name, key=key)
            if isinstance(look, Color):
                message.color.CopyFrom(pb.Color(**vars(look)))
                continue
            sha256, box = sent[look]
            if len(files.get(sha256, b"")) > MAX_MESSAGE_BYTES:
                raise _too_large(name)
            if sha256 in files:
                message.frame = list(files).index(sha256)
            else:
                message.image_sha256 = sha256
            if box:
                message.box.CopyFrom(pb.Box(left=box[0], top=box[1], right=box[2], bottom=box[3]))
        return sent

    def _files_for(self, new: list[Pixels], sent: dict[Pixels, Pixels]) -> dict[str, bytes]:
        groups: dict[tuple[str, bool], list[Pixels]] = defaultdict(list)
        for pixels in new:
            groups[pixels.sha256, pixels.box is None].append(pixels)
        files = {}
        for (sha256, _), group in groups.items():
            if parts := shrunk(self._files[sha256], [pixels.box for pixels in group if pixels.box]):
                for pixels, part in zip(group, parts, strict=True):
                    sent[pixels] = Pixels(_sha256(part), None)
                    files[sent[pixels].sha256] = part
            else:
                sent.update(zip(group, group, strict=True))
                files[sha256] = self._files[sha256]
        return files


def _too_large(name: str) -> InvalidArgumentError:
    message = (
        f"object {name!r}: the image is over {MAX_MESSAGE_BYTES // 2**20} MiB; "
        f"with Pillow installed, one of up to {MAX_PIXELS:,} pixels is shrunk"
    )
    return refusal("LIMIT_EXCEEDED", message)


def _read(name: str, thing: Object) -> bytes:
    try:
        return file_bytes(thing.appearance, thing.bgr)
    except TypeError as error:
        raise TypeError(f"object {name!r}: {error}") from error
    except ValueError as error:
        raise ValueError(f"object {name!r}: {error}") from error


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
