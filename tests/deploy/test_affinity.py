"""Which replica a session is warm on, behind the chart's proxy and behind Compose's."""

import urllib.request
from contextlib import ExitStack

import pytest

from helpers import COLORS, issue, metric, wait_until
from lexpact_client import Client, LexpactError
from services import (
    chart_proxy,
    compose_proxy,
    compose_services,
    free_port,
    name_server,
    rendered,
)

pytestmark = pytest.mark.ci


@pytest.fixture
def enter():
    with ExitStack() as stack:
        yield stack.enter_context


def calls(replica):
    with urllib.request.urlopen(replica.addresses.metrics) as page:
        return [line for line in page if line.startswith(b"lexpact_calls_total")]


def wait_until_reached(client, replicas, but_not=()):
    """Calls without a session go to each replica in turn."""

    def reached():
        before = [(replica, calls(replica)) for replica in (*replicas, *but_not)]
        try:
            for _ in range(2 * len(before)):
                client.info()
        except LexpactError:
            return False
        return [replica for replica, old in before if calls(replica) != old] == replicas

    wait_until(reached)


def visit(client, sessions):
    for number in range(sessions):
        assert client.session(f"person-{number}").listen("red", COLORS).choice == "red"


def warm(replicas):
    return [metric(replica, "lexpact_warm_sessions") for replica in replicas]


def test_the_charts_proxies_agree_on_one_replica_for_each_session(serve, postgres, enter, tmp_path):
    tls, store = issue(tmp_path / "secrets/tls"), postgres.new_store()
    secure = {"tls_cert": tls.cert, "tls_key": tls.key, "tls_client_ca": tls.ca}
    pods = [enter(serve(store, host=f"127.0.0.{n}", **secure)) for n in (2, 3, 4, 5)]
    addresses, names = [pod.addresses.grpc for pod in pods], enter(name_server(tmp_path))
    values = "--set", "tls.secret=certs,tls.mutual=true,tls.serverName=localhost"

    def new_proxy(name, *flags):
        objects = rendered(*values, *flags)
        address = enter(chart_proxy(tmp_path / name, objects, names, tmp_path / "secrets"))
        return enter(Client(address, tls=tls, retry_for=0))

    first, objects = new_proxy("first"), rendered(*values)  # before any pod is ready
    names.publish_pods(objects, addresses[:3])
    second = new_proxy("second", "--set", f"proxy.resolver={names.host}")
    for client in (first, second):
        wait_until_reached(client, pods[:3])
        visit(client, 100)
    *three, unready = warm(pods)
    assert (sum(three), unready) == (100, 0) and min(three) > 20

    names.publish_pods(objects, addresses[::-1])
    for client in (first, new_proxy("third")):
        wait_until_reached(client, pods)
        visit(client, 100)
    *old, moved = warm(pods)
    assert old == three, "sessions moved between the old replicas"
    assert 15 <= moved <= 35
    print(f"Warm on three replicas: {three}. Moved to a fourth: {moved}.")

    names.publish_pods(objects, addresses[:3])  # the fourth still listens, but is no longer ready
    wait_until_reached(first, pods[:3], but_not=pods[3:])

    # The fourth has gone, but DNS still lists it. Its sessions go back to where they were.
    names.publish_pods(objects, [*addresses[:3], f"127.0.0.5:{free_port()}"])
    wait_until_reached(last := new_proxy("fourth"), pods[:3])
    visit(last, 40)
    assert warm(pods[:3]) == three


def test_composes_proxy_keeps_each_session_on_one_replica(serve, postgres, enter, tmp_path):
    store, names = postgres.new_store(), enter(name_server(tmp_path, "127.0.0.11"))
    servers = [name for name, each in compose_services().items() if "lexpact" in each["image"]]
    replicas = [enter(serve(store, host=f"127.0.0.{n + 2}")) for n in range(len(servers))]
    moves, records = {"127.0.0.11": f"127.0.0.11:{names.port}"}, []
    for name, replica in zip(servers, replicas, strict=True):
        host, port = replica.addresses.grpc.split(":")
        moves[f" {name}:50051"] = f" {name}:{port}"
        records.append(f"{name}. A {host}")
    names.publish(records[:1])  # the others' containers start later
    client = enter(Client(enter(compose_proxy(tmp_path, moves)), retry_for=0))
    wait_until_reached(client, replicas[:1])
    names.publish(records)
    wait_until_reached(client, replicas)
    for _ in range(2):
        visit(client, 51)  # odd, or taking two replicas in turn would pass
    assert sum(counts := warm(replicas)) == 51 and len(counts) == 2 and min(counts) > 5
