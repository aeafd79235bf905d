"""Objects that a games.jsonl holds itself, as the playground's does."""

import hashlib
import io
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator


class Embedded(BaseModel):
    model_config = ConfigDict(val_json_bytes="base64")

    jpeg: bytes | None = None
    color: str | None = Field(None, pattern="^#[0-9a-fA-F]{6}$")

    @model_validator(mode="after")
    def _has_one_look(self) -> Self:
        if bool(self.jpeg) == bool(self.color):
            raise ValueError("an object has either a jpeg or a color")
        return self

    def as_file(self) -> Path:
        """It lasts as long as the process. A colour is a swatch, for the baselines to look at."""
        from PIL import Image

        swatch = io.BytesIO()
        if self.color:
            Image.new("RGB", (64, 64), self.color).save(swatch, "PNG")
        content = self.jpeg or swatch.getvalue()
        path = Path(_folder().name) / hashlib.sha256(content).hexdigest()
        path.write_bytes(content)
        return path


@cache
def _folder() -> TemporaryDirectory:
    return TemporaryDirectory(prefix="lexpact-games-")
