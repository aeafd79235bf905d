"""These need only torch and the shipped weights, except where they say otherwise."""

import importlib.util
import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch

from lexpact.agent.agent import Agent, Models
from lexpact.agent.config import PRESETS
from lexpact.agent.context import Context, FeedbackEvent
from lexpact.agent.kind import color_kind, decoder_kind
from lexpact.agent.scorer import Scorer
from lexpact.kinds import KindName
from lexpact.language.deny_list import DenyList
from lexpact.perception.checkpoints import SIGLIP2
from lexpact.perception.embeddings import ObjectEmbeddings
from lexpact.pragmatics.objectives import Objective, agents_at
from lexpact.pragmatics.rsa import Game
from lexpact.prior_files import SHIPPED, read_prior

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch finds no CUDA device")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]


@pytest.fixture(autouse=True)
def word_frequencies(monkeypatch):
    """They play no part on the device, so a machine without them can run these tests too."""
    if not importlib.util.find_spec("wordfreq"):
        monkeypatch.setitem(sys.modules, "wordfreq", SimpleNamespace(zipf_frequency=lambda *_: 1.0))


def bare_models(name, preset, device):
    """Without the photo encoder, whose lexicon the decoder stands in for, or a reader."""
    files = read_prior(SHIPPED / name)
    device = torch.device(device)
    encoder = SimpleNamespace(name=SIGLIP2.name, likeness=SIGLIP2.likeness)
    scorer = Scorer.read(SHIPPED / "siglip2/scorer.json")
    kind = color_kind(files, device) if name == "color" else decoder_kind(files, encoder, device)
    embeddings = ObjectEmbeddings.of(files.tensors["pool_vectors"][:3].float())
    return Models({name: kind}, None, scorer, PRESETS[preset], DenyList()), Context(
        name, embeddings, ("", "", "key")
    )


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", KindName)
@pytest.mark.parametrize("preset", PRESETS)
def test_one_agent_speaks_learns_and_speaks_again(preset, kind, device):
    models, context = bare_models(kind, preset, device)
    agent, events = Agent(models), []
    while "zorvex" not in agent.speak(0, context).utterances[0]:
        assert len(events) < 12
        events.append(FeedbackEvent(context, ("zorvex",), 0, (), seed=len(events)))
        agent.learn(events[-1])
    assert {t.device.type for n, t in agent.saved().items() if "delta" in n} == {device}

    restored = Agent(models, {name: tensor.cpu() for name, tensor in agent.saved().items()})
    assert "zorvex" in restored.speak(0, context).utterances[0]


@pytest.mark.parametrize("device", DEVICES)
def test_the_decoders_benchmark_needs_only_torch_and_the_shipped_files(device):
    absent = "spacy onnxruntime wordfreq platformdirs sqlalchemy".split()
    absent += "matplotlib pandas sacrebleu statsmodels torchvision".split()
    program = f"import sys; sys.modules |= dict.fromkeys({absent}); import lexpact.__main__"
    arguments = "bench", "speed", "--decoder-only", "--quick", "--device", device
    printed = subprocess.check_output([sys.executable, "-c", program, *arguments], text=True)
    assert "The beam search" in printed and "Updates a second" in printed


@needs_gpu
def test_a_fault_in_a_kernel_is_noticed():
    program = """
import contextlib, torch
from lexpact.hardware import pick_device, still_computes
gpu = pick_device("cuda")
print(still_computes(gpu))
with contextlib.suppress(RuntimeError):
    torch.ones(1, device=gpu)[torch.tensor([9], device=gpu)].item()
print(still_computes(gpu), flush=True)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout.split() == ["True", "False"]


@needs_gpu
@pytest.mark.parametrize("objective", Objective)
def test_rsa_agrees_across_devices(objective):
    lexicon = torch.rand(4, 9, 3, generator=torch.manual_seed(0)).log()
    on_cpu, on_gpu = (agents_at(Game.of(t), 3, 1.5, objective) for t in (lexicon, lexicon.cuda()))
    torch.testing.assert_close(on_gpu, on_cpu, check_device=False, rtol=1e-4, atol=1e-4)


@needs_gpu
@pytest.mark.skipif(not importlib.util.find_spec("spacy"), reason="a whole server needs spaCy")
def test_a_server_on_cuda_speaks_and_takes_feedback(photos):
    from lexpact.cli.scratch import scratch_client
    from lexpact.server.settings import Settings

    with scratch_client(Settings(device="cuda")) as client:
        assert (client.info().device, client.info().providers[0]) == (
            "cuda",
            "CUDAExecutionProvider",
        )
        session, lengths = client.session("a"), []
        for _ in range(6):
            said = session.speak("cat", photos)
            session.feedback(said, selected="cat")
            lengths.append(len(said.utterance.split()))
        assert lengths[-1] < lengths[0]
        assert session.listen("a motorcycle", photos).choice == "motorcycle"
