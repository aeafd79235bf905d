"""What gRPC can't carry gets the same typed errors as what the server refuses."""

import asyncio
import inspect

import pytest
from grpc import StatusCode

from helpers import COLORS
from lexpact_client import AsyncClient, Client, InvalidArgumentError, Object, Session

ODD, RED = "my \ud83d mug", COLORS["red"]
# Each method with good arguments, as keywords wherever they are text.
CALLS = {
    "listen": ((), {"utterance": "red", "objects": COLORS, "request_id": "1"}),
    "clarify": ((), {"trial": "t", "answer": "yes", "request_id": "1"}),
    "speak": ((), {"target": "red", "objects": COLORS, "request_id": "1"}),
    "feedback": ((), {"trial": "t", "target": "red", "utterance": "it", "request_id": "1"}),
    "teach": (("it", RED), {"request_id": "1"}),
    "pacts": ((), {}),
    "history": ((), {}),
    "undo": ((), {"trial": "t", "request_id": "1"}),
    "forget": ((), {"name": "it", "request_id": "1"}),
    "reset": ((), {"request_id": "1"}),
    "delete": ((), {"request_id": "1"}),
    "export_to": (("export",), {}),
    "import_from": (("export",), {"request_id": "1"}),
}
TEXTS = [
    (method, name)
    for method, (_, keywords) in CALLS.items()
    for name, value in keywords.items()
    if isinstance(value, str)
]
UNSENDABLE = pytest.mark.parametrize(
    ("text", "reason", "cause"),
    [(ODD, "INVALID_FIELD", "lone surrogate"), ("a" * (2**26 + 1), "LIMIT_EXCEEDED", "64 MiB")],
    ids=["surrogate", "huge"],
)


@pytest.fixture(autouse=True)
def in_a_folder_with_an_export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "export").touch()


def call(session, method, **changes):
    arguments, keywords = CALLS[method]
    result = getattr(session, method)(*arguments, **keywords | changes)
    return list(result) if inspect.isgenerator(result) else result


def assert_refused(action, reason, cause):
    with pytest.raises(InvalidArgumentError, match=cause) as caught:
        action()
    assert (caught.value.code, caught.value.reason) == (StatusCode.INVALID_ARGUMENT, reason)
    assert str(caught.value).encode()  # so that it can be logged


def test_no_method_is_left_out():
    assert set(CALLS) == {name for name in dir(Session) if not name.startswith("_")}


@UNSENDABLE
@pytest.mark.parametrize("method", CALLS)
def test_a_session_id(client, method, text, reason, cause):
    assert_refused(lambda: call(client.session(text), method), reason, cause)


@UNSENDABLE
@pytest.mark.parametrize(("method", "name"), TEXTS)
def test_a_text(session, method, name, text, reason, cause):
    assert_refused(lambda: call(session, method, **{name: text}), reason, cause)


@UNSENDABLE
def test_the_other_texts(client, session, text, reason, cause):
    for action in (
        lambda: list(client.sessions(text)),
        lambda: session.teach(text, RED),
        lambda: session.teach("it", Object(RED, key=text)),
        lambda: session.listen("it", {text: RED}),
        lambda: session.speak("a", {"a": Object(b"photo", key=text)}),
        lambda: session.feedback("t", selected=text),
        lambda: session.feedback("t", not_these=text),
        lambda: session.feedback("t", not_these=iter(["red", text])),
    ):
        assert_refused(action, reason, cause)


@UNSENDABLE
def test_the_async_client(client, text, reason, cause):
    async def listen():
        async with AsyncClient(client.addresses.grpc) as twin:
            await twin.session("a").listen(text, COLORS)

    assert_refused(lambda: asyncio.run(listen()), reason, cause)


def test_photos_that_are_too_large_only_together(session):
    photos = {str(n): bytes([n]) * 2**24 for n in range(4)}
    assert_refused(lambda: session.listen("it", photos), "LIMIT_EXCEEDED", "64 MiB")


@pytest.mark.parametrize("key", ["secret\ud83d", "secreté", "secret\nmore"], ids=ascii)
def test_an_api_key_is_refused_without_being_shown(client, key):
    with pytest.raises(InvalidArgumentError, match="api_key") as caught:
        Client(client.addresses.grpc, api_key=key).info()
    assert caught.value.reason == "INVALID_FIELD" and "secret" not in str(caught.value)
