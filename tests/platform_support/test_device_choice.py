"""Torch is told that there is a GPU where there is none, so the faults on it are real ones."""

import copy
import os
from dataclasses import replace

import onnxruntime
import pytest
import torch

from helpers import store_url, wait_until
from lexpact import hardware
from lexpact.errors import LexpactError
from lexpact.perception import encoders
from lexpact.perception.siglip import Siglip
from lexpact.server.loading import load
from lexpact.server.server import running_server
from lexpact.server.settings import Settings
from services import http_status

pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
CPU, CUDA = torch.device("cpu"), torch.device("cuda")
DEFAULT = encoders.ENCODERS["siglip2"]
NAME = DEFAULT.name


@pytest.fixture
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("LEXPACT_CACHE_DIR", str(tmp_path))
    return tmp_path


@pytest.fixture
def read_only(monkeypatch, cache):
    """No file mode would stop root."""
    access = os.access
    monkeypatch.setattr(os, "access", lambda path, mode: path != cache and access(path, mode))


@pytest.fixture
def torch_sees_a_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)


@pytest.fixture
def torch_can_use_it(monkeypatch, torch_sees_a_gpu):
    monkeypatch.setattr(hardware, "_check_torch", lambda device: None)


@pytest.fixture
def both_can_use_it(monkeypatch, torch_can_use_it):
    """The probe still runs, but on the CPU."""
    open_tower = encoders.open_tower
    monkeypatch.setattr(encoders, "open_tower", lambda model, _: open_tower(model, CPU))


@pytest.fixture
def assert_unusable(caplog, capfd, recwarn):
    def check(cause):
        assert DEFAULT.device("auto") == CPU
        (line,) = caplog.messages
        assert cause in line and "\n" not in line
        assert capfd.readouterr().err == "" and not recwarn
        with pytest.raises(LexpactError, match=f"CUDA was asked for.*{cause}"):
            DEFAULT.device("cuda")

    return check


def test_no_gpu_is_not_worth_a_line(caplog):
    assert DEFAULT.device("auto") == CPU
    assert not caplog.messages


def test_a_gpu_that_passes_every_check_is_used(both_can_use_it, cache):
    chosen = [DEFAULT.device(name) for name in ("auto", "cuda", "cpu")]
    assert chosen == [CUDA, CUDA, CPU]


def test_a_gpu_that_torch_fails_on(torch_sees_a_gpu, assert_unusable):
    assert_unusable("Torch fails on it")


def test_a_gpu_that_onnx_runtime_cannot_start_on(torch_can_use_it, assert_unusable):
    assert_unusable("CUDA provider")
    assert encoders.ENCODERS["resnet50"].device("auto") == CUDA


def test_a_cpu_build_of_onnx_runtime(torch_can_use_it, monkeypatch, assert_unusable):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    assert_unusable("install onnxruntime-gpu")


def test_a_kernel_of_onnx_runtime_that_fails(both_can_use_it, monkeypatch, assert_unusable):
    def fail(*_):
        raise onnxruntime.capi.onnxruntime_pybind11_state.Fail("CUDA error:\nno kernel image")

    monkeypatch.setattr(onnxruntime.InferenceSession, "run", fail)
    assert_unusable("no kernel image")


def test_a_gpu_with_an_image_built_for_the_cpu(both_can_use_it, cache, read_only, assert_unusable):
    (cache / f"{NAME}-int8").mkdir()
    assert_unusable("lexpact fetch --device cuda")


def test_an_image_built_for_the_gpu_runs_its_own_export_on_the_cpu(loaded, request, photos):
    usual = encoders.cache_root() / f"{NAME}-int8"
    cache = request.getfixturevalue("cache")
    request.getfixturevalue("read_only")
    (cache / f"{NAME}-float32").symlink_to(usual)  # it stands in, to spare an export
    seen = DEFAULT.open(CPU).see([photos["cat"].read_bytes()])
    assert seen.vectors.shape == (1, Siglip.dimensions)
    assert [path.name for path in cache.iterdir()] == [f"{NAME}-float32"]


def test_a_writable_cache_gets_the_faster_export_for_the_cpu(cache, monkeypatch):
    (cache / f"{NAME}-float32").mkdir()

    def refuse(_, precision):
        raise LookupError(precision)

    monkeypatch.setattr("lexpact.perception.siglip.exported_folder", refuse)
    with pytest.raises(LookupError, match="int8"):
        DEFAULT.open(CPU)


def test_a_server_falls_back_before_any_export_and_warms_its_image_tower(
    loaded, torch_can_use_it, monkeypatch
):
    asked, seen, see = [], [], Siglip.see
    folder = encoders.cache_root() / f"{NAME}-int8"
    monkeypatch.setattr(
        "lexpact.perception.siglip.exported_folder", lambda _, name: asked.append(name) or folder
    )
    monkeypatch.setattr(Siglip, "see", lambda *both: seen.append(see(*both)))
    assert load(Settings(device="auto")).device == CPU
    assert asked == ["int8"] and len(seen) == 1


def test_models_are_sound_unless_their_device_fails(loaded, monkeypatch):
    def fail(*_, **__):
        raise error

    assert loaded.is_sound()
    monkeypatch.setattr(torch, "ones", fail)
    error = torch.OutOfMemoryError("CUDA out of memory")
    assert replace(loaded, device=CUDA).is_sound()
    error = torch.AcceleratorError("CUDA error: an illegal memory access was encountered")
    assert not replace(loaded, device=CUDA).is_sound()


def test_both_probes_fail_once_the_device_stops_computing(loaded, tmp_path):
    own = copy.copy(loaded)
    settings = Settings(store=store_url(tmp_path / "store.db"), port=0, metrics_port=0)
    with running_server(settings, own) as addresses:
        pages = [addresses.metrics.replace("metrics", page) for page in ("healthz", "readyz")]
        assert list(map(http_status, pages)) == [200, 200]
        vars(own)["device"] = torch.device("meta")  # on which nothing computes
        wait_until(lambda: list(map(http_status, pages)) == [503, 503])
