"""Times each call on small and large inputs, and Listen through each way of calling it."""

import asyncio
import io
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import grpc
import numpy as np
from PIL import Image

from lexpact.bench.contexts import new_session
from lexpact.bench.report import Row
from lexpact.bench.speed.process import Server
from lexpact.bench.speed.timing import seconds, timing_row
from lexpact.bench.speed.workload import LARGE, Workload, settle
from lexpact.limits import MAX_TEXT_CHARS
from lexpact_client import AsyncClient, in_frame
from lexpact_client.v1 import lexpact_pb2 as pb
from lexpact_client.v1.lexpact_pb2_grpc import LexpactServiceStub

_FULL_HD = (1920, 1080)


def _few(runs: int) -> int:
    return 2 * runs if runs > 1 else 1


def _many(runs: int) -> int:
    return 8 * runs if runs > 1 else 1


def _row(title: str, call: Callable[[Any], object], inputs: Iterable[Any]) -> Row:
    """Making an input isn't timed."""
    return timing_row(title, [seconds(partial(call, each)) for each in inputs])


def conversation_rows(server: Server, work: Workload, runs: int) -> list[Row]:
    session, few, many = new_session(server.client), range(_few(runs)), range(_many(runs))
    photos, listen = work.photos, partial(new_session(server.client).listen, objects=work.photos)
    bike = np.asarray(Image.open(io.BytesIO(photos["2"])))
    bikes = photos | {"blue": bike[..., ::-1].copy()}
    session.listen("seen", bikes)

    def doubts() -> Iterable[Any]:
        return (session.listen("the motorcycle", bikes) for _ in many)

    def teach(views: dict[str, bytes]) -> None:
        session.teach(work.utterance(), views)

    def views(count: int, new: bool) -> Iterable[dict[str, bytes]]:
        for _ in few if new else many:
            settle(session)
            yield work.new_photos(count) if new else dict(list(photos.items())[:count])

    def rambling() -> str:
        chat = ". ".join(work.utterance() for _ in range(60))[: MAX_TEXT_CHARS - 100]
        return f"{chat}. Could you get me {work.utterance()}?"

    def frames(boxes: int) -> Iterable[Any]:
        places = {str(n): (100 * n, 40 * n, 100 * n + 400, 40 * n + 400) for n in range(boxes)}
        for _ in few:
            frame = Image.open(io.BytesIO(work.new_photos(1, _FULL_HD)["0"]))
            yield in_frame(np.asarray(frame), places, bgr=True)

    large, hear = work.new_photos(4, LARGE), partial(session.listen, "this one")
    hear(large)
    return [
        _row(
            "Listen that asks a question, words seen",
            partial(session.listen, "the motorcycle"),
            [bikes] * len(many),
        ),
        _row("Clarify, an option's words", lambda h: session.clarify(h, "the blue one"), doubts()),
        _row("Clarify, new words", lambda h: session.clarify(h, work.utterance()), doubts()),
        _row('Clarify, "not that one"', lambda h: session.clarify(h, "not that one"), doubts()),
        _row("Listen, with a typo", listen, (f"{work.utterance()} motorcylce" for _ in many)),
        _row("Listen, 1,000 characters", listen, (rambling() for _ in many)),
        _row("Listen, a new 1080p array with 1 box", hear, frames(1)),
        _row("Listen, a new 1080p array with 8 boxes", hear, frames(8)),
        _row("Listen, 4 seen photos of 12 megapixels, words seen", hear, [large] * len(many)),
        _row("Teach, 1 seen view", teach, views(1, new=False)),
        _row("Teach, 4 new views", teach, views(4, new=True)),
    ]


def interface_rows(server: Server, work: Workload, runs: int) -> list[Row]:
    """The same Listen on 4 seen photos."""
    session, paths = new_session(server.client), list[Path]()
    for name, photo in work.photos.items():
        paths.append(server.store.with_name(f"{name}.jpg"))
        paths[-1].write_bytes(photo)

    def texts(count: int = _many(runs)) -> Iterable[str]:
        return (work.utterance() for _ in range(count))

    async def awaited() -> list[float]:
        times = []
        async with AsyncClient(server.address) as client:
            for text in texts():
                started = time.perf_counter()
                await client.session(session.id).listen(text, work.photos)
                times.append(time.perf_counter() - started)
        return times

    def command(text: str) -> None:
        words = "-m", "lexpact", "listen", "--address", server.address, session.id, text
        subprocess.run([sys.executable, *words, *paths], check=True, capture_output=True)

    with grpc.insecure_channel(server.address) as channel:
        stub, objects = LexpactServiceStub(channel), work.messages(work.photos)
        raw = (
            pb.ListenRequest(session_id=session.id, utterance=t, objects=objects) for t in texts()
        )
        return [
            _row("Listen, through Client", partial(session.listen, objects=work.photos), texts()),
            timing_row("Listen, through AsyncClient", asyncio.run(awaited())),
            _row("Listen, through raw gRPC with the bytes", stub.Listen, raw),
            _row("Listen, through `lexpact listen`", command, texts(_few(runs))),
        ]


def custody_rows(server: Server, work: Workload, runs: int) -> list[Row]:
    """On a session of 24 trials."""
    client, file = server.client, server.store.with_name("export.jsonl")
    session, times = new_session(client), dict[str, list[float]]()
    for _ in range(24):
        work.whole_trial(session, work.photos)
    last = list(session.history())[-1]
    for _ in range(runs):
        copy = new_session(client)
        calls: dict[str, Callable[[], object]] = {
            "ListSessions": lambda: next(client.sessions()),
            "ListPacts": session.pacts,
            "ListEvents": lambda: list(session.history()),
            "ExportSession": partial(session.export_to, file),
            "ImportSession": partial(copy.import_from, file),
            "UndoTrial": partial(copy.undo, last.trial_id),
            "ForgetName": partial(copy.forget, last.utterance.split()[-1]),
            "ResetSession": copy.reset,
            "DeleteSession": copy.delete,
        }
        for title, call in calls.items():
            times.setdefault(f"{title}, 24 trials", []).append(seconds(call))
            if title in ("ImportSession", "UndoTrial", "ForgetName"):
                settle(copy)  # or its rebuild would slow the next call
    return [timing_row(title, each) for title, each in times.items()]
