"""No tenant stalls another. By how little is for `lexpact bench speed --part tenants`."""

import random
import sqlite3
import struct
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psutil
import pytest
from PIL import Image

from helpers import COLORS, encoded, long_export, metric, query, row_counts, teach, wait_until
from lexpact.agent.agent import Agent
from lexpact.model.decoder import Decoder
from lexpact.perception import photos as decoders
from lexpact.perception.tower import Tower
from lexpact.runtime import decoding
from lexpact.server.keys import add_key
from lexpact.store.transfer import Importer
from lexpact_client import (
    Client,
    DeadlineExceededError,
    InvalidArgumentError,
    LexpactError,
    Object,
    OverloadedError,
)


@pytest.fixture
def tenants(serve, tmp_path, request):
    store = request.getfixturevalue("store") if "store" in request.fixturenames else tmp_path / "db"
    keys = [add_key(tmp_path / "keys.toml", name, True, "") for name in ("heavy", "light")]
    with serve(store, keys=tmp_path / "keys.toml", max_rebuilds=1) as server:
        heavy, light = (Client(server.addresses.grpc, api_key=k, retry_for=0) for k in keys)
        with heavy, light:
            heavy.key = keys[0]
            yield server, heavy, light


def spy(monkeypatch, owner, name, note):
    real = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: (note(*given), real(*given))[1])


def decoder_processes():
    with suppress(psutil.Error):
        return [p for p in psutil.Process().children() if "decoding_process" in str(p.cmdline())]
    return decoder_processes()


def test_huge_images_are_decoded_apart_one_at_a_time_and_only_while_their_callers_wait(
    tenants, photos, monkeypatch
):
    (server, heavy, light), started = tenants, []
    blank = encoded(Image.new("RGB", (8000, 8000)), "WEBP", lossless=True, method=0)
    spy(monkeypatch, decoding, "stored_forms", lambda *given: started.append(given))

    def bomb(number):
        objects = {str(n): blank + bytes([number, n]) for n in range(64)}
        with pytest.raises(LexpactError) as caught:
            heavy.session(str(number)).listen("it", objects)
        return caught.value

    with ThreadPoolExecutor(4) as pool:
        calls = [pool.submit(bomb, number) for number in range(4)]
        wait_until(decoder_processes)
        assert light.session("a").listen("the cat", photos).guess == "cat"
        assert len(decoder_processes()) <= max(psutil.cpu_count() // 4, 1)
        heavy.close()
    assert not [call for call in calls if isinstance(call.result(), InvalidArgumentError)]
    wait_until(lambda: not metric(server, "lexpact_jobs_running") and not decoder_processes(), 10)
    assert len(started) == len(photos)  # only these were decoded in the server itself


def test_a_large_image_gives_the_same_answers_and_refusals_in_its_own_process(
    session, photos, monkeypatch
):
    monkeypatch.setattr(decoding, "LARGE_PIXELS", 0)
    cat = photos["cat"].read_bytes() + b"new"
    session.teach("tabby", cat)
    (pact,) = session.pacts(photos=True)
    assert pact.appearance == decoders.normalize_photo(cat)
    boxes = {"fine": Object(cat, box=(0, 0, 99, 99)), "thin": Object(cat, box=(5, 5, 6, 6))}
    for objects, cause in ((boxes, "'thin'.*almost nothing"), ({"cut": cat[:9999]}, "damaged")):
        with pytest.raises(InvalidArgumentError, match=cause):
            session.listen("it", objects)


def test_a_png_of_one_column_is_refused_on_its_header(session):
    header = b"IHDR" + struct.pack(">IIBBBBB", 1, 64_000_000, 1, 0, 0, 0, 0)
    start = b"\x89PNG\r\n\x1a\n\0\0\0\x0d" + header + struct.pack(">I", zlib.crc32(header))
    with pytest.raises(InvalidArgumentError, match="side of over 65,535") as caught:
        session.listen("it", {"it": start + b"\0\0\0\0IDAT"})
    assert caught.value.reason == "LIMIT_EXCEEDED"


def test_encoding_stops_with_its_caller_and_a_retry_gets_further(tenants, monkeypatch):
    (server, heavy, _), passes, gate = tenants, [], threading.Event()
    objects = {str(n): encoded(Image.new("RGB", (9, 9), (n * 9, 0, 0))) for n in range(12)}

    def hang_up_at_the_second_lot(tower, rows):
        passes.append(len(rows))
        if len(passes) == 2:
            leaving.close()
            gate.wait(60)

    spy(monkeypatch, Tower, "__call__", hang_up_at_the_second_lot)
    leaving = Client(server.addresses.grpc, api_key=heavy.key)
    with pytest.raises(LexpactError):
        leaving.session("a").listen("red", objects)
    threading.Timer(0.5, gate.set).start()
    wait_until(lambda: not metric(server, "lexpact_jobs_running"))
    assert row_counts(server.store)["trials"] == 0
    assert heavy.session("a").listen("red", objects).trial_id
    assert passes[:3] == [8, 4, 4]


@pytest.mark.parametrize("codes", [range(0x1F400, 0x1F4F0), range(0x4E00, 0x9F00)])
def test_no_script_makes_the_models_work_long(session, photos, monkeypatch, codes):
    text, windows, tokens = "".join(map(chr, random.Random(0).choices(codes, k=1000))), [], []
    session.listen("it", photos)
    spy(monkeypatch, Tower, "__call__", lambda _, rows: windows.append(len(rows)))
    spy(monkeypatch, Decoder, "log_likelihoods", lambda _, said, __: tokens.extend(map(len, said)))
    assert session.listen(text, photos).outcome != "MATCH"
    session.teach(text, photos["cat"])
    assert session.listen(text, photos).guess == "cat"
    assert max(windows) <= 2 and max(tokens) <= 128


def test_a_tenant_that_fills_its_workers_and_its_queue_leaves_some_of_both(
    serve, tmp_path, monkeypatch
):
    keys = [add_key(tmp_path / "keys.toml", name, True, "") for name in ("heavy", "light")]
    gate = threading.Event()
    spy(monkeypatch, Agent, "listen", lambda _, text, *rest: text == "held" and gate.wait(60))
    with serve(tmp_path / "store.db", keys=tmp_path / "keys.toml", max_queue=3) as server:
        heavy, light = (Client(server.addresses.grpc, api_key=k, retry_for=0) for k in keys)
        with heavy, light, ThreadPoolExecutor(200) as pool:
            calls = [pool.submit(heavy.session(str(n)).listen, "held", COLORS) for n in range(200)]
            wait_until(lambda: sum(call.done() for call in calls) > 100)
            teach(light.session("a"), "my zorvex", COLORS, "teal")
            assert light.session("a").listen("my zorvex", COLORS).choice == "teal"
            gate.set()
    assert {type(call.exception()) for call in calls} == {OverloadedError, type(None)}


def test_one_tenants_rebuild_does_not_wait_for_anothers(tenants, tmp_path, monkeypatch):
    monkeypatch.setattr("lexpact.runtime.learning._CALL_EVENTS", 0)
    server, heavy, light = tenants
    heavy.session("a").import_from(long_export(tmp_path, 3000))
    light.session("a").import_from(long_export(tmp_path, 40))
    wait_until(lambda: light.session("a").listen("my zorvex", COLORS).choice == "teal")
    assert metric(server, "lexpact_rebuilds") == 1


@pytest.mark.parametrize("finishes", [True, False])
def test_others_write_during_an_import_which_counts_whole_or_not_at_all(
    tenants, store, tmp_path, monkeypatch, finishes
):
    (server, heavy, light), halfway, gate = tenants, threading.Event(), threading.Event()
    teach(session := heavy.session("a"), "blorp", COLORS, "red")

    def pause():
        if row_counts(server.store)["events"] > 100 and not halfway.is_set():
            halfway.set()
            gate.wait(60)

    monkeypatch.setattr("lexpact.store.sqlite.Sqlite.slice_seconds", (0, 0))
    monkeypatch.setattr("lexpact.store.database.checkpoint", pause)
    if not finishes:
        spy(monkeypatch, Importer, "step", lambda *_: gate.is_set() and 1 / 0)
    with ThreadPoolExecutor(1) as pool:
        imported = pool.submit(session.import_from, long_export(tmp_path, 300), replace=True)
        assert halfway.wait(60)
        teach(light.session("a"), "wibble", COLORS, "sun")
        assert session.listen("blorp", COLORS).choice == "red"
        assert [listed.events for listed in heavy.sessions()] == [1]
        gate.set()
    assert (imported.exception() is None) == finishes
    assert len(list(session.history())) == (300 if finishes else 1)
    assert session.delete()
    assert row_counts(server.store)["events"] == row_counts(server.store)["sessions"] == 1


def test_a_delete_during_a_backup_succeeds_and_its_words_go_when_the_backup_ends(serve, tmp_path):
    def on_disk():
        return b"zorvex" in b"".join(path.read_bytes() for path in tmp_path.glob("store.db*"))

    with serve(tmp_path / "store.db") as client, closing(sqlite3.connect(client.store)) as backup:
        teach(client.session("a"), "my zorvex", COLORS, "teal")
        backup.executescript("BEGIN; SELECT count(*) FROM events")
        with Client(client.addresses.grpc, timeout=15) as hasty:
            assert hasty.session("a").delete()
            teach(hasty.session("b"), "blorp", COLORS, "red")
        assert on_disk() and metric(client, "lexpact_erasure_pending")
        backup.rollback()
        wait_until(lambda: not metric(client, "lexpact_erasure_pending"))
        assert not on_disk()


def test_a_session_that_is_deleted_while_it_learns_stays_out_of_memory(serve, store, monkeypatch):
    learning, gate = threading.Event(), threading.Event()
    spy(monkeypatch, Agent, "learn", lambda *_: (learning.set(), gate.wait(60)))
    with serve(store) as client:
        client.session("a").teach("my zorvex", COLORS["teal"])
        assert learning.wait(60) and client.session("a").delete()
        gate.set()
        wait_until(lambda: not metric(client, "lexpact_jobs_running"))
        assert metric(client, "lexpact_warm_sessions") == 0
    assert not query(store, "SELECT 1 FROM snapshots")


def test_a_caller_past_its_deadline_hears_so(tenants, monkeypatch):
    (server, heavy, _), gate = tenants, threading.Event()
    spy(monkeypatch, Agent, "listen", lambda *_: gate.wait(60))
    with Client(server.addresses.grpc, api_key=heavy.key, timeout=0.5) as hasty:
        with pytest.raises(DeadlineExceededError):
            hasty.session("a").listen("red", COLORS)
        gate.set()
    wait_until(lambda: not metric(server, "lexpact_jobs_running"))
    assert row_counts(server.store)["trials"] == 0
