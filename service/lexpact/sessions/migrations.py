"""Creates a store, or brings an older one to the current format, in the caller's transaction."""

import sqlalchemy as sql

from lexpact.errors import LexpactError
from lexpact.sessions.schema import FORMAT_VERSION, metadata, store_format

# From each format to the next. They are spelt out, since schema.py will move on.
_STEPS = {
    1: [  # only SQLite ever had this format
        "ALTER TABLE trials ADD COLUMN guess INTEGER",
        "ALTER TABLE trials ADD COLUMN purge_at DOUBLE",
        """UPDATE trials SET purge_at = expires_at WHERE NOT EXISTS (
            SELECT 1 FROM events WHERE (events.tenant, events.session_id, events.trial_id)
            = (trials.tenant, trials.session_id, trials.trial_id))""",
        "ALTER TABLE trial_objects ADD COLUMN repetition INTEGER",
        "DELETE FROM snapshots",  # no later release has their fingerprints
        "ALTER TABLE snapshots ADD COLUMN created_at DOUBLE",
        """CREATE TABLE deletions (
            tenant TEXT NOT NULL, request_hash TEXT NOT NULL, created_at DOUBLE NOT NULL,
            PRIMARY KEY (tenant, request_hash))""",
        "CREATE INDEX ix_sessions_active_at ON sessions (active_at)",
        "CREATE INDEX ix_trials_purge_at ON trials (purge_at)",
        "CREATE INDEX ix_receipts_created_at ON receipts (created_at)",
        "CREATE INDEX ix_snapshots_created_at ON snapshots (created_at)",
    ],
    2: [
        "ALTER TABLE trials ADD COLUMN point TEXT",
        "ALTER TABLE trials ADD COLUMN mended TEXT",
        "ALTER TABLE trials ADD COLUMN belief TEXT",
        """CREATE TABLE uploads (
            tenant TEXT NOT NULL, digest TEXT NOT NULL, upload TEXT NOT NULL,
            PRIMARY KEY (tenant, digest, upload),
            FOREIGN KEY (tenant, digest) REFERENCES looks (tenant, digest) ON DELETE CASCADE)""",
        "CREATE INDEX uploads_by_hash ON uploads (tenant, upload)",
        # Speak and Listen now hash their requests in another way. A retry opens a new trial.
        "DELETE FROM receipts WHERE substr(reply, 1, 8) IN ('{\"outcom', '{\"uttera')",
    ],
    3: [  # a trial's words are read again from its utterance
        "ALTER TABLE trials DROP COLUMN point",
        "ALTER TABLE trials DROP COLUMN mended",
    ],
}


def migrate(connection: sql.Connection) -> bool:
    """Returns whether the store had an older format. A newer or foreign one is left untouched."""
    tables = sql.inspect(connection).get_table_names()
    if not tables:
        metadata.create_all(connection)
        connection.execute(store_format.insert(), {"version": FORMAT_VERSION})
    elif store_format.name not in tables:
        raise LexpactError("it is another program's database, not a Lexpact store.")
    found = connection.scalar(store_format.select())
    if found == FORMAT_VERSION:
        return False
    if found not in _STEPS:
        raise LexpactError(f"it has format {found}; this release reads up to {FORMAT_VERSION}.")
    for version in range(found, FORMAT_VERSION):
        for statement in _STEPS[version]:
            connection.exec_driver_sql(statement)
    connection.execute(store_format.update().values(version=FORMAT_VERSION))
    return True
