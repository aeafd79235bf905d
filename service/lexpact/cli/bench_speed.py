"""The benchmarks of speed, and the test that a change cost no accuracy."""

from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated

import typer

from lexpact.cli import options


class Part(StrEnum):
    CALLS = auto()
    INTERFACES = auto()
    GROWTH = auto()
    CLIENTS = auto()
    TENANTS = auto()
    MEMORY = auto()


def speed(
    part: Annotated[
        list[Part] | None, typer.Option(help="May be repeated. By default, all but memory.")
    ] = None,
    decoder_only: Annotated[
        bool, typer.Option(help="Time only the decoder, which needs no download.")
    ] = False,
    quick: Annotated[bool, typer.Option(help="Few, small runs: a check, and no measure.")] = False,
    report: options.ReportFolder = None,
    device: options.Device = "auto",
) -> None:
    """Time the product through the SDK and a real server, beside a plain PyTorch baseline."""
    from lexpact.hardware import limit_threads, pick_device

    if decoder_only:
        chosen = pick_device(device)
    else:
        from lexpact.perception.encoders import ENCODERS

        chosen = ENCODERS["siglip2"].device(device)
    if chosen.type == "cpu":
        limit_threads()
    if decoder_only:
        from lexpact.bench.speed import decoder

        decoder.report(chosen, 1 if quick else 5).publish(report)
    else:
        from lexpact.bench.speed import study

        study.report(part or list(Part)[:-1], chosen, quick).publish(report)


def compare(
    before: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A report's JSON.")],
    after: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="The same, later.")],
) -> None:
    """Test whether two runs of listen, speak or pacts on the same trials differ."""
    from lexpact.bench.comparison import compare

    compare(before, after).publish(None)
