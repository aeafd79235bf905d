"""Reads what people said to an assistant, and how they corrected themselves."""

import zlib
from pathlib import Path

from pydantic import BaseModel

from lexpact.games.files import read_lines


class Line(BaseModel):
    said: str
    intent: str

    @property
    def held_out(self) -> bool:
        """A tenth, on which the reader is never trained."""
        return zlib.crc32(self.said.encode()) % 10 == 0


class Correction(BaseModel):
    said: str
    meant: str


def assistant_lines(folder: Path, held_out: bool) -> list[Line]:
    lines = read_lines(folder / "assistant.jsonl", Line)
    return [line for line in lines if line.held_out == held_out]


def corrections(folder: Path) -> list[Correction]:
    return read_lines(folder / "corrections.jsonl", Correction)
