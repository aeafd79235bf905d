"""Text as people type it, through raw gRPC and through the SDK."""

import unicodedata

import grpc
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import COLORS, MESSAGES, teach
from lexpact.games.recorded import RecordedGame, RecordedTrial
from lexpact.games.typed import Typing, retyped
from lexpact.language.text import plain
from lexpact_client import MATCH, InvalidArgumentError
from lexpact_client.v1 import lexpact_pb2 as pb

CHAT = (
    "I had such a long day. The cat woke me at five, and then my sister rang about her holiday, "
    "which went on for an hour. We talked about the weather and about what to do at Christmas. "
)
NAMES = {
    "my zorvex": "coffee",
    "la máquina": "motorcycle",
    "лекарство": "coffee",
    "我的药": "astronaut",
    "دوائي": "cat",
    "the 💊": "astronaut",
}


@pytest.fixture(scope="module")
def partner(client, photos):
    session = client.session("types")
    for name, target in NAMES.items():
        teach(session, name, photos, target)
    return session


@pytest.fixture(scope="module")
def hear(stub, partner, photos):
    objects = [pb.Object(id=name, image=path.read_bytes()) for name, path in photos.items()]

    def both_ways(text):
        heard = partner.listen(text, photos, record=False)
        request = pb.ListenRequest(
            session_id=partner.id, utterance=text, objects=objects, record=False
        )
        raw = stub.Listen(request)
        assert {each.id: each.probability for each in raw.candidates} == heard.probabilities
        assert (raw.choice or None, raw.understood_as) == (heard.choice, heard.understood_as)
        return heard

    return both_ways


@pytest.mark.parametrize(
    ("typed", "plain_form"),
    [
        ("THE RED MOTORCYCLE", "the red motorcycle"),
        ("My ZoRvEx", "my zorvex"),
        ("ЛЕКАРСТВО", "лекарство"),
        ("the red motorcylce", "the red motorcycle"),
        ("the cup of cofee", "the cup of coffee"),
        ("the motorcylce wiht a red tank", "the motorcycle with a red tank"),
        ("my zorvx", "my zorvex"),
        ("my zrovex", "my zorvex"),
        ("лекарсво", "лекарство"),
        ("the red motorcycle 😍🙏🏽", "the red motorcycle"),
        ("my zorvex🎈", "my zorvex"),
        ("the 🐈", "the cat"),
        ("the💊 :)", "the 💊"),
        (unicodedata.normalize("NFD", "la máquina"), "la máquina"),
        ("la maquina", "la máquina"),
        ("ｔｈｅ ｃａｔ", "the cat"),
        ("请把我的药拿来", "我的药"),
        ("\u200fدوائي\u200f؟", "دوائي"),
        ("Could you get me the red motorcycle, thanks", "the red motorcycle"),
        ("hey robot, can you please bring me my zorvex? thanks so much!", "my zorvex"),
        ("I'd like лекарство please", "лекарство"),
        ("the cat, could you get it for me?", "the cat"),
        (CHAT + "Anyway, could you get me the cup of coffee?", "the cup of coffee"),
        (CHAT * 5 + "The red motorcycle.", "the red motorcycle"),
        (CHAT * 5 + "My zorvex, please", "my zorvex"),
        ("Thanks for the coffee. Now the cat please.", "the cat"),
        ("Bring me the red motorcycle. " + CHAT, "the red motorcycle"),
    ],
    ids=lambda text: ascii(text[-30:]),
)
def test_text_gives_what_its_plain_form_gives(hear, typed, plain_form):
    heard, expected = hear(typed), hear(plain_form)
    assert (heard.outcome, heard.choice) == (MATCH, expected.choice)
    assert heard.understood_as == plain_form
    assert heard.probabilities == pytest.approx(expected.probabilities, abs=0.02)


def test_the_end_of_a_long_transcript_counts(hear):
    assert hear(plain(CHAT) * 4 + " and um the red motorcycle").guess == "motorcycle"


def test_chat_about_one_thing_does_not_outvote_a_request_for_another(hear):
    chat = "The cat is asleep on the sofa, and the cat needs food. " * 9
    assert hear(chat + "Get me the coffee.").choice != "cat" != hear(chat + "The coffee.").choice


def test_a_last_sentence_that_denies_is_not_the_point(hear):
    assert hear("Get me the cup of coffee. Not the cat.").choice == "coffee"
    assert hear(CHAT + "The cup of coffee. I don't want the motorcycle.").choice != "motorcycle"


def test_a_long_description_stays_whole(session, scenes):
    text = "a shape that leans to the left with a square on top, a triangle and a box behind that"
    assert session.listen(text, scenes).understood_as == plain(text)


def test_a_text_past_the_limit_is_refused_and_not_cut(hear):
    with pytest.raises(InvalidArgumentError, match="1000"):
        hear(CHAT * 6 + "the cat")


def test_what_is_learnt_is_the_point_without_its_typos(session, photos):
    message = CHAT * 5 + "Could you get me the red motorcylce, thanks"
    teach(session, message, photos, "motorcycle")
    assert [pact.words for pact in session.pacts()] == ["the red motorcycle"]
    assert next(session.history()).utterance == message.lower()
    assert session.forget("red motorcycle") == 1


def test_a_name_one_letter_from_another_is_learnt_as_typed(session, photos):
    names = {"zorvex": "cat", "zorvax": "coffee", "box 47b": "astronaut", "box 47c": "motorcycle"}
    for name, target in names.items():
        teach(session, name, photos, target)
    assert {name: session.listen(name, photos).choice for name in names} == names
    assert session.listen("zorvx", photos).understood_as == "zorvx"


@pytest.mark.parametrize(
    "name",
    ["blicket", "my dax", "the toma", "wuggy", "modi", "mr whiskers", "the compote", "jutting"],
)
def test_a_new_name_or_a_rare_word_is_not_taken_for_a_typo(session, photos, name):
    assert session.listen(name, photos).understood_as == name


def test_a_colours_typo_is_mended(session):
    assert session.listen("the yelow one please", COLORS).understood_as == "the yellow one"


@given(MESSAGES, MESSAGES, st.booleans())
def test_any_text_is_served_or_refused_for_a_reason(stub, first, second, flag):
    objects = [pb.Object(id=name, color=pb.Color(**vars(color))) for name, color in COLORS.items()]
    who = {"session_id": "arbitrary"}
    try:
        stub.Teach(pb.TeachRequest(name=second, views=objects[:1], add=flag, **who))
        who["trial_id"] = stub.Listen(
            pb.ListenRequest(utterance=first, objects=objects, **who)
        ).trial_id
        heard = stub.Clarify(pb.ClarifyRequest(answer=second, **who)).heard
        stub.Feedback(
            pb.FeedbackRequest(object_id="red", utterance=second if flag else None, **who)
        )
        assert sum(each.probability for each in heard.candidates) == pytest.approx(1)
    except grpc.RpcError as error:
        assert dict(error.trailing_metadata())["lexpact-error-reason"] == "ERROR_REASON_EMPTY_TEXT"


@pytest.mark.parametrize("typing", list(Typing))
def test_a_retyped_game_is_read_as_the_original(hear, photos, typing):
    trial = RecordedTrial(tuple(photos.values()), photos["motorcycle"], "the red motorcycle", None)
    typed = {each.utterance for each in retyped(RecordedGame("1", [trial] * 8), typing, 0).trials}
    assert len(typed - {trial.utterance}) > 3
    assert {hear(text).understood_as for text in typed} == {trial.utterance}
