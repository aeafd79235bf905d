"""How a server is set up. Light to import, so that the CLI can show the defaults."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

PresetName = Literal["default", "paper"]


@dataclass(frozen=True)
class Settings:
    store: str | None = None  # None is a file in the user's data folder
    store_wait: float = 30  # seconds, at the start
    host: str = "127.0.0.1"
    port: int = 50051  # 0 picks a free one
    metrics_port: int = 9090  # 0 picks a free one
    keys: Path | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None
    tls_client_ca: Path | None = None
    trust_network: bool = False
    preset: PresetName = "default"
    device: Literal["auto", "cpu", "cuda"] = "auto"
    threads: int | None = None
    prior: Path | None = None
    color_prior: Path | None = None
    text_student: Path | None = None
    reader: Path | None = None
    scorer: Path | None = None
    deny_list: Path | None = None
    spacy_model: str | None = None
    cache_mb: int = 1024
    max_queue: int = 256
    max_rebuilds: int = 2
    max_import_mb: int = 1024
    tenant_rate: float = 500  # calls a second
    batching: bool = True
    trial_ttl: float = 24 * 3600  # seconds
    retention_days: float | None = None
