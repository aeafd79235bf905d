"""Many sessions, long sessions and too many calls. How fast is for `lexpact bench speed`."""

import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
import torch
from grpc_health.v1 import health_pb2, health_pb2_grpc
from torch.nn import functional

from helpers import COLORS, chances, event_types, lexpact, metric, query, teach, wait_until
from lexpact.agent.agent import Agent
from lexpact.agent.config import PRESETS
from lexpact.agent.context import Context, FeedbackEvent
from lexpact.agent.features import recall
from lexpact.kinds import KindName
from lexpact.language.deny_list import DenyList
from lexpact.perception.embeddings import ObjectEmbeddings
from lexpact.server.gate import SERVICE
from lexpact_client import Client, DeadlineExceededError, OverloadedError


def test_a_full_server_refuses_skips_late_work_and_keeps_feedback(serve, tmp_path, monkeypatch):
    gate, heard_texts, listen_freely = threading.Event(), [], Agent.listen

    def held_listen(agent, text, *rest):
        heard_texts.append(text)
        gate.wait(60)
        return listen_freely(agent, text, *rest)

    with serve(tmp_path / "store.db", max_queue=2) as client, ThreadPoolExecutor(99) as pool:
        session, address = client.session("patient"), client.addresses.grpc
        heard = session.listen("my zorvex", COLORS)
        monkeypatch.setattr(Agent, "listen", held_listen)
        held = []
        for n in range(max(4, 2 * torch.get_num_threads())):
            held.append(pool.submit(client.session(str(n)).listen, "held", COLORS))
            wait_until(lambda: len(heard_texts) == len(held))
        with Client(address, timeout=0.5) as hasty, pytest.raises(DeadlineExceededError):
            hasty.session("hasty").listen("too late", COLORS)
        wait_until(lambda: metric(client, "lexpact_calls_waiting") == 0)
        held += [pool.submit(client.session(name).listen, "held", COLORS) for name in "ab"]
        wait_until(lambda: metric(client, "lexpact_calls_waiting") == 2)

        with pytest.raises(OverloadedError) as refusal:
            client.session("one too many").listen("refused", COLORS)
        assert refusal.value.code is grpc.StatusCode.RESOURCE_EXHAUSTED
        assert 0 < refusal.value.retry_after < 10
        with grpc.insecure_channel(address) as channel:
            health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert health.status == health.SERVING
        session.feedback(heard, target="sun")

        gate.set()
        assert all(call.result().trial_id for call in held)
        assert set(heard_texts) == {"held"}
        assert event_types(client.store, session) == ["outcome"]
        assert session.listen("my zorvex", COLORS).choice == "sun"


def test_sessions_that_share_batches_answer_as_one_that_played_alone(serve, tmp_path):
    def played(name):
        session = client.session(name)
        for text, target in (
            ("my zorvex", "teal"),
            ("blorp", "red"),
            ("the bright one", "sun"),
        ) * 2:
            teach(session, text, COLORS, target)
        return chances(session, "bright zorvex", COLORS)

    with serve(tmp_path / "store.db", batching=True) as client, ThreadPoolExecutor(8) as pool:
        alone = played("alone")
        assert list(pool.map(played, "abcdefgh")) == [pytest.approx(alone, abs=1e-3)] * 8


def test_a_game_leaves_under_half_a_megabyte(serve, tmp_path, scenes):
    with serve(tmp_path / "store.db") as client:
        session = client.session("a")
        for turn, target in enumerate([*scenes] * 8):
            said = session.speak(target, scenes, record=False, alternatives=20)
            teach(session, said.alternatives[turn % len(said.alternatives)], scenes, target)
        chances(session, "it", scenes)
        assert metric(client, "lexpact_cache_bytes") < 500_000
    assert query(client.store, "SELECT max(length(weights)) FROM snapshots") < [(500_000,)]


@pytest.mark.parametrize("keyed", [False, True])
def test_an_early_pact_is_found_among_hundreds_of_frames(loaded, keyed):
    models, draw = loaded.models(PRESETS["default"], DenyList()), random.Random(0)
    agent = Agent(models)
    things = 8 * functional.normalize(torch.randn(3, 55, generator=torch.manual_seed(0)))

    def frame():
        embeddings = ObjectEmbeddings.of(things + 0.05 * torch.randn_like(things))
        return Context(KindName.COLOR, embeddings, ("a", "b", "c") if keyed else ("",) * 3)

    agent.learn(FeedbackEvent(frame(), ("my zorvex",), 0, (), 0))
    for turn in range(200):
        agent.learn(FeedbackEvent(frame(), (f"the thing {turn}",), draw.choice([1, 2]), (), turn))
    restored, context = Agent(models, agent.saved()), frame()

    assert agent.listen("zorvex", context).belief.probabilities[0] > 0.8
    assert restored.listen("thing", context) == agent.listen("thing", context)
    recalled = recall(agent.partners[KindName.COLOR], ["unheard of"], context)
    assert recalled.weights.amax(1).tolist() == [1, 1, 1] and len(recalled.mentions) <= 3 * 24


@pytest.mark.ci
def test_the_speed_benchmark_runs_all_its_parts(tmp_path):
    parts = [f"--part={part}" for part in ("calls", "interfaces", "growth", "clients", "memory")]
    parts.append("--part=tenants")
    result = lexpact("bench", "speed", "--quick", "--device=cpu", "--report", tmp_path, *parts)
    assert result.returncode == 0, result.stderr
    tables = json.loads((tmp_path / "speed.json").read_text())
    overload = {row["What"]: row["Runs"] for row in tables["Five times capacity"]}
    assert overload["Trials that end in OK"] > overload["Acknowledged feedback lost"] == 0
    timed = " ".join(row["What"] for row in tables["One client"] + tables["Each call"])
    assert [rpc.name for rpc in SERVICE.methods if rpc.name not in timed] == ["Info"]
    assert [row["Trials"] for row in tables["Long sessions"]] == [4, 30]
    assert all(row["Trials"] for row in tables["Beside a heavy tenant"])
