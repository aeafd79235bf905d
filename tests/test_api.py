"""The contract in the proto: statuses, limits, Info, health and reflection."""

import hashlib
import urllib.request
from datetime import UTC, datetime, timedelta

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from helpers import chances, encoded, refusal, row_counts, teach
from lexpact.prior_files import SHIPPED
from lexpact_client import Color, FailedPreconditionError, InvalidArgumentError, NotFoundError
from lexpact_client.v1 import lexpact_pb2 as pb
from lexpact_client.v1.lexpact_pb2_grpc import LexpactServiceStub

RED = pb.Color(hue=0, saturation=90, lightness=50)
ONE = [pb.Object(id="a", color=RED)]
COLORS = {"red": Color.hsl(0, 90, 50), "blue": Color.hsl(230, 90, 50)}
CUT_SHORT = encoded(Image.effect_noise((64, 64), 50), "JPEG")[:900]


@pytest.fixture(scope="module")
def channel(client):
    with grpc.insecure_channel(client.addresses.grpc) as opened:
        yield opened


def listen(objects=ONE, utterance="red", session_id="strict"):
    return "Listen", pb.ListenRequest(session_id=session_id, objects=objects, utterance=utterance)


def speak(objects=ONE, target_id="a", **fields):
    return "Speak", pb.SpeakRequest(
        session_id="strict", objects=objects, target_id=target_id, **fields
    )


def feedback(**fields):
    return "Feedback", pb.FeedbackRequest(session_id="strict", trial_id="t", **fields)


@pytest.mark.parametrize(
    ("call", "reason", "cause"),
    [
        (listen([pb.Object(id="pic", image=b"hello")]), "BAD_IMAGE", "'pic'"),
        (listen([pb.Object(id="pic", image=b"")]), "BAD_IMAGE", "not an image"),
        (listen([pb.Object(id="pic", image=CUT_SHORT)]), "BAD_IMAGE", "truncated"),
        (listen(utterance=" \n\u200b"), "EMPTY_TEXT", "empty"),
        (listen(utterance="x" * 1001), "LIMIT_EXCEEDED", "1000"),
        (listen(utterance="\ufdfa" * 1000), "LIMIT_EXCEEDED", "spelt out"),
        (listen(ONE * 2), "DUPLICATE_OBJECT", "'a'"),
        (listen([pb.Object(id=str(n), color=RED) for n in range(65)]), "LIMIT_EXCEEDED", "64"),
        (listen([pb.Object(id="a")]), "INVALID_FIELD", "neither"),
        (listen([pb.Object(id="a", frame=0)]), "INVALID_FIELD", "frame 0"),
        (listen([pb.Object(id="a", image_sha256="AB")]), "INVALID_FIELD", "hex"),
        (listen([pb.Object(id="a", color=RED, box=pb.Box())]), "INVALID_FIELD", "box"),
        (listen([pb.Object(color=RED)]), "INVALID_FIELD", "id is empty"),
        (listen([pb.Object(id="a", color=pb.Color(hue=float("nan")))]), "INVALID_FIELD", "nan"),
        (listen([pb.Object(id="a", color=RED, key="k" * 257)]), "LIMIT_EXCEEDED", "key"),
        (listen(session_id=""), "INVALID_FIELD", "session_id"),
        (listen(session_id="a\0b"), "INVALID_FIELD", "control"),
        (speak(target_id="b"), "OBJECT_NOT_IN_CONTEXT", "'b'"),
        (speak(target_id="b" * 100_000), "OBJECT_NOT_IN_CONTEXT", "'bbb"),
        (speak([]), "OBJECT_NOT_IN_CONTEXT", "'a'"),
        (speak(alternatives=21), "LIMIT_EXCEEDED", "alternatives"),
        (speak(alternatives=-1), "INVALID_FIELD", "alternatives"),
        (feedback(), "INVALID_FIELD", "object_id"),
        (feedback(not_these=pb.ObjectIds()), "INVALID_FIELD", "not_these"),
        (feedback(object_id="a", utterance=""), "EMPTY_TEXT", "empty"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(client, channel, call, reason, cause):
    method, request = call
    before = row_counts(client.store)
    with pytest.raises(grpc.RpcError) as caught:
        getattr(LexpactServiceStub(channel), method)(request)
    assert caught.value.code() is grpc.StatusCode.INVALID_ARGUMENT
    assert (
        dict(caught.value.trailing_metadata())["lexpact-error-reason"] == f"ERROR_REASON_{reason}"
    )
    assert cause in caught.value.details()
    assert row_counts(client.store) == before


def test_feedback_needs_this_sessions_trial_and_its_objects(client, session):
    heard = session.listen("red", COLORS)
    before = row_counts(client.store)
    with pytest.raises(NotFoundError, match="unknown trial 'nope'"):
        session.feedback("nope", target="red")
    with pytest.raises(NotFoundError):
        client.session("somebody else").feedback(heard, target="red")
    for wrong in ({"target": "green"}, {"not_these": ["red", "green"]}):
        with pytest.raises(InvalidArgumentError, match="'green' is not in the context"):
            session.feedback(heard, **wrong)
    assert row_counts(client.store) == before


def test_trials_expire(serve, session, tmp_path):
    started = datetime.now(UTC)
    expires_at = session.listen("red", COLORS).expires_at - timedelta(hours=24)
    assert started - timedelta(milliseconds=1) <= expires_at <= datetime.now(UTC)
    with (
        serve(tmp_path / "store.db", trial_ttl=0) as hasty,
        pytest.raises(FailedPreconditionError, match="expired") as caught,
    ):
        teach(hasty.session("a"), "red", COLORS, "red")
    assert caught.value.reason == "TRIAL_EXPIRED"


def test_a_bare_request_is_recorded(channel):
    stub = LexpactServiceStub(channel)
    first, second = (stub.Listen(listen()[1]) for _ in range(2))
    assert (first.outcome, first.choice) == (pb.OUTCOME_MATCH, "a")
    assert "" != first.trial_id != second.trial_id
    assert 0 < first.timings.model_ms < first.timings.total_ms
    assert not stub.Listen(listen(utterance="green")[1]).HasField("choice")


@given(st.text(max_size=60), st.text(max_size=8), st.text(max_size=8))
def test_any_text_is_learnt_or_refused_for_a_reason(client, text, name, session_id):
    session, objects = client.session(session_id), COLORS | {name: Color.hex("0f0")}
    try:
        teach(session, text, objects, name)
    except InvalidArgumentError as error:
        assert error.reason in ("EMPTY_TEXT", "INVALID_FIELD")
    else:
        assert sum(chances(session, text, objects).values()) == pytest.approx(1)
        assert session.speak(name, objects).utterance


def test_calls_at_the_limits_work(session):
    objects = {str(n): Color.hsl(5 * n, 80, 50) for n in range(64)}
    text = ("well 💊 " * 200)[:1000]
    teach(session, text, objects, "7")
    session.feedback(session.listen(text, objects), none_of_them=True)
    assert session.speak("7", objects).utterance
    assert len(chances(session, text, objects)) == 64


def test_a_photo_may_pass_grpcs_default_cap(session):
    noise = np.random.default_rng(0).integers(256, size=(1500, 1500, 3), dtype=np.uint8)
    photo = encoded(Image.fromarray(noise), "BMP")
    assert len(photo) > 4 * 2**20
    assert session.listen("static", {"it": photo}).probabilities == {"it": 1}


def test_info(client, paper_client):
    info = client.info()
    files = [SHIPPED / "photo" / name for name in ("weights.safetensors", "tokenizer.json")]
    assert (
        info.priors["photo"] == hashlib.sha256(b"".join(f.read_bytes() for f in files)).hexdigest()
    )
    assert (info.device, info.providers) == ("cpu", ["CPUExecutionProvider"])
    assert (info.preset, paper_client.info().preset) == ("default", "paper")
    assert (info.limits["max_objects"], info.limits["trial_ttl_seconds"]) == (64, 86400)


def test_health_and_reflection(channel):
    for service in ("", "lexpact.v1.LexpactService"):
        reply = health_pb2_grpc.HealthStub(channel).Check(
            health_pb2.HealthCheckRequest(service=service)
        )
        assert reply.status == reply.SERVING
    reflected = ProtoReflectionDescriptorDatabase(channel)
    (service,) = reflected.FindFileContainingSymbol("lexpact.v1.LexpactService").service
    assert service.name in " ".join(reflected.get_services())
    assert [method.name for method in service.method][:4] == ["Speak", "Listen", "Feedback", "Info"]


def test_metrics_count_calls_and_hold_no_user_text(client):
    client.session("secret-person").listen("secret words", COLORS)
    with urllib.request.urlopen(client.addresses.metrics) as page:
        text = page.read().decode()
    assert 'lexpact_calls_total{rpc="Listen",status="OK"}' in text
    assert "secret" not in text


def test_a_lone_surrogate_is_a_typed_error(channel):
    request = listen(utterance="red ???")[1].SerializeToString()
    call = channel.unary_unary("/lexpact.v1.LexpactService/Listen")
    reason, message = refusal(
        call, request.replace(b"???", "\ud83d".encode(errors="surrogatepass"))
    )
    assert reason == "INVALID_FIELD" and "surrogate" in message
