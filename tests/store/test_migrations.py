"""What a released server stored opens whole."""

import shutil
import sqlite3

import pytest
import sqlalchemy as sql
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from helpers import COLORS, FIXTURES, engine_of, query, store_url, thumbnails
from lexpact.errors import LexpactError
from lexpact.store.database import Database
from lexpact.store.migrations import OLDEST_FORMAT
from lexpact.store.schema import FORMAT_VERSION, metadata
from lexpact_client import Color


def restore(fixture, store, folder):
    """For PostgreSQL, the fixture's tables and rows are copied."""
    copy = folder / "store.db"
    shutil.copy(FIXTURES / fixture, copy)
    if store == copy:
        return
    tables, source = sql.MetaData(), engine_of(copy)
    tables.reflect(source)
    for column in (column for table in tables.tables.values() for column in table.columns):
        column.type = column.type.as_generic()
    with source.connect() as old, engine_of(store).begin() as new:
        tables.create_all(new)
        for table in tables.sorted_tables:
            if rows := old.execute(table.select()).mappings().all():
                new.execute(table.insert(), rows)


@pytest.mark.parametrize("version", range(OLDEST_FORMAT, FORMAT_VERSION + 1))
def test_a_store_of_each_format_opens_whole(serve, store, photos, tmp_path, version):
    """Each has a corrected name, a colour's name and a miss."""
    restore(f"store-{version}.db", store, tmp_path)
    objects, colors = thumbnails(photos), {"a": Color.hex("#36c"), "b": Color.hex("#c33")}
    with serve(store) as client:
        session = client.session("partner")
        assert session.listen("my zorvex", objects).choice == "coffee"
        assert session.listen("blorp", colors).choice == "a"
        assert "cat" in session.speak("cat", objects).utterance
        assert len(list(session.history())) == 5
        assert [(each.id, each.events) for each in client.sessions()] == [("partner", 5)]
        assert len(query(store, "SELECT 1 FROM trials WHERE purge_at IS NULL")) == 3
        assert session.delete()
        assert query(store, "SELECT count(*) FROM looks") == [(0,)]
    with engine_of(store).connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_format_3s_names_are_read_again_from_the_whole_utterances(serve, store, photos, tmp_path):
    """0.4.0 kept "in the morning", "kitten" and "the other one", and had lost a room."""
    restore("store-3-sentences.db", store, tmp_path)
    objects = thumbnails(photos)
    names = {"the pills i need in the morning": "coffee", "kitteh": "cat", "my zorvex": "cat"}
    rooms = {"room 12 bed 3": "red", "room 3 bed 12": "teal"}
    with serve(store) as client:
        session = client.session("partner")
        assert {pact.words for pact in session.pacts()} == {*names, *rooms}
        for meant, shown in ((names, objects), (rooms, COLORS)):
            assert {n: session.listen(n, shown, record=False).choice for n in meant} == meant
        ((left_open,),) = query(store, "SELECT trial_id FROM trials WHERE purge_at IS NOT NULL")
        session.feedback(heard := session.clarify(left_open, "the cat"), target=heard.choice)
        assert session.listen("my blorp", objects).choice == "cat"
        assert session.forget("the pills i need in the morning") == 1


def test_a_migration_that_fails_leaves_the_old_format(store, tmp_path):
    restore("store-3.db", store, tmp_path)
    query(store, "CREATE INDEX sessions_by_id ON events (number)")
    with pytest.raises(LexpactError, match="sessions_by_id"):
        Database(store_url(store))
    assert query(store, "SELECT version FROM store_format") == [(3,)]
    assert len(query(store, "SELECT session_id, point FROM trials")) == 3


def test_an_old_sqlite_is_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(LexpactError, match=r"3\.35"):
        Database(store_url(tmp_path / "store.db"))
