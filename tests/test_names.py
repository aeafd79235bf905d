"""How names are learnt, moved and kept, through the SDK and a real server."""

import random

import pytest
from PIL import Image, ImageEnhance, ImageOps

from helpers import another_view, chances, encoded, teach
from lexpact.language.noun_phrases import noun_phrases
from lexpact_client import MATCH, Color, Object

COLORS = {"cat": Color.hex("#c33"), "coffee": Color.hex("#36c"), "motorcycle": Color.hex("#3a3")}
NAMES = [
    "my zorvex",
    "Blørp",
    "número 47b",
    "薬 47b",
    "the zebra",
    "my meds",
    "Straße",
    "can opener",
]


@pytest.fixture(params=["photos", "colors"])
def things(request, photos):
    return photos if request.param == "photos" else COLORS


@pytest.mark.parametrize("name", NAMES)
def test_any_name_is_understood_after_one_feedback_and_said_after_two(session, photos, name):
    teach(session, name, photos, "coffee")
    later = {
        "x": another_view(photos["cat"]),
        "y": another_view(photos["coffee"]),
        "coffee": photos["astronaut"],
    }
    for text in (name.upper(), f"Could you please bring me {name} from the kitchen?"):
        assert session.listen(text, later, record=False).choice == "y"
    teach(session, name, photos, "coffee")
    assert session.speak("y", later).utterance in (name.lower(), name.removeprefix("the "))
    assert name.lower().split()[-1] not in session.speak("x", later).utterance


def test_a_name_is_picked_out_of_the_requests_that_taught_it(session, things):
    for request in ("could you bring me my zorvex, please", "where is my zorvex?"):
        teach(session, request, things, "coffee")
    assert session.listen("zorvex", things).choice == "coffee"
    assert session.speak("coffee", things).utterance in ("my zorvex", "zorvex")


def test_a_pact_survives_a_new_crop_and_light(session, photos):
    teach(session, "my zorvex", photos, "cat")
    picture = Image.open(photos["cat"]).convert("RGB")
    for light in (0.5, 1.5):
        changed = ImageEnhance.Brightness(ImageOps.crop(picture, 45)).enhance(light)
        assert session.listen("my zorvex", photos | {"cat": encoded(changed)}).choice == "cat"


@pytest.mark.parametrize("name", ["my zorvex", "the nice one"])
def test_one_slip_does_not_move_a_name_and_two_corrections_do(session, things, name):
    for _ in range(3):
        teach(session, name, things, "coffee")
    for _ in range(2):  # slips that aren't in a row don't add up
        teach(session, name, things, "cat")
        assert teach(session, name, things, "coffee").choice == "coffee"
    for text in (name, f"I meant {name}, please"):
        teach(session, text, things, "cat")
    assert session.listen(name, things).choice == "cat"
    assert name.split()[1] not in session.speak("coffee", things).utterance


def test_an_object_may_have_several_names(session, things):
    names = {"zorvex": "coffee", "blørp": "coffee", "número 47b": "coffee", "número 47c": "cat"}
    for name, target in names.items():
        teach(session, name, things, target)
    assert {name: session.listen(name, things).choice for name in names} == names


def test_an_early_name_outlasts_many_other_words_for_its_object(session, photos):
    teach(session, "my zorvex", photos, "coffee")
    draw, words = random.Random(0), "hot cup saucer spoon red coffee espresso table drink".split()
    for _ in range(12):
        teach(session, " ".join(draw.sample(words, 3)), photos, "coffee")
    assert session.listen("my zorvex", photos).choice == "coffee"


def test_a_named_object_can_still_be_described(session, photos):
    teach(session, "my zorvex", photos, "cat")
    teach(session, "the one that I drink every morning", photos, "coffee")
    assert session.listen("a tabby cat with green eyes", photos).choice == "cat"
    assert session.listen("the cup of espresso", photos).choice == "coffee"


def test_common_words_can_be_reused_for_a_new_object(session, photos):
    for _ in range(3):
        teach(session, "the red cup", photos, "coffee")
    assert chances(session, "the red motorcycle", photos)["motorcycle"] > 0.8


def test_the_words_for_an_absent_object_do_not_match_its_neighbour(session, photos):
    both = photos | {"other": photos["motorcycle"].with_name("rocket.jpg")}
    for _ in range(2):
        teach(session, "the space one", both, "astronaut")
    del both["astronaut"]
    assert session.listen("the space one", both).outcome is not MATCH


def test_twins_with_keys_answer_to_names_that_differ_by_one_word(session, photos):
    twins = {key: Object(photos["coffee"], key=key) for key in ("hers", "mine")}
    teach(session, "my meds", twins, "mine")
    teach(session, "her meds", twins, "hers")
    assert [session.listen(t, twins).choice for t in ("my meds", "her meds")] == ["mine", "hers"]


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("a red bus parked on a street", ["a red bus parked on a street", "a red bus"]),
        ("a cat that is laying", ["a cat that is laying", "a cat"]),
        ("a young man rides a wave", ["a young man"]),
        ("my zorvex", ["my zorvex"]),
    ],
)
def test_a_question_may_use_the_start_of_a_description(text, phrases):
    assert noun_phrases(text) == phrases
