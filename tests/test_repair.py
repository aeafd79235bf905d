"""Questions, answers, and "not that one"."""

import random

import numpy as np
import pytest
from PIL import Image

from helpers import COLORS, chances, event_types, teach
from lexpact_client import (
    MATCH,
    NO_MATCH,
    UNSURE,
    Color,
    FailedPreconditionError,
    NotFoundError,
    Object,
)


@pytest.fixture(scope="module")
def bikes(photos):
    red = np.asarray(Image.open(photos["motorcycle"]).convert("RGB"))
    return {"red": red, "blue": red[..., ::-1].copy(), "cat": photos["cat"]}


@pytest.fixture
def unsure(session, bikes):
    heard = session.listen("the motorcycle", bikes)
    assert heard.outcome is UNSURE
    return heard


def test_the_question_tells_the_leaders_apart(client, unsure, bikes):
    assert set(unsure.question.options) == {"red", "blue"}
    assert " or " in unsure.question.text and unsure.question.text.endswith("?")
    for name, words in unsure.question.options.items():
        assert chances(client.session("a stranger"), words, bikes)[name] > 0.7


def test_only_an_unsure_reply_has_a_question(session, bikes):
    assert [session.listen(text, bikes).question for text in ("the cat", "a zebra")] == [None] * 2


@pytest.mark.parametrize(
    ("answer", "meant"),
    [
        ("the blue one", "blue"),
        ("RED, please", "red"),
        ("the bleu motorcylce, the blue one", "blue"),
        ("not the red one", "blue"),
        ("the first one", 0),
        ("I meant the second", 1),
        ("the other one", 1),
    ],
)
def test_an_answer_settles_it(session, unsure, answer, meant):
    heard = session.clarify(unsure, answer)
    expected = meant if isinstance(meant, str) else list(unsure.question.options)[meant]
    assert (heard.outcome, heard.choice, heard.trial_id) == (MATCH, expected, unsure.trial_id)


def test_an_answer_is_combined_with_the_first_description(session, bikes, photos):
    objects = bikes | {"red cup": photos["coffee"]}
    assert chances(session, "red and white", objects)["red cup"] > 0.02
    heard = session.clarify(session.listen("the motorcycle", objects), "red and white")
    assert heard.guess == "red" and heard.probabilities["red cup"] < 0.002


@pytest.mark.parametrize("answer", ["a zebra", "yes", "I don't know", "neither"])
def test_an_answer_that_settles_nothing_is_no_reason_to_act(session, unsure, answer):
    assert session.clarify(unsure, answer).choice is None


def test_not_that_one_goes_down_the_ranking(either_session, photos):
    heard = either_session.listen("the cup of coffee", photos)
    ranking, guesses = sorted(photos, key=heard.probabilities.get, reverse=True), []
    while heard.guess:
        guesses.append(heard.guess)
        heard = either_session.clarify(heard, "No, not that one!")
        assert sum(heard.probabilities.values()) == pytest.approx(1)
    assert (guesses, heard.outcome) == (ranking, NO_MATCH)


def test_a_correction_may_bring_a_new_description(session, photos):
    assert session.clarify(session.listen("the cat", photos), "no, the coffee").choice == "coffee"


def test_a_lone_doubt_is_a_question_for_yes_or_no(session, photos):
    objects = {"cat": photos["cat"], "coffee": photos["coffee"]}
    for answer, choice in (("yes please", "coffee"), ("no", None)):
        heard = session.clarify(session.listen("the cat", objects), "not that one")
        assert heard.question.text.startswith("do you mean") and list(heard.question.options) == [
            "coffee"
        ]
        assert session.clarify(heard, answer).choice == choice


def test_feedbacks_exclusions_count(session, unsure):
    session.feedback(unsure, not_these=unsure.guess)
    heard = session.clarify(unsure)
    assert heard.probabilities[unsure.guess] == 0
    assert {heard.choice, unsure.guess} == {"red", "blue"}


def test_only_feedback_learns_and_it_learns_the_first_words(client, session, unsure, bikes):
    heard = session.clarify(unsure, "the blue one")
    assert event_types(client.store, session) == []
    session.feedback(heard, target=heard.choice)
    assert session.listen("the motorcycle", bikes).choice == "blue"


def test_twins_get_no_question_until_one_has_a_name(session, photos):
    twins = {name: Object(photos["cat"], name) for name in ("a", "b")}
    heard = session.listen("the cat", twins)
    assert (heard.outcome, heard.question) == (UNSURE, None)
    assert session.clarify(heard, "not that one").choice == "b"
    session.teach("zorvex", twins["b"])
    session.teach("blorp", twins["a"])
    assert session.listen("the cat", twins).question.options == {"a": "blorp", "b": "zorvex"}


def test_a_question_never_fits_both_candidates_equally(session):
    draw, asked = random.Random(0), 0
    for _ in range(60):
        hue, spread = draw.uniform(190, 240), draw.choice([0, 20, 30, 40])
        colors = {
            n: Color.hsl(hue + draw.uniform(0, spread), 70, 35 + draw.uniform(0, spread))
            for n in "ab"
        }
        question = session.listen("blue", colors, record=False).question
        for name, words in question.options.items() if question else ():
            asked += 1
            assert chances(session, words, colors)[name] > 0.55
    assert asked > 10


def test_a_question_keeps_to_the_deny_list(serve, tmp_path, bikes):
    (tmp_path / "deny.txt").write_text("red, blue")
    with serve(tmp_path / "store.db", deny_list=tmp_path / "deny.txt") as client:
        question = client.session("a").listen("the motorcycle", bikes).question
        assert not {"red", "blue"} & set(str(question).strip("?").split())


def test_a_repeat_counts_once_on_any_replica(serve, store):
    with serve(store) as first, serve(store) as second:
        heard = first.session("a").listen("red", COLORS)
        replies = [
            client.session("a").clarify(heard, "not that one", request_id="1")
            for client in (second, first)
        ]
        assert replies[0].probabilities == replies[1].probabilities
        later = first.session("a").clarify(heard, "not that one").probabilities
        assert sorted(later.values()) == [0, 0, 1]


def test_it_takes_a_trial_of_listen(session):
    teach(session, "red", COLORS, "red")
    for trial in (session.speak("red", COLORS), session.listen("red", {})):
        with pytest.raises(FailedPreconditionError, match="call Listen"):
            session.clarify(trial, "no")
    with pytest.raises(NotFoundError):
        session.clarify("nope", "no")
