"""`lexpact listen`, `clarify`, `speak`, `feedback` and `teach`."""

import json
import shutil

import pytest

from helpers import lexpact


@pytest.fixture
def run(client, session, photos, tmp_path):
    shutil.copy(photos["cat"], tmp_path / "a=b.png")
    shutil.copy(photos["coffee"], tmp_path / "mug é.png")

    def command(name, *arguments, fails=False):
        result = lexpact(
            name, session.id, *arguments, "--address", client.addresses.grpc, cwd=tmp_path
        )
        assert bool(result.returncode) == fails and "Traceback" not in result.stderr, result.stderr
        return json.loads(result.stdout) if "--json" in arguments else result.stdout + result.stderr

    return command


def test_a_conversation(run, session):
    objects = "a=b.png", "mug=mug é.png"
    assert run("teach", "my meds", "mug é.png", "--json")["event_number"] == 1
    heard = run("listen", "My meds, please", *objects, "--json")
    assert (heard["outcome"], heard["choice"]) == ("MATCH", "mug")
    assert run("clarify", heard["trial_id"], "no, the cat").startswith("MATCH a=b.png\n")
    assert run("feedback", heard["trial_id"], "mug") == "Event: 2\n"
    assert run("speak", "mug", *objects, "--no-record") == "my meds\n"
    assert [pact.uses for pact in session.pacts()] == [2]


def test_colours_boxes_and_keys(run, session):
    assert run("listen", "blue", "#23d", "red=#d22", "--json")["choice"] == "#23d"
    run("teach", "the spoon", "300,50,450,350", "--frame", "mug é.png", "--key", "sku-1")
    boxes = "a=0,0,90,90", "b=500,0,600,90", "--frame", "mug é.png", "--key", "b=sku-1"
    assert run("listen", "the spoon", *boxes, "--json")["choice"] == "b"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.png"], "missing.png"),
        (["#12"], "hex"),
        (["0,0,9,9"], "--frame"),
        (["a=#123", "a=#456"], "Two objects"),
        (["#123", "--key", "other=1"], "other"),
    ],
)
def test_a_mistake_is_named(run, arguments, cause):
    assert cause in run("listen", "it", *arguments, fails=True)
