"""The SQL schema. It uses nothing that SQLite and PostgreSQL don't share."""

from sqlalchemy import (
    BigInteger,
    Column,
    Double,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)
from sqlalchemy.sql.schema import SchemaItem

FORMAT_VERSION = 4  # see migrations/

metadata = MetaData()


def _table(name: str, keys: list[str], *rest: SchemaItem, parent: Table | None = None) -> Table:
    """A table whose key starts with the tenant, or with that of the parent that owns its rows."""
    inherited = [column.name for column in parent.primary_key] if parent is not None else ["tenant"]
    columns = [Column(key, Text, primary_key=True) for key in inherited + keys]
    if parent is not None:
        rest += (ForeignKeyConstraint(inherited, list(parent.primary_key), ondelete="CASCADE"),)
    return Table(name, metadata, *columns, *rest)


store_format = Table("store_format", metadata, Column("version", Integer, primary_key=True))

# Times are seconds since 1970, in UTC.
sessions = _table(
    "sessions",
    ["log_id"],
    Column("last_event", BigInteger, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("active_at", Double, nullable=False, index=True),
    Column("session_id", Text),  # null while the log is imported or erased
    Index("sessions_by_id", "tenant", "session_id", unique=True),
)
looks = _table(
    "looks",
    ["digest"],
    Column("kind", Text, nullable=False),
    Column("content", LargeBinary, nullable=False),
)
vectors = _table(
    "vectors", ["encoder"], Column("vector", LargeBinary, nullable=False), parent=looks
)
uploads = _table(  # what callers sent, by its hash and box
    "uploads", ["upload"], Index("uploads_by_hash", "tenant", "upload"), parent=looks
)
trials = _table(
    "trials",
    ["trial_id"],
    Column("role", Text, nullable=False),
    Column("kind", Text),
    Column("utterance", Text, nullable=False),
    Column("target", Integer),
    Column("created_at", Double, nullable=False),
    Column("expires_at", Double, nullable=False),
    Column("guess", Integer),
    Column("purge_at", Double, index=True),  # null once it has feedback
    Column("belief", Text),
    parent=sessions,
)
trial_objects = _table(
    "trial_objects",
    [],
    Column("position", Integer, primary_key=True),
    Column("object_id", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("repetition", Integer),
    ForeignKeyConstraint(["tenant", "digest"], list(looks.primary_key)),
    Index("trial_objects_by_look", "tenant", "digest"),
    parent=trials,
)
events = _table(
    "events",
    [],
    Column("number", BigInteger, primary_key=True),
    Column("type", Text, nullable=False),
    Column("trial_id", Text),
    Column("details", Text, nullable=False),  # JSON: the other fields of records.Event
    Column("created_at", Double, nullable=False),
    Index("events_by_trial", "tenant", "log_id", "trial_id"),
    parent=sessions,
)
receipts = _table(
    "receipts",
    ["request_id"],
    Column("request_hash", Text, nullable=False),
    Column("reply", Text, nullable=False),
    Column("created_at", Double, nullable=False, index=True),
    parent=sessions,
)
deletions = _table("deletions", ["request_hash"], Column("created_at", Double, nullable=False))
snapshots = _table(
    "snapshots",
    ["fingerprint"],
    Column("event_number", BigInteger, primary_key=True),
    Column("sha256", Text, nullable=False),
    Column("weights", LargeBinary, nullable=False),  # safetensors
    Column("created_at", Double, nullable=False, index=True),
    parent=sessions,
)
