"""Refuses what can't be sent at all, with the errors that the server would give."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import grpc

from lexpact_client.errors import InvalidArgumentError
from lexpact_client.limits import MAX_MESSAGE_BYTES

Message = TypeVar("Message")


def refusal(reason: str, message: str) -> InvalidArgumentError:
    return InvalidArgumentError(message, grpc.StatusCode.INVALID_ARGUMENT, reason)


def build(kind: Callable[..., Message], **fields: Any) -> Message:
    """A message whose fields hold the caller's text."""
    for name, value in fields.items():
        check_text(name, value)
    return kind(**fields)


def check_text(field: str, value: object) -> None:
    """Protobuf's own error names no field, and its type depends on the version."""
    if not isinstance(value, str):
        return
    try:
        value.encode()
    except UnicodeEncodeError as error:
        cause = f"it has a lone surrogate at position {error.start}"
        raise refusal("INVALID_FIELD", f"{field} is not valid Unicode: {cause}") from None


def check_size(request_bytes: int) -> None:
    if request_bytes > MAX_MESSAGE_BYTES:
        raise refusal(
            "LIMIT_EXCEEDED",
            f"the request has {request_bytes:,} bytes, and the limit is "
            f"{MAX_MESSAGE_BYTES // 2**20} MiB; with Pillow installed, large photos are shrunk",
        )


def check_api_key(api_key: str) -> None:
    """gRPC's own error would print the key."""
    if not (api_key.isascii() and api_key.isprintable()):
        raise refusal("INVALID_FIELD", "api_key has a character that is not printable ASCII")
