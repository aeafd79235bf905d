"""Runs the parts of the speed benchmark, each on a server of its own with a store on disk."""

from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from lexpact.bench.report import Report
from lexpact.bench.speed import calls, interfaces, load
from lexpact.bench.speed.baseline import time_baseline
from lexpact.bench.speed.growth import growth_rows
from lexpact.bench.speed.process import serving
from lexpact.bench.speed.tenants import tenant_rows
from lexpact.bench.speed.timing import timing_row
from lexpact.bench.speed.workload import Workload
from lexpact.model_cache import cache_root

_MEMORY_CACHE_MB = 128


def report(parts: Collection[str], device: torch.device, quick: bool) -> Report:
    work, result, flags = Workload(), Report("speed"), ("--device", device.type)
    runs, duration = (1, 1.0) if quick else (5, 12.0)
    cache_root().mkdir(parents=True, exist_ok=True)
    # The system's temporary folder may be in memory, where a commit costs nothing.
    with TemporaryDirectory(prefix="speed-", dir=cache_root()) as name:
        store = Path(name) / "store.db"
        if "calls" in parts:
            baseline = time_baseline(device, runs)
            with serving(store, *flags) as server:
                rows = baseline.rows() + calls.call_rows(server, work, baseline, runs)
                rows += calls.photo_rows(server, work, device, runs)
            with serving(store, *flags, "--preset", "paper") as paper:
                rows += calls.paper_rows(paper, work, baseline, runs)
            rows.append(timing_row("Server start", [server.start_seconds, paper.start_seconds]))
            result.tables["One client"] = rows
        if "interfaces" in parts:
            with serving(store, *flags) as server:
                result.tables["Each call"] = [
                    *interfaces.conversation_rows(server, work, runs),
                    *interfaces.interface_rows(server, work, runs),
                    *interfaces.custody_rows(server, work, runs),
                ]
        if "growth" in parts:
            sizes = [4, 30] if quick else [24, 240, 2400]
            result.tables["Long sessions"] = growth_rows(store, flags, work, sizes, runs)
        if "clients" in parts:
            crowds = [1, 4] if quick else [1, 16, 256]
            with serving(store, *flags) as server:
                result.tables["Many clients"] = load.throughput_rows(server, work, crowds, duration)
                result.tables["Five times capacity"] = load.overload_rows(
                    server, work, 2 * duration
                )
        if "tenants" in parts:
            rows = tenant_rows(Path(name), flags, work, 2 * duration, 1 if quick else 48)
            result.tables["Beside a heavy tenant"] = rows
        if "memory" in parts:
            with serving(store, *flags, "--cache-mb", str(_MEMORY_CACHE_MB)) as server:
                rows = load.memory_rows(server, work, 20 if quick else 10_000)
            result.tables[f"Memory, with --cache-mb {_MEMORY_CACHE_MB}"] = rows
    return result
