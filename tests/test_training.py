import json
import shutil
from types import SimpleNamespace

import pytest
import torch

from helpers import another_view, lexpact, release_archive, store_url, teach
from lexpact.cli.scratch import scratch_client
from lexpact.errors import LexpactError
from lexpact.prior_files import read_prior
from lexpact.server.loading import load
from lexpact.server.server import running_server
from lexpact.server.settings import Settings
from lexpact.training import captioner, glossary, loop, things
from lexpact.training.coco import read_splits
from lexpact.training.modality_gap import SceneSimulator
from lexpact.training.photo_prior import PhotoRecipe, train_photo_prior
from lexpact.training.text_student import imitate
from lexpact.training.vectors import text_vectors
from lexpact_client import Client


@pytest.fixture
def captions_file(tmp_path, photos):
    images, annotations = [], []
    for number, (name, path) in enumerate([*photos.items()] * 2):
        shutil.copy(path, tmp_path / f"{number}.png")
        images.append({"id": number, "file_name": f"{number}.png"})
        annotations += [{"image_id": number, "caption": f"Behold, the {name}."}] * 8
    annotations.append({"image_id": 99, "caption": "a caption without a photo"})
    path = tmp_path / "captions.json"
    path.write_text(json.dumps({"images": images, "annotations": annotations}), "utf-8-sig")
    return path


def test_a_trained_prior_is_served(captions_file, tmp_path, photos):
    out = tmp_path / "prior"
    result = lexpact(
        "train", captions_file, "--out", out, "--work", tmp_path / "work", "--epochs", 4
    )
    assert "Held-out perplexity: 1." in result.stdout, result.stderr
    with scratch_client(Settings(prior=out, preset="paper")) as client:
        session = client.session("a")
        said = session.speak("coffee", photos)
        session.feedback(said, selected="coffee")
        assert said.utterance == "behold the coffee"
        assert session.speak("cat", photos).utterance == "behold the cat"


def test_a_resnet_prior_is_served_without_a_text_tower(captions_file, tmp_path, photos):
    out, flags = tmp_path / "prior", ["--encoder", "resnet50", "--epochs", 4]
    result = lexpact("train", captions_file, "--out", out, "--work", tmp_path / "work", *flags)
    assert "Held-out perplexity: 1." in result.stdout, result.stderr
    with scratch_client(Settings(prior=out)) as client:
        assert client.info().encoders["photo"].startswith("resnet50")
        session = client.session("a")
        assert session.speak("coffee", photos).utterance == "behold the coffee"
        assert session.listen("behold the cat", photos).probabilities["cat"] > 0.5
        teach(session, "my zorvex", photos, "motorcycle")
        moved = photos | {"motorcycle": another_view(photos["motorcycle"])}
        assert session.listen("my zorvex", moved).choice == "motorcycle"


@pytest.fixture
def things_folder(tmp_path, photos, monkeypatch):
    """With short lists in place of the shipped ones, which take minutes to encode."""
    for module in (things, glossary):
        monkeypatch.setattr(module, "BROADER", {"teacup": "cup"})
        monkeypatch.setattr(module, "LOOKS", {"colour": ["red", "blue"], "shape": ["round"]})
    monkeypatch.setattr(glossary, "_CARRIERS", ["cup", "toy"])
    said = [("the red cup", "refcoco+"), *[("cup on the left", "refcoco")] * 12]
    frame = {
        "coco_id": 2,
        "image": str(photos["coffee"]),
        "boxes": {"0": [150, 0, 450, 330], "1": [60, 60, 500, 400]},
        "categories": {"0": "cup", "1": "cup"},
        "refs": [{"target": "0", "utterance": text, "source": source} for text, source in said],
    }
    files = {"names/some.jsonl": [{"names": [n, "other"]} for n in ("cat", "Motorcycle", "bitch")]}
    files |= {
        "refcoco/frames.jsonl": [frame, frame | {"coco_id": 3}],
        "refcoco/layouts.jsonl": [frame],
    }
    for name, lines in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("\n".join(map(json.dumps, lines)))
    return tmp_path


def test_things_are_read_without_places_denied_words_or_the_benchmarks_frames(things_folder):
    found = things.read_things(things_folder)
    assert found.nouns == ["cat", "cup", "motorcycle", "teacup"]
    assert (found.expressions, len(found.crops)) == ([["the red cup"]], 2)
    with pytest.raises(LexpactError, match="names/"):
        things.read_things(things_folder / "refcoco")


def test_a_prior_with_things_brings_its_glossary(loaded, captions_file, things_folder, tmp_path):
    splits, encoder = read_splits(captions_file, None), loaded.kinds["photo"].encoder
    rest = PhotoRecipe(2, 8, 8), encoder, tmp_path / "prior", tmp_path, torch.device("cpu")
    train_photo_prior(splits, things.read_things(things_folder), *rest)
    files = read_prior(tmp_path / "prior")
    assert files.glossary.broader == {"teacup": "cup"}
    assert files.vocabulary.is_ordinary("the round blue teacup")
    expected = encoder.encode_texts(["a photo of a cat"])[0]
    torch.testing.assert_close(files.glossary.noun_vectors[0], expected, atol=1e-3, rtol=0)
    train_photo_prior(splits, None, *rest)
    assert read_prior(tmp_path / "prior").glossary is None


def test_the_sampled_loss_estimates_the_exact_one(monkeypatch):
    monkeypatch.setattr(captioner, "_CONTRASTED_SHARE", 0)
    torch.manual_seed(0)
    model = captioner.Captioner(3000, captioner.Shape(8, 8, 8), torch.zeros(6), torch.device("cpu"))
    vectors, texts = torch.randn(10, 6), list(map(tuple, torch.randint(1, 3000, (10, 5)).tolist()))
    exact = model.loss(vectors, texts).item()
    assert model.telling_loss(vectors, texts).item() == pytest.approx(exact, abs=0.01)
    monkeypatch.setattr(captioner, "_CONTRASTED_SHARE", 1)
    assert model.telling_loss(vectors, texts).item() > exact + 0.05


def test_no_text_is_encoded_twice(tmp_path):
    asked = []

    def encode(texts):
        asked.extend(texts)
        return torch.tensor([[float(len(text))] for text in texts])

    tower = SimpleNamespace(name="lengths", encode_texts=encode)
    text_vectors(tower, ["a", "bb", "a"], tmp_path)
    assert text_vectors(tower, ["ccc", "bb", "a"], tmp_path).flatten().tolist() == [3, 2, 1]
    assert asked == ["a", "bb", "ccc"]


@pytest.mark.ci
def test_a_prior_of_the_release_still_serves_and_its_sessions_move_on(serve, photos, tmp_path):
    release_archive("service/lexpact/priors/photo", tmp_path / "prior")
    store = tmp_path / "store.db"
    settings = Settings(prior=tmp_path / "prior", store=store_url(store), port=0, metrics_port=0)
    with running_server(settings, load(settings)) as addresses, Client(addresses.grpc) as client:
        assert client.info().encoders["photo"].startswith("siglip-base")
        session = client.session("a")
        assert "cat" in session.speak("cat", photos).utterance
        assert session.listen("the motorcycle", photos).choice == "motorcycle"
        session.teach("my zorvex", photos["coffee"])
    with serve(store) as client:
        moved = photos | {"coffee": another_view(photos["coffee"])}
        assert client.session("a").listen("my zorvex", moved).choice == "coffee"


def test_a_distilled_student_is_served(captions_file, tmp_path, photos):
    out = tmp_path / "student"
    result = lexpact("distill", captions_file, "--out", out, "--work", tmp_path, "--max-texts", 16)
    assert "Held-out cosine" in result.stdout, result.stderr
    with scratch_client(Settings(text_student=out)) as client:
        assert "cat" in client.session("a").speak("cat", photos).utterance


def test_held_out_photos_are_not_trained_on(captions_file):
    train, held_out = read_splits(captions_file, None)
    assert (len(train), len(held_out)) == (8, 1)
    assert held_out[0].photo not in [scene.photo for scene in train]


def test_data_that_cannot_train_is_explained(captions_file, tmp_path):
    with pytest.raises(LexpactError, match="--images"):
        read_splits(captions_file, tmp_path / "elsewhere")
    with pytest.raises(LexpactError, match="captions_train"):
        read_splits(tmp_path, None)
    captions_file.write_text('{"images": [], "annotations": [{"image_id": 1}]}')
    with pytest.raises(LexpactError, match=r"annotations\.0\.caption"):
        read_splits(captions_file, None)


def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_SECONDS_BETWEEN_CHECKPOINTS", -1)

    def run(checkpoint, stop_after=None):
        weights, seen = {"w": torch.ones(3)}, []

        def loss_of(batch):
            if len(seen) == stop_after:
                raise KeyboardInterrupt
            seen.append(batch)
            return (weights["w"] * torch.randn(3) - batch.sum()).square().sum()

        loop.fit(None, weights, loss_of, 10, loop.Schedule(3, 2, 0.1), checkpoint)
        return weights["w"].tolist(), len(seen)

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "checkpoint", stop_after=6)
    assert run(tmp_path / "checkpoint") == (run(None)[0], 15 - 6)


def test_the_student_learns_a_bag_of_words_teacher():
    torch.manual_seed(0)
    texts, meanings = torch.randint(20, (1100, 4)), torch.randn(20, 32)
    vectors = torch.nn.functional.normalize(meanings[texts].sum(1), dim=-1)
    student, cosine = imitate(texts[:1000].tolist(), vectors[:1000], 20, width=32)
    guessed = student(texts[1000:].tolist())
    assert cosine > 0.9 and (guessed * vectors[1000:]).sum(1).mean() > 0.9


def test_simulated_photos_resemble_their_texts_as_much_as_real_ones():
    torch.manual_seed(0)
    texts = torch.nn.functional.normalize(torch.randn(2000, 32), dim=-1)
    photos = torch.nn.functional.normalize(texts + 0.3 * torch.randn(2000, 32), dim=-1)
    simulated = SceneSimulator(texts[:1000], photos[:1000]).draw(texts[1000:])
    real = (texts * photos).sum(1).mean()
    assert (simulated * texts[1000:]).sum(1).mean().item() == pytest.approx(real.item(), abs=0.03)
