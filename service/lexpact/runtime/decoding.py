"""Decodes uploaded images. A large one gets a process of its own.

There it holds no lock that other calls need, it can be stopped halfway, and its memory goes back
to the system.
"""

import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait

from lexpact.errors import Reason, RefusedError
from lexpact.pacing import stop_if_unwanted
from lexpact.perception.photos import Box, stored_forms

LARGE_PIXELS = 4_200_000  # about a tenth of a second

_PROGRAM = sys.executable, "-P", "-m", "lexpact.perception.decoding_process"
_POLL_SECONDS = 0.05
_CORES_PER_PROCESS = 4


class Decoding:
    def __init__(self, cores: int) -> None:
        self._queue = ThreadPoolExecutor(max(cores // _CORES_PER_PROCESS, 1), "decoding")

    def forms(
        self, data: bytes, boxes: Sequence[Box | None], pixels: int
    ) -> list[bytes | RefusedError]:
        """As `stored_forms`, for an image whose `decoding_cost` is `pixels`."""
        if pixels <= LARGE_PIXELS:
            return stored_forms(data, boxes)
        over = threading.Event()
        decoded = self._queue.submit(_in_a_process, data, boxes, over)
        try:
            while not wait([decoded], _POLL_SECONDS).done:
                stop_if_unwanted()
            return decoded.result()
        finally:
            decoded.cancel()
            over.set()

    def close(self) -> None:
        self._queue.shutdown()


def _in_a_process(
    data: bytes, boxes: Sequence[Box | None], over: threading.Event
) -> list[bytes | RefusedError]:
    pipe = subprocess.PIPE  # and a session of its own, which a Ctrl-C doesn't reach
    with subprocess.Popen(_PROGRAM, stdin=pipe, stdout=pipe, start_new_session=True) as child:

        def kill_when_over() -> None:
            over.wait()
            child.kill()

        threading.Thread(target=kill_when_over, name="decoding").start()
        reply, _ = child.communicate(pickle.dumps((data, boxes)))
    if child.returncode:
        message = "its decoder crashed or ran out of memory; send a smaller image"
        return [RefusedError(Reason.BAD_IMAGE, message)]
    return pickle.loads(reply)
