import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexpact.language.names import Match, compare, name_key
from lexpact.language.text import plain


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Bob’s MUG", "bobs mug"),
        ("the bottle two", "bottle 2"),
        ("room twenty-one", "room 21"),
        ("room two hundred twelve", "room 212"),
        ("room one hundred twenty one", "room 121"),
        ("vitamin B12", "vitamin b-12"),
        ("la máquina", "la maquina"),
        ("Straße", "STRASSE"),
    ],
)
def test_these_are_one_name(first, second):
    assert name_key(first) == name_key(second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("room 12 bed 3", "room 3 bed 12"),
        ("vitamin a", "vitamin"),
        ("room twenty twelve", "room 32"),
        ("2.5 mg", "25 mg"),
        ("my mug", "the mug"),
        ("мой", "мои"),
    ],
)
def test_these_are_two(first, second):
    assert name_key(first) != name_key(second)


@pytest.mark.parametrize(
    ("said", "name", "match"),
    [
        ("red hat", "the man in the red hat", Match.SHORT),
        ("my zorvex", "zorvex", Match.ALIKE),
        ("bottle number 2", "bottle 2", Match.ALIKE),
        ("my blue mug", "my mug", Match.LONGER),
        ("the yellow mug", "my mug", Match.NONE),
        ("the lid of my mug", "my mug", Match.NONE),
        ("the white pills", "the red pills", Match.CONFLICT),
        ("room 3", "room 12 bed 3", Match.CONFLICT),
        ("vitamin a pills", "vitamin d pills", Match.CONFLICT),
        ("my cat", "my mug", Match.NONE),
    ],
)
def test_how_a_phrase_bears_on_a_name(loaded, said, name, match):
    assert compare(loaded.reader.name(said), loaded.reader.name(name)) is match


@given(st.text(max_size=30).filter(plain))
def test_any_text_has_a_key_that_its_case_does_not_change(text):
    assert name_key(text) == name_key(plain(text)) != ()
