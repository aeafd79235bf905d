"""The reader's network: a frozen MiniLM, low-rank deltas on its matrices, and three heads."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch.nn import functional

from lexpact.language.text import HAN, emoji_name
from lexpact.model_cache import cached_folder, hub_folder

REPOSITORY = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
MOST_PIECES = 512
_FILES = ["model.safetensors", "tokenizer.json"]
_LAYERS, _HEADS = 6, 12
_OPENING, _ANSWER, _UNKNOWN, _CLOSING = 101, 103, 100, 102  # [CLS], [MASK], [UNK], [SEP]
_PIECES_PER_WORD = 6
_RARE_PIECES = range(15_000, 29_000)


def base_folder() -> Path:
    def fetch(folder: Path) -> None:
        for name in _FILES:
            shutil.copyfile(hub_folder(REPOSITORY, REVISION, _FILES) / name, folder / name)

    return cached_folder(f"all-MiniLM-L6-v2-{REVISION[:12]}", fetch)


class Tagger:
    def __init__(self, learnt: dict[str, torch.Tensor]) -> None:
        self.weights = load_file(base_folder() / _FILES[0]) | learnt
        self._tokenizer = Tokenizer.from_file(str(base_folder() / _FILES[1]))
        self._tokenizer.no_padding()

    def merge(self) -> None:
        """Adds the deltas to their matrices, which is quicker once training is over."""
        for name in [key.removesuffix(".up") for key in self.weights if key.endswith(".up")]:
            delta = self.weights.pop(f"{name}.up") @ self.weights.pop(f"{name}.down")
            self.weights[f"{name}.weight"] = self.weights[f"{name}.weight"] + delta

    def encode(self, words: Sequence[str], is_answer: bool) -> tuple[list[int], list[int]]:
        """The pieces, and where each word's first one stands."""
        pieces, starts = [_OPENING, _ANSWER] if is_answer else [_OPENING], []
        for word in words:
            starts.append(len(pieces))
            spelt = self._tokenizer.encode(emoji_name(word) or word, add_special_tokens=False).ids
            if spelt == [_UNKNOWN] and HAN.fullmatch(word):  # a rare piece tells it from others
                spelt.append(_RARE_PIECES[ord(word) % len(_RARE_PIECES)])
            pieces += spelt[:_PIECES_PER_WORD] or [_UNKNOWN]
        return [*pieces, _CLOSING], starts

    def __call__(self, pieces: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """(texts, pieces), padded with 0 -> logits of the acts, the roles and the classes."""
        x = self.weights["embeddings.word_embeddings.weight"][pieces]
        x = x + self.weights["embeddings.position_embeddings.weight"][: pieces.shape[1]]
        x = self._norm(x + self.weights["embeddings.token_type_embeddings.weight"][0], "embeddings")
        for layer in range(_LAYERS):
            x = self._layer(x, (pieces > 0)[:, None, None], f"encoder.layer.{layer}")
        return self._linear(x[:, 0], "act"), self._linear(x, "role"), self._linear(x, "word_class")

    def _layer(self, x: torch.Tensor, mask: torch.Tensor, name: str) -> torch.Tensor:
        parts = (self._linear(x, f"{name}.attention.self.{p}") for p in ("query", "key", "value"))
        query, key, value = (part.unflatten(2, (_HEADS, -1)).transpose(1, 2) for part in parts)
        mixed = functional.scaled_dot_product_attention(query, key, value, mask).transpose(1, 2)
        x = x + self._linear(mixed.flatten(2), f"{name}.attention.output.dense")
        x = self._norm(x, f"{name}.attention.output")
        wide = functional.gelu(self._linear(x, f"{name}.intermediate.dense"))
        return self._norm(x + self._linear(wide, f"{name}.output.dense"), f"{name}.output")

    def _linear(self, x: torch.Tensor, name: str) -> torch.Tensor:
        y = functional.linear(x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])
        if f"{name}.up" in self.weights:
            y = y + x @ self.weights[f"{name}.down"].T @ self.weights[f"{name}.up"].T
        return y

    def _norm(self, x: torch.Tensor, name: str) -> torch.Tensor:
        scale, shift = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(x, scale.shape, scale, shift, eps=1e-12)
