"""A key leaves the machine only encrypted, whatever proxy the environment names."""

import os
import socket

import pytest
from links import HttpProxy, Relay

from helpers import COLORS, issue
from lexpact.server.keys import add_key
from lexpact_client import Client, UnavailableError
from lexpact_client.addresses import is_on_this_machine


@pytest.fixture(autouse=True)
def no_other_proxies(monkeypatch):
    for name in list(os.environ):
        if "proxy" in name.lower():
            monkeypatch.delenv(name)


@pytest.fixture(scope="module")
def keyed(serve, tmp_path_factory):
    """A server's address, and the key that it asks for."""
    folder = tmp_path_factory.mktemp("keyed")
    key = add_key(folder / "keys.toml", "acme", False, "")
    with serve(folder / "store.db", keys=folder / "keys.toml") as server:
        yield server.addresses.grpc, key


@pytest.fixture
def proxy(keyed):
    with HttpProxy(keyed[0]) as running:
        yield running


def info(address, key, **options):
    with Client(address, api_key=key, retry_for=0, **options) as client:
        return client.info()


@pytest.mark.parametrize("variable", ["grpc_proxy", "https_proxy", "http_proxy"])
@pytest.mark.parametrize(
    ("spelling", "host"),
    [
        ("localhost:{}", "127.0.0.1"),
        ("LocalHost:{}", "127.0.0.1"),
        ("127.0.0.1:{}", "127.0.0.1"),
        ("127.8.9.10:{}", "127.8.9.10"),
        ("[::1]:{}", "::1"),
        ("dns:localhost:{}", "127.0.0.1"),
        ("dns:///localhost:{}", "127.0.0.1"),
        ("dns:///[::1]:{}", "::1"),
        ("ipv4:127.0.0.1:{}", "127.0.0.1"),
        ("ipv4:127.0.0.1:{0},127.0.0.1:{0}", "127.0.0.1"),
        ("ipv6:[::1]:{}", "::1"),
    ],
)
def test_a_call_to_loopback_passes_the_proxy_by(
    keyed, proxy, monkeypatch, variable, spelling, host
):
    address, key = keyed
    monkeypatch.setenv(variable, f"http://{proxy.address}")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, 0), family=family)
    except OSError:
        pytest.skip(f"this machine has no {host}")
    with Relay(address, listener=listener):
        assert info(spelling.format(listener.getsockname()[1]), key).version
    assert proxy.connections == 0


@pytest.mark.parametrize("spelling", ["unix:{}", "unix://{}", "unix-abstract:{}"])
def test_a_call_to_a_unix_socket_passes_the_proxy_by(keyed, proxy, monkeypatch, tmp_path, spelling):
    (address, key), path = keyed, str(tmp_path / "s")
    monkeypatch.setenv("http_proxy", f"http://{proxy.address}")
    name = f"\0{path}" if "abstract" in spelling else path
    with Relay(address, listener=socket.create_server(name, family=socket.AF_UNIX)):
        assert info(spelling.format(path), key).version
    assert proxy.connections == 0


def test_a_proxy_for_a_range_of_addresses_is_passed_by_too(keyed, proxy, monkeypatch):
    monkeypatch.setenv("GRPC_ADDRESS_HTTP_PROXY", proxy.address)
    monkeypatch.setenv("GRPC_ADDRESS_HTTP_PROXY_ENABLED_ADDRESSES", "127.0.0.0/8")
    assert info(*keyed).version and proxy.connections == 0


@pytest.mark.parametrize(
    "address", ["localhost", "127.0.0.1", "[::1]", "::1", "dns:///localhost", "ipv4:127.0.0.1"]
)
def test_loopback_needs_no_port(address):
    assert is_on_this_machine(address)


@pytest.mark.parametrize(
    "address",
    [
        "robots.invalid",
        "localhost.invalid:1",
        "127.0.0.1.invalid:1",
        "localhost:1@robots.invalid",
        "::1:5005",
        "[2001:db8::1]:1",
        "dns:///robots.invalid:1",
        "dns://192.0.2.1/localhost:1",
        "dns://localhost/robots.invalid:1",
        "ipv4:127.0.0.1:1,192.0.2.1:1",
        "xds:///localhost:1",
    ],
)
def test_what_only_looks_like_loopback_is_another_machine(address):
    assert not is_on_this_machine(address)


def test_a_key_for_another_machine_is_in_the_clear_only_on_request(keyed, proxy, monkeypatch):
    key = keyed[1]
    monkeypatch.setenv("http_proxy", f"http://{proxy.address}")
    with pytest.raises(UnavailableError):  # the server has no TLS
        info("robots.invalid:1", key)
    assert proxy.sent.startswith(b"CONNECT robots.invalid:1") and key.encode() not in proxy.sent
    assert info("robots.invalid:1", key, tls=False).version and key.encode() in proxy.sent


def test_tls_works_through_a_proxy(serve, tmp_path, monkeypatch):
    tls, key = issue(tmp_path), add_key(tmp_path / "keys.toml", "acme", False, "")
    settings = {"keys": tmp_path / "keys.toml", "tls_cert": tls.cert, "tls_key": tls.key}
    with (
        serve(tmp_path / "store.db", **settings) as server,
        HttpProxy(server.addresses.grpc) as proxy,
    ):
        monkeypatch.setenv("https_proxy", f"http://{proxy.address}")
        with Client(server.addresses.grpc, api_key=key, tls=tls) as client:
            assert client.session("a").listen("red", COLORS).guess == "red"
    assert proxy.sent.startswith(b"CONNECT") and key.encode() not in proxy.sent
