"""Everyday sentences about things, through the SDK and a real server."""

import numpy as np
import pytest
from PIL import Image

from helpers import another_view, teach
from lexpact_client import MATCH, NO_MATCH, UNSURE, Doubt, Object


@pytest.fixture(scope="module")
def things(photos):
    red = np.asarray(Image.open(photos["coffee"]).convert("RGB"))
    cups = {"red cup": Object(red, "cup-1"), "blue cup": Object(red[..., ::-1].copy(), "cup-2")}
    return cups | {"cat": photos["cat"], "bike": photos["motorcycle"]}


def only(things, *names):
    return {name: things[name] for name in names}


def without(things, name):
    return {other: thing for other, thing in things.items() if other != name}


def words(session):
    return sorted(pact.words for pact in session.pacts())


def test_a_colour_outweighs_a_names_noun(session, things):
    session.teach("my cup", things["red cup"])
    assert session.listen("the blue cup", things).choice == "blue cup"
    assert session.listen("my cup", things).choice == "red cup"
    assert session.listen("my red cup", things).choice == "red cup"


def test_a_generic_noun_belongs_to_nobody(session, things):
    session.teach("my cup", things["blue cup"])
    heard = session.listen("the cup", things)
    assert (heard.outcome, heard.reason, heard.choices) == (UNSURE, Doubt.LOOK_ALIKES, [])


@pytest.mark.parametrize(
    ("first", "second", "said"),
    [
        ("my mug", "bob's mug", "bobs mug"),
        ("my morning pills", "my evening pills", "could i have the evening pills"),
        ("insulin pen a", "insulin pen b", "insulin pen b"),
        ("vitamin d", "vitamin a", "vitamin a please"),
        ("bottle one", "bottle two", "bottle 2"),
        ("locker 12", "locker 21", "locker twenty-one"),
        ("room 12 bed 3", "room 3 bed 12", "room 3 bed 12"),
        ("room 12 bed 3", "room 3 bed 12", "room 3"),
        ("my left hearing aid", "my right hearing aid", "get my right hearing aid"),
        ("the red pills", "the white pills", "get me the red pills, i mean the white pills"),
        ("chocolate milk", "milk chocolate", "milk chocolate"),
        ("anna's jar", "anya's jar", "anyas jar"),
    ],
)
def test_every_word_of_a_name_counts(session, things, first, second, said):
    session.teach(first, things["red cup"])
    session.teach(second, things["blue cup"])
    assert words(session) == sorted([first, second])
    assert session.listen(said, things).choice == "blue cup"
    assert session.listen(said, without(things, "blue cup")).choice is None
    assert session.listen(first, things).choice == "red cup"


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("my morning pills", "my evening pills"),
        ("my cup", "bob's cup"),
        ("bob's cup", "my cup"),
        ("my cup", "my sister's cup"),
        ("cup 1", "cup 7"),
        ("my cup", "my spare cup"),
        ("the sugar cup", "the flour cup"),
        ("my phone", "my phone charger"),
        ("the dog food", "the dog"),
    ],
)
def test_a_word_that_conflicts_means_another_thing(either_session, things, name, said):
    either_session.teach(name, things["red cup"])
    assert either_session.listen(said, without(things, "blue cup")).choices == []


def test_words_may_be_left_out_while_one_name_is_left(session, things):
    session.teach("my morning pills", things["red cup"])
    assert session.listen("my pills", things).choice == "red cup"
    session.teach("my evening pills", things["blue cup"])
    for view in (things, without(things, "blue cup")):
        assert session.listen("my pills", view).choice is None


@pytest.mark.parametrize(
    "said",
    [
        "don't bring my morning pills",
        "i already took my morning pills",
        "i won't be needing my morning pills",
        "thanks for the cat",
        "get the cat, actually never mind",
        "hello",
    ],
)
def test_a_mention_is_no_request(either_session, things, said):
    either_session.teach("my morning pills", things["red cup"])
    heard = either_session.listen(said, things)
    assert (heard.outcome, heard.reason, heard.choices) == (NO_MATCH, "NOT_A_REQUEST", [])


def test_a_landmark_is_never_the_choice(session, things):
    session.teach("my morning pills", things["red cup"])
    assert session.listen("the motorcycle next to my morning pills", things).choice == "bike"
    assert session.listen("the motorcycle behind the cat", things).choice == "bike"
    assert session.listen("the hot sauce next to my morning pills", things).choice is None
    for said in ("the thing next to the cat", "the one on the left", "the cup on the left"):
        heard = session.listen(said, things)
        assert (heard.outcome, heard.reason) == (UNSURE, Doubt.NEEDS_POSITION)


def test_what_is_ruled_out_is_not_chosen(session, things):
    heard = session.listen("anything but the cat", things)
    assert heard.choice is None and heard.probabilities["cat"] < 0.01
    assert session.listen("a cup, but not the blue one", things).choice == "red cup"
    assert session.listen("not the cat, the motorcycle", things).choice == "bike"


def test_a_long_name_is_stored_whole_and_claims_no_other_noun(session, things):
    session.teach("The pills I need in the morning", things["cat"])
    assert words(session) == ["the pills i need in the morning"]
    view = without(things, "blue cup")
    assert session.listen("the cup i want in the morning", view).choice == "red cup"
    assert session.listen("fetch the pills i need in the morning", view).choice == "cat"


@pytest.mark.parametrize("name", ["no tears shampoo", "thank you card", "salt and pepper", "dr. p"])
def test_a_name_is_one_thing_whatever_its_words_usually_do(session, things, name):
    session.teach(name, things["cat"])
    assert words(session) == [name]
    for said in (name, f"can you get me the {name} please"):
        assert session.listen(said, things).choice == "cat"


def test_several_things_are_choices_and_no_choice(session, things):
    for said, meant in (
        ("both cups", ["blue cup", "red cup"]),
        ("bring the cat and the motorcycle", ["bike", "cat"]),
        ("bring the cat and the umbrella", []),
    ):
        heard = session.listen(said, things)
        assert (heard.choice, heard.reason, sorted(heard.choices)) == (None, Doubt.SEVERAL, meant)
    heard = session.listen("the cat", things)
    assert (heard.outcome, heard.reason, heard.choices) == (MATCH, None, ["cat"])


def test_the_reason_tells_an_unknown_name_from_an_absent_thing(session, things):
    session.teach("my zorvex", things["cat"])
    view = without(things, "cat")
    reasons = [session.listen(said, view).reason for said in ("my blorp", "my zorvex", "a zebra")]
    assert reasons == [Doubt.UNKNOWN_NAME, Doubt.NOT_IN_VIEW, Doubt.NOT_IN_VIEW]


@pytest.mark.parametrize("said", ["the cup on the left", "the other one", "that one", "hello"])
def test_words_of_the_moment_make_no_pact(session, things, said):
    for _ in range(2):
        teach(session, said, things, "blue cup")
    assert words(session) == []
    assert session.listen(said, things).choice is None
    assert session.speak("blue cup", things).utterance != said


@pytest.mark.parametrize(
    "said",
    [
        "hi there, my zorvex on the left please",
        "my zorvex next to the cat",
        "get my blorp, i mean my zorvex",
        "my zorvex, not the motorcycle",
    ],
)
def test_only_the_wanted_phrase_lasts(session, things, said):
    teach(session, said, things, "blue cup")
    assert words(session) == ["my zorvex"]


def test_a_nickname_is_kept_as_it_was_typed(session, things):
    teach(session, "kitteh", things, "cat")
    assert words(session) == ["kitteh"]
    assert session.listen("kitteh", things).understood_as == "kitteh"


@pytest.mark.parametrize("answer", ["actually, a cup of coffee instead", "no, the cup of coffee"])
def test_a_change_of_mind_is_not_learnt_as_a_name(session, things, answer):
    view = without(things, "blue cup")
    heard = session.clarify(session.listen("the cat", view), answer)
    session.feedback(heard, target=heard.choice)
    assert session.listen("the cat", view).choice == "cat"
    assert [(p.object_id, p.words.split()[-1]) for p in session.pacts()] == [("red cup", "coffee")]


@pytest.mark.parametrize("answer", ["yes", "not the blue one"])
def test_an_answer_does_not_revive_a_refusal(session, things, answer):
    assert session.clarify(session.listen("don't bring the cat", things), answer).choices == []


def test_an_explanation_teaches_the_name_that_it_explains(session, things):
    heard = session.clarify(session.listen("my zorvex", things), "it's the blue cup")
    session.feedback(heard, target=heard.choice)
    assert session.listen("my zorvex", things).choice == "blue cup"


def test_anothers_description_does_not_cancel_a_name(session, things):
    teach(session, "the small bluish cup on the bookcase", things, "blue cup")
    session.teach("meds", things["red cup"])
    assert session.listen("meds on the bookcase", things).choice == "red cup"


@pytest.mark.parametrize(
    ("name", "asked", "other"),
    [
        ("my meds", "my meds", "night meds"),
        ("vitamin a", "Vitamin A", "vitamin d"),
        ("la máquina", "la maquina", "la máquina grande"),
        ("我的药", "请把我的药拿来", "爸爸的药"),
        ("bob's bottle two", "bobs bottle 2", "bob's bottle 3"),
    ],
)
def test_forgetting_takes_one_name_and_spares_the_others(session, things, name, asked, other):
    session.teach(name, things["cat"])
    session.teach(other, things["bike"])
    assert [session.forget(asked), session.forget(asked)] == [1, 0]
    assert words(session) == [other]


@pytest.mark.parametrize("how", ["forget", "undo"])
def test_short_forms_go_with_their_name(session, things, photos, how):
    taught = session.teach("my little zorvex box", things["cat"])
    later = things | {"cat": another_view(photos["cat"])}
    teach(session, "zorvex", later, "cat")
    session.feedback(session.speak("cat", later), selected="cat")
    teach(session, "the box", things, "bike")
    assert session.undo(taught) if how == "undo" else session.forget("my little zorvex box") == 3
    assert words(session) == ["the box"]
    assert session.listen("zorvex", things).choice is None
    assert "zorvex" not in session.speak("cat", things).utterance


def test_each_holder_of_a_shared_name_is_listed(session, things, photos):
    session.teach("my pet", things["cat"])
    session.teach("my pet", things["bike"], add=True)
    session.teach("my pet", another_view(photos["cat"]), add=True)
    assert sorted(pact.uses for pact in session.pacts()) == [1, 2]


def test_a_name_may_be_several_emoji(session, things):
    session.teach("💊🌙", things["cat"])
    session.teach("💊☀️", things["bike"])
    assert [session.listen(said, things).choice for said in ("get 💊🌙", "💊 ☀")] == ["cat", "bike"]


def test_two_owners_things_can_be_asked_for_together(session, things):
    session.teach("ivy's cup", things["cat"])
    session.teach("stan's cup", things["bike"])
    assert session.listen("get ivy's cup and stan's cup", things).choices == ["cat", "bike"]


@pytest.mark.parametrize(
    ("name", "said"),
    [("mr patel's juice", "mrs patel's juice"), ("left display shoe", "the right display shoe")],
)
def test_a_title_or_a_side_tells_two_names_apart(session, things, name, said):
    session.teach(name, things["cat"])
    assert session.listen(f"bring {said}", things).choice is None


def test_what_one_has_already_is_not_fetched(session, things):
    session.teach("my zorvex", things["cat"])
    for said in ("i have my zorvex", "i have the cat already", "i've got the motorcycle, thanks"):
        assert session.listen(said, things).choice is None


def test_an_owner_counts_also_apart_from_the_name(session, things):
    session.teach("bob's mug", things["red cup"])
    session.teach("mia's mug", things["blue cup"])
    assert session.listen("a cup but not bob's", things).choice == "blue cup"
    hers_away = without(things, "blue cup")
    assert session.listen("bring the mug that belongs to mia", hers_away).choice is None


def test_mine_can_be_excluded(session, things):
    session.teach("my cup", things["blue cup"])
    assert session.listen("get a cup other than mine", without(things, "red cup")).choice is None
