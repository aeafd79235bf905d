import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexpact.errors import LexpactError
from lexpact.language.phrases import PhraseParser
from lexpact.language.text import plain


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("  My   MEDS!\n", "my meds"),
        ("nu\u0301mero 47b", "número 47b"),
        ("ＭＥＤＳ", "meds"),
        ("me\u200bds\0", "meds"),
        ("Bob’s t-shirt - 'red'", "bob's t-shirt red"),
        ("?!", "?!"),
        ("the 💊", "the 💊"),
    ],
)
def test_plain_text(typed, expected):
    assert plain(typed) == expected


@given(st.text())
def test_any_text_can_be_spelt(loaded, text):
    for kind in loaded.kinds.values():
        tokens = kind.vocabulary.encode(plain(text))
        assert kind.vocabulary.decode(tokens) == plain(text)
        assert 0 not in tokens


@pytest.mark.parametrize(
    ("utterance", "names"),
    [
        ("The small bluish bottle on the bookcase", ["the small bluish bottle", "the bookcase"]),
        ("a cat laying on top of a bed", ["a cat", "a bed"]),
        ("a couple of giraffes standing next to each other", ["giraffes"]),
        ("a close up of a pizza", ["a pizza"]),
        ("a zebra standing in a field", ["a zebra", "a field"]),
        ("the dull one, not the teal", []),
        ("a red fire hydrant on the side of a road", ["a red fire hydrant", "a road"]),
        ("my zorvex", []),
    ],
)
def test_sub_phrases_are_the_whole_and_what_could_name_it(loaded, utterance, names):
    assert loaded.parser.sub_phrases(utterance) == [plain(utterance), *names]


def test_the_parser_forgets_the_words_it_sees(loaded):
    strings = loaded.parser._pipeline.vocab.strings
    before = len(strings)
    loaded.parser.sub_phrases("the quorvle beside my zibbet")
    assert len(strings) == before


def test_a_missing_spacy_model_is_named():
    with pytest.raises(LexpactError, match="no_such_model"):
        PhraseParser("no_such_model")
