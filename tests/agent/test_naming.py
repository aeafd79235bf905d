"""What is said and asked about single things."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from torch.nn import functional

from lexpact.agent.contrast import contrasting
from lexpact.agent.naming import Naming
from lexpact.agent.truth import false_texts
from lexpact.bench.local import Lab, LocalSession
from lexpact.language.deny_list import DenyList
from lexpact.perception.glossary import Glossary
from lexpact.perception.namer import Namer

NOUNS = ["bottle", "wine bottle", "oil bottle", "milk bottle", "mug", "cup", "fork", "pen"]
AXES = torch.eye(12)
RED, BLUE, GREEN, STRIPED = AXES[8:]


@pytest.fixture(scope="module")
def namer():
    """Each word has an axis of its own, but "cup" is nearly "mug"."""
    vectors = AXES[:8].clone()
    vectors[5] = functional.normalize(AXES[4] + 0.2 * AXES[5], dim=0)
    groups = {"colour": ["red", "blue", "green"], "pattern": ["striped"]}
    broader = dict.fromkeys(NOUNS[1:4], "bottle")
    return Namer(Glossary(NOUNS, broader, NOUNS[4:], groups, torch.zeros(8), vectors, AXES[8:]), 9)


def looking_like(*nouns):
    return sum(AXES[NOUNS.index(noun)] for noun in nouns)


def ask(namer, first, second):
    return contrasting(namer, torch.stack([first, second]), lambda _: 0, DenyList())


def test_a_doubt_between_kinds_leaves_the_broader_noun(namer):
    naming = Naming(namer, (looking_like(*NOUNS[1:4]) + RED)[None])
    assert naming.terms == ["the", "red", "bottle", "thing"]
    assert naming.nouns["bottle"].item() > 0.99


def test_where_no_noun_fits_a_look_is_left(namer):
    naming = Naming(
        namer, (looking_like("wine bottle", "fork", "pen") + BLUE)[None] + 0.01 * AXES[1]
    )
    assert naming.parse("the blue thing") and not naming.parse("the red thing")
    assert not naming.parse("the wine bottle")


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        (AXES[6] + RED, AXES[7] + BLUE, ["the fork", "the pen"]),
        (AXES[6] + RED, AXES[6] + BLUE, ["the red fork", "the blue fork"]),
        (AXES[6] + RED, AXES[6] + RED + STRIPED, [None, "the striped fork"]),
        (AXES[6] + RED, AXES[6] + RED, [None, None]),
        (AXES[4] + RED, AXES[4] + AXES[5] + RED, [None, None]),  # a mug, and a cup
    ],
)
def test_options_differ_in_one_plain_thing(namer, first, second, words):
    assert ask(namer, first, second) == words


@given(st.integers(0, 10_000))
def test_no_option_fits_the_other_object(namer, seed):
    pair = torch.rand(2, 12, generator=torch.manual_seed(seed))
    for row, words in enumerate(ask(namer, *pair)):
        naming = Naming(namer, pair.roll(-row, 0))
        if words:
            own, other = naming.truth(naming.parse(words)).tolist()
            assert other < 0.2 <= own


@pytest.fixture(scope="module")
def bikes(photos):
    red = np.asarray(Image.open(photos["motorcycle"]).convert("RGB"))
    return {"red": red, "blue": red[..., ::-1].copy(), "cat": photos["cat"]}


def test_a_thing_gets_its_noun_and_a_colour_only_if_that_is_needed(session, photos, bikes):
    things = photos | {"rocket": photos["cat"].with_name("rocket.jpg")}
    for name in ("cat", "motorcycle", "rocket"):
        assert session.speak(name, things).utterance == f"the {name}"
    for colour in ("red", "blue"):
        said = session.speak(colour, bikes)
        assert (said.utterance, said.ambiguous) == (f"the {colour} motorcycle", False)


def test_a_noun_that_fits_another_thing_is_flagged(session, bikes, photos):
    other = photos["motorcycle"].with_name("motorcycle_right.png")
    assert session.speak("red", bikes | {"other": other}).confusable == ["other"]


def test_misses_never_lead_to_a_false_or_empty_name(session, photos):
    things = photos | {"rocket": photos["cat"].with_name("rocket.jpg")}
    for _ in range(5):
        session.feedback(said := session.speak("rocket", things), none_of_them=True)
        assert "rocket" in said.utterance or said.utterance == "the white thing"


def test_a_foreign_noun_is_not_mended_into_english(session, photos):
    assert session.listen("je voudrais le lait", photos).understood_as == "le lait"


def test_a_thing_among_scenes_is_named(session, scenes):
    assert session.speak("rocket", scenes).utterance == "the rocket"


def test_a_person_is_no_thing(session, photos):
    assert session.speak("astronaut", photos).utterance in ("the woman", "the person")


def test_a_question_shares_its_noun(session, bikes):
    assert session.listen("the motorcycle", bikes).question.text in (
        "the red motorcycle or the blue one?",
        "the blue motorcycle or the red one?",
    )


def test_one_false_word_spoils_a_caption(loaded, photos):
    lab, texts = (
        Lab(loaded),
        ["a red motorcycle", "a green motorcycle", "a motorcycle and a giraffe"],
    )
    partner, context = LocalSession(lab).partner, lab.context([photos["motorcycle"]])
    assert false_texts(partner, texts, context, ()) == set(texts[1:])
    assert false_texts(partner, texts, context, {"green", "giraffe"}) == set()
