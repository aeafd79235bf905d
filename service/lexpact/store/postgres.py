"""What is particular to PostgreSQL.

Nothing here outlasts a transaction, since a pooler may give the next one another connection.
"""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sql
from psycopg import ProgrammingError
from psycopg.conninfo import conninfo_to_dict
from psycopg.errors import ReadOnlySqlTransaction
from sqlalchemy.exc import DBAPIError, OperationalError

from lexpact.store.migrations import migrate

logger = logging.getLogger(__name__)

_CONNECTIONS = 8  # from one replica
_DEFAULTS = {
    "target_session_attrs": "read-write",
    # Without these, a store that stops answering would hold each call for minutes.
    "connect_timeout": "5",
    "tcp_user_timeout": "10000",
    "keepalives_idle": "5",
}
_BEFORE_WRITING = """
    SELECT set_config('lock_timeout', '30s', true),
        set_config('idle_in_transaction_session_timeout', '30s', true),
        CASE current_setting('synchronous_commit')
            WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END
"""
_SEVERAL_HOSTS = re.compile(r"(\w+://(?:.*@)?)([^@/?]*,[^@/?]*)([/?][^@]*)?")


class Postgres:
    slice_seconds = 0.0, 0.0  # a step takes its locks in order; two together might deadlock

    def __init__(self, url: str, wait_seconds: float) -> None:
        parsed, self._wait_seconds = _parsed(url), wait_seconds
        self.engine = sql.create_engine(
            parsed.set(drivername="postgresql+psycopg", query=_DEFAULTS | dict(parsed.query)),
            connect_args={"prepare_threshold": None},
            isolation_level="READ COMMITTED",  # after a lock, a statement sees its holder's work
            pool_size=_CONNECTIONS,
            max_overflow=0,
            pool_timeout=10,
            hide_parameters=True,
        )
        sql.event.listen(self.engine, "handle_error", _leave_a_standby)

    def prepare(self) -> None:
        self._await()
        with self.writing() as connection:  # replicas may start at once
            connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('lexpact'))")
            migrate(connection)

    @contextmanager
    def writing(self) -> Iterator[sql.Connection]:
        with self.engine.begin() as connection:
            connection.exec_driver_sql(_BEFORE_WRITING)
            yield connection

    def takes_writes(self, connection: sql.Connection) -> bool:
        if connection.exec_driver_sql("SHOW transaction_read_only").scalar() == "off":
            return True
        self.engine.dispose()  # new connections look for the primary
        connection.invalidate()
        return False

    def scrub(self) -> bool:
        """That is for the database's own vacuum."""
        return True

    def _await(self) -> None:
        until = time.monotonic() + self._wait_seconds
        while True:
            try:
                return self.engine.connect().close()
            except OperationalError as error:
                if time.monotonic() >= until:
                    raise
                logger.warning("Waiting for the store: %s", cause_of(error))
                time.sleep(2)


def cause_of(error: DBAPIError) -> str:
    """PostgreSQL's further lines may quote a row."""
    return str(error.orig).partition("\n")[0]


def _parsed(url: str) -> sql.URL:
    """SQLAlchemy takes libpq's `host:port,host:port` only as parameters."""
    if not (several := _SEVERAL_HOSTS.fullmatch(url)):
        return sql.make_url(url)
    start, hosts, end = several.groups("")
    try:
        places = {k: str(v) for k, v in conninfo_to_dict(f"postgresql://{hosts}").items()}
    except ProgrammingError as error:
        raise ValueError("its hosts can't be read") from error
    return sql.make_url(start + end).update_query_dict(places)


def _leave_a_standby(context: sql.engine.ExceptionContext) -> None:
    """As after a lost connection, the whole pool connects anew."""
    if isinstance(context.original_exception, ReadOnlySqlTransaction):
        context.is_disconnect = True
