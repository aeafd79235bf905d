"""What Speak says, through the SDK and a real server."""

import pytest

from helpers import another_view, teach
from lexpact.errors import LexpactError
from lexpact.language.deny_list import DenyList
from lexpact.language.noun_phrases import is_name, is_scenery, short_names
from lexpact_client import Color, Object


def succeed(session, target, objects, times):
    for _ in range(times):
        said = session.speak(target, objects)
        session.feedback(said, selected=target)
    return said.utterance


@pytest.mark.parametrize("verdict", [{"selected": "coffee"}, {"none_of_them": True}])
def test_after_a_miss_it_says_something_else_and_more(session, photos, verdict):
    tried = [succeed(session, "cat", photos, 3)]
    for _ in range(2):
        session.feedback(session.speak("cat", photos), **verdict)
        tried.append(session.speak("cat", photos, record=False).utterance)
    assert len(set(tried)) == 3
    assert len(tried[0].split()) < len(tried[1].split())
    assert len(succeed(session, "cat", photos, 3).split()) <= 4


def test_a_short_name_that_missed_is_not_tried_again(session, photos):
    succeed(session, "cat", photos, 1)
    short = session.speak("cat", photos)
    session.feedback(short, selected="coffee")
    assert short.utterance not in [succeed(session, "cat", photos, 1) for _ in range(4)]


def test_ruling_out_another_object_is_no_miss(session, photos):
    said = session.speak("cat", photos)
    session.feedback(said, not_these=["coffee"])
    assert session.speak("cat", photos).utterance == said.utterance


def test_it_says_more_when_a_newcomer_fits_the_name_too(session, photos):
    for _ in range(3):
        teach(session, "the person", photos, "astronaut")
    assert session.speak("astronaut", photos).utterance in ("person", "the person")
    newcomer = photos | {"man": photos["cat"].with_name("camera.png")}
    said = session.speak("astronaut", newcomer)
    assert "woman" in said.utterance and not said.ambiguous
    assert session.listen(said.utterance, newcomer).probabilities["astronaut"] > 0.8


def test_it_says_more_when_a_new_colour_fits_the_name_too(session):
    colors = {"sky": Color.hex("#7cf"), "red": Color.hex("#d22")}
    for _ in range(3):
        teach(session, "blue", colors, "sky")
    assert session.speak("sky", colors).utterance == "blue"
    assert session.speak("sky", colors | {"new": Color.hex("#22e")}).utterance != "blue"


def test_twins_are_flagged(either_session, photos):
    assert either_session.speak("cat", photos).confusable == []
    for twin in (photos["cat"], another_view(photos["cat"])):
        said = either_session.speak("cat", photos | {"twin": twin})
        assert (said.ambiguous, said.confusable) == (True, ["twin"])


def test_twins_with_their_own_names_are_not_flagged(session, photos):
    twins = {key: Object(photos["coffee"], key=key) for key in ("hers", "mine")}
    for _ in range(2):
        teach(session, "my zorvex", twins, "mine")
    said = session.speak("mine", twins)
    assert (said.utterance, said.ambiguous) == ("my zorvex", False)


@pytest.mark.parametrize(
    "text", ["red bus", "a man in red", "zorvex", "bowl of fruit", "trash can"]
)
def test_a_noun_phrase_is_a_name(text):
    assert is_name(text)


@pytest.mark.parametrize(
    "text",
    ["closeup", "a couple", "top of", "zebra standing", "a close up of a cat", "a large white"],
)
def test_a_fragment_is_no_name(text):
    assert not is_name(text)


def test_short_names_leave_out_articles_and_scenery():
    phrases = "a man in a suit in the background", "a man", "a suit", "the background"
    assert short_names(phrases) == ["man", "man in a suit"]
    assert short_names(["a red fire hydrant on a hill", "a red fire", "a hill"]) == [
        "red fire hydrant"
    ]


def test_scenery_alone_is_told_from_a_thing_in_it():
    texts = "night time", "a snowy hill", "a man on a snowy hill", "beach ball"
    assert list(map(is_scenery, texts)) == [True, True, False, False]


def test_a_denied_word_is_understood_and_never_said(either_session, photos):
    for _ in range(4):
        teach(either_session, "the Bitch", photos, "cat")
    assert either_session.listen("the bitch", photos).choice == "cat"
    said = either_session.speak("cat", photos, alternatives=20)
    assert "cat" in said.utterance and "bitch" not in " ".join([said.utterance, *said.alternatives])


def test_the_deny_list_is_replaceable(serve, photos, tmp_path):
    (tmp_path / "deny.txt").write_bytes("\ufeff# Ours\r\nCat\r\n\r\nkitt*\r\n".encode())
    with serve(tmp_path / "store.db", deny_list=tmp_path / "deny.txt") as client:
        session = client.session("a")
        said = session.speak("cat", photos, alternatives=20)
        words = " ".join([said.utterance, *said.alternatives]).split()
        assert words and not {"cat", "cats", "kitten", "kitty"} & set(words)
        for _ in range(2):
            teach(session, "my bitch", photos, "coffee")
        assert session.speak("coffee", photos).utterance == "my bitch"


@pytest.mark.parametrize(
    "text", ["SHIT", "sh1t", "a$$holes", "the bitch's", "f.u.c.k", "fück-face", "white  trash"]
)
def test_a_disguise_does_not_get_past_the_deny_list(text):
    assert DenyList().forbids(text)


@pytest.mark.parametrize(
    "text",
    ["a cocktail glass", "spices", "shiitake", "scunthorpe", "room 455", "a bass", "a japanese"],
)
def test_harmless_words_are_not_denied(text):
    assert not DenyList().forbids(text)


@pytest.mark.parametrize(
    ("content", "cause"), [(b"one\n*\n", "line 2"), (b"caf\xe9", "UTF-8"), (b"", "is empty")]
)
def test_a_bad_deny_list_names_the_cause(tmp_path, content, cause):
    (tmp_path / "deny.txt").write_bytes(content)
    with pytest.raises(LexpactError, match=cause):
        DenyList(tmp_path / "deny.txt")
