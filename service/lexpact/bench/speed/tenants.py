"""What one tenant's heaviest inputs do to another's trials."""

import io
import random
import sqlite3
import statistics
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import psutil
from PIL import Image

from lexpact import limits
from lexpact.bench.report import Row
from lexpact.bench.speed.process import Server, serving
from lexpact.bench.speed.timing import seconds
from lexpact.bench.speed.workload import Workload
from lexpact.server.keys import add_key
from lexpact.store import exports
from lexpact.store.records import EventType, Role
from lexpact_client import Client, LexpactError, Session

_PAUSE_SECONDS, _POLL_SECONDS = 0.25, 0.05


class _Heavy(NamedTuple):
    title: str
    call: Callable[[Session], object]
    callers: int = 4
    deadline: float = 600


def tenant_rows(
    folder: Path, flags: tuple[str, ...], work: Workload, duration: float, import_mb: float
) -> list[Row]:
    keys = {name: add_key(folder / "keys.toml", name, True, "") for name in ("light", "heavy")}
    export = _export(folder / "export.jsonl", import_mb)
    with serving(folder / "tenants.db", *flags, "--keys", str(folder / "keys.toml")) as server:
        rows: list[dict[str, Any]] = []
        for heavy in _inputs(work, server.store, export):
            rows.append(row := _row(server, keys, work, duration, heavy))
            row["Over idle"] = row["Median, ms"] / rows[0]["Median, ms"]
    return list(rows)


def _inputs(work: Workload, store: Path, export: Path) -> list[_Heavy]:
    blank = _saved(Image.new("RGB", (8000, 8000)), "WEBP", lossless=True, method=0)
    thin = _saved(Image.new("1", (1, limits.MAX_IMAGE_PIXELS)), "PNG", compress_level=9)

    def webps(session: Session) -> None:
        session.listen("it", {str(n): blank + uuid4().bytes for n in range(limits.MAX_OBJECTS)})

    def script(first: int, last: int) -> Callable[[Session], None]:
        def hear(session: Session) -> None:
            codes = random.choices(range(first, last), k=limits.MAX_TEXT_CHARS)
            session.listen("".join(map(chr, codes)), work.photos)

        return hear

    def delete(session: Session) -> None:
        session.teach("my mug", work.photos["0"])
        with closing(sqlite3.connect(store)) as backup:
            backup.executescript("BEGIN; SELECT count(*) FROM events")
            session.delete()

    def import_and_delete(session: Session) -> None:
        session.import_from(export)
        session.delete()

    return [
        _Heavy("Nothing", id, callers=0),
        _Heavy("64 WebPs of 8000 × 8000, with a 2 s deadline", webps, deadline=2),
        _Heavy("64 new photos", lambda s: s.listen("it", work.new_photos(64, (64, 48)))),
        _Heavy("A PNG of 1 × 64,000,000", lambda s: s.listen("it", {"it": thin})),
        _Heavy("1,000 emoji", script(0x1F400, 0x1F4F0)),
        _Heavy("1,000 Chinese characters", script(0x4E00, 0x9F00)),
        _Heavy("A delete during a backup", delete, callers=1),
        _Heavy(f"An import of {export.stat().st_size / 1e6:.0f} MB", import_and_delete, callers=1),
    ]


def _row(
    server: Server, keys: dict[str, str], work: Workload, duration: float, heavy: _Heavy
) -> dict[str, Any]:
    """The light tenant's trial is a Listen and its Feedback. At the end, the heavy one hangs up."""
    over, times = threading.Event(), []

    def repeat(client: Client) -> None:
        while not over.wait(_POLL_SECONDS):
            with suppress(LexpactError, ValueError):  # the second is for a closed client
                heavy.call(client.session(uuid4().hex))

    def peak_mb() -> float:
        peak = 0.0
        while not over.wait(_POLL_SECONDS):
            peak = max(peak, _resident_mb(server))
        return peak

    with (
        ThreadPoolExecutor(heavy.callers + 1) as pool,
        Client(server.address, api_key=keys["light"]) as light,
    ):
        work.whole_trial(session := light.session(uuid4().hex), work.photos)
        with Client(server.address, api_key=keys["heavy"], timeout=heavy.deadline) as client:
            jobs = [pool.submit(repeat, client) for _ in range(heavy.callers)]
            peak = pool.submit(peak_mb)
            until = time.monotonic() + duration
            while time.monotonic() < until:
                time.sleep(_PAUSE_SECONDS)
                times.append(seconds(lambda: work.hear(session, work.photos)))
            over.set()
        left = time.monotonic()
        while server.metric("lexpact_jobs_running") and time.monotonic() < left + 60:
            time.sleep(_POLL_SECONDS / 2)
        ended = time.monotonic() - left
    for job in jobs:
        job.result()
    return {
        "The other tenant sends": heavy.title,
        "Trials": len(times),
        "Median, ms": 1000 * statistics.median(times),
        "Slowest, ms": 1000 * max(times),
        "Work ends after, ms": 1000 * ended,
        "Peak resident, MB": round(peak.result()),
    }


def _resident_mb(server: Server) -> float:
    """With the processes that decode large images."""
    process, total = psutil.Process(server.pid), 0
    for each in (process, *process.children()):
        with suppress(psutil.Error):
            if each is process or each.cmdline() != process.cmdline():  # or it shares that memory
                total += each.memory_info().rss
    return total / 1e6


def _saved(picture: Image.Image, file_format: str, **options: object) -> bytes:
    picture.save(saved := io.BytesIO(), file_format, **options)
    return saved.getvalue()


def _export(path: Path, megabytes: float) -> Path:
    """Of colours, which have the most rows for their bytes."""
    with path.open("w", encoding="utf-8") as file:
        print(exports.Header().model_dump_json(), file=file)
        events = 0
        while file.tell() < megabytes * 1e6:
            colors = [(random.random(), 0.5, 0.5) for _ in range(4)]
            trial = exports.ExportedTrial(
                trial_id=uuid4().hex, role=Role.LISTEN, utterance="teal", target=None,
                objects=[exports.ExportedObject(id=str(c), key="", look=c) for c in colors],
                created_at=0, expires_at=0,
            )  # fmt: skip
            event = exports.ExportedEvent(
                type=EventType.OUTCOME, trial_id=trial.trial_id, target=0, excluded=(),
                spoken=None, phrases=("teal",), seed=0, encoder="", undone=(), created_at=0,
            )  # fmt: skip
            print(trial.model_dump_json(), event.model_dump_json(), sep="\n", file=file)
            events += 1
        print(exports.End(events=events).model_dump_json(), file=file)
    return path
