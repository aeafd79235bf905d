"""Replicas behind nginx on PostgreSQL, while things break. LEXPACT_TEST_KILLS sets how often."""

import os
import random
import signal
import subprocess
import threading
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import grpc
import pytest
import torch
from grpc_health.v1 import health_pb2, health_pb2_grpc

from helpers import COLORS, long_export, query, teach, thumbnails, wait_until
from lexpact.prior_files import SHIPPED, read_prior, write_prior
from lexpact_client import Client, Color, UnavailableError
from load import Load
from services import Postgres, Replica, http_status, proxy

pytestmark = pytest.mark.ci


@pytest.fixture
def cluster(postgres, tmp_path, photos):
    store = postgres.new_store()
    replicas = [Replica(store), Replica(store)]  # both find it empty
    try:
        with proxy(tmp_path, replicas) as address:
            wait_until(lambda: all(replica.is_ready() for replica in replicas), 180)
            yield store, replicas, Load(address, thumbnails(photos))
    finally:
        for replica in replicas:
            replica.stop()


def test_no_feedback_is_lost_or_doubled_through_kills_restarts_and_damage(cluster, postgres, serve):
    (store, replicas, load), draw = cluster, random.Random(0)
    # Both may be down at once, and on a busy machine for most of the time.
    with load.running(sessions=3, timeout=180, retry_for=180, retry_budget=10_000):
        for kill in range(int(os.environ.get("LEXPACT_TEST_KILLS", 3))):
            victim = draw.choice(wait_until(lambda: list(filter(Replica.is_ready, replicas)), 180))
            goal = load.count + draw.randint(2, 12)  # so that it dies in the middle of work
            wait_until(lambda goal=goal: load.count >= goal, 180)
            time.sleep(draw.uniform(0, 0.3))
            victim.stop(signal.SIGKILL)
            victim.start()
            if kill % 10 == 1:
                postgres.crash()
                postgres.start()
            if kill % 3 == 2:
                query(
                    store, "UPDATE snapshots SET weights = overlay(weights PLACING 'rot' FROM 99)"
                )
        wait_until(lambda: all(replica.is_ready() for replica in replicas), 180)
    load.check(store, serve)
    print(load.count, "acknowledged")


@pytest.fixture(scope="module")
def other_prior(tmp_path_factory):
    files, folder = read_prior(SHIPPED / "photo"), tmp_path_factory.mktemp("prior")
    output = files.tensors["decoder.output"].float()
    noisy = output + 0.2 * output.std() * torch.randn(output.shape, generator=torch.manual_seed(0))
    write_prior(folder, files.tensors | {"decoder.output": noisy}, files.vocabulary, files.encoder)
    return folder


def test_a_rolling_change_of_prior_and_back_shows_no_error(cluster, other_prior, serve):
    (store, replicas, load), priors = cluster, []
    with load.running(sessions=2), Client(load.address) as client:  # with the default retries
        teach(client.session("early"), "my meds", load.contexts[2], "coffee")
        for flags in (["--prior", other_prior], []):
            for replica in replicas:
                assert replica.stop(signal.SIGTERM) == 0
                replica.start(*flags)
                wait_until(replica.is_ready, 180)
            priors.append(client.info().priors["photo"])
            assert (
                client.session("early").listen("my meds", load.contexts[2], record=False).choice
                == "coffee"
            )
    assert priors[0] != priors[1]
    load.check(store, serve)


def test_an_unreachable_store_is_a_clear_status_and_the_server_recovers(serve, postgres):
    with (
        serve(postgres.new_store()) as client,
        grpc.insecure_channel(client.addresses.grpc) as channel,
    ):
        session, page = client.session("a"), client.addresses.metrics.removesuffix("metrics")
        heard = session.listen("my zorvex", COLORS)
        postgres.crash()
        try:
            with pytest.raises(UnavailableError) as caught:
                session.feedback(heard, target="red")
            wait_until(lambda: http_status(f"{page}readyz") == 503)
            health = health_pb2_grpc.HealthStub(channel)
            wait_until(lambda: health.Check(health_pb2.HealthCheckRequest()).status != 1)
            assert (caught.value.reason, http_status(f"{page}healthz")) == (
                "STORE_UNAVAILABLE",
                200,
            )
        finally:
            postgres.start()
        wait_until(lambda: http_status(f"{page}readyz") == 200)
        assert session.feedback(heard, target="red").event_number == 1


def test_a_server_waits_for_its_store_at_the_start(serve, postgres):
    store = postgres.new_store()
    postgres.crash()
    (starting := threading.Timer(0.5, postgres.start)).start()
    with serve(store) as client:
        assert client.session("a").listen("red", COLORS).trial_id
    starting.join()


@pytest.fixture
def small_disk():
    with TemporaryDirectory() as folder:
        if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=160m", "tmpfs", folder]).returncode:
            pytest.skip("mounting a small disk takes root")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_a_full_disk_acknowledges_nothing_falsely_and_still_answers(
    serve, small_disk, photos, kind
):
    with ExitStack() as stack:
        store = small_disk / "store.db"
        if kind == "postgresql":
            store = stack.enter_context(closing(Postgres(small_disk))).new_store()
        client = stack.enter_context(serve(store, cache_mb=0))
        session, acknowledged = client.session("a"), 1
        teach(session, "my zorvex", COLORS, "teal")
        with suppress(OSError), (small_disk / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(2**16))
        with pytest.raises(UnavailableError) as caught:
            for number in range(2000):
                teach(session, f"shade {number}", {"it": Color.hsl(number % 360, 50, 30)}, "it")
                acknowledged += 1
        assert caught.value.reason == "STORE_FULL"
        assert session.listen("my zorvex", COLORS, record=False).choice == "teal"
        assert session.speak("cat", photos, record=False).utterance

        (small_disk / "filler").unlink()
        teach(session, "blorp", COLORS, "red")
        assert len(list(session.history())) == acknowledged + 1


def test_10_000_trials_answer_within_the_default_deadline_after_an_upgrade_and_an_undo(
    serve, postgres, tmp_path
):
    store = postgres.new_store()
    with serve(store) as client:
        client.session("a").import_from(long_export(tmp_path, 10_000))
    with serve(store, preset="paper") as client:
        session = client.session("a")
        assert session.listen("my zorvex", COLORS).catching_up
        wait_until(lambda: "my zorvex" in [pact.words for pact in session.pacts()])
        session.undo("trial-0")
        assert session.listen("my zorvex", COLORS).catching_up
        assert "my zorvex" not in [pact.words for pact in session.pacts()]
