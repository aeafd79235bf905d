"""PostgreSQL as clusters run it: with a standby, and behind a pooler."""

from contextlib import closing

import pytest

from helpers import COLORS, query, teach, thumbnails, wait_until
from load import Load
from services import Postgres, http_status

pytestmark = pytest.mark.ci


@pytest.fixture
def pair():
    """A primary, its synchronous standby, and a URL that names the standby first."""
    with closing(Postgres()) as primary:
        name = primary.new_store().rpartition("/")[2]
        with closing(Postgres(standby_of=primary)) as standby:
            primary.set("synchronous_standby_names", "*")
            wait_until(
                lambda: primary.run("SELECT sync_state FROM pg_stat_replication") == ["sync"]
            )
            hosts = f"127.0.0.1:{standby.port},127.0.0.1:{primary.port}"
            yield primary, standby, f"postgresql://lexpact@{hosts}/{name}"


def test_a_standby_is_promoted_under_load_and_nothing_is_lost(serve, pair, photos):
    primary, standby, store = pair
    with serve(store) as client:
        load = Load(client.addresses.grpc, thumbnails(photos))
        with load.running(sessions=3, timeout=120, retry_for=120):
            wait_until(lambda: load.count > 15)
            primary.crash()
            standby.promote()
            goal = load.count + 15
            wait_until(lambda: load.count > goal)
        load.check(f"postgresql://lexpact@127.0.0.1:{standby.port}/{store.split('/')[-1]}", serve)


def test_a_node_that_turns_read_only_is_left_and_the_server_is_not_ready(serve, pair):
    primary, standby, store = pair
    with serve(store) as client:
        ready = client.addresses.metrics.replace("metrics", "readyz")
        teach(session := client.session("a"), "my zorvex", COLORS, "teal")
        primary.set("default_transaction_read_only", "on")  # its connections stay open
        wait_until(lambda: http_status(ready) == 503)
        standby.promote()
        wait_until(lambda: http_status(ready) == 200)
        teach(session, "blorp", COLORS, "red")
        assert [pact.words for pact in session.pacts()] == ["blorp", "my zorvex"]


def test_nothing_is_left_on_a_poolers_connections(serve, pgbouncer):
    store = pgbouncer.new_store()
    with serve(store) as client:
        for turn in range(12):  # psycopg would prepare a statement at its sixth use
            teach(client.session("a"), f"shade {turn}", COLORS, "red")
        assert query(store, "SELECT count(*) FROM pg_prepared_statements") == [(0,)]
        assert query(store, "SHOW lock_timeout") == [("0",)]
