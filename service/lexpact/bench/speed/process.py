"""`lexpact serve` in a process of its own, so that its time and memory are its own."""

import re
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from lexpact.errors import LexpactError
from lexpact_client import Client

_TIMEOUT_SECONDS = 600


@dataclass(frozen=True)
class Server:
    address: str
    metrics_url: str
    store: Path
    client: Client
    start_seconds: float
    pid: int

    def metric(self, name: str) -> float:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(self.metrics_url) as page:
            families = text_string_to_metric_families(page.read().decode())
        values = (s.value for family in families for s in family.samples if s.name == name)
        return next(values, float("nan"))

    def resident_mb(self) -> float:
        """NaN except on Linux."""
        return self.metric("process_resident_memory_bytes") / 1e6


@contextmanager
def serving(store: Path, *flags: str) -> Iterator[Server]:
    places = "--store", f"sqlite:///{store}", "--port", "0", "--metrics-port", "0"
    started, command = time.perf_counter(), [sys.executable, "-m", "lexpact", "serve", *places]
    with subprocess.Popen([*command, *flags], stdout=subprocess.PIPE, text=True) as process:
        try:
            line = process.stdout.readline() if process.stdout else ""
            if not (found := re.search(r"on (\S+), .* at (\S+)", line)):
                raise LexpactError("The server didn't start.")
            with Client(found[1], timeout=_TIMEOUT_SECONDS) as client:
                took = time.perf_counter() - started
                yield Server(found[1], found[2], store, client, took, process.pid)
        finally:
            process.terminate()
            process.communicate()
