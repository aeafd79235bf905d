"""Colours in the service."""

import pytest

from helpers import chances, teach
from lexpact_client import MATCH, NO_MATCH, Color, InvalidArgumentError

FAR = {"teal": Color.hsl(180, 60, 50), "red": Color.hsl(0, 85, 50), "dull": Color.hsl(210, 12, 50)}
SHADES = {
    "black": Color.hex("#111"),
    "white": Color.hex("fafafa"),
    "navy": Color.rgb(0, 10, 80),
    "sky": Color.hex("#9cf"),
}


def test_the_three_notations_agree():
    assert Color.hex("#F00") == Color.rgb(255, 0, 0) == Color.hsl(360, 100, 50)
    assert vars(Color.hex("4d80b3")) == pytest.approx(vars(Color.hsl(210, 40.2, 50.2)), abs=0.1)


@pytest.mark.parametrize(
    "make", [lambda: Color.hex("#12"), lambda: Color.rgb(0, 0, 256), lambda: Color.hsl(0, 101, 50)]
)
def test_an_impossible_colour_is_refused(make):
    with pytest.raises(ValueError):
        make()


@pytest.mark.parametrize(
    ("text", "objects", "meant"),
    [
        ("Red!", FAR, "red"),
        ("the dull one, not the teal", FAR, "dull"),
        ("the black one", SHADES, "black"),
        ("white", SHADES, "white"),
        ("dark blue", SHADES, "navy"),
        ("the darker one", {"a": Color.hsl(120, 50, 70), "b": Color.hsl(120, 50, 35)}, "b"),
    ],
)
def test_free_text_is_understood(session, text, objects, meant):
    assert session.listen(text, objects).choice == meant


def test_a_lone_colour_matches_only_words_that_fit(either_session):
    assert either_session.listen("red", {"it": FAR["red"]}).outcome is MATCH
    assert either_session.listen("green", {"it": FAR["red"]}).outcome is NO_MATCH
    assert either_session.listen("my zorvex", {"it": FAR["red"]}).outcome is not MATCH


def test_speak_says_more_when_the_colours_are_close(session):
    target = Color.hsl(120, 25, 50)
    far = {"it": target, "a": Color.hsl(0, 80, 50), "b": Color.hsl(270, 80, 50)}
    close = {"it": target, "a": Color.hsl(120, 55, 50), "b": Color.hsl(115, 90, 50)}
    assert session.speak("it", far).utterance == "green"
    said = session.speak("it", close).utterance
    assert len(said.split()) > 1
    assert session.listen(said, close).choice == "it"


@pytest.mark.parametrize("target", FAR)
@pytest.mark.parametrize("name", ["zorvex", "my blørp"])
def test_a_made_up_name_is_learnt_at_once_and_fits_a_nearby_shade(session, name, target):
    teach(session, name, FAR, target)
    shifted = {
        key: Color.hsl(c.hue + 7, c.saturation + 5, c.lightness - 3) for key, c in FAR.items()
    }
    assert session.listen(name, shifted).choice == target


def test_one_session_holds_pacts_of_both_kinds(session, photos):
    teach(session, "my zorvex", photos, "coffee")
    before = chances(session, "my zorvex", photos)
    teach(session, "my zorvex", FAR, "teal")
    assert session.listen("my zorvex", FAR).choice == "teal"
    assert chances(session, "my zorvex", photos) == before
    assert before["coffee"] > 0.8


def test_a_context_may_not_mix_kinds(session, photos):
    with pytest.raises(
        InvalidArgumentError, match="'cat' is a photo and 'red' is a color"
    ) as caught:
        session.listen("red", {"cat": photos["cat"], "red": FAR["red"]})
    assert caught.value.reason == "MIXED_KINDS"
