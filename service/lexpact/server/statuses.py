"""The one map from failures to gRPC statuses."""

from grpc import StatusCode

from lexpact.errors import Reason

REASON_TRAILER = "lexpact-error-reason"

STATUS_OF = {
    Reason.INVALID_FIELD: StatusCode.INVALID_ARGUMENT,
    Reason.BAD_IMAGE: StatusCode.INVALID_ARGUMENT,
    Reason.EMPTY_TEXT: StatusCode.INVALID_ARGUMENT,
    Reason.LIMIT_EXCEEDED: StatusCode.INVALID_ARGUMENT,
    Reason.DUPLICATE_OBJECT: StatusCode.INVALID_ARGUMENT,
    Reason.OBJECT_NOT_IN_CONTEXT: StatusCode.INVALID_ARGUMENT,
    Reason.MIXED_KINDS: StatusCode.INVALID_ARGUMENT,
    Reason.TRIAL_NOT_FOUND: StatusCode.NOT_FOUND,
    Reason.TRIAL_EXPIRED: StatusCode.FAILED_PRECONDITION,
    Reason.CONTRADICTORY_FEEDBACK: StatusCode.FAILED_PRECONDITION,
    Reason.REQUEST_ID_REUSED: StatusCode.ALREADY_EXISTS,
    Reason.STORE_UNAVAILABLE: StatusCode.UNAVAILABLE,
}
