"""Decides who a caller is, what they may do, and how often."""

import random
import threading
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from lexpact.calls.requests import check_id
from lexpact.errors import OverloadedError, Reason, RefusedError
from lexpact.runtime.ticket import Ticket
from lexpact.server.keys import Grant, key_hash, read_keys
from lexpact.server.watched import Watched
from lexpact.store.records import SessionKey

_ANYONE = Grant(tenant="default", admin=True)  # on a server without keys
_CONVERSING = frozenset({"Speak", "Listen", "Feedback", "Info", "Teach", "Clarify", "UndoTrial"})
_BURST_SECONDS = 2

Metadata = Iterable[tuple[str, str | bytes]]


class Access:
    def __init__(self, keys: Path | None, tenant_rate: float) -> None:
        self.keys = Watched(lambda: read_keys(keys), keys) if keys else None
        self._rate = tenant_rate
        self._free_at: dict[str, float] = {}  # when each tenant's calls so far are paid off
        self._lock = threading.Lock()

    def grant(self, rpc: str, metadata: Metadata) -> Grant:
        if self.keys is None:
            return _ANYONE
        scheme, _, key = str(dict(metadata).get("authorization", "")).partition(" ")
        if scheme.lower() != "bearer":
            raise RefusedError(Reason.BAD_KEY, "send an API key, as `authorization: Bearer KEY`")
        if (grant := self.keys.value.get(key_hash(key.strip()))) is None:
            raise RefusedError(Reason.BAD_KEY, "the API key is unknown")
        if not grant.admin and rpc not in _CONVERSING:
            raise RefusedError(Reason.FORBIDDEN, f"{rpc} takes an admin key")
        return grant

    def charge(self, tenant: str) -> None:
        with self._lock:
            now = time.monotonic()
            free_at = max(self._free_at.get(tenant, now), now)
            if (early := free_at - now - _BURST_SECONDS) > 0:
                raise OverloadedError(early + random.uniform(0.05, 0.5), Reason.RATE_LIMITED)
            self._free_at[tenant] = free_at + 1 / self._rate


class Caller(NamedTuple):
    grant: Grant
    ticket: Ticket

    def session(self, session_id: str) -> SessionKey:
        check_id("session_id", session_id)
        if not session_id.startswith(self.grant.prefix):
            message = f"this key is limited to session ids that start with {self.grant.prefix!r}"
            raise RefusedError(Reason.FORBIDDEN, message)
        return SessionKey(self.grant.tenant, session_id)
