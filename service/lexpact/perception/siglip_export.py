"""Downloads SigLIP and exports its two towers to ONNX."""

import logging
import shutil
import sys
import warnings
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from lexpact.model_cache import cache_root, cached_folder, hub_folder

REPOSITORY = "google/siglip-base-patch16-224"
REVISION = "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
NAME = f"siglip-base-patch16-224-{REVISION[:12]}"
IMAGE_SIDE = 224
TEXT_TOKENS = 64
_PARTS_PER_SIDE = 7  # of 2 × 2 patches each


class _UnitVector(torch.nn.Module):
    def __init__(self, tower: torch.nn.Module) -> None:
        super().__init__()
        self.tower = tower

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.normalize(self.tower(batch).pooler_output, dim=-1)


class _WholeAndParts(_UnitVector):
    """Also pools each square of patches alone, which finds details as well as crops do."""

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        output: Any = self.tower(batch)
        size, _, width = output.last_hidden_state.shape
        squares = output.last_hidden_state.view(size, _PARTS_PER_SIDE, 2, _PARTS_PER_SIDE, 2, width)
        parts = self.tower.get_submodule("head")(squares.transpose(2, 3).reshape(-1, 4, width))
        rows = torch.cat([output.pooler_output[:, None], parts.view(size, -1, width)], dim=1)
        return torch.nn.functional.normalize(rows, dim=-1)


def exported_folder() -> Path:
    """The folder with image.onnx, text.onnx and tokenizer.json."""
    return cached_folder(f"{NAME}-onnx-parts", _export)


def download() -> Path:
    """The original checkpoint."""
    return hub_folder(REPOSITORY, REVISION, ["config.json", "model.safetensors", "tokenizer.json"])


def _export(folder: Path) -> None:
    import transformers  # takes seconds, and only the first start needs it

    print(f"First use: fetching {REPOSITORY} (813 MB) into {cache_root()}", file=sys.stderr)
    source = download()
    transformers.logging.set_verbosity_error()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    logging.getLogger("onnxscript").setLevel(logging.ERROR)
    model = transformers.SiglipModel.from_pretrained(source)
    towers = {
        "image": (_WholeAndParts(model.vision_model), torch.zeros(2, 3, IMAGE_SIDE, IMAGE_SIDE)),
        "text": (_UnitVector(model.text_model), torch.ones(2, TEXT_TOKENS, dtype=torch.int64)),
    }
    for name, (tower, example) in tqdm(towers.items(), desc="Exporting to ONNX", unit="tower"):
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                tower.eval(),
                (example,),
                folder / f"{name}.onnx",
                input_names=["batch"],
                dynamic_shapes=({0: "size"},),
                verbose=False,
            )
    shutil.copyfile(source / "tokenizer.json", folder / "tokenizer.json")
