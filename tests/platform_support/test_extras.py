import sys
import tomllib
from pathlib import Path

import pytest
import torch
from packaging.requirements import Requirement
from typer.testing import CliRunner

from lexpact.cli.main import app
from lexpact.errors import LexpactError
from lexpact.perception.encoders import ENCODERS

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
RESEARCH = [Requirement(line).name for line in PROJECT["optional-dependencies"]["research"]]
ADVICE = 'pip install ".[research]"'


@pytest.mark.parametrize("absent", RESEARCH)
@pytest.mark.parametrize(
    "command", ["train .", "distill .", "bench speed", "bench listen . --decoder-only"]
)
def test_a_research_command_says_what_to_install(command, absent, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, absent, None)
    error = CliRunner().invoke(app, command).exception
    assert isinstance(error, LexpactError) and ADVICE in str(error)
    assert not list(tmp_path.iterdir())


def test_a_prior_on_a_resnet_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torchvision", None)
    with pytest.raises(LexpactError) as raised:
        ENCODERS["resnet50"].open(torch.device("cpu"))
    assert ADVICE in str(raised.value)


@pytest.mark.parametrize(
    ("system", "machine", "kernel", "build"),
    [
        ("linux", "x86_64", "5.10.0-33-amd64", "onnxruntime-gpu"),
        ("linux", "aarch64", "6.8.12-tegra", "onnxruntime-gpu"),
        ("linux", "aarch64", "5.15.148-tegra", "onnxruntime-gpu"),
        ("linux", "aarch64", "5.10.216-tegra", "onnxruntime"),
        ("linux", "aarch64", "6.8.0-1021-aws", "onnxruntime"),
        ("darwin", "arm64", "24.1.0", "onnxruntime"),
        ("win32", "AMD64", "10", "onnxruntime"),
    ],
)
def test_each_platform_gets_one_build_of_onnx_runtime(system, machine, kernel, build):
    platform = {"sys_platform": system, "platform_machine": machine, "platform_release": kernel}
    builds = [Requirement(line) for line in PROJECT["dependencies"] if "onnxruntime" in line]
    assert [each.name for each in builds if each.marker.evaluate(platform)] == [build]
