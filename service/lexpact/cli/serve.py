"""`lexpact serve`"""

import logging
import signal
import sys
import threading
from functools import partial

import typer

from lexpact.server.logs import configure_logging

# Its flags, --help too, are left for pydantic-settings.
PASS_ON = {"allow_extra_args": True, "ignore_unknown_options": True, "help_option_names": []}


def serve(context: typer.Context) -> None:
    """Run the gRPC server until SIGTERM or Ctrl-C."""
    from lexpact.cli.serve_flags import read_settings

    settings = read_settings(context.args)
    configure_logging(settings.log_format)
    # Process 1 of a container would otherwise ignore it while the models load.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    from lexpact.server.server import running_server

    is_json = settings.log_format == "json"
    tell = logging.getLogger(__name__).info if is_json else partial(print, flush=True)
    with running_server(settings) as addresses:
        stop = threading.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: stop.set())
        tell(f"Serving on {addresses.grpc}, with metrics at {addresses.metrics}")
        while not stop.wait(0.2):  # a signal that lands on another thread can't end a plain wait
            pass
    tell("Stopped.")
