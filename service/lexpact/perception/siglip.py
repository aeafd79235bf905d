"""The frozen photo and text encoder, on ONNX Runtime."""

import io
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from PIL import Image, ImageOps
from tokenizers import Tokenizer
from torch.nn import functional

from lexpact.errors import LexpactError
from lexpact.limits import abridged
from lexpact.perception.checkpoints import Checkpoint
from lexpact.perception.embeddings import ObjectEmbeddings, TextTower
from lexpact.perception.siglip_export import (
    IMAGE_SIDE,
    PRECISIONS,
    TEXT_TOKENS,
    Precision,
    exported_folder,
)
from lexpact.perception.tower import Tower

_CUDA, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
_END_OF_TEXT = 1
_GREY = (128, 128, 128)
_MOST_WINDOWS = 2


class Siglip:
    """Unit vectors, on the CPU, in the space that photos and texts share."""

    dimensions = 768

    def __init__(
        self,
        checkpoint: Checkpoint,
        device: torch.device,
        remember: bool = False,
        precision: Precision | None = None,
    ) -> None:
        self.checkpoint, self.name = checkpoint, checkpoint.name
        self.logit_scale, self.likeness = checkpoint.logit_scale, checkpoint.likeness
        folder = exported_folder(checkpoint, precision or PRECISIONS[device.type])
        image, text = (open_tower(folder / f"{name}.onnx", device) for name in ("image", "text"))
        self._image_tower = Tower(partial(_run, image), device, folder.name if remember else None)
        self._text_tower = Tower(partial(_run, text), device, folder.name if remember else None)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # "<eos>" in a message is just text
        self.providers: list[str] = image.get_providers()

    @property
    def tower(self) -> TextTower:
        return self

    def see(self, photos: Sequence[bytes]) -> ObjectEmbeddings:
        """Encode photos as normalize_photo returns them."""
        rows = self._image_tower(np.stack([pixels(photo, self.checkpoint) for photo in photos]))
        # The parts' mean tells look-alikes apart better than the whole, which keeps only the gist.
        return ObjectEmbeddings(
            rows[:, 0], functional.normalize(rows[:, 1:].mean(1), dim=-1), rows[:, 1:]
        )

    def encode_texts(self, texts: Sequence[str]) -> torch.Tensor:
        """A text too long for the tower gets the mean of its windows."""
        windows = [self._windows(text) for text in texts]
        vectors = self._text_tower(np.concatenate(windows))
        means = [part.mean(0) for part in vectors.split([len(rows) for rows in windows])]
        return functional.normalize(torch.stack(means), dim=-1)

    def _windows(self, text: str) -> np.ndarray:
        ids = self._tokenizer.encode(text.lower(), add_special_tokens=False).ids
        ids = abridged(ids, _MOST_WINDOWS * (TEXT_TOKENS - 1))
        parts = np.array_split(ids, max(1, -(-len(ids) // (TEXT_TOKENS - 1))))
        # The tower reads its vector from the last position, so the padding can't be cut.
        rows = np.full((len(parts), TEXT_TOKENS), self.checkpoint.padding, dtype=np.int64)
        for row, part in zip(rows, parts, strict=True):
            row[: len(part) + 1] = [*part, _END_OF_TEXT]
        return rows


def pixels(photo: bytes, checkpoint: Checkpoint) -> np.ndarray:
    """The image tower's input: (3, 224, 224) in [-1, 1]."""
    picture: Image.Image = Image.open(io.BytesIO(photo))
    if checkpoint.keeps_shape:
        picture = ImageOps.pad(picture, (max(picture.size),) * 2, color=_GREY)
    square = picture.resize((IMAGE_SIDE,) * 2, Image.Resampling.BICUBIC)
    return np.asarray(square, dtype=np.float32).transpose(2, 0, 1) / 127.5 - 1


def _run(tower: onnxruntime.InferenceSession, rows: np.ndarray) -> np.ndarray:
    return tower.run(None, {"batch": rows})[0]


def open_tower(model: Path | bytes, device: torch.device) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    # Idle threads that spin would take the cores from torch.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if device.type == "cpu":
        return onnxruntime.InferenceSession(model, options, providers=[_CPU])
    if _CUDA not in onnxruntime.get_available_providers():
        raise LexpactError(
            "This build of ONNX Runtime has no CUDA provider. Uninstall onnxruntime, "
            "and then install onnxruntime-gpu."
        )
    onnxruntime.preload_dlls()
    # With its fallback, one failed call would move the tower to the CPU for good.
    tower = onnxruntime.InferenceSession(
        model, options, providers=[_CUDA, _CPU], enable_fallback=False
    )
    if _CUDA not in tower.get_providers():  # it falls back to the CPU without raising
        raise LexpactError(
            "ONNX Runtime could not start its CUDA provider. It needs CUDA 13's driver and "
            "libraries, and cuDNN 9."
        )
    return tower
