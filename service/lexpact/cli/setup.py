"""`lexpact fetch` and `lexpact add-key`, which prepare a server."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from lexpact.cli import options


def fetch(
    device: Annotated[
        Literal["cpu", "cuda"], typer.Option(help="Where the server will run; it needn't be here.")
    ] = "cpu",
    prior: options.Prior = None,
) -> None:
    """Fill the model cache, so that a server starts without a network and writes nothing there."""
    from lexpact.language.phrases import PhraseParser
    from lexpact.language.tagger import base_folder
    from lexpact.model_cache import cache_root
    from lexpact.perception.encoders import read_photo_prior

    PhraseParser()
    base_folder()
    read_photo_prior(prior)[1].fetch(device)
    print(f"The models are in {cache_root()}")


def add_key(
    file: Annotated[Path, typer.Argument(dir_okay=False, help="Made if it is absent.")],
    tenant: Annotated[str, typer.Option(help="Whose sessions the key sees.")] = "default",
    admin: Annotated[bool, typer.Option(help="Allow `lexpact sessions`, besides talk.")] = False,
    prefix: Annotated[str, typer.Option(help="Allow only the session ids that start so.")] = "",
) -> None:
    """Print a new API key, and add its hash to a file for `serve --keys`."""
    from lexpact.server import keys

    print(keys.add_key(file, tenant, admin, prefix))
