"""What a partner experiences, through the SDK and a real server."""

from itertools import pairwise

import pytest

from helpers import another_view, chances, teach
from lexpact_client import MATCH, NO_MATCH, Object


def test_a_plain_description_is_understood_at_once(either_session, photos):
    heard = either_session.listen("a red motorcycle parked in a garage", photos)
    assert (heard.outcome, heard.choice) == (MATCH, "motorcycle")
    assert list(heard.probabilities) == list(photos)
    assert sum(heard.probabilities.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("a red double decker bus", "cat"),
        ("a zebra", "coffee"),
        ("the bowl of fruit", "motorcycle"),
    ],
)
def test_a_lone_object_that_does_not_fit_is_no_match(either_session, photos, text, name):
    heard = either_session.listen(text, {name: photos[name]})
    assert (heard.outcome, heard.choice, heard.probabilities) == (NO_MATCH, None, {name: 1})


def test_a_lone_object_that_fits_is_a_match(either_session, photos):
    assert either_session.listen("the cat", {"it": photos["cat"]}).choice == "it"


def test_an_empty_context_is_no_match(session):
    heard = session.listen("my meds", {})
    assert (heard.outcome, heard.choice, heard.probabilities) == (NO_MATCH, None, {})
    assert session.feedback(heard, none_of_them=True).event_number == 1
    assert session.listen("my meds", {}).outcome is NO_MATCH


def test_twins_leave_it_unsure(session, photos):
    heard = session.listen("the cat", {"a": photos["cat"], "b": photos["cat"]})
    assert (heard.outcome, heard.choice) == ("UNSURE", None)


def test_the_paper_preset_learns_a_new_word(paper_client, photos):
    session = paper_client.session("new word")
    before = teach(session, "my zorvex", photos, "coffee").probabilities["coffee"]
    teach(session, "my zorvex", photos, "coffee")
    assert chances(session, "my zorvex", photos)["coffee"] > max(0.9, before)


def test_a_name_does_not_fit_a_lone_other_object(session, photos):
    for _ in range(3):
        teach(session, "my meds", photos, "coffee")
    assert session.listen("my meds", {"it": photos["coffee"]}).outcome is MATCH
    for other in ("cat", "motorcycle", "astronaut"):
        assert session.listen("my meds", {"it": photos[other]}).outcome is NO_MATCH
    assert session.listen("a zebra", {"it": photos["coffee"]}).outcome is NO_MATCH


def test_descriptions_shrink_with_success(session, scenes):
    utterances = []
    for _ in range(6):
        said = session.speak("man", scenes)
        session.feedback(said, selected="man")
        utterances.append(said.utterance.split())
    assert "man" in utterances[0]
    assert len(utterances[-1]) <= 2 < len(utterances[0])
    assert all(a != b for words in utterances for a, b in pairwise(words))


def test_speak_offers_its_next_best(either_session, scenes):
    plain = either_session.speak("man", scenes, record=False)
    said = either_session.speak("man", scenes, alternatives=20, record=False)
    assert (plain.alternatives, plain.utterance) == ([], said.utterance)
    assert len({said.utterance, *said.alternatives}) == 21


def test_the_order_and_ids_of_a_context_do_not_matter(client, photos):
    first, second = client.session("forwards"), client.session("backwards")
    teach(first, "my zorvex", photos, "coffee")
    teach(second, "my zorvex", {name.upper(): photos[name] for name in reversed(photos)}, "COFFEE")
    assert chances(first, "zorvex", photos) == pytest.approx(
        chances(second, "zorvex", photos), abs=1e-3
    )


def test_a_pact_follows_its_key_through_a_change_of_looks(either_session, photos):
    objects = photos | {"coffee": Object(photos["coffee"], key="sku-1")}
    for _ in range(3):
        teach(either_session, "my zorvex", objects, "coffee")
    repacked = {
        "same key": Object(photos["motorcycle"], key="sku-1"),
        "same looks": Object(photos["coffee"], key="sku-2"),
    }
    assert either_session.listen("my zorvex", repacked).choice == "same key"
    assert either_session.listen("my zorvex", {"it": repacked["same looks"]}).outcome is not MATCH
    assert "zorvex" not in either_session.speak("same looks", repacked).utterance


def test_twins_with_keys_keep_their_own_names(session, photos):
    twins = {key: Object(photos["coffee"], key=key) for key in ("hers", "mine")}
    objects = twins | {"cat": photos["cat"]}
    for _ in range(3):
        teach(session, "my meds", objects, "mine")
        teach(session, "her meds", objects, "hers")
    assert chances(session, "my meds", objects)["mine"] > 0.8
    assert chances(session, "her meds", objects)["hers"] > 0.8
    assert session.listen("my meds", {"hers": twins["hers"]}).outcome is not MATCH
    assert session.speak("hers", objects).utterance != "my meds"
    assert session.speak("mine", objects).utterance != "her meds"


def test_ruling_out_a_look_alike_takes_the_name_off_it(session, photos):
    look_alike = {"it": another_view(photos["coffee"])}
    for _ in range(2):
        teach(session, "my zorvex", photos, "coffee")
    heard = session.listen("my zorvex", look_alike)
    assert heard.outcome is MATCH
    session.feedback(heard, none_of_them=True)
    assert session.listen("my zorvex", look_alike).outcome is not MATCH


def test_saying_that_a_named_object_is_absent_keeps_its_name(session, photos):
    teach(session, "my zorvex", photos, "coffee")
    others = {name: photos[name] for name in ("cat", "astronaut")}
    for _ in range(2):
        session.feedback(session.listen("my zorvex", others), none_of_them=True)
    assert session.listen("my zorvex", photos).choice == "coffee"


def test_an_object_without_a_pact_never_gets_another_ones_name(session, photos):
    untaught = session.speak("it", {"it": photos["motorcycle"]}).utterance
    for _ in range(6):  # with no distractors, nothing holds the name to its object
        teach(session, "zorvex", {"it": photos["coffee"]}, "it")
    assert session.speak("it", {"it": another_view(photos["coffee"])}).utterance == "zorvex"
    assert session.speak("it", {"it": photos["motorcycle"]}).utterance == untaught
