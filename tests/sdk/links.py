"""What may stand between a robot and its server, on loopback: a bad link, or an HTTP proxy."""

import socket
import threading
import time
from contextlib import suppress


def in_background(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()


class Relay:
    """Forwards TCP to `target`, at `rate` bytes a second each way if that is given."""

    def __init__(self, target, rate=None, listener=None):
        self.rate, self.sent, self.connections = rate, bytearray(), 0
        self._target, self._sockets, self._dropped, self._down = target, [], set(), False
        self._listener = listener or socket.create_server(("127.0.0.1", 0))
        in_background(self._accept)

    @property
    def address(self):
        return f"127.0.0.1:{self._listener.getsockname()[1]}"

    def drop(self, new_ones_too=False):
        """The connections stay open, but nothing crosses them again."""
        self._down = new_ones_too
        self._dropped.update(self._sockets)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for each in (self._listener, *self._sockets):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                caller, _ = self._listener.accept()
                self.connections += 1
                self._sockets.append(caller)
                if not self._down:
                    in_background(self._join, caller)

    def _join(self, caller):
        host, port = self._target.split(":")
        self._sockets.append(server := socket.create_connection((host, port)))
        in_background(self._forward, server, caller, bytearray())
        self._forward(caller, server, self.sent)

    def _forward(self, source, sink, record):
        with suppress(OSError):
            while (chunk := source.recv(16384)) and source not in self._dropped:
                record += chunk
                sink.sendall(chunk)
                time.sleep(len(chunk) / self.rate if self.rate else 0)
        if source not in self._dropped:
            with suppress(OSError):
                sink.shutdown(socket.SHUT_RDWR)


class HttpProxy(Relay):
    """Answers CONNECT, and goes to `target` whatever is asked for."""

    def _join(self, caller):
        while not self.sent.endswith(b"\r\n\r\n") and (chunk := caller.recv(4096)):
            self.sent += chunk
        caller.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        super()._join(caller)
