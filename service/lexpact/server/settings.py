"""How a server is set up. Light to import, so that the CLI can show the defaults."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from platformdirs import user_data_path

PresetName = Literal["default", "paper"]


@dataclass(frozen=True)
class Settings:
    store: str = f"sqlite:///{user_data_path('lexpact') / 'store.db'}"
    host: str = "127.0.0.1"
    port: int = 50051  # 0 picks a free one
    metrics_port: int = 9090  # 0 picks a free one
    trust_network: bool = False
    preset: PresetName = "default"
    device: Literal["auto", "cpu", "cuda"] = "auto"
    threads: int | None = None
    prior: Path | None = None
    color_prior: Path | None = None
    text_student: Path | None = None
    deny_list: Path | None = None
    spacy_model: str | None = None
    cache_mb: int = 1024
    trial_ttl: float = 24 * 3600  # seconds
