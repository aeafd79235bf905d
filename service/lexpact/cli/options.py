"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer


def setting(name: str, help_text: str, **more: Any) -> Any:
    """A flag that can also be given as LEXPACT_<NAME>."""
    variable = f"LEXPACT_{name.upper().replace('-', '_')}"
    return typer.Option(f"--{name}", envvar=variable, help=help_text, **more)


Preset = Annotated[Literal["default", "paper"], setting("preset", "The method of adapting.")]
Device = Annotated[Literal["auto", "cpu", "cuda"], setting("device", "Where the models run.")]
Prior = Annotated[Path | None, setting("prior", "A photo prior's folder, for the shipped one.")]
ColorPrior = Annotated[
    Path | None, setting("color-prior", "A colour prior's folder, for the shipped one.")
]
Reader = Annotated[Path | None, setting("reader", "A reader's file, for the shipped one.")]
Scorer = Annotated[Path | None, setting("scorer", "A scorer's file, for the shipped one.")]
Data = Annotated[
    Path, typer.Argument(exists=True, file_okay=False, help="The folder of the research data.")
]
Games = Annotated[
    Path, typer.Argument(exists=True, help="ICCA's folder of games, or a games.jsonl.")
]
Captions = Annotated[
    Path, typer.Argument(exists=True, help="A folder in COCO's layout, or a COCO captions file.")
]
Images = Annotated[
    Path | None,
    typer.Option(exists=True, file_okay=False, help="Where the photos are, if elsewhere."),
]
Work = Annotated[
    Path | None, typer.Option(help="For vectors and checkpoints. By default, in the model cache.")
]


def _made(folder: Path | None) -> Path | None:
    if folder:
        folder.mkdir(parents=True, exist_ok=True)  # fail now, not after the run
    return folder


ReportFolder = Annotated[
    Path | None,
    typer.Option(file_okay=False, callback=_made, help="A folder for the figures and a JSON."),
]
Seed = Annotated[int, typer.Option(help="Seeds the order and the choice of objects.")]
