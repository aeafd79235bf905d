import json
import shutil

import pytest
import torch

from helpers import another_view, lexpact, teach
from lexpact.cli.scratch import scratch_client
from lexpact.errors import LexpactError
from lexpact.server.settings import Settings
from lexpact.training import loop
from lexpact.training.coco import read_splits
from lexpact.training.modality_gap import PhotoSimulator
from lexpact.training.text_student import imitate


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
    simulated = PhotoSimulator(texts[:1000], photos[:1000]).draw(texts[1000:])
    real = (texts * photos).sum(1).mean()
    assert (simulated * texts[1000:]).sum(1).mean().item() == pytest.approx(real.item(), abs=0.03)
