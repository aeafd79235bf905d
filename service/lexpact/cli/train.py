"""`lexpact train`"""

from pathlib import Path
from typing import Annotated

import typer

from lexpact.cli import options


def train(
    data: Annotated[
        Path,
        typer.Argument(
            exists=True,
            help="A folder in COCO's layout, a COCO captions file, or a Colors in Context CSV.",
        ),
    ],
    out: Annotated[Path, typer.Option(file_okay=False, help="The prior's folder.")] = Path("prior"),
    images: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Where the photos are, if elsewhere."),
    ] = None,
    work: Annotated[
        Path | None,
        typer.Option(help="For vectors and checkpoints. By default, in the model cache."),
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(min=1, help="By default, as many as suit the data's size.")
    ] = None,
    max_photos: Annotated[int, typer.Option(min=4, help="Photos to encode.")] = 3072,
    max_texts: Annotated[
        int, typer.Option(min=128, help="Captions to encode; a small model guesses the rest.")
    ] = 10240,
    device: options.Device = "auto",
) -> None:
    """Build a prior. Run the same command again to resume it."""
    from lexpact.games.colors import read_rounds, split
    from lexpact.hardware import limit_threads, pick_device
    from lexpact.model_cache import cache_root
    from lexpact.training.coco import read_splits
    from lexpact.training.color_prior import train_color_prior
    from lexpact.training.photo_prior import PhotoRecipe, train_photo_prior

    limit_threads()
    chosen, work = pick_device(device), work or cache_root() / "training"
    out.mkdir(parents=True, exist_ok=True)  # fail now, not after the training
    if data.suffix.lower() == ".csv":
        scores = train_color_prior(split(read_rounds(data)), epochs, out, work, chosen)
    else:
        recipe = PhotoRecipe(epochs, max_photos, max_texts)
        scores = train_photo_prior(read_splits(data, images), recipe, out, work, chosen)
    for name, score in scores.items():
        print(f"Held-out {name}: {score:.2f}")
    print(f"Wrote {out}")
