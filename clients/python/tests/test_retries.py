import asyncio
import hashlib

import pytest
from grpc import StatusCode

from lexpact_client import (
    AsyncClient,
    DeadlineExceededError,
    LexpactError,
    OverloadedError,
    UnavailableError,
)

DOWN = (StatusCode.UNAVAILABLE,)


def test_a_retry_has_the_same_request_id_and_headers(connect, recorder):
    recorder.script = [DOWN, (StatusCode.INTERNAL,)]
    session = connect(recorder.address, api_key="secret").session("é")
    session.listen("it", {})
    session.listen("it", {})
    first, second, third, other = (request.request_id for request in recorder.requests)
    assert first == second == third != other
    route = hashlib.sha256("é".encode()).hexdigest()[:16]
    assert {(h["authorization"], h["lexpact-route"]) for h in recorder.headers} == {
        ("Bearer secret", route)
    }


@pytest.mark.parametrize("code", [StatusCode.INVALID_ARGUMENT, StatusCode.INTERNAL])
def test_a_refusal_is_not_retried(connect, recorder, code):
    recorder.script = [(code, ("lexpact-error-reason", "ERROR_REASON_SOMETHING"))]
    with pytest.raises(LexpactError, match="as scripted") as caught:
        connect(recorder.address).session("a").listen("it", {})
    assert (caught.value.code, caught.value.reason, len(recorder.requests)) == (
        code,
        "SOMETHING",
        1,
    )


def test_a_long_pushback_is_left_to_the_caller(connect, recorder):
    recorder.script = [(StatusCode.RESOURCE_EXHAUSTED, ("grpc-retry-pushback-ms", "90000"))]
    with pytest.raises(OverloadedError) as caught:
        connect(recorder.address).session("a").listen("it", {})
    assert caught.value.retry_after == 90


def test_all_calls_share_one_budget(connect, recorder):
    recorder.script = [DOWN] * 50
    client = connect(recorder.address, retry_budget=2)
    for name in "abcde":
        with pytest.raises(UnavailableError):
            client.session(name).listen("it", {})
    assert len(recorder.requests) == 5 + 2


def test_a_call_has_a_deadline(connect, recorder):
    recorder.script = ["hang"]
    with pytest.raises(DeadlineExceededError):
        connect(recorder.address, timeout=0.3).session("a").listen("it", {})


def test_a_waiting_call_blocks_no_other_and_can_be_cancelled(recorder):
    async def main():
        async with AsyncClient(recorder.address) as client:
            stuck = asyncio.create_task(client.session("a").listen("it", {}))
            assert await asyncio.to_thread(recorder.waiting.wait, 30)
            assert (await client.session("b").listen("it", {})).choice is None
            assert not stuck.done()
            stuck.cancel()
            assert await asyncio.to_thread(recorder.left.wait, 20)

    recorder.script = ["hang"]
    asyncio.run(main())
