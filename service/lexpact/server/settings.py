"""How a server is set up. Each field is a flag of `lexpact serve`, and a LEXPACT_ variable."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from lexpact.server.logs import LogFormat


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    store: str | None = None
    """sqlite:///PATH or postgresql://... By default, in your data folder."""
    store_wait: float = Field(default=30, ge=0)
    """Seconds to wait for PostgreSQL at the start."""
    host: str = "127.0.0.1"
    """The address for both ports."""
    port: int = Field(default=50051, ge=0, le=65535)
    """For gRPC; 0 picks a free one."""
    metrics_port: int = Field(default=9090, ge=0, le=65535)
    """For Prometheus and the probes."""
    keys: Path | None = None
    """A file from `lexpact add-key`."""
    tls_cert: Path | None = None
    """A PEM certificate chain."""
    tls_key: Path | None = None
    """Its PEM key."""
    tls_client_ca: Path | None = None
    """Require client certificates from this PEM CA."""
    trust_network: bool = False
    """A mesh authenticates callers, so any host is allowed."""
    preset: Literal["default", "paper"] = "default"
    """The method of adapting."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where the models run."""
    threads: int | None = Field(default=None, ge=1)
    """Compute threads. By default, the CPU quota."""
    prior: Path | None = None
    """A photo prior's folder, for the shipped one."""
    color_prior: Path | None = None
    """A colour prior's folder, for the shipped one."""
    text_student: Path | None = None
    """A text student's folder, for the shipped one."""
    reader: Path | None = None
    """A reader's file, for the shipped one."""
    scorer: Path | None = None
    """A scorer's file, for the shipped one."""
    deny_list: Path | None = None
    """A file of words never to say, for the shipped one."""
    spacy_model: str | None = None
    """A pipeline's name or path, for en_core_web_sm."""
    cache_mb: int = Field(default=1024, ge=0)
    """Memory for sessions' weights, in MiB."""
    max_queue: int = Field(default=256, ge=1)
    """Places for one tenant's waiting calls; more are refused."""
    max_rebuilds: int = Field(default=2, ge=1)
    """One tenant's long sessions that are replayed at once."""
    max_import_mb: int = Field(default=1024, ge=0)
    """The largest export to import, in MiB."""
    tenant_rate: float = Field(default=500, ge=0.01, allow_inf_nan=True)
    """Calls a second from one tenant."""
    batching: bool = True
    """Off, replay on a CPU is bit-exact under load too."""
    trial_ttl: float = Field(default=24 * 3600, ge=0, le=1e9)
    """Seconds for which a trial takes feedback."""
    retention_days: float | None = Field(default=None, ge=0.001)
    """Delete sessions that are idle this long."""
    log_format: LogFormat = "text"
    """For standard error."""
