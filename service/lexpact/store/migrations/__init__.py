"""Creates a store, or brings an older one to the current format, in the caller's transaction.

Each file in `versions` is an Alembic revision whose id is the format that it leads to.
"""

from pathlib import Path

import sqlalchemy as sql

from lexpact.errors import LexpactError
from lexpact.store.schema import FORMAT_VERSION, metadata, store_format

OLDEST_FORMAT = 3


def migrate(connection: sql.Connection) -> None:
    """A newer or foreign store is left untouched."""
    tables = sql.inspect(connection).get_table_names()
    if not tables:
        metadata.create_all(connection)
        connection.execute(store_format.insert(), {"version": FORMAT_VERSION})
    elif store_format.name not in tables:
        raise LexpactError("it is another program's database, not a Lexpact store.")
    found = connection.scalar(store_format.select()) or 0
    if not OLDEST_FORMAT <= found <= FORMAT_VERSION:
        known = f"{OLDEST_FORMAT} to {FORMAT_VERSION}"
        raise LexpactError(f"it has format {found}; this release reads {known}.")
    if found < FORMAT_VERSION:
        _upgrade(connection, found)
        # Every release reads this table, and so can say why it refuses a newer store.
        connection.execute(store_format.update().values(version=FORMAT_VERSION))


def _upgrade(connection: sql.Connection, found: int) -> None:
    from alembic.migration import MigrationContext  # slow, and seldom needed
    from alembic.operations import Operations
    from alembic.script import ScriptDirectory

    newest_first = list(ScriptDirectory(str(Path(__file__).parent)).walk_revisions())
    with Operations.context(MigrationContext.configure(connection)):
        for script in reversed(newest_first):
            if int(script.revision) > found:
                script.module.upgrade()
