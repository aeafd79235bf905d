"""The folder of downloaded models."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path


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
    with FileLock(folder.parent / f"{name}.lock"):
        if not folder.is_dir():
            partial = folder.parent / f"{name}.partial"
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            fill(partial)
            partial.rename(folder)
    return folder
