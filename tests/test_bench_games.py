"""The benchmarks on photos, on a few small games."""

import json
import random
import shutil
from itertools import pairwise

import numpy as np
import pytest
import torch
from PIL import Image
from typer.testing import CliRunner

from lexpact.bench import fitting, scorer_file, speaking
from lexpact.bench.observations import Observation
from lexpact.bench.statistics import calibration_error, trend
from lexpact.cli.main import app
from lexpact.games import photo_sets
from lexpact.games.recorded import read_games
from lexpact.games.variations import interleaved, photo_groups
from lexpact.server import loading, server

OTHERS = {"rocket.jpg": "rocket", "camera.png": "man", "coins.png": "coins", "brick.png": "bricks"}


@pytest.fixture
def folder(tmp_path, photos):
    """Two games on four photos each, and captions of all eight."""
    first = {path.name: name for name, path in photos.items()}
    games = []
    for number, names in enumerate((first, OTHERS)):
        trials = [
            {"context": [*names], "target": file, "utterance": text.format(name)}
            for text in ("a photo of the {}", "{}")
            for file, name in list(names.items())[:2]
        ]
        games.append(json.dumps({"game_id": number, "trials": trials}))
    (tmp_path / "games.jsonl").write_text("\n".join(games))
    for file in first | OTHERS:
        shutil.copy(photos["cat"].with_name(file), tmp_path)
    captions = {
        "images": [{"id": file, "file_name": file} for file in first | OTHERS],
        "annotations": [
            {"image_id": file, "caption": text.format(name)}
            for file, name in (first | OTHERS).items()
            for text in ("a {} up close", "the {}")
        ],
    }
    (tmp_path / "annotations").mkdir()
    for split in ("train", "val"):
        (tmp_path / f"annotations/captions_{split}.json").write_text(json.dumps(captions))
    return tmp_path


@pytest.fixture
def bench(loaded, monkeypatch, tmp_path):
    """Runs a command on the models that all tests share, and gives its report."""
    for module in (loading, server):
        monkeypatch.setattr(module, "load", lambda settings, remember=False: loaded)

    def run(*arguments):
        out = tmp_path / "report"
        shutil.rmtree(out, ignore_errors=True)
        command = ["bench", *map(str, arguments), "--report", str(out)]
        result = CliRunner().invoke(app, command, catch_exceptions=False)
        (numbers,) = out.glob("*.json")
        tables = json.loads(numbers.read_text(encoding="utf-8"))
        assert ("Outcomes" in tables) == (arguments[0] in ("listen", "speak", "pacts", "sentences"))
        tables.pop("Outcomes", None)
        assert all(title in result.stdout for title in tables)
        return list(tables.values()), {path.name for path in out.glob("*.png")}

    return run


def test_listen_reports_each_mention_beside_the_baseline(bench, folder):
    games = folder / "games.jsonl"
    games.write_text(games.read_text().replace("a photo of the coffee", "a motorcycle"))
    (rates, honesty, _), figures = bench("listen", games, "--swaps", "--crops", "--interleave")
    rows = {row["Measure"]: row for row in rates}
    assert (rows["Trials"]["1"], rows["Trials"]["All"]) == (4, 8)
    assert [rows["Lexpact"][mention]["mean"] for mention in "12"] == [75, 100]
    assert rows["Memory baseline"]["1"]["mean"] <= 75 and rows["People"]["All"] is None
    # Without the coffee, "a motorcycle" may well be one.
    assert sum(row["Value"]["mean"] for row in honesty[1:]) <= 25
    assert figures == {"listen-accuracy.png"}


def test_each_game_is_scored_with_weights_that_never_saw_its_photos(bench, folder, monkeypatch):
    monkeypatch.setattr(fitting, "_STEPS", 60)
    games, out = folder / "games.jsonl", folder / "folds.json"
    bench("fit", games, "--out", out)
    folds = scorer_file.read_folds(out)
    first, second = (scorer_file.unfitted_on(folds, game) for game in read_games(games))
    assert [len(photos) for scorer, photos in folds if scorer in (first, second)] == [4, 4]
    assert not torch.equal(first.weights["direct"], second.weights["direct"])
    for name in ("direct", "output"):
        first.weights[name] *= -1
    scorers, photos = zip(*folds, strict=True)
    scorer_file.write_scorers(out, scorers[-1], scorers[:-1], photos[:-1])
    (rates, *_), _ = bench("listen", games, "--folds", out)
    assert rates[1]["All"]["mean"] == 50


def test_the_fit_recovers_known_chances(loaded, monkeypatch):
    monkeypatch.setattr(fitting, "_STEPS", 200)
    torch.manual_seed(0)
    seen, truths = [], []
    for number in range(3000):
        features = {name: torch.randn(2 + number % 2) for name in "ab"}
        logits = torch.cat([2 * features["a"] - features["b"], torch.zeros(1)])
        truths.append(logits.softmax(0))
        meant = torch.eye(len(logits))[int(truths[-1].multinomial(1))]
        seen.append(Observation("", number % 5, features, meant[:-1].tolist()))
    found = fitting.fit(seen, loaded.scorer).chances
    assert (torch.cat(found) - torch.cat(truths)).abs().mean() < 0.03


def test_sentences_counts_right_and_wrong_matches(bench, tmp_path, photos):
    for name in ("cat", "coffee"):
        (tmp_path / "objects" / name).mkdir(parents=True)
        Image.open(photos[name]).save(tmp_path / "objects" / name / "0.jpg")
    taught = [{"teach": "my zorvex", "object": "coffee"}]
    cases = [
        {"kind": "name", "before": taught, "say": "my zorvex", "expect": ["coffee"]},
        {"kind": "name", "say": "my zorvex", "expect": ["coffee"]},
        {"kind": "mislabelled", "say": "the cat", "expect": []},
    ]
    lines = (json.dumps(case | {"view": ["cat", "coffee"]}) for case in cases)
    (tmp_path / "cases.jsonl").write_text("\n".join(lines))
    (kinds, _), _ = bench("sentences", tmp_path, "--cases", tmp_path / "cases.jsonl")
    assert [row["Wrong MATCH, %"]["mean"] for row in kinds] == [100, 0]
    assert kinds[1]["Right MATCH, %"]["mean"] == 50


def test_speak_reports_shrinking_descriptions(bench, folder):
    (said, blocks, _), figures = bench("speak", folder, "--contexts", 1, "--listener", "perfect")
    assert len(said) == 4 and figures == {"speak-curves.png"}
    assert blocks[-1]["Words"]["mean"] < blocks[0]["Words"]["mean"]


def test_without_adaptation_the_decoder_forgets_nothing(bench, folder, monkeypatch):
    monkeypatch.setattr(speaking, "REPETITIONS", 2)
    (rows,), figures = bench("ablations", folder, "--games", 1, "--contexts", 1)
    lost = {row["Without"]: row["Nats lost on unseen photos' captions"] for row in rows}
    assert lost["All adaptation"] == 0 < lost["Nothing"] != lost["KL"]
    assert len(figures) == 2


def test_the_captions_are_scored(bench, folder):
    (captions, quality), _ = bench("captions", folder, "--images", folder)
    assert "cat" in {row["Photo"]: row["Caption"] for row in captions}["chelsea.png"]
    assert quality[1]["Value"] < quality[2]["Value"]


def test_the_pacts_are_probed(bench, folder):
    (rows,), _ = bench("pacts", folder, "--images", folder)
    name = rows[0]
    assert name["Right, %"]["mean"] == 100 > name["A new session: right, %"]["mean"]


@pytest.mark.parametrize("seed", range(20))
def test_no_target_comes_twice_in_a_row(seed):
    targets = speaking.schedule(4, random.Random(seed))
    assert all(first != second for first, second in pairwise(targets))
    assert [sorted(targets[i : i + 4]) for i in range(0, 24, 4)] == [[0, 1, 2, 3]] * 6


def test_contexts_come_from_distinct_clusters_or_from_one():
    torch.manual_seed(0)
    noisy = torch.eye(6).repeat_interleave(8, 0) + 0.01 * torch.randn(48, 6)
    vectors, photos = torch.nn.functional.normalize(noisy), range(48)
    simple = photo_sets.simple_sets(photos, vectors, 20, seed=0)
    challenging = photo_sets.challenging_sets(photos, vectors, 6, seed=0)
    assert [len({photo // 8 for photo in each}) for each in simple] == [4] * 20
    assert [len({photo // 8 for photo in each}) for each in challenging] == [1] * 6


def test_interleaving_keeps_each_objects_trials_in_order(folder):
    game = read_games(folder)[0]
    orders = {tuple(interleaved(game, seed).trials) for seed in range(40)}
    assert len(orders) == 6
    for order in orders:
        assert sorted(order, key=lambda t: t.target) == sorted(game.trials, key=lambda t: t.target)


def test_games_that_share_a_photo_are_one_group(folder):
    games = read_games(folder)
    assert len(photo_groups(games)) == 2
    shutil.copy(folder / "coffee.png", folder / "coins.png")
    assert len(photo_groups(games)) == 1


def test_calibration_error_is_the_gap_within_bins():
    assert calibration_error([0.95] * 4 + [0.5] * 4, [1, 1, 1, 0, 1, 0, 1, 0]) == pytest.approx(0.1)


def test_the_trend_finds_a_known_slope_under_large_intercepts():
    draw = np.random.default_rng(0)
    games, things, steps = np.mgrid[:8, :4, 1:7].reshape(3, -1)
    values = 5 * draw.normal(size=(8, 4))[games, things] - steps + draw.normal(0, 0.3, len(steps))
    found = trend(values, steps, games, things)
    assert found["Slope"] == pytest.approx(-1, abs=0.05) and found["t of the slope"] < -30
    assert abs(found["t of the curvature"]) < 3
