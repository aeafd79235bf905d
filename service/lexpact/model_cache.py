"""The folder of downloaded models."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from lexpact.errors import LexpactError


def cache_root() -> Path:
    return Path(os.environ.get("LEXPACT_CACHE_DIR") or user_cache_path("lexpact"))


def cached_folder(name: str, fill: Callable[[Path], None]) -> Path:
    """Return the cache's folder `name`, which `fill` makes on first use.

    The folder appears by a rename, so it is whole or absent. Other processes wait for it.
    """
    folder = cache_root() / name
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f"{folder.name}.lock")):
        if not folder.is_dir():
            partial = folder.with_name(f"{folder.name}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            fill(partial)
            partial.rename(folder)
    return folder


def hub_folder(repository: str, revision: str, patterns: list[str]) -> Path:
    """Some files of a model on Hugging Face. The hub's client resumes and locks its downloads."""
    from huggingface_hub import snapshot_download

    try:
        folder = snapshot_download(
            repository, revision=revision, allow_patterns=patterns, cache_dir=cache_root() / "hub"
        )
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        raise LexpactError(f"Could not download {repository}: {error}") from error
    return Path(folder)
