"""Checks that need the research data or the model listener."""

import random
from dataclasses import replace
from statistics import mean

import pytest

from lexpact.bench import listening, naming, repair, sentences
from lexpact.bench.contexts import disguise
from lexpact.games import cases, speech
from lexpact.games.color_messages import message_task
from lexpact.games.colors import Splits, read_rounds, split
from lexpact.games.recorded import read_games
from lexpact.games.single_things import read_single_things
from lexpact.server.settings import Settings
from lexpact_client import Color

pytestmark = pytest.mark.ci


@pytest.fixture(scope="module")
def color_rounds(data):
    return read_rounds(data / "colors/filteredCorpus.csv")


@pytest.mark.parametrize(
    ("name", "games", "trials"),
    [("icca", 54, 1296), ("photobook", 60, 1157), ("tangrams", 30, 2155)],
)
def test_every_recorded_game_is_read(data, name, games, trials):
    recorded = read_games(data / name)
    assert (len(recorded), sum(len(game.trials) for game in recorded)) == (games, trials)


def test_every_colour_round_is_read(color_rounds):
    task = message_task(color_rounds)
    assert (len(color_rounds), len(task.messages)) == (46_994, 100)
    assert sum(len(part.rounds) for part in (task.train, task.dev, task.test)) > 22_000


def test_people_are_understood_better_with_each_mention(client, loaded, data):
    replay = listening.Replay(loaded.kinds["photo"].encoder)
    results = replay.games(lambda game: client, read_games(data / "icca")[1::10])
    first, late = ([r.correct for r in results if r.mention in m] for m in ([1], [4, 5, 6]))
    assert 0.7 < mean(first) < mean(late)
    assert mean(late) > 0.94


def test_a_scenes_caption_shrinks_with_success(either_session, data):
    target, *_ = photos = {
        p.name: p for p in sorted(read_games(data / "icca")[0].trials[0].context)
    }
    lengths = []
    for _ in range(6):
        either_session.feedback(said := either_session.speak(target, photos), selected=target)
        lengths.append(len(said.utterance.split()))
    assert lengths[-1] <= 4 < lengths[0]


def test_everyday_sentences_are_understood_and_seldom_misunderstood(client, data):
    objects = data / "objects"
    sets = {path.stem: cases.read_cases(path, objects)[::4] for path in cases.SHIPPED_CASES}
    results = sentences.play(client, sets, objects)
    assert mean(result.wrong for result in results) < 0.04
    assert mean(result.right for result in results if result.case.expect) > 0.72


@pytest.mark.parametrize("language", ["spanish", "german", "french", "chinese"])
def test_requests_in_other_languages_are_understood(client, data, language):
    path, objects = cases.SHIPPED_CASES[0].parent / f"languages/{language}.jsonl", data / "objects"
    results = sentences.play(client, {language: cases.read_cases(path, objects)[::3]}, objects)
    assert sum(result.wrong for result in results) <= 1
    assert mean(result.right for result in results if result.case.expect) > 0.4


def test_single_things_are_named_in_few_words(client, data):
    things = read_single_things(data)[::6]
    *_, held_out, _ = naming.report(client, things, seed=0).tables["Naming [95% interval]"]
    assert held_out["Named, %"].mean > 60 and held_out["Words"] < 3


def test_talk_to_an_assistant_is_not_acted_on(client, data):
    lines = speech.assistant_lines(data / "speech", held_out=True)[::8]
    assert mean(sentences.play_chat(client, lines, data / "objects").values()) <= 0.02


def test_held_out_colour_rounds_are_understood(session, color_rounds):
    draw, right = random.Random(0), []
    for played in draw.sample(split(color_rounds).test, 600):
        objects, target = disguise([Color.hsl(*color) for color in played.colors], 0, draw)
        heard = session.listen(played.text, objects, record=False).probabilities
        right.append(max(heard, key=heard.get) == target)
    assert mean(right) > 0.85


def test_a_colour_prior_trains_and_is_served(color_rounds, tmp_path):
    import torch

    from lexpact.cli.scratch import scratch_client
    from lexpact.training.color_prior import train_color_prior

    few = Splits(
        *(part[:size] for part, size in zip(split(color_rounds), (6000, 300, 1), strict=True))
    )
    scores = train_color_prior(few, 2, tmp_path / "prior", tmp_path / "work", torch.device("cpu"))
    assert scores["accuracy of the lexicon, %"] > 65
    with scratch_client(Settings(color_prior=tmp_path / "prior")) as client:
        objects = {"a": Color.hex("#22d"), "b": Color.hex("#2d2")}
        assert "green" in client.session("a").speak("b", objects).utterance


def test_the_model_listener_reads_photos_and_keeps_what_worked(photos):
    import torch

    from lexpact.bench.model_listener import ModelListener, Reader

    listener = ModelListener(Reader(torch.device("cpu")), list(photos.values()))
    texts = "a cat", "a cup of coffee", "a red motorcycle", "a woman in a space suit"
    assert [listener.pick(text) for text in texts] == [0, 1, 2, 3]
    listener.reward("the tabby cat", 2)
    assert (listener.pick("the tabby"), listener.pick("the tabby cat", bonus=0)) == (2, 0)


def test_the_model_listener_can_answer_the_questions(client, data):
    """So few trials have too few errors to count the mended ones; `bench repair` does that."""
    import torch

    from lexpact.bench.model_listener import Reader

    games = [replace(game, trials=game.trials[:4]) for game in read_games(data / "icca")[1::10]]
    results = repair.replay(lambda game: client, games, Reader(torch.device("cpu")), seed=0)
    asked = [result for result in results if result.before.question]
    offered = [result for result in asked if result.target in result.before.question.options]
    assert len(offered) > 3 and mean(r.after.choice == r.target for r in offered) > 0.7
    assert mean(told for result in results for told in result.telling) > 0.7
    assert "All trials right after" in repair.report(results).text()


def test_a_taught_name_moves_among_very_similar_photos(session, data):
    for game in read_games(data / "icca")[::18]:
        old, new, *_ = objects = {photo.name: photo for photo in game.trials[0].context}
        session.teach("my meds", objects[old])
        session.teach("my meds", objects[new])
        assert session.listen("my meds", objects).choice == new
        assert session.listen("my meds", {old: objects[old]}).choice is None


def test_a_taught_name_seldom_matches_a_look_alike(client, data):
    matched = []
    for game in read_games(data / "icca")[1::10]:
        (session := client.session(game.game_id)).teach("my meds", game.trials[0].context[0])
        others = game.trials[0].context[1:]
        matched += [bool(session.listen("my meds", {"it": photo}).choice) for photo in others]
    assert mean(matched) < 0.25
