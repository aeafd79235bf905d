"""The entry point."""

import io
import logging
import os
import sys
from collections.abc import Callable
from functools import wraps
from importlib.util import find_spec

import typer

from lexpact import __version__
from lexpact.cli import bench_colors, bench_games, bench_parts, bench_speed, sessions, talk
from lexpact.cli.demo import demo
from lexpact.cli.playground import playground
from lexpact.cli.serve import PASS_ON, serve
from lexpact.cli.setup import add_key, fetch
from lexpact.cli.train import distill, train
from lexpact.errors import LexpactError
from lexpact_client import LexpactError as CallError

_RESEARCH_MODULES = "matplotlib", "pandas", "psutil", "sacrebleu", "statsmodels", "torchvision"


def _needing_research(command: Callable[..., None]) -> Callable[..., None]:
    """Checks first, since some of the extra is imported only when a long run has ended."""

    @wraps(command)
    def checked(**arguments: object) -> None:
        torch_suffices = command is bench_speed.speed and arguments["decoder_only"]
        if not torch_suffices and not all(map(find_spec, _RESEARCH_MODULES)):
            raise LexpactError(
                'This command needs the research extra. In a clone, run: pip install ".[research]"'
            )
        command(**arguments)

    return checked


app = typer.Typer(
    help=f"Lexpact {__version__} forms conventions with each person that it talks to.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command(context_settings=PASS_ON)(serve)
for command in (
    demo, playground,
    talk.listen, talk.clarify, talk.speak, talk.feedback, talk.teach,
    fetch, add_key, _needing_research(train), _needing_research(distill),
):  # fmt: skip
    app.command()(command)
app.add_typer(sessions.app, name="sessions")
bench = typer.Typer(help="Measure the models. Needs the research extra.", no_args_is_help=True)
for benchmark in (
    bench_games.sentences, bench_games.listen, bench_games.repair,
    bench_games.speak, bench_games.pacts,
    bench_parts.captions, bench_parts.ablations, bench_parts.speaker_ablations,
    bench_parts.fit, bench_parts.model_listener,
    bench_colors.colors, bench_colors.color_service, bench_speed.speed, bench_speed.compare,
):  # fmt: skip
    bench.command()(_needing_research(benchmark))
app.add_typer(bench, name="bench")


def main() -> None:
    # Torch's idle threads otherwise spin, and take the cores from ONNX Runtime and other calls.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or ONNX Runtime reports to its makers
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack a partner's script
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    try:
        app()
    except (LexpactError, CallError, OSError, UnicodeError) as error:
        sys.exit(f"Error: {error}")
