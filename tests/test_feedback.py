import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from helpers import chances, event_types, teach
from lexpact_client import FailedPreconditionError


@pytest.fixture
def twin(client):
    """A second new session, to compare with."""
    return client.session(str(uuid.uuid4()))


def test_feedback_sent_twice_counts_once(client, session, twin, photos):
    heard = session.listen("my zorvex", photos)
    with ThreadPoolExecutor(6) as pool:  # retries, and repeats under new request ids, all at once
        receipts = pool.map(
            lambda request_id: session.feedback(
                heard.trial_id, target="cat", request_id=request_id
            ),
            ["a", "a", "a", "b", "c", None],
        )
        assert {receipt.event_number for receipt in receipts} == {1}
    teach(twin, "my zorvex", photos, "cat")
    assert event_types(client.store, session) == ["outcome"]
    assert chances(session, "zorvex", photos) == chances(twin, "zorvex", photos)


def test_a_retried_call_gets_its_first_reply(session, photos):
    first = session.listen("my zorvex", photos, request_id="once")
    session.feedback(first, target="cat")
    again = session.listen("my zorvex", photos, request_id="once")
    assert vars(again) | {"timings": None} == vars(first) | {"timings": None}
    with pytest.raises(FailedPreconditionError) as caught:
        session.speak("cat", photos, request_id="once")
    assert caught.value.reason == "REQUEST_ID_REUSED"


def test_a_late_retry_does_not_undo_a_correction(client, session, photos):
    heard = session.listen("my zorvex", photos)
    session.feedback(heard, target="cat", replace=True, request_id="first")
    session.feedback(heard, target="coffee", replace=True)
    session.feedback(heard, target="cat", replace=True, request_id="first")
    assert event_types(client.store, session) == ["outcome", "undo", "outcome"]


def test_feedback_may_narrow(client, session, photos):
    heard = session.listen("my zorvex", photos)
    session.feedback(heard, not_these="cat")
    session.feedback(heard, not_these=["astronaut"])
    session.feedback(heard, not_these=["cat", "astronaut"])
    session.feedback(heard, target="coffee")
    session.feedback(heard, not_these=["motorcycle"])
    assert event_types(client.store, session) == ["exclusion", "exclusion", "outcome"]
    assert session.listen("my zorvex", photos).choice == "coffee"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"target": "cat"}, {"target": "coffee"}),
        ({"target": "cat"}, {"not_these": ["cat"]}),
        ({"target": "cat"}, {"none_of_them": True}),
        ({"not_these": ["cat"]}, {"target": "cat"}),
        ({"none_of_them": True}, {"target": "cat"}),
        ({"target": "cat", "utterance": "blorp"}, {"target": "cat", "utterance": "my zorvex"}),
    ],
)
def test_to_contradict_takes_replace_and_leaves_no_trace(session, twin, photos, first, second):
    heard = session.listen("my zorvex", photos)
    session.feedback(heard, **first)
    before = chances(session, "zorvex", photos)
    with pytest.raises(FailedPreconditionError, match="contradicts") as caught:
        session.feedback(heard, **second)
    assert caught.value.reason == "CONTRADICTORY_FEEDBACK"
    assert chances(session, "zorvex", photos) == before

    session.feedback(heard, **second, replace=True)
    twin.feedback(twin.listen("my zorvex", photos), **second)
    assert chances(session, "zorvex", photos) == chances(twin, "zorvex", photos) != before


@pytest.mark.parametrize("late", [False, True])
def test_the_words_really_spoken_are_the_ones_learnt(session, twin, photos, late):
    heard = session.listen("my sore vex", photos)
    if late:
        session.feedback(heard, target="cat")
    session.feedback(heard, target="cat", utterance="My Zorvex!")
    teach(twin, "my zorvex", photos, "cat")
    assert chances(session, "zorvex", photos) == chances(twin, "zorvex", photos)


def test_an_exclusion_makes_that_object_less_likely(either_session, photos):
    heard = either_session.listen("my favourite", photos)
    guess = max(photos, key=heard.probabilities.get)
    either_session.feedback(heard, not_these=[guess])
    assert chances(either_session, "my favourite", photos)[guess] < heard.probabilities[guess] / 2


def test_an_exclusion_is_lifted_when_the_words_are_used_for_that_object(session, photos):
    session.feedback(session.listen("my pet", photos), not_these=["cat"])
    assert session.listen("my pet", photos).choice is None
    teach(session, "my pet", photos, "cat")
    assert chances(session, "my pet", photos)["cat"] > 0.999


@pytest.mark.parametrize("miss", [{"selected": "coffee"}, {"none_of_them": True}])
def test_a_speakers_miss_does_not_change_listening(client, session, twin, photos, miss):
    session.feedback(session.speak("cat", photos), **miss)
    assert len(event_types(client.store, session)) == 1
    assert chances(session, "a thing", photos) == chances(twin, "a thing", photos)


def test_the_sdk_refuses_unclear_feedback(session, photos):
    said = session.speak("cat", photos)
    for wrong in ({}, {"selected": "cat", "none_of_them": True}, {"target": "cat"}):
        with pytest.raises(ValueError):
            session.feedback(said, **wrong)
    with pytest.raises(ValueError, match="record=False"):
        session.feedback(session.listen("cat", photos, record=False), target="cat")
