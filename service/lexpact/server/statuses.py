"""The one map from failures to gRPC statuses."""

from grpc import StatusCode

from lexpact.errors import OverloadedError, Reason, RefusedError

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
    Reason.OVERLOADED: StatusCode.RESOURCE_EXHAUSTED,
    Reason.RATE_LIMITED: StatusCode.RESOURCE_EXHAUSTED,
    Reason.STORE_FULL: StatusCode.RESOURCE_EXHAUSTED,
    Reason.BAD_KEY: StatusCode.UNAUTHENTICATED,
    Reason.FORBIDDEN: StatusCode.PERMISSION_DENIED,
    Reason.SESSION_NOT_FOUND: StatusCode.NOT_FOUND,
    Reason.SESSION_EXISTS: StatusCode.ALREADY_EXISTS,
    Reason.BAD_EXPORT: StatusCode.INVALID_ARGUMENT,
    Reason.INTERNAL: StatusCode.INTERNAL,
    Reason.UNKNOWN_IMAGE: StatusCode.FAILED_PRECONDITION,
    Reason.WRONG_TRIAL: StatusCode.FAILED_PRECONDITION,
}


def trailers(error: RefusedError) -> list[tuple[str, str]]:
    found = [("lexpact-error-reason", f"ERROR_REASON_{error.reason.name}")]
    if isinstance(error, OverloadedError):  # gRPC's own retries heed this one
        found.append(("grpc-retry-pushback-ms", str(round(1000 * error.retry_after))))
    return found
