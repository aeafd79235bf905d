"""Reads a user's text file."""

from pathlib import Path

from lexpact.errors import LexpactError


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise LexpactError(f"{path} is not UTF-8 text; save it as UTF-8. ({error})") from error
