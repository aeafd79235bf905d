"""Parts of statements that several tables need."""

from functools import cache

import sqlalchemy as sql
from sqlalchemy.dialects import postgresql, sqlite


def of_log(table: sql.Table) -> sql.ColumnElement[bool]:
    """Takes its values from `LogKey.bound`."""
    tenant = table.c.tenant == sql.bindparam("of_tenant")
    return tenant & (table.c.log_id == sql.bindparam("of_log"))


@cache
def upsert(
    dialect: str, table: sql.Table, *changed: str, key: tuple[str, ...] | None = None
) -> sql.Insert:
    """Inserts a row, or sets only these columns of the one that has its key."""
    insert = postgresql.insert(table) if dialect == "postgresql" else sqlite.insert(table)
    if not changed:
        return insert.on_conflict_do_nothing()
    changes = {name: insert.excluded[name] for name in changed}
    return insert.on_conflict_do_update(
        index_elements=key or table.primary_key.columns.keys(), set_=changes
    )
