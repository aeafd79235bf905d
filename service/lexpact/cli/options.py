"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from lexpact.server.settings import PresetName


def setting(name: str, help_text: str, **more: Any) -> Any:
    """A flag that can also be given as LEXPACT_<NAME>."""
    variable = f"LEXPACT_{name.upper().replace('-', '_')}"
    return typer.Option(f"--{name}", envvar=variable, help=help_text, **more)


Preset = Annotated[PresetName, setting("preset", "The method of adapting.")]
Device = Annotated[Literal["auto", "cpu", "cuda"], setting("device", "Where the models run.")]
Prior = Annotated[Path | None, setting("prior", "A photo prior's folder, for the shipped one.")]
ColorPrior = Annotated[
    Path | None, setting("color-prior", "A colour prior's folder, for the shipped one.")
]
Seed = Annotated[int, typer.Option(help="Seeds the order and the choice of objects.")]
