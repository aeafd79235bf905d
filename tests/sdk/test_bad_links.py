"""Links that die silently or crawl, straight to a server and through the shipped nginx."""

import asyncio
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from links import Relay
from PIL import Image

from helpers import COLORS, encoded, wait_until
from lexpact.agent.agent import Agent
from lexpact_client import AsyncClient, Client, LexpactError
from services import proxy

pytestmark = pytest.mark.ci

# Recovery takes 12 s, and a call's timeout includes it. Without keepalive it would never come.
PATIENCE = 25
THIN = 20_000  # bytes a second


@pytest.fixture(scope="module")
def nginx(client, tmp_path_factory):
    replica = SimpleNamespace(port=client.addresses.grpc.split(":")[1])
    with proxy(tmp_path_factory.mktemp("nginx"), [replica]) as address:
        yield address


@pytest.fixture(params=["direct", "nginx"])
def address(request, client):
    return request.getfixturevalue("nginx") if request.param == "nginx" else client.addresses.grpc


def noise(seed):
    """A photo of 0.4 MB, which the SDK doesn't shrink. It takes 20 s on the thin link."""
    pixels = np.frombuffer(random.Random(seed).randbytes(365 * 365 * 3), np.uint8)
    return encoded(Image.fromarray(pixels.reshape(365, 365, 3)))


def before_each_listen(monkeypatch, action):
    listen = Agent.listen

    def delayed(*arguments, **keywords):
        action()
        return listen(*arguments, **keywords)

    monkeypatch.setattr(Agent, "listen", delayed)


def test_a_drop_while_idle_is_noticed_before_the_next_call(address):
    with Relay(address) as link, Client(link.address, retry_for=0) as client:
        client.info()
        time.sleep(15)  # by default, gRPC stops pinging an idle connection after two pings
        link.drop()
        time.sleep(15)
        assert client.info().version and link.connections == 2


@pytest.mark.parametrize("objects", [COLORS, {"red": noise(0)}], ids=["small", "large"])
def test_a_call_survives_a_drop_and_counts_once(address, session, monkeypatch, objects):
    with Relay(address) as link, Client(link.address, timeout=PATIENCE) as client:
        before_each_listen(monkeypatch, lambda: link.connections == 1 and link.drop())
        heard = client.session(session.id).listen("red", objects, request_id="1")
        assert link.connections == 2
    assert session.listen("red", objects, request_id="1").trial_id == heard.trial_id


def test_a_connection_that_hangs_while_it_opens_is_given_up(client):
    with Relay(client.addresses.grpc) as link, ThreadPoolExecutor() as pool:
        link.drop(new_ones_too=True)
        with Client(link.address, timeout=18) as robot:  # gRPC itself would wait for 20 s
            reply = pool.submit(robot.info)
            wait_until(lambda: link.connections)
            link.drop()
            assert reply.result().version


@pytest.mark.parametrize("python", [None, "LEXPACT_TEST_SDK_PYTHON"], ids=["newest", "floors"])
def test_the_async_client_recovers_with_any_grpcio(client, python):
    program = """
import asyncio, sys
from lexpact_client import AsyncClient

async def main():
    async with AsyncClient(sys.argv[1], timeout=float(sys.argv[2])) as client:
        print((await client.info()).version, flush=True)
        input()
        await client.info()

asyncio.run(main())
"""
    with Relay(client.addresses.grpc) as link:
        command = [os.environ[python] if python else sys.executable, "-c", program]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([*command, link.address, str(PATIENCE)], **pipes) as robot:
            assert robot.stdout.readline()
            link.drop()
            robot.communicate(b"\n")
        assert (robot.returncode, link.connections) == (0, 2)


def test_a_minute_of_work_and_of_idling_keep_their_connections(client, nginx, monkeypatch):
    before_each_listen(monkeypatch, lambda: time.sleep(60))

    async def listen(link, session_id):
        async with AsyncClient(link.address, timeout=180, retry_for=0) as robot:
            return await robot.session(session_id).listen("red", COLORS)

    with (
        Relay(client.addresses.grpc) as direct,
        Relay(nginx) as proxied,
        Relay(client.addresses.grpc) as unused,
        Client(unused.address) as idle,
        ThreadPoolExecutor() as pool,
    ):
        idle.info()
        calls = [listen(direct, "slow-direct"), listen(proxied, "slow-proxied")]
        assert [heard.guess for heard in pool.map(asyncio.run, calls)] == ["red", "red"]
        idle.info()
        assert direct.connections == proxied.connections == unused.connections == 1


def test_slow_uploads_get_through_and_only_the_first_may_be_sent_twice(address, session):
    with Relay(address, rate=THIN) as link, Client(link.address, timeout=120) as client:
        client.session(session.id).teach("first", noise(1))
        before = len(link.sent)
        client.session(session.id).teach("second", noise(2))
        assert len(link.sent) - before < 1.2 * len(noise(2))

        link.rate = None  # the link is good again, so calls go back to sharing a connection
        client.info()
        for _ in range(2):
            connections = link.connections
            with pytest.raises(LexpactError, match="not an image"):
                client.session(session.id).teach("junk", bytes(100_000))
        assert link.connections == connections
    assert [event.utterance for event in session.history()] == ["first", "second"]


def test_a_slow_export_and_import_get_through(client, session, tmp_path):
    session.teach("it", noise(3), noise(4))
    session.export_to(tmp_path / "export")
    rate = (tmp_path / "export").stat().st_size / 20
    with Relay(client.addresses.grpc, rate=rate) as link, Client(link.address) as robot:
        robot.session(session.id).export_to(tmp_path / "slow")
        assert link.connections == 1
        assert robot.session(f"{session.id}-copy").import_from(tmp_path / "slow") == 1


def test_closing_a_client_ends_a_slow_upload(client, session):
    with Relay(client.addresses.grpc, rate=THIN) as link, ThreadPoolExecutor() as pool:
        with Client(link.address) as robot:
            upload = pool.submit(robot.session(session.id).teach, "it", noise(5))
            wait_until(lambda: link.connections == 2)
        with pytest.raises(LexpactError):
            upload.result()
