"""A pact with no game around it."""

import numpy as np
import pytest
from PIL import Image

from helpers import COLORS, another_view, chances, query, teach, thumbnails
from lexpact_client import MATCH, FailedPreconditionError, InvalidArgumentError, Object


def only(photos, *names):
    return {name: photos[name] for name in names}


def test_a_taught_name_is_understood_at_once(either_session, photos):
    either_session.teach("My meds", photos["coffee"])
    seen_again = photos | {"coffee": another_view(photos["coffee"])}
    assert either_session.listen("could you get my meds?", seen_again).choice == "coffee"


@pytest.mark.parametrize("name", ["my meds", "the bus", "the thing", "my blue mug", "número 47b"])
def test_a_taught_name_is_said_and_beats_what_it_usually_means(session, photos, name):
    session.teach(name, photos["coffee"])
    assert session.listen(name, photos).choice == "coffee"
    assert session.speak("coffee", photos).utterance == name


def test_a_name_that_fits_another_object_is_understood_but_not_said(session, photos):
    session.teach("the cat", photos["coffee"])
    assert session.listen("the cat", photos).choice == "coffee"
    assert session.speak("coffee", photos).utterance != "the cat"


def test_a_name_does_not_fit_other_things(session, photos):
    session.teach("my meds", photos["coffee"])
    assert session.listen("my meds", only(photos, "cat", "motorcycle")).choice is None
    assert session.listen("a cat", photos).choice == "cat"


def test_each_view_counts_and_stays_when_another_is_used(session, photos):
    session.teach("my meds", [photos["coffee"], photos["motorcycle"]])
    for _ in range(3):
        teach(session, "my meds", photos, "coffee")
    for view in ("coffee", "motorcycle"):
        assert session.listen("my meds", only(photos, "cat", view)).choice == view
    assert [(pact.words, pact.uses) for pact in session.pacts()] == [("my meds", 4)]


def test_a_name_moves_at_once_however_well_it_was_learnt(either_session, photos):
    for _ in range(3):
        teach(either_session, "my meds", photos, "cat")
    either_session.teach("my meds", photos["coffee"])
    assert either_session.listen("my meds", photos).choice == "coffee"
    assert [pact.object_id for pact in either_session.pacts()] == ["1"]


def test_a_name_moves_between_look_alikes(session, photos):
    red = np.asarray(Image.open(photos["motorcycle"]).convert("RGB"))
    bikes = {"red": red, "blue": red[..., ::-1]}
    for holder in ("red", "blue", "red"):
        session.teach("old zorvex", bikes[holder])
        assert session.listen("old zorvex", bikes).choice == holder
        assert session.listen("old zorvex", only(bikes, holder)).choice == holder


def test_teaching_the_same_object_again_loses_nothing(session, photos):
    for view in (photos["coffee"], another_view(photos["coffee"])):
        session.teach("my meds", view)
    assert session.listen("my meds", photos).choice == "coffee"


def test_the_old_holder_loses_the_name(session, photos):
    session.teach("my meds", Object(photos["cat"], "old"))
    session.teach("my meds", Object(photos["coffee"], "new"))
    assert session.listen("my meds", {"it": Object(photos["cat"], "old")}).choice is None
    assert session.listen("my meds", {"it": Object(photos["astronaut"], "new")}).choice == "it"
    assert "meds" not in session.speak("cat", photos).utterance
    session.teach("my meds", photos["cat"])
    assert session.listen("my meds", photos).choice == "cat"


def test_adding_leaves_the_name_with_its_holder(session, photos):
    teach(session, "my meds", photos, "cat")
    session.teach("my meds", photos["coffee"], add=True)
    for holder in ("cat", "coffee"):
        assert session.listen("my meds", only(photos, holder, "astronaut")).choice == holder
    assert session.listen("my meds", photos).outcome is not MATCH
    assert [event.add for event in session.history()] == [False, True]


def test_one_slip_does_not_move_a_taught_name_and_two_corrections_do(session):
    session.teach("zorvex", COLORS["red"])
    for expected in ("red", "teal"):
        teach(session, "zorvex", COLORS, "teal")
        assert session.listen("zorvex", COLORS).choice == expected


def test_undo_leaves_no_trace(session, photos):
    teach(session, "my meds", photos, "cat")
    before = chances(session, "my meds", photos)
    taught = session.teach("my meds", photos["coffee"], photos["motorcycle"])
    assert chances(session, "my meds", photos) != before
    assert session.undo(taught) and not session.undo(taught)
    assert chances(session, "my meds", photos) == before


def test_it_counts_once_and_survives_a_restart_and_an_export(serve, store, photos, tmp_path):
    pictures = thumbnails(photos)
    with serve(store, trial_ttl=0) as client:
        session = client.session("a")
        first, again = (session.teach("blorp", pictures["cat"], request_id="1") for _ in "12")
        session.teach("blorp", pictures["coffee"], add=True)
        assert (first.trial_id, first.event_number) == (again.trial_id, 1)
        expected = chances(session, "blorp", pictures)
        session.export_to(tmp_path / "export")
    assert query(store, "SELECT type FROM events") == [("teach",)] * 2
    with serve(store) as client:
        assert client.session("copy").import_from(tmp_path / "export") == 2
        for name in ("a", "copy"):
            assert chances(client.session(name), "blorp", pictures) == expected
        assert client.session("copy").forget("blorp") == 2


def test_bad_teaching_is_named(session):
    red = COLORS["red"]
    for name, views, cause in (
        (" ", [red], "name is empty"),
        ("a", [], "no view"),
        ("a", [red] * 17, "16"),
    ):
        with pytest.raises(InvalidArgumentError, match=cause):
            session.teach(name, views)
    with pytest.raises(FailedPreconditionError, match="undo it"):
        session.feedback(session.teach("a", red).trial_id, target="1")
