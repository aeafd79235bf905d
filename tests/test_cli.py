import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
import torch

from helpers import chances, lexpact, query, teach
from lexpact.errors import LexpactError
from lexpact.model_cache import cache_root
from lexpact_client import Client


@contextmanager
def serving(store):
    """`lexpact serve` in a process of its own, set up through both flags and the environment."""
    command = [sys.executable, "-m", "lexpact", "serve", "--port", "0", "--device", "cpu"]
    variables = os.environ | {"LEXPACT_STORE": f"sqlite:///{store}", "LEXPACT_METRICS_PORT": "0"}
    home = str(store.parents[1] / "home")
    variables |= {"LEXPACT_CACHE_DIR": str(cache_root()), "HOME": home, "XDG_CACHE_HOME": home}
    del variables["ORT_DISABLE_TELEMETRY"]
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = re.match(r"Serving on (127\.0\.0\.1:\d+)", process.stdout.readline())[1]
            with Client(address) as client:
                yield process, client.session("partner-17")
        finally:
            process.kill()


def assert_clear_error(result, cause):
    assert result.returncode != 0
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


def test_feedback_survives_sigkill_and_sigterm_stops_cleanly(tmp_path, photos):
    store = tmp_path / "new folder" / "store.db"
    with serving(store) as (process, session):
        teach(session, "my zorvex", photos, "coffee")
        process.kill()
    with serving(store) as (process, session):
        assert chances(session, "my zorvex", photos)["coffee"] > 0.8
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
    assert query(store, "SELECT event_number FROM snapshots") == [(1,)]
    assert not list(tmp_path.rglob(".onnxruntime"))  # where its telemetry would queue


def test_asking_for_cuda_without_one_is_a_clear_error(tmp_path):
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    result = lexpact(
        "serve", "--device", "cuda", "--store", f"sqlite:///{tmp_path}/s.db", env=hidden
    )
    assert_clear_error(result, "CUDA was asked for")


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_encoder_does_not_fall_back_to_the_cpu_silently():
    from lexpact.perception.encoders import ENCODERS

    with pytest.raises(LexpactError, match="CUDA provider"):
        ENCODERS["siglip2"].open(torch.device("cuda"))


def test_a_server_that_cannot_start_says_why(client, tmp_path):
    from lexpact.server.server import running_server
    from lexpact.server.settings import Settings

    taken = int(client.addresses.grpc.rpartition(":")[2])
    (tmp_path / "notes.txt").write_text("not a database, " * 20)
    usual = {"store": f"sqlite:///{tmp_path}/store.db", "port": 0, "metrics_port": 0}
    for unusual, cause in (
        ({"port": taken}, "--port"),
        ({"metrics_port": taken}, "--metrics-port"),
        ({"host": "0.0.0.0"}, "--trust-network"),
        ({"tls_cert": tmp_path}, "--tls-key"),
        ({"store": "store.db"}, "sqlite:///PATH"),
        ({"store": f"sqlite:///{tmp_path}/notes.txt"}, "not a database"),
        ({"prior": tmp_path}, "not a readable prior"),
    ):
        with pytest.raises(LexpactError, match=cause), running_server(Settings(**usual | unusual)):
            pass


def test_a_flag_beats_its_variable_and_a_bad_one_is_named(monkeypatch):
    from lexpact.cli.serve_flags import read_settings
    from lexpact.server.settings import Settings

    for name, value in {"PORT": "1", "METRICS_PORT": "2", "BATCHING": "false", "KEYS": ""}.items():
        monkeypatch.setenv(f"LEXPACT_{name}", value)
    found = read_settings(["--port=3", "--trust-network"])
    assert (found.port, found.metrics_port, found.keys) == (3, 2, None)
    assert found.trust_network and not found.batching
    assert Settings().port == 50051  # so that a demo's own server ignores them
    assert "LEXPACT_CACHE_MB" in lexpact("serve", "--cache-mb", "-1").stderr


def test_the_demo_shows_chances_rise_and_utterances_shrink(tmp_path):
    result = lexpact("demo", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    percents = [int(found) for found in re.findall(r"(\d+)%", result.stdout)]
    lengths = [float(found) for found in re.findall(r"([\d.]+) words", result.stdout)]
    assert sum(percents[:4]) < 240 and min(percents[-4:]) > 90
    assert lengths[-1] <= lengths[0] / 2
    assert not list(tmp_path.iterdir())


def test_a_bad_file_is_named_without_a_traceback(tmp_path):
    (tmp_path / "games.jsonl").write_text('\n{"game_id": "7"}')
    assert_clear_error(lexpact("bench", "listen", tmp_path), "line 2: trials")
