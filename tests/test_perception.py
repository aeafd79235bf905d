import io
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image

from helpers import encoded
from lexpact.model_cache import cached_folder
from lexpact.perception import siglip_export
from lexpact.perception.checkpoints import SIGLIP, SIGLIP2
from lexpact.perception.photos import normalize_photo
from lexpact.perception.siglip import Siglip


@pytest.fixture(scope="module")
def cat(photos):
    return Image.open(photos["cat"]).convert("RGB")


def stored(data):
    return Image.open(io.BytesIO(normalize_photo(data)))


def difference(first, second):
    return np.abs(np.asarray(stored(first), float) - np.asarray(stored(second), float)).mean()


@pytest.mark.parametrize(
    ("checkpoint", "precision", "least"),
    [
        (SIGLIP2, "int8", 0.995),
        pytest.param(SIGLIP2, "float32", 0.9999, marks=pytest.mark.ci),
        pytest.param(SIGLIP, "int8", 0.996, marks=pytest.mark.ci),
    ],
)
def test_onnx_and_torch_vectors_agree(photos, checkpoint, precision, least):
    from transformers import AutoProcessor, SiglipModel

    processor = AutoProcessor.from_pretrained(checkpoint.repository, revision=checkpoint.revision)
    model = SiglipModel.from_pretrained(siglip_export.download(checkpoint))
    contents = [normalize_photo(path.read_bytes()) for path in photos.values()][:3]
    texts = ["a tabby cat", "número 47b on the shelf", "the dog's red-and-white ball"]
    images = [np.asarray(Image.open(io.BytesIO(content))) for content in contents]
    if checkpoint is SIGLIP2:  # all three are wider than high
        gaps = [image.shape[1] - image.shape[0] for image in images]
        bars = [[(round(gap / 2), gap - round(gap / 2)), (0, 0), (0, 0)] for gap in gaps]
        images = [np.pad(*each, constant_values=128) for each in zip(images, bars, strict=True)]
    inputs = processor.tokenizer(texts, padding="max_length", max_length=64, return_tensors="pt")
    pixels = processor.image_processor(images, resample=Image.BICUBIC, return_tensors="pt")
    with torch.no_grad():
        reference = model(inputs.input_ids, pixels.pixel_values)

    encoder = Siglip(checkpoint, torch.device("cpu"), precision=precision)
    assert encoder.logit_scale == pytest.approx(model.logit_scale.exp().item(), abs=0.1)
    embeddings = encoder.see(contents)
    assert (embeddings.vectors * reference.image_embeds).sum(1).min() > least
    patches = reference.vision_model_output.last_hidden_state
    square = [14 * row + column for row in (4, 5) for column in (10, 11)]  # row 2, column 5
    part = torch.nn.functional.normalize(model.vision_model.head(patches[:, square]))
    assert (embeddings.parts[:, 7 * 2 + 5] * part).sum(1).min() > 1 - 5 * (1 - least)
    least = min(least, 0.998)  # the tokens' table is in 8 bits at either precision
    assert (encoder.encode_texts(texts) * reference.text_embeds).sum(1).min() > least
    assert torch.equal(encoder.encode_texts(texts)[:1], encoder.encode_texts(texts[:1]))


def test_the_end_of_a_long_text_counts(loaded):
    preamble = "well you know " * 30
    cat, bus = loaded.kinds["photo"].encoder.encode_texts([preamble + "a cat", preamble + "a bus"])
    assert cat @ bus < 0.999


def test_a_stored_photo_is_upright_small_and_without_metadata(cat):
    exif = Image.Exif()
    exif[0x0112], exif[0x013B] = 6, "a private name"  # orientation, artist
    large = cat.resize((1804, 1200))
    sideways = encoded(large.rotate(90, expand=True), "JPEG", exif=exif, comment="a private note")
    assert stored(sideways).size == (448, 298)
    assert b"private" not in normalize_photo(sideways)
    assert difference(sideways, encoded(large)) < 3


def test_an_interrupted_fill_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setenv("LEXPACT_CACHE_DIR", str(tmp_path))

    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached_folder("model", interrupted)
    folder = cached_folder("model", lambda folder: (folder / "whole").touch())
    assert [path.name for path in folder.iterdir()] == ["whole"]


def test_two_processes_fill_the_cache_once(tmp_path):
    program = """
import os, time
from lexpact.model_cache import cached_folder
def fill(folder):
    time.sleep(1)
    (folder / str(os.getpid())).touch()
    print("filled")
print(len(list(cached_folder("model", fill).iterdir())))
"""
    options = {"env": os.environ | {"LEXPACT_CACHE_DIR": str(tmp_path)}, "stdout": subprocess.PIPE}
    processes = [subprocess.Popen([sys.executable, "-c", program], **options) for _ in range(2)]
    outputs = sorted(process.communicate()[0].split() for process in processes)
    assert outputs == [[b"1"], [b"filled", b"1"]]
