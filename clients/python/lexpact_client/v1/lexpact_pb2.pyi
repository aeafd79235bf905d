from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
DOUBT_CATCHING_UP: Doubt
DOUBT_LOOK_ALIKES: Doubt
DOUBT_NEEDS_POSITION: Doubt
DOUBT_NOT_A_REQUEST: Doubt
DOUBT_NOT_IN_VIEW: Doubt
DOUBT_SEVERAL: Doubt
DOUBT_UNCLEAR: Doubt
DOUBT_UNKNOWN_NAME: Doubt
DOUBT_UNSPECIFIED: Doubt
ERROR_REASON_BAD_EXPORT: ErrorReason
ERROR_REASON_BAD_IMAGE: ErrorReason
ERROR_REASON_BAD_KEY: ErrorReason
ERROR_REASON_CONTRADICTORY_FEEDBACK: ErrorReason
ERROR_REASON_DUPLICATE_OBJECT: ErrorReason
ERROR_REASON_EMPTY_TEXT: ErrorReason
ERROR_REASON_FORBIDDEN: ErrorReason
ERROR_REASON_INTERNAL: ErrorReason
ERROR_REASON_INVALID_FIELD: ErrorReason
ERROR_REASON_LIMIT_EXCEEDED: ErrorReason
ERROR_REASON_MIXED_KINDS: ErrorReason
ERROR_REASON_OBJECT_NOT_IN_CONTEXT: ErrorReason
ERROR_REASON_OVERLOADED: ErrorReason
ERROR_REASON_RATE_LIMITED: ErrorReason
ERROR_REASON_REQUEST_ID_REUSED: ErrorReason
ERROR_REASON_SESSION_EXISTS: ErrorReason
ERROR_REASON_SESSION_NOT_FOUND: ErrorReason
ERROR_REASON_STORE_FULL: ErrorReason
ERROR_REASON_STORE_UNAVAILABLE: ErrorReason
ERROR_REASON_TRIAL_EXPIRED: ErrorReason
ERROR_REASON_TRIAL_NOT_FOUND: ErrorReason
ERROR_REASON_UNKNOWN_IMAGE: ErrorReason
ERROR_REASON_UNSPECIFIED: ErrorReason
ERROR_REASON_WRONG_TRIAL: ErrorReason
EVENT_TYPE_EXCLUSION: EventType
EVENT_TYPE_OUTCOME: EventType
EVENT_TYPE_TEACH: EventType
EVENT_TYPE_UNDO: EventType
EVENT_TYPE_UNSPECIFIED: EventType
OUTCOME_MATCH: Outcome
OUTCOME_NO_MATCH: Outcome
OUTCOME_UNSPECIFIED: Outcome
OUTCOME_UNSURE: Outcome

class Box(_message.Message):
    __slots__ = ["bottom", "left", "right", "top"]
    BOTTOM_FIELD_NUMBER: _ClassVar[int]
    LEFT_FIELD_NUMBER: _ClassVar[int]
    RIGHT_FIELD_NUMBER: _ClassVar[int]
    TOP_FIELD_NUMBER: _ClassVar[int]
    bottom: float
    left: float
    right: float
    top: float
    def __init__(self, left: _Optional[float] = ..., top: _Optional[float] = ..., right: _Optional[float] = ..., bottom: _Optional[float] = ...) -> None: ...

class Candidate(_message.Message):
    __slots__ = ["id", "probability"]
    ID_FIELD_NUMBER: _ClassVar[int]
    PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    id: str
    probability: float
    def __init__(self, id: _Optional[str] = ..., probability: _Optional[float] = ...) -> None: ...

class ClarifyRequest(_message.Message):
    __slots__ = ["answer", "request_id", "session_id", "trial_id"]
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    TRIAL_ID_FIELD_NUMBER: _ClassVar[int]
    answer: str
    request_id: str
    session_id: str
    trial_id: str
    def __init__(self, session_id: _Optional[str] = ..., request_id: _Optional[str] = ..., trial_id: _Optional[str] = ..., answer: _Optional[str] = ...) -> None: ...

class ClarifyResponse(_message.Message):
    __slots__ = ["heard"]
    HEARD_FIELD_NUMBER: _ClassVar[int]
    heard: ListenResponse
    def __init__(self, heard: _Optional[_Union[ListenResponse, _Mapping]] = ...) -> None: ...

class Color(_message.Message):
    __slots__ = ["hue", "lightness", "saturation"]
    HUE_FIELD_NUMBER: _ClassVar[int]
    LIGHTNESS_FIELD_NUMBER: _ClassVar[int]
    SATURATION_FIELD_NUMBER: _ClassVar[int]
    hue: float
    lightness: float
    saturation: float
    def __init__(self, hue: _Optional[float] = ..., saturation: _Optional[float] = ..., lightness: _Optional[float] = ...) -> None: ...

class DeleteSessionRequest(_message.Message):
    __slots__ = ["request_id", "session_id"]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    session_id: str
    def __init__(self, session_id: _Optional[str] = ..., request_id: _Optional[str] = ...) -> None: ...

class DeleteSessionResponse(_message.Message):
    __slots__ = ["existed"]
    EXISTED_FIELD_NUMBER: _ClassVar[int]
    existed: bool
    def __init__(self, existed: bool = ...) -> None: ...

class Event(_message.Message):
    __slots__ = ["add", "context_ids", "create_time", "not_these", "number", "object_id", "target_id", "trial_id", "type", "undone", "utterance"]
    ADD_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_IDS_FIELD_NUMBER: _ClassVar[int]
    CREATE_TIME_FIELD_NUMBER: _ClassVar[int]
    NOT_THESE_FIELD_NUMBER: _ClassVar[int]
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    OBJECT_ID_FIELD_NUMBER: _ClassVar[int]
    TARGET_ID_FIELD_NUMBER: _ClassVar[int]
    TRIAL_ID_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    UNDONE_FIELD_NUMBER: _ClassVar[int]
    UTTERANCE_FIELD_NUMBER: _ClassVar[int]
    add: bool
    context_ids: _containers.RepeatedScalarFieldContainer[str]
    create_time: _timestamp_pb2.Timestamp
    not_these: _containers.RepeatedScalarFieldContainer[str]
    number: int
    object_id: str
    target_id: str
    trial_id: str
    type: EventType
    undone: bool
    utterance: str
    def __init__(self, number: _Optional[int] = ..., type: _Optional[_Union[EventType, str]] = ..., create_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., trial_id: _Optional[str] = ..., utterance: _Optional[str] = ..., context_ids: _Optional[_Iterable[str]] = ..., target_id: _Optional[str] = ..., object_id: _Optional[str] = ..., not_these: _Optional[_Iterable[str]] = ..., undone: bool = ..., add: bool = ...) -> None: ...

class ExportSessionRequest(_message.Message):
    __slots__ = ["session_id"]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    def __init__(self, session_id: _Optional[str] = ...) -> None: ...

class ExportSessionResponse(_message.Message):
    __slots__ = ["chunk"]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    chunk: bytes
    def __init__(self, chunk: _Optional[bytes] = ...) -> None: ...

class FeedbackRequest(_message.Message):
    __slots__ = ["none_of_them", "not_these", "object_id", "replace", "request_id", "session_id", "trial_id", "utterance"]
    NONE_OF_THEM_FIELD_NUMBER: _ClassVar[int]
    NOT_THESE_FIELD_NUMBER: _ClassVar[int]
    OBJECT_ID_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    TRIAL_ID_FIELD_NUMBER: _ClassVar[int]
    UTTERANCE_FIELD_NUMBER: _ClassVar[int]
    none_of_them: NoneOfThem
    not_these: ObjectIds
    object_id: str
    replace: bool
    request_id: str
    session_id: str
    trial_id: str
    utterance: str
    def __init__(self, session_id: _Optional[str] = ..., request_id: _Optional[str] = ..., trial_id: _Optional[str] = ..., object_id: _Optional[str] = ..., not_these: _Optional[_Union[ObjectIds, _Mapping]] = ..., none_of_them: _Optional[_Union[NoneOfThem, _Mapping]] = ..., utterance: _Optional[str] = ..., replace: bool = ...) -> None: ...

class FeedbackResponse(_message.Message):
    __slots__ = ["event_number", "timings"]
    EVENT_NUMBER_FIELD_NUMBER: _ClassVar[int]
    TIMINGS_FIELD_NUMBER: _ClassVar[int]
    event_number: int
    timings: Timings
    def __init__(self, event_number: _Optional[int] = ..., timings: _Optional[_Union[Timings, _Mapping]] = ...) -> None: ...

class ForgetNameRequest(_message.Message):
    __slots__ = ["name", "request_id", "session_id"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    name: str
    request_id: str
    session_id: str
    def __init__(self, session_id: _Optional[str] = ..., request_id: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class ForgetNameResponse(_message.Message):
    __slots__ = ["trials_undone"]
    TRIALS_UNDONE_FIELD_NUMBER: _ClassVar[int]
    trials_undone: int
    def __init__(self, trials_undone: _Optional[int] = ...) -> None: ...

class ImportSessionRequest(_message.Message):
    __slots__ = ["chunk", "replace", "request_id", "session_id", "size_bytes"]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    SIZE_BYTES_FIELD_NUMBER: _ClassVar[int]
    chunk: bytes
    replace: bool
    request_id: str
    session_id: str
    size_bytes: int
    def __init__(self, session_id: _Optional[str] = ..., request_id: _Optional[str] = ..., replace: bool = ..., size_bytes: _Optional[int] = ..., chunk: _Optional[bytes] = ...) -> None: ...

class ImportSessionResponse(_message.Message):
    __slots__ = ["events"]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    events: int
    def __init__(self, events: _Optional[int] = ...) -> None: ...

class InfoRequest(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class InfoResponse(_message.Message):
    __slots__ = ["device", "limits", "preset", "priors", "providers", "version"]
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    PRESET_FIELD_NUMBER: _ClassVar[int]
    PRIORS_FIELD_NUMBER: _ClassVar[int]
    PROVIDERS_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    device: str
    limits: Limits
    preset: str
    priors: _containers.RepeatedCompositeFieldContainer[Prior]
    providers: _containers.RepeatedScalarFieldContainer[str]
    version: str
    def __init__(self, version: _Optional[str] = ..., preset: _Optional[str] = ..., priors: _Optional[_Iterable[_Union[Prior, _Mapping]]] = ..., device: _Optional[str] = ..., providers: _Optional[_Iterable[str]] = ..., limits: _Optional[_Union[Limits, _Mapping]] = ...) -> None: ...

class Limits(_message.Message):
    __slots__ = ["max_alternatives", "max_id_chars", "max_image_pixels", "max_import_bytes", "max_message_bytes", "max_objects", "max_text_chars", "max_views", "tenant_calls_per_second", "trial_ttl_seconds"]
    MAX_ALTERNATIVES_FIELD_NUMBER: _ClassVar[int]
    MAX_ID_CHARS_FIELD_NUMBER: _ClassVar[int]
    MAX_IMAGE_PIXELS_FIELD_NUMBER: _ClassVar[int]
    MAX_IMPORT_BYTES_FIELD_NUMBER: _ClassVar[int]
    MAX_MESSAGE_BYTES_FIELD_NUMBER: _ClassVar[int]
    MAX_OBJECTS_FIELD_NUMBER: _ClassVar[int]
    MAX_TEXT_CHARS_FIELD_NUMBER: _ClassVar[int]
    MAX_VIEWS_FIELD_NUMBER: _ClassVar[int]
    TENANT_CALLS_PER_SECOND_FIELD_NUMBER: _ClassVar[int]
    TRIAL_TTL_SECONDS_FIELD_NUMBER: _ClassVar[int]
    max_alternatives: int
    max_id_chars: int
    max_image_pixels: int
    max_import_bytes: int
    max_message_bytes: int
    max_objects: int
    max_text_chars: int
    max_views: int
    tenant_calls_per_second: float
    trial_ttl_seconds: float
    def __init__(self, max_objects: _Optional[int] = ..., max_text_chars: _Optional[int] = ..., max_id_chars: _Optional[int] = ..., max_image_pixels: _Optional[int] = ..., max_message_bytes: _Optional[int] = ..., max_alternatives: _Optional[int] = ..., trial_ttl_seconds: _Optional[float] = ..., max_import_bytes: _Optional[int] = ..., tenant_calls_per_second: _Optional[float] = ..., max_views: _Optional[int] = ...) -> None: ...

class ListEventsRequest(_message.Message):
    __slots__ = ["page_size", "page_token", "session_id"]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    session_id: str
    def __init__(self, session_id: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListEventsResponse(_message.Message):
    __slots__ = ["events", "next_page_token"]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    events: _containers.RepeatedCompositeFieldContainer[Event]
    next_page_token: str
    def __init__(self, events: _Optional[_Iterable[_Union[Event, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class ListPactsRequest(_message.Message):
    __slots__ = ["page_size", "page_token", "session_id", "with_photos"]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    WITH_PHOTOS_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    session_id: str
    with_photos: bool
    def __init__(self, session_id: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., with_photos: bool = ...) -> None: ...

class ListPactsResponse(_message.Message):
    __slots__ = ["catching_up", "next_page_token", "pacts"]
    CATCHING_UP_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    PACTS_FIELD_NUMBER: _ClassVar[int]
    catching_up: bool
    next_page_token: str
    pacts: _containers.RepeatedCompositeFieldContainer[Pact]
    def __init__(self, pacts: _Optional[_Iterable[_Union[Pact, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., catching_up: bool = ...) -> None: ...

class ListSessionsRequest(_message.Message):
    __slots__ = ["page_size", "page_token", "prefix"]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    prefix: str
    def __init__(self, prefix: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListSessionsResponse(_message.Message):
    __slots__ = ["next_page_token", "sessions"]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    SESSIONS_FIELD_NUMBER: _ClassVar[int]
    next_page_token: str
    sessions: _containers.RepeatedCompositeFieldContainer[Session]
    def __init__(self, sessions: _Optional[_Iterable[_Union[Session, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class ListenRequest(_message.Message):
    __slots__ = ["frames", "objects", "record", "request_id", "session_id", "utterance"]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    RECORD_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    UTTERANCE_FIELD_NUMBER: _ClassVar[int]
    frames: _containers.RepeatedScalarFieldContainer[bytes]
    objects: _containers.RepeatedCompositeFieldContainer[Object]
    record: bool
    request_id: str
    session_id: str
    utterance: str
    def __init__(self, session_id: _Optional[str] = ..., request_id: _Optional[str] = ..., objects: _Optional[_Iterable[_Union[Object, _Mapping]]] = ..., utterance: _Optional[str] = ..., record: bool = ..., frames: _Optional[_Iterable[bytes]] = ...) -> None: ...

class ListenResponse(_message.Message):
    __slots__ = ["candidates", "catching_up", "choice", "choices", "expire_time", "outcome", "question", "reason", "timings", "trial_id", "understood_as"]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    CATCHING_UP_FIELD_NUMBER: _ClassVar[int]
    CHOICES_FIELD_NUMBER: _ClassVar[int]
    CHOICE_FIELD_NUMBER: _ClassVar[int]
    EXPIRE_TIME_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    TIMINGS_FIELD_NUMBER: _ClassVar[int]
    TRIAL_ID_FIELD_NUMBER: _ClassVar[int]
    UNDERSTOOD_AS_FIELD_NUMBER: _ClassVar[int]
    candidates: _containers.RepeatedCompositeFieldContainer[Candidate]
    catching_up: bool
    choice: str
    choices: _containers.RepeatedScalarFieldContainer[str]
    expire_time: _timestamp_pb2.Timestamp
    outcome: Outcome
    question: Question
    reason: Doubt
    timings: Timings
    trial_id: str
    understood_as: str
    def __init__(self, outcome: _Optional[_Union[Outcome, str]] = ..., choice: _Optional[str] = ..., candidates: _Optional[_Iterable[_Union[Candidate, _Mapping]]] = ..., trial_id: _Optional[str] = ..., expire_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., timings: _Optional[_Union[Timings, _Mapping]] = ..., catching_up: bool = ..., question: _Optional[_Union[Question, _Mapping]] = ..., understood_as: _Optional[str] = ..., reason: _Optional[_Union[Doubt, str]] = ..., choices: _Optional[_Iterable[str]] = ...) -> None: ...

class NoneOfThem(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class Object(_message.Message):
    __slots__ = ["box", "color", "frame", "id", "image", "image_sha256", "key"]
    BOX_FIELD_NUMBER: _ClassVar[int]
    COLOR_FIELD_NUMBER: _ClassVar[int]
    FRAME_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    IMAGE_SHA256_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    box: Box
    color: Color
    frame: int
    id: str
    image: bytes
    image_sha256: str
    key: str
    def __init__(self, id: _Optional[str] = ..., image: _Optional[bytes] = ..., color: _Optional[_Union[Color, _Mapping]] = ..., frame: _Optional[int] = ..., image_sha256: _Optional[str] = ..., key: _Optional[str] = ..., box: _Optional[_Union[Box, _Mapping]] = ...) -> None: ...

class ObjectIds(_message.Message):
    __slots__ = ["ids"]
    IDS_FIELD_NUMBER: _ClassVar[int]
    ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, ids: _Optional[_Iterable[str]] = ...) -> None: ...

class Option(_message.Message):
    __slots__ = ["id", "words"]
    ID_FIELD_NUMBER: _ClassVar[int]
    WORDS_FIELD_NUMBER: _ClassVar[int]
    id: str
    words: str
    def __init__(self, id: _Optional[str] = ..., words: _Optional[str] = ...) -> None: ...

class Pact(_message.Message):
    __slots__ = ["object", "trial_id", "use_time", "uses", "words"]
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    TRIAL_ID_FIELD_NUMBER: _ClassVar[int]
    USES_FIELD_NUMBER: _ClassVar[int]
    USE_TIME_FIELD_NUMBER: _ClassVar[int]
    WORDS_FIELD_NUMBER: _ClassVar[int]
    object: Object
    trial_id: str
    use_time: _timestamp_pb2.Timestamp
    uses: int
    words: str
    def __init__(self, words: _Optional[str] = ..., object: _Optional[_Union[Object, _Mapping]] = ..., uses: _Optional[int] = ..., trial_id: _Optional[str] = ..., use_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class Prior(_message.Message):
    __slots__ = ["encoder", "kind", "sha256"]
    ENCODER_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    SHA256_FIELD_NUMBER: _ClassVar[int]
    encoder: str
    kind: str
    sha256: str
    def __init__(self, kind: _Optional[str] = ..., sha256: _Optional[str] = ..., encoder: _Optional[str] = ...) -> None: ...

class Question(_message.Message):
    __slots__ = ["options", "text"]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    options: _containers.RepeatedCompositeFieldContainer[Option]
    text: str
    def __init__(self, text: _Optional[str] = ..., options: _Optional[_Iterable[_Union[Option, _Mapping]]] = ...) -> None: ...

class ResetSessionRequest(_message.Message):
    __slots__ = ["request_id", "session_id"]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    session_id: str
    def __init__(self, session_id: _Optional[str] = ..., request_id: _Optional[str] = ...) -> None: ...

class ResetSessionResponse(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class Session(_message.Message):
    __slots__ = ["active_time", "create_time", "events", "session_id"]
    ACTIVE_TIME_FIELD_NUMBER: _ClassVar[int]
    CREATE_TIME_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    active_time: _timestamp_pb2.Timestamp
    create_time: _timestamp_pb2.Timestamp
    events: int
    session_id: str
    def __init__(self, session_id: _Optional[str] = ..., events: _Optional[int] = ..., create_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., active_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class SpeakRequest(_message.Message):
    __slots__ = ["alternatives", "frames", "objects", "record", "request_id", "session_id", "target_id"]
    ALTERNATIVES_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    RECORD_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    TARGET_ID_FIELD_NUMBER: _ClassVar[int]
    alternatives: int
    frames: _containers.RepeatedScalarFieldContainer[bytes]
    objects: _containers.RepeatedCompositeFieldContainer[Object]
    record: bool
    request_id: str
    session_id: str
    target_id: str
    def __init__(self, session_id: _Optional[str] = ..., request_id: _Optional[str] = ..., objects: _Optional[_Iterable[_Union[Object, _Mapping]]] = ..., target_id: _Optional[str] = ..., alternatives: _Optional[int] = ..., record: bool = ..., frames: _Optional[_Iterable[bytes]] = ...) -> None: ...

class SpeakResponse(_message.Message):
    __slots__ = ["alternatives", "catching_up", "confusable_ids", "expire_time", "timings", "trial_id", "utterance"]
    ALTERNATIVES_FIELD_NUMBER: _ClassVar[int]
    CATCHING_UP_FIELD_NUMBER: _ClassVar[int]
    CONFUSABLE_IDS_FIELD_NUMBER: _ClassVar[int]
    EXPIRE_TIME_FIELD_NUMBER: _ClassVar[int]
    TIMINGS_FIELD_NUMBER: _ClassVar[int]
    TRIAL_ID_FIELD_NUMBER: _ClassVar[int]
    UTTERANCE_FIELD_NUMBER: _ClassVar[int]
    alternatives: _containers.RepeatedScalarFieldContainer[str]
    catching_up: bool
    confusable_ids: _containers.RepeatedScalarFieldContainer[str]
    expire_time: _timestamp_pb2.Timestamp
    timings: Timings
    trial_id: str
    utterance: str
    def __init__(self, utterance: _Optional[str] = ..., alternatives: _Optional[_Iterable[str]] = ..., trial_id: _Optional[str] = ..., expire_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., timings: _Optional[_Union[Timings, _Mapping]] = ..., confusable_ids: _Optional[_Iterable[str]] = ..., catching_up: bool = ...) -> None: ...

class TeachRequest(_message.Message):
    __slots__ = ["add", "frames", "name", "request_id", "session_id", "views"]
    ADD_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    VIEWS_FIELD_NUMBER: _ClassVar[int]
    add: bool
    frames: _containers.RepeatedScalarFieldContainer[bytes]
    name: str
    request_id: str
    session_id: str
    views: _containers.RepeatedCompositeFieldContainer[Object]
    def __init__(self, session_id: _Optional[str] = ..., request_id: _Optional[str] = ..., name: _Optional[str] = ..., views: _Optional[_Iterable[_Union[Object, _Mapping]]] = ..., frames: _Optional[_Iterable[bytes]] = ..., add: bool = ...) -> None: ...

class TeachResponse(_message.Message):
    __slots__ = ["event_number", "timings", "trial_id"]
    EVENT_NUMBER_FIELD_NUMBER: _ClassVar[int]
    TIMINGS_FIELD_NUMBER: _ClassVar[int]
    TRIAL_ID_FIELD_NUMBER: _ClassVar[int]
    event_number: int
    timings: Timings
    trial_id: str
    def __init__(self, trial_id: _Optional[str] = ..., event_number: _Optional[int] = ..., timings: _Optional[_Union[Timings, _Mapping]] = ...) -> None: ...

class Timings(_message.Message):
    __slots__ = ["catch_up_ms", "encode_ms", "model_ms", "queue_ms", "store_ms", "total_ms"]
    CATCH_UP_MS_FIELD_NUMBER: _ClassVar[int]
    ENCODE_MS_FIELD_NUMBER: _ClassVar[int]
    MODEL_MS_FIELD_NUMBER: _ClassVar[int]
    QUEUE_MS_FIELD_NUMBER: _ClassVar[int]
    STORE_MS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_MS_FIELD_NUMBER: _ClassVar[int]
    catch_up_ms: float
    encode_ms: float
    model_ms: float
    queue_ms: float
    store_ms: float
    total_ms: float
    def __init__(self, total_ms: _Optional[float] = ..., queue_ms: _Optional[float] = ..., encode_ms: _Optional[float] = ..., catch_up_ms: _Optional[float] = ..., model_ms: _Optional[float] = ..., store_ms: _Optional[float] = ...) -> None: ...

class UndoTrialRequest(_message.Message):
    __slots__ = ["request_id", "session_id", "trial_id"]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    TRIAL_ID_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    session_id: str
    trial_id: str
    def __init__(self, session_id: _Optional[str] = ..., request_id: _Optional[str] = ..., trial_id: _Optional[str] = ...) -> None: ...

class UndoTrialResponse(_message.Message):
    __slots__ = ["undone"]
    UNDONE_FIELD_NUMBER: _ClassVar[int]
    undone: bool
    def __init__(self, undone: bool = ...) -> None: ...

class Outcome(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Doubt(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class EventType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class ErrorReason(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
