"""Keys, tenants, TLS, limits and logs."""

import json
import logging
import threading

import grpc
import pytest

from helpers import COLORS, issue, lexpact, metric, row_counts, teach, wait_until
from lexpact.agent.agent import Agent
from lexpact.errors import LexpactError as SetupError
from lexpact.server.gate import SERVICE
from lexpact.server.keys import add_key, read_keys
from lexpact.server.logs import configure_logging
from lexpact_client import AccessError, Client, LexpactError, OverloadedError, Tls, UnavailableError
from lexpact_client.v1 import lexpact_pb2 as pb
from lexpact_client.v1.lexpact_pb2_grpc import LexpactServiceStub

CONVERSING = {"Speak", "Listen", "Feedback", "Info", "Teach", "Clarify"}
RPCS = [method.name for method in SERVICE.methods]


class World:
    """One tenant's session, and a call for each RPC that tries to reach it."""

    def __init__(self, address, store, keys, folder):
        self.address, self.store, self.keys, self.export = address, store, keys, folder / "export"
        with self.client("owner") as owner:
            teach(owner.session("home/ann"), "my zorvex", COLORS, "teal")
            self.trial_id = owner.session("home/ann").listen("blorp", COLORS).trial_id
            teach(owner.session("home/bob"), "blorp", COLORS, "red")
            owner.session("home/bob").export_to(self.export)

    def client(self, who):
        return Client(self.address, api_key=self.keys.get(who, who), retry_for=0)

    def call(self, rpc, who):
        with self.client(who) as client:
            session = client.session("home/ann")
            return {
                "Speak": lambda: session.speak("teal", COLORS, record=False).utterance,
                "Listen": lambda: session.listen("my zorvex", COLORS, record=False).choice,
                "Feedback": lambda: session.feedback(self.trial_id, target="red"),
                "Info": client.info,
                "Teach": lambda: session.teach("my zorvex", COLORS["red"]),
                "Clarify": lambda: session.clarify(self.trial_id, "no"),
                "ListSessions": lambda: [each.id for each in client.sessions()],
                "ListPacts": session.pacts,
                "ListEvents": lambda: list(session.history()),
                "UndoTrial": lambda: session.undo(self.trial_id),
                "ForgetName": lambda: session.forget("zorvex"),
                "ResetSession": session.reset,
                "DeleteSession": session.delete,
                "ExportSession": lambda: session.export_to(self.export.with_name("stolen")),
                "ImportSession": lambda: session.import_from(self.export, replace=True),
            }[rpc]()

    def refusal(self, rpc, who):
        before = row_counts(self.store)
        with pytest.raises(LexpactError) as caught:
            self.call(rpc, who)
        assert row_counts(self.store) == before
        return caught.value


@pytest.fixture(scope="module")
def world(serve, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tenants")
    grants = {
        "owner": ("acme", True, ""),
        "robot": ("acme", False, "home/"),
        "other prefix": ("acme", True, "home/b"),
        "other tenant": ("globex", True, ""),
    }
    keys = {who: add_key(folder / "keys.toml", *grant) for who, grant in grants.items()}
    with serve(folder / "store.db", keys=folder / "keys.toml") as client:
        yield World(client.addresses.grpc, client.store, keys, folder)


@pytest.mark.parametrize("rpc", RPCS)
@pytest.mark.parametrize("key", [None, "lxp_wrong"])
def test_no_key_and_a_wrong_key_get_nothing(world, rpc, key):
    error = world.refusal(rpc, key)
    assert (type(error), error.code) == (AccessError, grpc.StatusCode.UNAUTHENTICATED)


@pytest.mark.parametrize("rpc", RPCS)
def test_another_tenants_key_gets_nothing(world, rpc):
    if rpc == "Speak":
        assert "zorvex" not in world.call(rpc, "other tenant")
    elif rpc in ("Listen", "ListSessions", "DeleteSession"):
        assert not world.call(rpc, "other tenant")
    elif rpc == "Info":
        assert "acme" not in repr(world.call(rpc, "other tenant"))
    elif rpc in ("ImportSession", "Teach"):  # it makes a session of its own
        assert world.call(rpc, "other tenant") and world.call("DeleteSession", "other tenant")
    else:
        assert world.refusal(rpc, "other tenant").code is grpc.StatusCode.NOT_FOUND
    assert (world.call("Listen", "owner"), len(world.call("ListEvents", "owner"))) == ("teal", 1)


@pytest.mark.parametrize("rpc", sorted(set(RPCS) - CONVERSING))
def test_an_ordinary_key_only_converses(world, rpc):
    assert world.refusal(rpc, "robot").reason == "FORBIDDEN"
    assert world.call("Listen", "robot") == "teal"


def test_an_ordinary_key_may_undo_a_teach(world):
    with world.client("robot") as client:
        session = client.session("home/bob")
        assert session.undo(session.teach("quux", COLORS["sun"]))


@pytest.mark.parametrize("rpc", sorted(set(RPCS) - {"Info"}))
def test_a_key_keeps_to_its_prefix(world, rpc):
    if rpc == "ListSessions":
        assert world.call(rpc, "other prefix") == ["home/bob"]
    else:
        assert world.refusal(rpc, "other prefix").code is grpc.StatusCode.PERMISSION_DENIED


def test_a_caller_without_a_key_is_refused_before_its_message(world):
    never = threading.Event()
    with grpc.insecure_channel(world.address) as channel, pytest.raises(grpc.RpcError) as caught:
        channel.stream_unary(f"/{SERVICE.full_name}/Listen")(iter(never.wait, True), timeout=30)
    never.set()
    assert caught.value.code() is grpc.StatusCode.UNAUTHENTICATED


def test_tenants_share_no_cached_photo(serve, tmp_path, photos):
    keys = [add_key(tmp_path / "keys.toml", tenant, True, "") for tenant in ("one", "one", "two")]
    with serve(tmp_path / "store.db", keys=tmp_path / "keys.toml") as server:
        encoded = []
        for key in keys:
            with Client(server.addresses.grpc, api_key=key) as client:
                client.session("a").listen("a cat", {"it": photos["cat"]})
            encoded.append(metric(server, 'lexpact_lookups_total{cache="looks",source="computed"}'))
    assert encoded == [1, 1, 2]


def works(address, **options):
    with Client(address, retry_for=0, **options) as client:
        try:
            return bool(client.info())
        except (AccessError, UnavailableError):
            return False


def test_keys_rotate_without_a_restart_and_a_bad_file_keeps_the_old_ones(serve, tmp_path):
    file = tmp_path / "keys.toml"
    old = lexpact("add-key", file, "--tenant", "acme").stdout
    assert old.strip() not in file.read_text()
    with serve(tmp_path / "store.db", keys=file) as server:
        address = server.addresses.grpc
        file.write_text("[[keys")
        wait_until(lambda: metric(server, "lexpact_reload_failing"))
        assert works(address, api_key=old)
        new = add_key(tmp_path / "next.toml", "acme", False, "")
        (tmp_path / "next.toml").replace(file)
        wait_until(lambda: works(address, api_key=new))
        assert not works(address, api_key=old) and not metric(server, "lexpact_reload_failing")


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('prefx = "a"', "#1 prefx"),
        ('admin = "false"', "#1 admin"),
        ("admin = yes", "not TOML"),
        (f'[[keys]]\ntenant = "b"\nsha256 = "{"a" * 64}"', "twice"),
    ],
)
def test_an_unclear_key_file_is_refused(tmp_path, entry, cause):
    (tmp_path / "keys.toml").write_text(f'[[keys]]\ntenant = "a"\nsha256 = "{"a" * 64}"\n{entry}')
    with pytest.raises(SetupError, match=cause):
        read_keys(tmp_path / "keys.toml")


def test_a_key_goes_to_another_host_only_over_tls(monkeypatch):
    opened = []
    for kind in ("secure", "insecure"):  # nothing is dialled: a channel connects on its first call
        real = getattr(grpc, f"{kind}_channel")
        monkeypatch.setattr(
            grpc, f"{kind}_channel", lambda *a, k=kind, r=real: opened.append(k) or r(*a)
        )
    for address, tls in (("a.invalid:1", None), ("a.invalid:1", False), ("[::1]:1", None)):
        Client(address, api_key="key", tls=tls).close()
    assert opened == ["secure", "insecure", "insecure"]


@pytest.mark.parametrize("mutual", [False, True])
def test_tls_and_its_rotation(serve, tmp_path, mutual):
    first, second = (issue(tmp_path / name) for name in ("first", "second"))
    (live := tmp_path / "live").symlink_to(tmp_path / "first")  # as Kubernetes mounts a Secret
    files = {"tls_cert": live / "tls.crt", "tls_key": live / "tls.key"}
    with serve(
        tmp_path / "store.db", **files, tls_client_ca=live / "ca.crt" if mutual else None
    ) as server:
        address = server.addresses.grpc
        assert works(address, tls=first)
        assert not works(address) and not works(address, tls=second)
        assert works(address, tls=Tls(first.ca)) is not mutual
        assert works(address, tls=Tls(first.ca, second.cert, second.key)) is not mutual
        (tmp_path / "next").symlink_to(tmp_path / "second")
        (tmp_path / "next").replace(live)
        wait_until(lambda: works(address, tls=second))
        assert not works(address, tls=first)
    with pytest.raises(SetupError, match="its unencrypted key"):
        serve(tmp_path / "store.db", tls_cert=first.cert, tls_key=second.key).__enter__()


def test_a_tenant_that_calls_too_often_is_slowed_and_no_other(serve, tmp_path):
    busy, quiet = (add_key(tmp_path / "keys.toml", name, False, "") for name in ("busy", "quiet"))
    with serve(tmp_path / "store.db", keys=tmp_path / "keys.toml", tenant_rate=2) as server:
        address = server.addresses.grpc
        with (
            Client(address, api_key=busy, retry_for=0) as hasty,
            pytest.raises(OverloadedError) as caught,
        ):
            for _ in range(1000):
                hasty.info()
        assert caught.value.reason == "RATE_LIMITED" and works(address, api_key=quiet)
        with Client(address, api_key=busy) as patient:
            assert patient.info().limits["tenant_calls_per_second"] == 2


def test_a_message_past_the_limit_is_refused(client):
    request = pb.ListenRequest(objects=[pb.Object(image=bytes(64 * 2**20))])
    with (
        grpc.insecure_channel(client.addresses.grpc) as channel,
        pytest.raises(grpc.RpcError) as caught,
    ):
        LexpactServiceStub(channel).Listen(request)
    assert caught.value.code() is grpc.StatusCode.RESOURCE_EXHAUSTED


def test_a_fault_is_logged_as_json_without_anyones_words(client, monkeypatch, capsys):
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(Agent, "listen", lambda agent, text, *_: {}[text])
    configure_logging("json")
    with pytest.raises(LexpactError, match="internal error"):
        client.session("secret-person").listen("secret words", COLORS)
    logging.captureWarnings(False)
    (line,) = capsys.readouterr().err.splitlines()
    assert json.loads(line)["exception"].endswith("KeyError") and "secret" not in line
