"""Downloads SigLIP and exports its two towers to ONNX."""

import logging
import os
import shutil
import sys
import warnings
from functools import partial
from pathlib import Path
from typing import Any, Literal

import torch
from torch.nn import functional
from tqdm import tqdm

from lexpact.model_cache import cache_root, cached_folder, hub_folder
from lexpact.perception.checkpoints import Checkpoint

IMAGE_SIDE = 224
TEXT_TOKENS = 64
_PARTS_PER_SIDE = 7  # of 2 × 2 patches each

Precision = Literal["int8", "float32"]
PRECISIONS: dict[str, Precision] = {"cpu": "int8", "cuda": "float32"}
_SMALLEST_EXTERNAL = 1024  # bytes; shapes and other small constants must stay in the graph


class _WholeAndParts(torch.nn.Module):
    """Also pools each square of patches alone, which finds details as well as crops do."""

    def __init__(self, tower: Any) -> None:
        super().__init__()
        self.tower, self.head, tower.use_head = tower, tower.head, False
        attention = self.head.attention
        queries, keys, values = attention.in_proj_weight.detach().chunk(3)
        query_bias, _, value_bias = attention.in_proj_bias.detach().chunk(3)
        # The pooling's query is a constant, so it folds into the keys' weights.
        query = (
            queries @ self.head.probe.detach().flatten() + query_bias
        ) / attention.head_dim**0.5
        salience = (query[:, None] * keys).unflatten(0, (attention.num_heads, -1)).sum(1)
        self.salience, self.values, self.value_bias = (
            torch.nn.Buffer(tensor.contiguous()) for tensor in (salience.T, values.T, value_bias)
        )

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        patches = self.tower(batch).last_hidden_state
        scores, values = patches @ self.salience, patches @ self.values + self.value_bias
        whole = _pooled(scores[:, None], values[:, None])
        rows = torch.cat([whole, _pooled(_squares(scores), _squares(values))], dim=1)
        rows = self.head.attention.out_proj(rows)
        return functional.normalize(rows + self.head.mlp(self.head.layernorm(rows)), dim=-1)


def _squares(patches: torch.Tensor) -> torch.Tensor:
    """(photos, patches, width) -> (photos, parts, 4, width)"""
    grid = patches.unflatten(1, (_PARTS_PER_SIDE, 2, _PARTS_PER_SIDE, 2))
    return grid.transpose(2, 3).flatten(3, 4).flatten(1, 2)


def _pooled(scores: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    """(..., patches, heads) and (..., patches, width) -> (..., width)"""
    by_head = values.unflatten(-1, (scores.shape[-1], -1))
    return (scores.softmax(-2)[..., None] * by_head).sum(-3).flatten(-2)


class _LastPosition(torch.nn.Module):
    """The text's vector is read from the last position, so the last layer computes only that."""

    def __init__(self, tower: Any) -> None:
        super().__init__()
        self.tower = tower

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        embeddings, (*layers, last) = self.tower.embeddings, self.tower.encoder.layers
        states = embeddings.token_embedding(batch) + embeddings.position_embedding.weight
        for layer in layers:
            states = layer(states, None)
        normed, attention = last.layer_norm1(states), last.self_attn
        matches = attention.q_proj(normed[:, -1:]) * attention.k_proj(normed)
        scores = attention.scale * matches.unflatten(-1, (attention.num_heads, -1)).sum(-1)
        states = states[:, -1:] + attention.out_proj(
            _pooled(scores, attention.v_proj(normed))[:, None]
        )
        states = states + last.mlp(last.layer_norm2(states))
        return functional.normalize(self.tower.head(self.tower.final_layer_norm(states))[:, 0])


class _ByteTable(torch.nn.Module):
    """The tokens' table in 8 bits. SigLIP 2's is half of its checkpoint."""

    def __init__(self, table: torch.Tensor) -> None:
        super().__init__()
        scales = table.abs().amax(1, keepdim=True) / 127
        self.scales = torch.nn.Buffer(scales)
        self.rows = torch.nn.Buffer(table.div_(scales).round_().to(torch.int8))

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        rows, scales = (functional.embedding(tokens, each) for each in (self.rows, self.scales))
        return rows.float() * scales


def exported_folder(checkpoint: Checkpoint, precision: Precision) -> Path:
    """The folder with image.onnx, text.onnx and tokenizer.json."""
    return cached_folder(f"{checkpoint.name}-{precision}", partial(_export, checkpoint, precision))


def is_obtainable(checkpoint: Checkpoint, precision: Precision) -> bool:
    """Whether the export exists or can be made. An image has only one, in a read-only cache."""
    root = cache_root()
    exists = (root / f"{checkpoint.name}-{precision}").is_dir()
    return exists or not root.exists() or os.access(root, os.W_OK)


def probe_model() -> bytes:
    """A tiny graph that needs what the towers need on a GPU: cuDNN, cuBLAS and plain kernels."""
    from onnx import parser

    return parser.parse_model("""
        <ir_version: 8, opset_import: ["": 18]>
        probe (float[1, 1, 8, 8] batch) => (float[1, 1, 8, 8] result)
        <float[1, 1, 1, 1] kernel = {2.0}> {
            patches = Conv(batch, kernel)
            scores = MatMul(patches, patches)
            result = Erf(scores)
        }
    """).SerializeToString()


def download(checkpoint: Checkpoint) -> Path:
    files = ["config.json", "model.safetensors", "tokenizer.json"]
    return hub_folder(checkpoint.repository, checkpoint.revision, files)


def _export(checkpoint: Checkpoint, precision: Precision, folder: Path) -> None:
    import onnx  # these take seconds, and only the first start needs them
    import transformers

    from lexpact.perception.quantization import quantize

    what = f"{checkpoint.repository} ({checkpoint.megabytes:,} MB)"
    print(f"First use: fetching {what} into {cache_root()}", file=sys.stderr)
    source = download(checkpoint)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    logging.getLogger("onnxscript").setLevel(logging.ERROR)
    model = transformers.SiglipModel.from_pretrained(source, attn_implementation="eager")
    embeddings: Any = model.text_model.embeddings
    embeddings.token_embedding = _ByteTable(embeddings.token_embedding.weight.detach())
    towers = {
        "image": (_WholeAndParts(model.vision_model), torch.zeros(2, 3, IMAGE_SIDE, IMAGE_SIDE)),
        "text": (_LastPosition(model.text_model), torch.ones(2, TEXT_TOKENS, dtype=torch.int64)),
    }
    for name, (tower, example) in tqdm(towers.items(), desc="Exporting to ONNX", unit="tower"):
        with warnings.catch_warnings(action="ignore"):
            program: Any = torch.onnx.export(
                tower.eval(),
                (example,),
                input_names=["batch"],
                dynamic_shapes=({0: "size"},),
                verbose=False,
            )
        exported = program.model_proto
        if precision == "int8":
            quantize(exported)
        # Not save_as_external_data, which fails if the working directory has a file of this name.
        for tensor in exported.graph.initializer:
            if len(tensor.raw_data) >= _SMALLEST_EXTERNAL:
                onnx.external_data_helper.set_external_data(tensor, location=name)
        onnx.save(exported, folder / f"{name}.onnx")
    shutil.copyfile(source / "tokenizer.json", folder / "tokenizer.json")
