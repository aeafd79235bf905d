"""The Python SDK of Lexpact."""

from lexpact_client.channels import Tls
from lexpact_client.client import AsyncClient, Client
from lexpact_client.errors import (
    AccessError,
    DeadlineExceededError,
    FailedPreconditionError,
    InvalidArgumentError,
    LexpactError,
    NotFoundError,
    OverloadedError,
    UnavailableError,
)
from lexpact_client.listings import Event, Pact, Pacts, SessionInfo
from lexpact_client.objects import Color, Object, Objects, in_frame
from lexpact_client.results import Doubt, Heard, Info, Outcome, Question, Receipt, Said, Taught
from lexpact_client.session import AsyncSession, Session

MATCH, UNSURE, NO_MATCH = Outcome.MATCH, Outcome.UNSURE, Outcome.NO_MATCH

__all__ = [
    "MATCH",
    "NO_MATCH",
    "UNSURE",
    "AccessError",
    "AsyncClient",
    "AsyncSession",
    "Client",
    "Color",
    "DeadlineExceededError",
    "Doubt",
    "Event",
    "FailedPreconditionError",
    "Heard",
    "Info",
    "InvalidArgumentError",
    "LexpactError",
    "NotFoundError",
    "Object",
    "Objects",
    "Outcome",
    "OverloadedError",
    "Pact",
    "Pacts",
    "Question",
    "Receipt",
    "Said",
    "Session",
    "SessionInfo",
    "Taught",
    "Tls",
    "UnavailableError",
    "in_frame",
]
