"""The released SDK works with this server."""

import os
import subprocess
import sys

import pytest

from helpers import release_archive

pytestmark = pytest.mark.ci

PROGRAM = """
import sys, lexpact_client as sdk

assert not hasattr(sdk, "Doubt")
address, cat, coffee = sys.argv[1:]
objects = {"cat": cat, "coffee": coffee}
with sdk.Client(address) as client:
    session = client.session("released")
    taught = session.teach("my zorvex", cat)
    assert session.listen("my zorvex", objects).choice == "cat"
    heard = session.clarify(session.listen("my blorp", objects), "the coffee")
    session.feedback(heard, target=heard.choice)
    session.feedback(session.speak("cat", objects), selected="cat")
    assert {pact.object_id for pact in session.pacts()} == {"cat", "coffee"}
    session.export_to("export.jsonl")
    assert session.undo(taught) and session.forget("my blorp") == 1
    session.reset()
    assert session.import_from("export.jsonl") == len(list(session.history())) == 3
    assert [each.id for each in client.sessions("released")] == ["released"]
    assert client.info().version and session.delete()
    try:
        session.listen("", objects)
    except sdk.InvalidArgumentError as error:
        print(error.reason)
"""


def test_each_call_of_the_released_sdk_works(client, photos, tmp_path):
    release_archive("clients/python", tmp_path)
    printed = subprocess.check_output(
        [sys.executable, "-c", PROGRAM, client.addresses.grpc, photos["cat"], photos["coffee"]],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        text=True,
    )
    assert printed == "EMPTY_TEXT\n"
