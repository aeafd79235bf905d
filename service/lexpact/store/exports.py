"""The format of an exported session: a JSON object on each line, with photos in base64."""

import io
import json
from collections.abc import Container, Iterator
from typing import IO, Annotated, Literal, NamedTuple

from PIL import Image
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from lexpact import limits
from lexpact.errors import Reason, RefusedError
from lexpact.kinds import KindName
from lexpact.pacing import checkpoint
from lexpact.perception.photos import STORED_SIDE
from lexpact.store.records import EventType, Role, content_digest

OLDEST_FORMAT, FORMAT = 2, 3  # 2 has no `reading`
_LINE_BYTES = 2 * 2**20
_JFIF = {"jfif", "jfif_version", "jfif_unit", "jfif_density"}

_Key = Annotated[str, Field(max_length=limits.MAX_ID_CHARS, pattern=r"^\P{Cc}*$")]
_Id = Annotated[_Key, Field(min_length=1)]
_Words = Annotated[
    str, Field(max_length=2 * limits.MAX_TEXT_CHARS, pattern=r"^\P{Cc}*[^\s\p{Cc}]\P{Cc}*$")
]
_Position = Annotated[int, Field(ge=0)]
_Share = Annotated[float, Field(ge=-1e-9, le=1 + 1e-9)]
_Time = Annotated[float, Field(ge=0, le=2e11)]  # seconds since 1970


class _Line(BaseModel):
    model_config = ConfigDict(extra="forbid", ser_json_bytes="base64", val_json_bytes="base64")


class Header(_Line):
    line: Literal["header"] = "header"
    lexpact_export: int = FORMAT


class Photo(_Line):
    line: Literal["photo"] = "photo"
    jpeg: bytes


class ExportedObject(_Line):
    id: _Id
    key: _Key
    look: str | tuple[_Share, _Share, _Share]  # an earlier photo's SHA-256, or red, green and blue


class ExportedTrial(_Line):
    line: Literal["trial"] = "trial"
    trial_id: _Id
    role: Role
    utterance: _Words
    objects: Annotated[list[ExportedObject], Field(max_length=limits.MAX_OBJECTS)]
    target: _Position | None
    created_at: _Time
    expires_at: _Time

    @property
    def kind(self) -> KindName | None:
        kinds = {
            KindName.PHOTO if isinstance(o.look, str) else KindName.COLOR for o in self.objects
        }
        if len(kinds) > 1:
            raise ValueError("it mixes photos and colours")
        return kinds.pop() if kinds else None


class ExportedEvent(_Line):
    """Events are numbered from 1, in the file's order."""

    line: Literal["event"] = "event"
    type: EventType
    trial_id: _Id
    target: _Position | None
    excluded: Annotated[tuple[_Position, ...], Field(max_length=limits.MAX_OBJECTS)]
    spoken: _Words | None
    phrases: Annotated[tuple[_Words, ...], Field(max_length=2 * limits.MAX_TEXT_CHARS)]
    reading: Annotated[int, Field(ge=0, le=1)] = 0
    seed: Annotated[int, Field(ge=0, lt=2**32)]
    encoder: _Key
    undone: tuple[Annotated[int, Field(ge=1)], ...]
    add: bool = False
    created_at: _Time


class End(_Line):
    line: Literal["end"] = "end"
    events: int


Line = Header | Photo | ExportedTrial | ExportedEvent | End
_LINE: TypeAdapter[Line] = TypeAdapter(Annotated[Line, Field(discriminator="line")])


class Index(NamedTuple):
    photos: dict[str, int]  # where each one's line starts, by its digest
    answered: set[str]  # the trials that have an event


def read_lines(file: IO[bytes]) -> Iterator[tuple[int, int, Line | None]]:
    """Each line's number, start and content. `check` makes sure that they fit together."""
    file.seek(0)
    for number, raw in enumerate(iter(lambda: file.readline(_LINE_BYTES), b""), start=1):
        try:
            text = raw.decode("utf-8-sig").strip()
            yield number, file.tell() - len(raw), _LINE.validate_json(text) if text else None
        except UnicodeDecodeError:
            raise _bad(number, "it isn't UTF-8") from None
        except ValidationError as error:
            problem = error.errors()[0]
            place = ".".join(map(str, problem["loc"]))
            blank = problem["type"] == "string_pattern_mismatch"
            cause = "it is blank or has a control character" if blank else problem["msg"]
            raise _bad(number, f"{place:.100}: {cause:.200}".lstrip(": ")) from None


def photo_at(file: IO[bytes], start: int) -> bytes:
    """It leaves the file's position as it was."""
    position = file.tell()
    file.seek(start)
    photo = Photo.model_validate_json(file.readline().decode("utf-8-sig").strip())
    file.seek(position)
    return photo.jpeg


def check(file: IO[bytes]) -> Index:
    """Refuses a file that couldn't be replayed to its end."""
    _check_header(file)
    index = Index({}, set())
    trials: dict[str, tuple[Role, int]] = {}  # with the size of each one's context
    events, ended, number = 0, False, 0
    for number, start, line in read_lines(file):
        checkpoint()
        try:
            _require(not (ended and line), "it follows the end")
            if isinstance(line, Photo):
                _check_photo(line.jpeg)
                index.photos[content_digest(line.jpeg)] = start
            elif isinstance(line, ExportedTrial):
                _require(line.trial_id not in trials, "its trial_id came before")
                _check_trial(line, index.photos)
                trials[line.trial_id] = line.role, len(line.objects)
            elif isinstance(line, ExportedEvent):
                _require(line.trial_id in trials, "no earlier line has its trial")
                _check_event(line, *trials[line.trial_id], events := events + 1)
                index.answered.add(line.trial_id)
            elif isinstance(line, End):
                _require(ended := line.events == events, f"{events} events came before it")
        except ValueError as error:
            raise _bad(number, str(error)) from None
    if not ended:
        raise _bad(number, "the file is cut short")
    return index


def _check_header(file: IO[bytes]) -> None:
    file.seek(0)
    try:
        found = int(json.loads(file.readline(1000))["lexpact_export"])
    except (ValueError, KeyError, TypeError, OverflowError):
        raise _bad(1, "this is not the start of an export in UTF-8") from None
    if not OLDEST_FORMAT <= found <= FORMAT:
        raise _bad(1, f"it has format {found}; this release reads {OLDEST_FORMAT} to {FORMAT}")


def _check_photo(jpeg: bytes) -> None:
    try:
        picture = Image.open(io.BytesIO(jpeg), formats=["JPEG"])
        plain = max(picture.size) <= STORED_SIDE and picture.mode == "RGB"
        _require(plain and set(picture.info) <= _JFIF, "it isn't as Lexpact stores it")
        picture.load()
    except Exception as error:  # Pillow's decoders raise many types on damaged files.
        raise ValueError(f"the photo is damaged: {error}") from error


def _check_trial(trial: ExportedTrial, photos: Container[str]) -> None:
    if trial.kind is KindName.PHOTO:
        _require(all(o.look in photos for o in trial.objects), "no earlier line has its photo")
    _require((trial.target is None) != (trial.role is Role.SPEAK), "only Speak has a target")
    _require(trial.target in (None, *range(len(trial.objects))), "its target isn't in its context")


def _check_event(event: ExportedEvent, role: Role, objects: int, number: int) -> None:
    positions = [*event.excluded, *([] if event.target is None else [event.target])]
    _require(max(positions, default=-1) < objects, "it names an object that its trial lacks")
    _require(max(event.undone, default=0) < number, "it undoes a later event")
    _require(bool(event.undone) == (event.type is EventType.UNDO), "only an undo has `undone`")
    if event.type is not EventType.UNDO:
        _require(
            bool(event.phrases) or role is Role.LISTEN or bool(event.spoken), "it has no phrases"
        )
        _require(
            (event.type is EventType.TEACH) == (role is Role.TEACH), "its trial has another role"
        )
        exclusion = event.type is EventType.EXCLUSION
        _require((event.target is None) == exclusion, "only an exclusion has no target")
        _require(bool(positions) or not objects, "it excludes nothing")


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _bad(number: int, problem: str) -> RefusedError:
    return RefusedError(Reason.BAD_EXPORT, f"line {number} of the export: {problem}")
