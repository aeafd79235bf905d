"""The log is the truth, and the weights are a cache of it."""

import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from helpers import (
    COLORS,
    another_view,
    chances,
    metric,
    query,
    row_counts,
    store_url,
    teach,
)
from lexpact.errors import LexpactError
from lexpact.store.database import Database
from lexpact_client import Object, UnavailableError


def play(session, photos):
    keyed = photos | {"cat": Object(photos["cat"], key="chip-7")}
    teach(session, "my zorvex on the desk", keyed, "cat")
    session.feedback(session.speak("coffee", photos), selected="coffee")
    session.feedback(session.listen("blorp", COLORS), not_these="red")


def answers(session, photos):
    keyed = photos | {"astronaut": Object(photos["astronaut"], key="chip-7")}
    said = session.speak("coffee", photos, alternatives=2, record=False)
    return (
        chances(session, "zorvex", keyed),
        chances(session, "blorp", COLORS),
        said.utterance,
        said.alternatives,
    )


def updates(client):
    return metric(client, "lexpact_update_seconds_count")


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_restarted_or_rebuilt_session_answers_as_before(serve, store, photos, preset):
    with serve(store, preset=preset) as client:
        untaught = answers(client.session("a"), photos)
        play(client.session("a"), photos)
        before = answers(client.session("a"), photos)
    assert before != untaught

    with serve(store, preset=preset) as client:
        assert answers(client.session("a"), photos) == before
        assert updates(client) == 0  # it came from the snapshot
        teach(client.session("a"), "the mug", photos, "coffee")
        continued = answers(client.session("a"), photos)

    query(store, "DELETE FROM snapshots")
    with serve(store, preset=preset) as client:
        assert answers(client.session("a"), photos) == continued
        assert updates(client) == 4


def test_an_evicted_session_answers_and_learns_as_a_warm_one(serve, session, store, photos):
    warm = session
    play(warm, photos)
    with serve(store, cache_mb=0) as forgetful:
        play(forgetful.session("a"), photos)
        assert answers(forgetful.session("a"), photos) == answers(warm, photos)
        assert updates(forgetful) == 3
    assert len(query(store, "SELECT 1 FROM snapshots")) == 2


def test_the_cache_stays_within_its_bytes(serve, store, photos):
    with serve(store, cache_mb=1) as client:
        for number in range(30):
            teach(client.session(str(number)), "my zorvex", photos, "cat")
            chances(client.session(str(number)), "my zorvex", photos)
        assert 0 < metric(client, "lexpact_cache_bytes") <= 2**20
        assert metric(client, "lexpact_warm_sessions") < 30


@pytest.mark.parametrize("damage", ["UPDATE snapshots SET weights = 'rot'", "DELETE FROM vectors"])
def test_what_can_be_computed_again_is(serve, store, photos, damage):
    with serve(store) as client:
        play(client.session("a"), photos)
        before = answers(client.session("a"), photos)
    query(store, damage)
    with serve(store) as client:
        assert answers(client.session("a"), photos)[0] == pytest.approx(before[0], abs=1e-3)


def test_a_correction_reaches_behind_a_snapshot(serve, session, store, photos):
    with serve(store) as first:
        heard = teach(first.session("a"), "my zorvex", photos, "cat")
        teach(first.session("a"), "the bike", photos, "motorcycle")
        answers(first.session("a"), photos)
    never_wrong = session
    teach(never_wrong, "the bike", photos, "motorcycle")
    teach(never_wrong, "my zorvex", photos, "coffee")
    with serve(store) as second:
        second.session("a").feedback(heard, target="coffee", replace=True)
        assert answers(second.session("a"), photos) == answers(never_wrong, photos)


def test_another_preset_rebuilds_the_pacts_from_the_log(serve, store, photos):
    with serve(store, preset="paper") as client:
        teach(client.session("a"), "my zorvex", photos, "coffee")
        chances(client.session("a"), "zorvex", photos)
    with serve(store) as client:
        assert client.session("a").listen("my zorvex", photos).choice == "coffee"
    assert len(query(store, "SELECT DISTINCT fingerprint FROM snapshots")) == 2


def test_two_servers_on_one_store_never_answer_from_stale_weights(serve, store, photos):
    with serve(store) as one, serve(store) as other:
        here, there = one.session("a"), other.session("a")
        for name, target in (("my zorvex", "cat"), ("blorp", "coffee")):
            there.feedback(here.listen(name, photos), target=target)
            assert chances(here, name, photos) == chances(there, name, photos)
            assert here.listen(name, photos).choice == target


@pytest.mark.parametrize("name", ["client", "paper_client"])
def test_training_one_session_changes_no_other(request, name, photos):
    server = request.getfixturevalue(name)
    trained, bystander, newcomer = map(server.session, ("trained", "beside", "untrained"))
    teach(bystander, "my zorvex", photos, "coffee")
    before = answers(bystander, photos), answers(newcomer, photos)
    play(trained, photos)
    assert answers(trained, photos) not in before
    assert (answers(bystander, photos), answers(newcomer, photos)) == before


def test_sessions_that_play_at_once_end_as_one_that_played_alone(client, photos):
    def played(name):
        play(client.session(name), photos)
        return answers(client.session(name), photos)

    alone = played("alone")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(played, "wxyz")) == [alone] * 4


def test_an_unrecorded_call_writes_nothing(serve, store, photos):
    with serve(store) as client:
        empty = row_counts(store)
        heard = client.session("a").listen(
            "a cat", {"it": another_view(photos["cat"])}, record=False
        )
        said = client.session("a").speak("cat", photos, record=False)
        assert {heard.trial_id, heard.expires_at, said.trial_id, said.expires_at} == {None}
        assert row_counts(store) == empty


def test_a_photo_is_stored_once_in_a_private_file(serve, store, photos):
    with serve(store) as client:
        for name in "ab":
            client.session(name).listen("a cat", {"x": photos["cat"], "y": photos["cat"]})
    assert row_counts(store)["looks"] == 1
    assert not isinstance(store, Path) or stat.S_IMODE(store.stat().st_mode) == 0o600


def test_two_servers_that_race_on_one_session_never_fork_it(serve, store):
    def racer(client):
        session, numbers = client.session("a"), []
        for turn in range(10):  # both send the very same requests
            heard = session.listen(f"shade {turn}", COLORS, request_id=f"listen {turn}")
            numbers.append(session.feedback(heard, target="red", request_id=str(turn)).event_number)
        return numbers, chances(session, "shade", COLORS)

    with serve(store) as one, serve(store) as other, ThreadPoolExecutor(4) as pool:
        first, *rest = pool.map(racer, [one, other] * 2)
    assert rest == [first] * 3 and first[0] == list(range(1, 11))
    assert row_counts(store)["trials"] == 10


def test_a_failing_store_is_never_acknowledged(serve, store, photos):
    with serve(store) as client:
        session = client.session("a")
        heard = session.listen("my zorvex", photos)
        query(store, "ALTER TABLE events RENAME TO hidden")
        with pytest.raises(UnavailableError) as caught:
            session.feedback(heard, target="cat")
        assert caught.value.reason == "STORE_UNAVAILABLE"
        query(store, "ALTER TABLE hidden RENAME TO events")
        assert session.feedback(heard, target="cat").event_number == 1


def contents(store):
    if isinstance(store, Path):
        return store.read_bytes()
    return query(store, "SELECT relname, xmin FROM pg_class ORDER BY oid"), query(
        store, "TABLE sessions"
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("UPDATE store_format SET version = 99", "format 99"),
        ("UPDATE store_format SET version = 2", "format 2"),
        ("DROP TABLE store_format", "another program"),
    ],
)
def test_a_newer_or_foreign_store_is_refused_untouched(store, change, message):
    Database(store_url(store)).close()
    query(store, change)
    content = contents(store)
    with pytest.raises(LexpactError, match=message):
        Database(store_url(store))
    assert contents(store) == content
