"""Removes what has expired or was discarded, from the store and from its files."""

import logging
import threading
import time
from functools import partial

from lexpact.store.database import Connection, Database
from lexpact.store.erasing import Cutoffs, erase_discarded, erase_expired

logger = logging.getLogger(__name__)

_LEAST_RECEIPT_SECONDS = _ABANDONED_SECONDS = 3600
_ROLLBACK_SECONDS = 7 * 24 * 3600  # for which another release's snapshots are kept
_CALL_SECONDS = 20  # that a call spends on erasing, well within the usual deadline
_SCRUB_PAUSES = (0, 0.05, 0.1, 0.2, 0.4)  # seconds; the server's own readers are soon done


class Janitor:
    def __init__(
        self, database: Database, fingerprint: str, trial_ttl: float, retention: float | None
    ) -> None:
        """An idle session is kept for `retention` seconds, or for ever."""
        self._database, self._fingerprint = database, fingerprint
        self._trial_ttl, self._retention = trial_ttl, retention
        self._lock = threading.Lock()
        self._swept = False  # whether this round of sweeping has erased anything
        self.owes_scrub = True  # the last server may have stopped before it could

    def sweep(self) -> bool:
        """Does a small part of the work. Returns whether there is more."""
        now = time.time()
        before = Cutoffs(
            trials=now,
            receipts=now - max(self._trial_ttl, _LEAST_RECEIPT_SECONDS),
            imports=now - _ABANDONED_SECONDS,
            other_snapshots=now - _ROLLBACK_SECONDS,
            sessions=now - (self._retention or now),
        )

        def step(connection: Connection) -> bool:
            if found := erase_expired(connection, before, self._fingerprint):
                self._swept = True
            return found

        if self._database.write_slice(step):
            return True
        swept, self._swept = self._swept, False
        self._scrub(anew=swept)
        return False

    def erase_discarded(self, tenant: str) -> None:
        """If this is cut short, the next sweep finishes it."""
        if not self._database.write_in_slices(
            partial(erase_discarded, tenant=tenant), _CALL_SECONDS
        ):
            return
        for pause in _SCRUB_PAUSES:
            time.sleep(pause)
            if self._scrub(anew=not pause):
                return
        logger.warning("Another program is reading the store. What was erased goes when it ends.")

    def scrub_if_owed(self) -> None:
        self._scrub(anew=False)

    def _scrub(self, anew: bool) -> bool:
        with self._lock:
            self.owes_scrub |= anew
            self.owes_scrub = self.owes_scrub and not self._database.scrub()
            return not self.owes_scrub
