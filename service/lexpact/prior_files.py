"""A prior on disk: a folder with weights.safetensors, tokenizer.json and perhaps a glossary."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file

from lexpact.errors import LexpactError
from lexpact.language.vocabulary import Vocabulary
from lexpact.perception.glossary import FILE, Glossary

SHIPPED = Path(__file__).parent / "priors"
_FORMAT = "1"
_WEIGHTS, _TOKENIZER = "weights.safetensors", "tokenizer.json"


@dataclass(frozen=True)
class PriorFiles:
    tensors: dict[str, torch.Tensor]
    vocabulary: Vocabulary
    sha256: str
    encoder: str
    glossary: Glossary | None


def write_prior(
    folder: Path,
    tensors: dict[str, torch.Tensor],
    vocabulary: Vocabulary,
    encoder: str,
    glossary: Glossary | None = None,
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    stored = {
        name: (tensor.half() if tensor.is_floating_point() else tensor).detach().cpu().contiguous()
        for name, tensor in tensors.items()
    }
    save_file(stored, folder / _WEIGHTS, metadata={"format": _FORMAT, "encoder": encoder})
    (folder / _TOKENIZER).write_text(vocabulary.to_json(), encoding="utf-8")
    # safetensors makes its file private; a prior is as readable as its tokenizer.
    (folder / _WEIGHTS).chmod((folder / _TOKENIZER).stat().st_mode)
    (folder / FILE).unlink(missing_ok=True)  # an earlier prior's
    if glossary:
        glossary.write(folder)


def read_prior(folder: Path, *encoders: str) -> PriorFiles:
    """If encoders are given, refuses a prior that was trained for another."""
    try:
        tokenizer = (folder / _TOKENIZER).read_text(encoding="utf-8")
        vocabulary = Vocabulary.from_json(tokenizer)
        with safe_open(folder / _WEIGHTS, "pt") as weights:
            metadata = weights.metadata() or {}
            tensors = {name: weights.get_tensor(name) for name in weights.keys()}  # noqa: SIM118
        glossary = Glossary.read(folder) if (folder / FILE).exists() else None
    except Exception as error:  # tokenizers raises a bare Exception
        raise LexpactError(f"{folder} is not a readable prior: {error}") from error
    if metadata.get("format") != _FORMAT:
        found = metadata.get("format")
        raise LexpactError(f"{folder} has prior format {found}; this release reads {_FORMAT}.")
    if (found := metadata.get("encoder", "")) not in encoders and encoders:
        wanted = " or ".join(encoders)
        raise LexpactError(f"{folder} was trained for the encoder {found}, not for {wanted}.")
    digest = hashlib.sha256((folder / _WEIGHTS).read_bytes() + tokenizer.encode())
    return PriorFiles(tensors, vocabulary, digest.hexdigest(), found, glossary)
