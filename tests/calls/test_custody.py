"""A partner's data is theirs: to see, take back, take along and have erased."""

import json
import random
import stat
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from helpers import (
    COLORS,
    FIXTURES,
    chances,
    lexpact,
    long_export,
    metric,
    query,
    row_counts,
    store_url,
    teach,
    thumbnails,
    wait_until,
)
from lexpact import limits
from lexpact.agent.agent import Agent
from lexpact.runtime.janitor import Janitor
from lexpact.store.database import Database
from lexpact_client import (
    Color,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    Object,
)

EXPORT = FIXTURES / "export-2.jsonl"


def play(session, pictures):
    teach(session, "My Zorvex!", pictures | {"cat": Object(pictures["cat"], "chip-7")}, "cat")
    wrong = teach(session, "the blørp mug", pictures, "cat")
    session.feedback(wrong, target="coffee", replace=True)
    session.feedback(session.speak("cat", pictures), selected="coffee")
    heard = session.listen("quux", COLORS)
    session.feedback(heard, not_these="red")
    session.feedback(heard, target="teal", utterance="the quuxy one")
    session.feedback(session.listen("nothing here", {}), none_of_them=True)


def answers(session, pictures):
    said = session.speak("cat", pictures, alternatives=2, record=False)
    heard = [chances(session, "zorvex mug", pictures), chances(session, "quuxy", COLORS)]
    return heard, said.utterance, said.alternatives


@pytest.fixture(scope="module")
def pictures(photos):
    return thumbnails(photos)


def test_lists_show_sessions_pacts_and_history_across_pages(serve, store, pictures, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PAGE_SIZE", 2)
    with serve(store) as client:
        play(session := client.session("a_%"), pictures)
        teach(session, "could you get my zorvex", {"it": Object(pictures["cat"], "chip-7")}, "it")
        for name in ("A_%", "ab", "b", "é"):
            client.session(name).listen("red", COLORS)

        assert sorted(s.id for s in client.sessions()) == ["A_%", "a_%", "ab", "b", "é"]
        (listed,) = client.sessions("a_")
        assert (listed.id, listed.events) == ("a_%", 10)
        assert datetime.now(UTC) - timedelta(minutes=5) < listed.created_at < listed.active_at

        zorvex, quuxy, mug = session.pacts(photos=True)
        assert (zorvex.words, zorvex.key, zorvex.uses) == ("my zorvex", "chip-7", 2)
        assert vars(quuxy.appearance) == pytest.approx(vars(COLORS["teal"]))
        assert (mug.object_id, mug.appearance[:2]) == ("coffee", b"\xff\xd8")
        assert next(iter(session.pacts())).appearance is None

        history = list(session.history())
        assert [e.number for e in history] == list(range(1, 11))
        assert [e.number for e in history if e.undone] == [2, 6]
        assert (history[0].utterance, history[0].object_id) == ("my zorvex!", "cat")
        assert (history[2].type, history[4].target, history[5].not_these) == (
            "UNDO",
            "cat",
            ["red"],
        )
        for look in (lambda s: s.pacts(), lambda s: list(s.history()), lambda s: s.reset()):
            with pytest.raises(NotFoundError):
                look(client.session("nobody"))


def test_undo_and_forget_leave_what_never_hearing_it_would(serve, store, pictures):
    with serve(store) as client:
        session, clean = client.session("a"), client.session("b")
        teach(session, "my meds", pictures, "coffee")
        mistake = teach(session, "my zorvex", pictures, "coffee")
        for each in (session, clean):
            teach(each, "the medsy cat", pictures, "cat")
        teach(session, "Get the MEDS, please", pictures, "coffee")
        assert answers(session, pictures) != answers(clean, pictures)

        assert [session.undo(mistake), session.undo(mistake)] == [True, False]
        assert [session.forget("my meds", request_id="r") for _ in range(2)] == [2, 2]
        assert session.forget("my meds") == 0
        assert answers(session, pictures) == answers(clean, pictures)
        with pytest.raises(NotFoundError):
            clean.undo(mistake)


def test_export_delete_import_gives_the_same_answers(serve, store, pictures, tmp_path):
    file = tmp_path / "partner.jsonl"
    with serve(store) as client:
        play(session := client.session("a"), pictures)
        before, history = answers(session, pictures), list(session.history())
        session.export_to(file)
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        assert session.delete()
        assert answers(session, pictures) != before

        for name in ("a", "another id"):
            copy = client.session(name)
            assert [copy.import_from(file, request_id="r") for _ in range(2)] == [len(history)] * 2
            assert (answers(copy, pictures), list(copy.history())) == (before, history)
        teach(session, "my zorvex", pictures, "coffee")
        with pytest.raises(FailedPreconditionError, match="replace"):
            session.import_from(file)
        session.import_from(file, replace=True)
        assert answers(session, pictures) == before
        with pytest.raises(NotFoundError):
            client.session("nobody").export_to(file)
        assert session.import_from(file, replace=True)  # the failed export left the file whole


def test_an_export_of_each_format_opens_whole(serve, store, pictures, tmp_path):
    as_windows_saves = tmp_path / "export.jsonl"
    as_windows_saves.write_bytes(b"\xef\xbb\xbf" + EXPORT.read_bytes().replace(b"\n", b"\r\n\r\n"))
    with serve(store) as client:
        for file in (EXPORT, as_windows_saves, FIXTURES / "export-3.jsonl"):
            assert (session := client.session(file.name)).import_from(file) == 10
            assert session.listen("my zorvex", pictures).choice == "cat"
            assert session.listen("the blørp mug", pictures).choice == "coffee"
            assert session.listen("the quuxy one", COLORS).choice == "teal"
        assert session.listen("wibble", {"it": pictures["coffee"]}).choice == "it"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: b"", "not the start"),
        (lambda data: data.decode().encode("utf-16"), "UTF-8"),
        (lambda data: data.replace(b'export":2', b'export":4'), "format 4"),
        (lambda data: data.replace(b'export":2', b'export":1'), "format 1"),
        (lambda data: data[: data.rindex(b"{")], "cut short"),
        (lambda data: data + data, "follows the end"),
        (lambda data: data.replace(b'"jpeg":"', b'"jpeg":"AAAA'), "line 2.*damaged"),
        (lambda data: data.replace(b'"target":0', b'"target":9'), "lacks"),
        (lambda data: data + bytes(2**20), "over the limit"),
    ],
)
def test_a_bad_export_is_named_and_changes_nothing(serve, tmp_path, change, cause):
    (tmp_path / "bad").write_bytes(change(EXPORT.read_bytes()))
    with serve(tmp_path / "store.db", max_import_mb=1) as client:
        teach(client.session("a"), "blorp", COLORS, "red")
        before = row_counts(client.store)
        with pytest.raises(InvalidArgumentError, match=cause):
            client.session("a").import_from(tmp_path / "bad", replace=True)
        assert row_counts(client.store) == before


def test_any_edit_of_an_export_is_refused_or_replays(session, tmp_path):
    draw, accepted = random.Random(0), 0
    values = (
        None,
        0,
        1,
        -1,
        2**70,
        "",
        " ",
        "\0",
        "undo",
        "speak",
        "?",
        [],
        [0],
        [1, 1],
        ["x"],
        1e300,
    )
    for _ in range(160):
        lines = [json.loads(line) for line in EXPORT.read_text(encoding="utf-8").splitlines()]
        lines = [line for line in lines if line["line"] != "photo"]
        for shown in (o for line in lines for o in line.get("objects", ())):
            shown["look"] = [draw.random() for _ in "rgb"]
        line = draw.choice(lines)
        line[draw.choice(list(line))] = draw.choice(values)
        (tmp_path / "edited").write_text("\n".join(map(json.dumps, lines)))
        with suppress(InvalidArgumentError):
            session.import_from(tmp_path / "edited", replace=True)
            accepted += 1
            assert not session.speak("red", COLORS).catching_up
            assert len(list(session.history())) == 10 >= len(session.pacts())
    assert 10 < accepted < 110


@pytest.mark.parametrize("erase", ["delete", "reset"])
def test_erasing_leaves_nothing_but_what_others_use(serve, store, pictures, erase):
    with serve(store) as client:
        teach(client.session("other"), "tabby", {"it": pictures["cat"]}, "it")
        play(client.session("person-17"), pictures)
        answers(client.session("person-17"), pictures)
    assert query(store, "SELECT count(*) FROM snapshots") == [(2,)]
    ((other,),) = query(store, "SELECT log_id FROM sessions WHERE session_id = 'other'")
    with serve(store) as client, serve(store) as warm_elsewhere:
        session, elsewhere = client.session("person-17"), warm_elsewhere.session("person-17")
        assert elsewhere.listen("my zorvex", pictures).choice == "cat"
        getattr(session, erase)(request_id="r")

        tables = ["trials", "trial_objects", "events", "snapshots"]
        for table in [*tables, "sessions", "receipts"] if erase == "delete" else tables:
            assert not query(store, f"SELECT 1 FROM {table} WHERE log_id != :other", other=other)
        assert (row_counts(store)["looks"], row_counts(store)["vectors"]) == (1, 1)
        if isinstance(store, Path):
            content = b"".join(path.read_bytes() for path in store.parent.glob("store.db*"))
            assert b"tabby" in content
            assert not [word for word in (b"zorvex", b"quux", b"chip-7") if word in content]
            assert (b"person-17" in content) == (erase == "reset")
        assert answers(elsewhere, pictures) == answers(client.session("new"), pictures)

        teach(session, "blorp", COLORS, "red")
        getattr(session, erase)(request_id="r")  # a late repeat
        assert [pact.words for pact in elsewhere.pacts()] == ["blorp"]


def test_deletes_that_race_with_trials_leave_a_sound_store(serve, store):
    def trials(client, name):
        for _ in range(25):
            with suppress(NotFoundError):
                teach(client.session(name), "blorp", COLORS, "red")

    def deletes(client, name):
        while not all(job.done() for job in jobs):
            client.session(name).delete()
            time.sleep(0.03)

    with serve(store, retry_for=30) as one, serve(store, retry_for=30) as other:
        with ThreadPoolExecutor(4) as pool:
            jobs = [pool.submit(trials, one, "a"), pool.submit(trials, other, "b")]
            for job in [*jobs, pool.submit(deletes, other, "a"), pool.submit(deletes, one, "b")]:
                job.result()
        for name in "ab":
            assert chances(one.session(name), "blorp", COLORS) == chances(
                other.session(name), "blorp", COLORS
            )
            one.session(name).delete()
    assert {table for table, rows in row_counts(store).items() if rows} == {
        "store_format",
        "deletions",
    }


def test_unanswered_trials_expire_with_their_photos_and_idle_sessions_stay(
    serve, store, pictures, monkeypatch
):
    def sweep(days_later, retention=None):
        now = time.time()
        with closing(Database(store_url(store))) as database, monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda: now + days_later * 86400)
            janitor = Janitor(database, "another release", 86400, retention)
            while janitor.sweep():
                pass
        counts = row_counts(store) | {"snapshots": len(query(store, "SELECT 1 FROM snapshots"))}
        return [counts[table] for table in ("sessions", "trials", "looks", "receipts", "snapshots")]

    with serve(store) as client:
        teach(client.session("a"), "my zorvex", {"it": pictures["cat"]}, "it")
        client.session("a").listen("all day", pictures)
        client.session("never answers").listen("all day", COLORS)
    assert sweep(0.9) == [2, 3, 5, 4, 1]
    assert sweep(1.1) == [1, 1, 1, 0, 1]
    assert sweep(1000) == sweep(29, retention=30 * 86400) == [1, 1, 1, 0, 0]
    with serve(store) as client:
        assert client.session("a").listen("my zorvex", pictures, record=False).choice == "cat"
    assert sweep(31, retention=30 * 86400) == [0] * 5


def test_a_sweep_finishes_what_a_crash_left_of_a_delete_and_of_an_import(serve, store, pictures):
    with serve(store) as client:
        for name in ("deleted", "abandoned", "importing"):
            teach(client.session(name), name, {"it": pictures["cat"]}, "it")
    for name, active_at in (("deleted", 0), ("abandoned", 9), ("importing", time.time())):
        change = "UPDATE sessions SET session_id = NULL, active_at = :at WHERE session_id = :name"
        query(store, change, at=active_at, name=name)
    with closing(Database(store_url(store))) as database:
        janitor = Janitor(database, "", 86400, None)
        while janitor.sweep():
            pass
    assert query(store, "SELECT utterance FROM trials") == [("importing",)]
    assert row_counts(store)["sessions"] == 1


def test_a_server_sweeps_by_itself(serve, tmp_path, monkeypatch):
    monkeypatch.setattr("lexpact.server.server._SWEEP_SECONDS", 0.05)
    with serve(tmp_path / "store.db", trial_ttl=0) as client:
        assert client.session("a").listen("red", COLORS).trial_id
        wait_until(lambda: not row_counts(client.store)["looks"])


def test_a_long_session_answers_while_it_is_rebuilt(serve, store, tmp_path, monkeypatch):
    monkeypatch.setattr("lexpact.runtime.learning._CALL_EVENTS", 40)
    file, fresh = long_export(tmp_path, 200), Color.hex("#abc")
    with serve(store, max_rebuilds=1) as client:
        session, queued = client.session("a"), client.session("queued")
        assert session.import_from(file) == queued.import_from(file) == 200
        assert queued.listen("my zorvex", COLORS).catching_up
        assert not client.session("short").listen("red", {"it": fresh}).catching_up
        wait_until(lambda: metric(client, "lexpact_update_seconds_count") == 400)  # with no caller
        wait_until(lambda: metric(client, "lexpact_rebuilds") == 0)
        heard = session.listen("my zorvex", COLORS)
        assert (heard.choice, heard.catching_up) == ("teal", False)

        session.undo("trial-0")
        heard = session.listen("my zorvex", COLORS)
        assert (heard.choice, heard.catching_up) == (None, True)
        wait_until(lambda: metric(client, "lexpact_update_seconds_count") > 440)
    with serve(store) as client:  # it resumes
        wait_until(lambda: not client.session("a").listen("it", COLORS, record=False).catching_up)
        assert metric(client, "lexpact_update_seconds_count") < 170
        assert "my zorvex" not in [pact.words for pact in client.session("a").pacts()]


def test_a_name_that_moved_is_never_a_stale_match(serve, tmp_path, monkeypatch):
    """The rebuild is held where it knows only the name's first holder."""
    monkeypatch.setattr("lexpact.runtime.learning._CALL_EVENTS", 40)
    reached, gate, learn = threading.Event(), threading.Event(), Agent.learn

    def slowly(agent, event):
        learn(agent, event)
        reached.set()
        gate.wait(0.3)

    with serve(tmp_path / "store.db") as client:
        (session := client.session("a")).import_from(long_export(tmp_path, 80))
        session.teach("my zorvex", COLORS["red"])
        wait_until(lambda: session.listen("my zorvex", COLORS, record=False).choice == "red")
        monkeypatch.setattr(Agent, "learn", slowly)
        session.undo("trial-1")
        assert reached.wait(60)
        heard = session.listen("my zorvex", COLORS)
        assert (heard.outcome, heard.reason, heard.choices) == ("UNSURE", "CATCHING_UP", [])
        assert "zorvex" not in session.speak("teal", COLORS).utterance
        gate.set()
        wait_until(lambda: session.listen("my zorvex", COLORS, record=False).choice == "red")


def test_the_commands_reach_every_call(client, session, tmp_path):
    def run(command, *arguments):
        result = lexpact(
            "sessions", command, session.id, *arguments, "--address", client.addresses.grpc
        )
        assert "Traceback" not in result.stderr
        return result.stdout + result.stderr

    assert "10" in run("import", EXPORT)
    assert json.loads(run("list", "--json"))["events"] == 10
    assert "the blørp mug" in run("pacts")
    assert "Undone" in run("undo", json.loads(run("history", "--json").splitlines()[0])["trial_id"])
    assert "undone: 1" in run("forget", "blørp")
    assert "Wrote" in run("export", tmp_path / "out.jsonl")
    assert "Abort" in run("delete") and len(session.pacts()) == 2
    assert "Reset" in run("reset", "--yes") and not session.pacts()
    assert "Deleted" in run("delete", "--yes")
    assert "no such session" in run("history")
