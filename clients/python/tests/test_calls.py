import inspect
import uuid
from importlib.resources import files

import pytest

from lexpact_client import (
    MATCH,
    AsyncClient,
    AsyncSession,
    Client,
    Color,
    InvalidArgumentError,
    NotFoundError,
    Session,
    in_frame,
)

COLORS = {"teal": Color.hex("#3cc"), "red": Color.rgb(230, 20, 20)}


@pytest.mark.parametrize(("sync", "twin"), [(Client, AsyncClient), (Session, AsyncSession)])
def test_both_clients_have_the_same_methods(sync, twin):
    def methods(kind):
        names = (name for name in dir(kind) if not name.startswith("_"))
        return {name: inspect.signature(getattr(kind, name)).parameters for name in names}

    assert methods(sync) == methods(twin)


def test_it_is_marked_as_typed():
    assert (files("lexpact_client") / "py.typed").is_file()


def test_every_call(connect, address, tmp_path):
    client, name = connect(address), str(uuid.uuid4())
    session, copy = client.session(name), client.session(f"{name}-copy")
    taught = session.teach("my zorvex", COLORS["teal"])
    heard = session.listen("my zorvex, please", COLORS)
    assert (heard.outcome, heard.choice, heard.understood_as) == (MATCH, "teal", "my zorvex")
    assert session.clarify(heard, "not that one").guess == "red"
    assert session.feedback(heard, target="teal").event_number == 2
    assert session.speak("teal", COLORS).utterance == "my zorvex"
    assert [(pact.words, pact.uses) for pact in session.pacts()] == [("my zorvex", 2)]
    session.export_to(tmp_path / "export")
    assert copy.import_from(tmp_path / "export") == copy.forget("zorvex") == 2
    assert session.undo(taught)
    assert [event.type for event in session.history()] == ["TEACH", "OUTCOME", "UNDO", "UNDO"]
    session.reset()
    assert [each.events for each in client.sessions(name)] == [0, 4]
    assert session.delete() and client.info().limits["max_views"] == 16
    with pytest.raises(NotFoundError):
        session.export_to(tmp_path / "nothing")
    (tmp_path / "export").write_text("not an export")
    with pytest.raises(InvalidArgumentError, match="line 1"):
        session.import_from(tmp_path / "export")
    assert [path.name for path in tmp_path.iterdir()] == ["export"]


def test_boxes_in_a_large_frame(connect, address):
    frame = b"P6 1200 600 255\n" + (b"\xe0\x10\x10" * 600 + b"\x10\x10\xe0" * 600) * 600
    objects = in_frame(frame, {"left": (0, 0, 600, 600), "right": (600, 0, 1200, 600)})
    assert connect(address).session("frames").listen("plain blue", objects).guess == "right"
