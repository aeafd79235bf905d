"""The SDK's own tests, the examples and the docs' code, against a real server."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from services import browser_page, web_server

ROOT = Path(__file__).parents[1]
PAGES = [
    str(page.relative_to(ROOT))
    for page in sorted([ROOT / "README.md", *ROOT.glob("docs/*.md")])
    if "```python" in page.read_text(encoding="utf-8")
]
BARE, WITH_IMAGES = "LEXPACT_TEST_SDK_PYTHON", "LEXPACT_TEST_SDK_IMAGES_PYTHON"


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.fixture
def folder(tmp_path, photos):
    """With the files that the docs name."""
    for name, photo in (("bottle", "motorcycle"), ("mug", "coffee"), ("shelf", "astronaut")):
        shutil.copy(photos[photo], tmp_path / f"{name}.jpg")
    return tmp_path


@pytest.mark.parametrize(
    "python", [None, *(pytest.param(name, marks=pytest.mark.ci) for name in (BARE, WITH_IMAGES))]
)
def test_the_sdk_passes_its_own_tests(client, tmp_path, python):
    """In CI, from its wheel, alone and at its version floors."""
    shutil.copytree(ROOT / "clients/python/tests", tmp_path / "tests")
    variables = os.environ | {"LEXPACT_TEST_ADDRESS": client.addresses.grpc, "PYTEST_ADDOPTS": ""}
    program = os.environ[python] if python else sys.executable
    output = run(program, "-m", "pytest", "-q", "-rs", "tests", cwd=tmp_path, env=variables)
    assert "LEXPACT_TEST_ADDRESS" not in output  # nothing was skipped for lack of it


@pytest.mark.ci
@pytest.mark.parametrize("page", PAGES)
def test_the_docs_python_runs_at_the_sdks_floors(client, folder, page):
    program = "\n".join(blocks(page, "python")).replace("localhost:50051", client.addresses.grpc)
    python = os.environ[BARE if page == "README.md" else WITH_IMAGES]
    assert run(python, "-c", program, cwd=folder, stdin=subprocess.DEVNULL)


@pytest.mark.ci
@pytest.mark.parametrize("page", ["docs/quickstart.md", "docs/examples.md"])
def test_the_docs_commands_run(client, folder, page):
    script = "\n".join(blocks(page, "sh")).replace("localhost:50051", client.addresses.grpc)
    script = f'lexpact() {{ {shlex.quote(sys.executable)} -m lexpact "$@"; }}\n{script}'
    shutil.copytree(ROOT / "protos", folder / "protos")
    variables = os.environ | {"LEXPACT_ADDRESS": client.addresses.grpc}
    assert "MATCH" in run("bash", "-euc", script, cwd=folder, env=variables).replace("NO_MATCH", "")


@pytest.mark.ci
def test_grpcurl_needs_only_reflection(client):
    red = {"id": "red", "color": {"saturation": 90, "lightness": 50}}
    request = json.dumps({"session_id": "grpcurl", "utterance": "red", "objects": [red]})
    method = "lexpact.v1.LexpactService/Listen"
    reply = run("grpcurl", "-plaintext", "-d", request, client.addresses.grpc, method)
    assert json.loads(reply)["choice"] == "red"


@pytest.mark.ci
def test_the_node_example_needs_only_the_proto(client, folder):
    for part in ("protos", "examples/node"):
        shutil.copytree(ROOT / part, folder / part, ignore=shutil.ignore_patterns("node_modules"))
    run("npm", "install", "--no-audit", "--no-fund", cwd=folder / "examples/node")
    arguments = client.addresses.grpc, "my meds", "bottle.jpg", "mug.jpg"
    output = run("node", "examples/node/listen.js", *arguments, cwd=folder)
    assert output.splitlines() == ["OUTCOME_MATCH bottle.jpg", "my meds"]


def test_the_robot_holds_the_conversation_in_the_docs(client):
    lines = blocks("docs/examples.md", "text")[0].splitlines()
    typed = "\n".join(line for line in lines if not line.startswith("robot:"))
    robot = sys.executable, ROOT / "examples/robot.py", "--address", client.addresses.grpc
    replies = run(*robot, input=typed).splitlines()[1:]
    assert replies == [line for line in lines if line.startswith("robot:")]


@pytest.mark.ci
def test_the_chat_page_learns_a_visitors_word(client):
    from playwright.sync_api import expect

    chat = sys.executable, ROOT / "examples/chat/server.py", "--address", client.addresses.grpc
    with web_server(*chat, "--port", "0") as url, browser_page(url) as page:
        offers = page.locator("#offers img")

        def say(text):
            lines = page.locator("#log p").count()
            page.get_by_label("Message").fill(text)
            page.keyboard.press("Enter")
            expect(page.locator("#log p")).to_have_count(lines + 2)
            return [offer.get_attribute("alt") for offer in offers.all()]

        ordered = say("my zorvex")[-1]
        offers.last.click()
        expect(page.locator("#log p").last).to_contain_text("Ordered")
        assert say("hi, I'd like my zorvex please") == [ordered]
        assert ordered not in say("not that one")
        say("<script>my zorvex</script>")
        expect(page.locator("#log p.visitor").last).to_have_text("<script>my zorvex</script>")
