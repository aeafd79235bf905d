import numpy as np
import onnxruntime
import transformers

from lexpact.perception import siglip_export
from lexpact.perception.checkpoints import SIGLIP2


def test_the_export_ignores_what_the_working_directory_holds(monkeypatch, tmp_path):
    sizes = {
        "hidden_size": 64,
        "intermediate_size": 64,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    tiny = transformers.SiglipConfig(text_config=sizes | {"vocab_size": 8}, vision_config=sizes)
    source, work = tmp_path / "source", tmp_path / "work"
    transformers.SiglipModel(tiny).save_pretrained(source)
    (source / "tokenizer.json").write_text("{}")
    (work / "image").mkdir(parents=True)
    (work / "text").write_text("a note")
    monkeypatch.setattr(siglip_export, "download", lambda _: source)
    monkeypatch.setenv("LEXPACT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(work)

    folder = siglip_export.exported_folder(SIGLIP2, "int8")

    names = {path.name for path in folder.iterdir()}
    assert names == {"image", "image.onnx", "text", "text.onnx", "tokenizer.json"}
    assert (work / "text").read_text() == "a note"
    batches = {"image": np.ones((1, 3, 224, 224), np.float32), "text": np.ones((1, 64), np.int64)}
    for name, batch in batches.items():
        tower = onnxruntime.InferenceSession(folder / f"{name}.onnx")
        (vectors,) = tower.run(None, {"batch": batch})
        np.testing.assert_allclose(np.linalg.norm(vectors, axis=-1), 1, atol=1e-4)
