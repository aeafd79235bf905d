"""The benchmarks on colours."""

from pathlib import Path
from typing import Annotated

import typer

from lexpact.cli import options
from lexpact.cli.scratch import scratch_client

ColorsFile = Annotated[
    Path, typer.Argument(exists=True, dir_okay=False, help="The Colors in Context CSV.")
]


def colors(
    csv: ColorsFile,
    seeds: Annotated[int, typer.Option(min=1, help="Times to train each model.")] = 5,
    plots: Annotated[Path, typer.Option(file_okay=False, help="A folder for the plots.")] = Path(),
) -> None:
    """Compare base, self-supervised and supervised RSA on the 100 commonest colour messages."""
    from lexpact.bench import color_report, color_study
    from lexpact.games.color_messages import message_task
    from lexpact.games.colors import read_rounds
    from lexpact.hardware import limit_threads

    limit_threads(1)  # the tensors are too small to share out
    task = message_task(read_rounds(csv))
    plots.mkdir(parents=True, exist_ok=True)
    print(color_report.report(task, color_study.study(task, seeds), plots))


def color_service(
    csv: ColorsFile,
    seed: options.Seed = 0,
    preset: options.Preset = "default",
    device: options.Device = "auto",
    color_prior: options.ColorPrior = None,
) -> None:
    """Listen and speak about held-out colour rounds through the SDK and a real server."""
    from lexpact.bench import color_service
    from lexpact.games.colors import read_rounds, split
    from lexpact.server.settings import Settings

    splits = split(read_rounds(csv))
    with scratch_client(Settings(preset=preset, device=device, color_prior=color_prior)) as client:
        print(color_service.report(client, splits, seed))
