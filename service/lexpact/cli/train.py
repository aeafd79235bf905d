"""`lexpact train` and `lexpact distill`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from lexpact.cli import options

EncoderName = Annotated[
    Literal["siglip2", "siglip", "resnet152", "resnet50"],
    typer.Option(help="For photos. The ResNets have no text tower."),
]
ThingsFolder = Annotated[
    Path | None,
    typer.Option(exists=True, file_okay=False, help="The research data, to learn things' names."),
]


def train(
    data: Annotated[
        Path,
        typer.Argument(
            exists=True,
            help="A folder in COCO's layout, a COCO captions file, a Colors in Context CSV, or for "
            "the reader a folder with assistant.jsonl.",
        ),
    ],
    out: Annotated[Path, typer.Option(file_okay=False, help="The prior's folder.")] = Path("prior"),
    images: options.Images = None,
    things: ThingsFolder = None,
    work: options.Work = None,
    encoder: EncoderName = "siglip2",
    epochs: Annotated[
        int | None, typer.Option(min=1, help="By default, as many as suit the data's size.")
    ] = None,
    max_photos: Annotated[int, typer.Option(min=4, help="Photos to encode.")] = 3072,
    max_texts: Annotated[
        int, typer.Option(min=128, help="Captions to encode; a small model guesses the rest.")
    ] = 8192,
    sentences: Annotated[int, typer.Option(min=1, help="To generate for the reader.")] = 200_000,
    start: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="A reader to go on training.")
    ] = None,
    device: options.Device = "auto",
) -> None:
    """Build a prior or the reader. Run the same command again to resume it."""
    from lexpact.games.colors import read_rounds, split
    from lexpact.hardware import limit_threads, pick_device
    from lexpact.model_cache import cache_root
    from lexpact.perception.encoders import ENCODERS
    from lexpact.training.coco import read_splits
    from lexpact.training.color_prior import train_color_prior
    from lexpact.training.photo_prior import PhotoRecipe, train_photo_prior
    from lexpact.training.reader import read_corpora, train_reader
    from lexpact.training.things import read_things

    limit_threads()
    work = work or cache_root() / "training"
    out.mkdir(parents=True, exist_ok=True)  # fail now, not after the training
    if (data / "assistant.jsonl").is_file():
        out /= "reader.safetensors"
        right = train_reader(read_corpora(data), sentences, out, work, start)
        scores = {"generated sentences that are wholly right, %": 100 * right}
    elif data.suffix.lower() == ".csv":
        chosen = pick_device(device)
        scores = train_color_prior(split(read_rounds(data)), epochs, out, work, chosen)
    else:
        chosen = ENCODERS[encoder].device(device)
        recipe = PhotoRecipe(epochs, max_photos, max_texts)
        splits, known = read_splits(data, images), read_things(things) if things else None
        scores = train_photo_prior(
            splits, known, recipe, ENCODERS[encoder].open(chosen), out, work, chosen
        )
    for name, score in scores.items():
        print(f"Held-out {name}: {score:.2f}")
    print(f"Wrote {out}")


def distill(
    data: options.Captions,
    out: Annotated[Path, typer.Option(file_okay=False, help="A folder.")] = Path("text-student"),
    images: options.Images = None,
    things: ThingsFolder = None,
    work: options.Work = None,
    max_texts: Annotated[
        int, typer.Option(min=8, help="Captions to encode, besides short texts.")
    ] = 8192,
    encoder: EncoderName = "siglip2",
    device: options.Device = "auto",
) -> None:
    """Build the small imitation of the text tower that Speak judges its candidates with."""
    from lexpact.hardware import limit_threads
    from lexpact.model_cache import cache_root
    from lexpact.perception.encoders import ENCODERS
    from lexpact.training import text_student
    from lexpact.training.coco import paired_first, read_splits
    from lexpact.training.things import read_things

    limit_threads()
    out.mkdir(parents=True, exist_ok=True)
    scenes = paired_first(read_splits(data, images)[0])
    captions = [text for scene in scenes for text in scene.captions]
    work, known = work or cache_root() / "training", read_things(things) if things else None
    tower = ENCODERS[encoder].open(ENCODERS[encoder].device(device)).tower
    if tower is None:
        raise typer.BadParameter(f"{encoder} has no text tower.")
    cosine = text_student.distill(captions, known, max_texts, out, work, tower)
    print(f"Held-out cosine: {cosine:.2f}")
    print(f"Wrote {out}")
