import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import MESSAGES
from lexpact.errors import LexpactError
from lexpact.language import tagger
from lexpact.language.reader import Reader
from lexpact.language.request import Act, Role, text_of
from lexpact.language.text import is_punctuation, plain, tokens
from lexpact.model_cache import cache_root
from lexpact.prior_files import SHIPPED
from lexpact.training.reader import train_reader
from lexpact.training.reader_sentences import (
    Corpora,
    editing_phrases,
    read_languages,
    read_templates,
)


def test_a_sentence_is_taken_apart(loaded):
    request = loaded.reader.read(
        "hi get me the cup no sorry the red mug next to the lamp not bob's"
    )
    found = {role: [text_of(p) for p in request.phrases(role)] for role in Role if role}
    assert {role: texts for role, texts in found.items() if texts} == {
        Role.RETRACTED: ["the cup"],
        Role.WANTED: ["the red mug"],
        Role.RELATION: ["next to"],
        Role.LANDMARK: ["the lamp"],
        Role.EXCLUDED: ["bob's"],
    }


@pytest.mark.parametrize(
    "text", ["hello kitty", "thank you card", "zorvex", "la taza azul", "лекарство", "mr whiskers"]
)
def test_a_bare_name_is_wholly_wanted(loaded, text):
    assert text_of(loaded.reader.read(text).lasting) == text


@pytest.mark.parametrize(
    ("text", "act"),
    [
        ("uh huh", Act.YES),
        ("sí", Act.YES),
        ("not the first one", Act.OTHER),
        ("yeah no the other one", Act.OTHER),
        ("none of those", Act.NEITHER),
        ("the second", Act.SECOND),
        ("never mind", Act.CANCEL),
        ("the one with the red cap", Act.MORE),
        ("actually, a cup of coffee instead", Act.INSTEAD),
    ],
)
def test_answers_are_read(loaded, text, act):
    assert loaded.reader.read(text, is_answer=True).act is act


@settings(max_examples=100)
@given(MESSAGES.filter(plain), st.booleans())
def test_no_word_of_any_message_is_lost(loaded, text, is_answer):
    request = loaded.reader.read(text, is_answer, ["red zorvx", "no"])
    assert (request.act >= Act.YES) == is_answer
    found = [word.text for word in request.words if not is_punctuation(word.text)]
    assert "".join(found) == "".join(t for t in tokens(text) if not is_punctuation(t))


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("¿me pasas la taza roja?", "la taza roja"),
        ("kannst du mir den rucksack bringen?", "den rucksack"),
        ("donne-moi l'ours en peluche", "l'ours en peluche"),
        ("请把红色的杯子给我", "红色的杯子"),
        ("不是杯子，是茶壶", "茶壶"),
        ("我不要苹果", ""),
        ("hoy he comido una pera", ""),
    ],
)
def test_other_languages_are_read(loaded, text, wanted):
    assert text_of(loaded.reader.read(text).having(Role.WANTED)) == wanted


def test_a_text_too_long_to_read_is_doubted(loaded):
    assert loaded.reader.read("a," * 500).confidence == 0


def test_the_network_is_the_published_one():
    from transformers import AutoModel

    reference = AutoModel.from_pretrained(
        tagger.REPOSITORY, revision=tagger.REVISION, cache_dir=cache_root() / "hub"
    )
    heads = {f"{head}.weight": torch.eye(384) for head in ("act", "role", "word_class")}
    ours = tagger.Tagger(heads | {key.replace("weight", "bias"): torch.zeros(384) for key in heads})
    pieces = torch.tensor([ours.encode(["get", "my", "zorvex"], False)[0] + [0, 0]])
    expected = reference(pieces, pieces > 0).last_hidden_state
    torch.testing.assert_close(ours(pieces)[1], expected, atol=1e-4, rtol=0)


def test_every_template_is_well_formed():
    files = [*read_templates().values(), *(lines for lines, _ in read_languages().values())]
    for act, line in (each for lines in files for each in lines):
        assert line.count("[") == line.count("]") and (act is not Act.NONE or "[W" not in line)


def test_editing_phrases_are_mined():
    pairs = [(f"who is a{n} no wait b{n} then", f"who is b{n} then") for n in range(9)]
    assert editing_phrases(pairs) == ["no wait"]


def test_a_reader_trains_and_loads(tmp_path):
    corpora = Corpora(["mug"], ["a cat on a bed"], [("what time is it", "time")], [])
    assert train_reader(corpora, 600, tmp_path / "reader", tmp_path) > 0.02
    assert Reader(tmp_path / "reader").read("get me the mug").act is Act.REQUEST
    shipped = SHIPPED / "listener/reader.safetensors"
    assert train_reader(corpora, 20, tmp_path / "reader", tmp_path, shipped) > 0.5
    (tmp_path / "reader").write_text("no weights")
    with pytest.raises(LexpactError, match="not a readable reader"):
        Reader(tmp_path / "reader")
