"""The benchmarks that play through the SDK and a real server."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from lexpact.cli import options
from lexpact.cli.scratch import scratch_client
from lexpact.errors import LexpactError
from lexpact_client import Client

if TYPE_CHECKING:  # other commands shouldn't wait for these
    from lexpact.games.recorded import RecordedGame
    from lexpact.server.loading import Loaded
    from lexpact.server.settings import Settings

FirstGames = Annotated[int | None, typer.Option(min=1, help="Replay only the first games.")]
Folds = Annotated[
    Path | None, typer.Option(exists=True, dir_okay=False, help="From `bench fit`: score held out.")
]


def listen(
    data: options.Games,
    games: FirstGames = None,
    interleave: Annotated[
        bool, typer.Option(help="Shuffle the trials, keeping each object's in order.")
    ] = False,
    crops: Annotated[bool, typer.Option(help="Show a new crop and light in each block.")] = False,
    swaps: Annotated[
        bool, typer.Option(help="Also ask with each named target swapped for another photo.")
    ] = False,
    decoder_only: Annotated[bool, typer.Option(help="Switch off memory and lexicon.")] = False,
    typing: Annotated[
        Literal["typos", "polite", "rambling"] | None,
        typer.Option(help="Add a typo, courtesy or chat to each utterance."),
    ] = None,
    folds: Folds = None,
    seed: options.Seed = 0,
    report: options.ReportFolder = None,
    preset: options.Preset = "default",
    device: options.Device = "auto",
    prior: options.Prior = None,
) -> None:
    """Replay recorded games; print accuracy by mention, beside people and a memory baseline."""
    from lexpact.bench import listening
    from lexpact.bench.local import Lab
    from lexpact.bench.swaps import Swaps
    from lexpact.games.recorded import read_games
    from lexpact.games.typed import Typing, retyped
    from lexpact.games.variations import interleaved
    from lexpact.perception.checkpoints import SIGLIP2
    from lexpact.perception.siglip import Siglip
    from lexpact.server.settings import Settings

    recorded = read_games(data)
    chosen = [interleaved(game, seed) if interleave else game for game in recorded[:games]]
    chosen = [retyped(game, Typing(typing), seed) if typing else game for game in chosen]
    settings = Settings(preset=preset, device=device, prior=prior)
    with _servers(settings, folds, decoder_only) as (loaded, client_for):
        siglip = Siglip(SIGLIP2, loaded.device, remember=True)  # whatever the prior's encoder
        swapper = Swaps(Lab(loaded), recorded) if swaps else None
        results = listening.Replay(siglip, seed, crops, swapper).games(client_for, chosen)
    listening.report(results, "listen").publish(report)


def sentences(
    data: options.Data,
    cases: Annotated[
        list[Path] | None,
        typer.Option(exists=True, dir_okay=False, help="A file of cases, for the shipped ones."),
    ] = None,
    failures: Annotated[bool, typer.Option(help="List the cases that went wrong.")] = False,
    report: options.ReportFolder = None,
    preset: options.Preset = "default",
    device: options.Device = "auto",
    reader: options.Reader = None,
    scorer: options.Scorer = None,
) -> None:
    """Play everyday sentences about things; print right and wrong MATCHes by kind."""
    from lexpact.bench import sentences
    from lexpact.games import speech
    from lexpact.games.cases import SHIPPED_CASES, read_cases
    from lexpact.server.loading import load
    from lexpact.server.settings import Settings

    data = data.parent if data.name == "objects" else data
    sets = {path.stem: read_cases(path, data / "objects") for path in cases or SHIPPED_CASES}
    lines = [] if cases else speech.assistant_lines(data / "speech", held_out=True)
    settings = Settings(preset=preset, device=device, reader=reader, scorer=scorer)
    with scratch_client(settings, load(settings, remember=True)) as client:
        results = sentences.play(client, sets, data / "objects")
        acted_on = sentences.play_chat(client, lines, data / "objects")
    sentences.report(results, acted_on, failures).publish(report)


def repair(
    data: options.Games,
    games: FirstGames = None,
    folds: Folds = None,
    seed: options.Seed = 0,
    report: options.ReportFolder = None,
    preset: options.Preset = "default",
    device: options.Device = "auto",
    prior: options.Prior = None,
) -> None:
    """Replay recorded games with a model listener who answers; print the errors that it mends."""
    from lexpact.bench import repair
    from lexpact.bench.model_listener import Reader
    from lexpact.games.recorded import read_games
    from lexpact.server.settings import Settings

    recorded, settings = read_games(data), Settings(preset=preset, device=device, prior=prior)
    with _servers(settings, folds) as (loaded, client_for):
        results = repair.replay(client_for, recorded[:games], Reader(loaded.device), seed)
    repair.report(results).publish(report)


@contextmanager
def _servers(
    settings: "Settings", folds: Path | None, decoder_only: bool = False
) -> Iterator[tuple["Loaded", Callable[["RecordedGame"], Client]]]:
    """One for each fold's weights, started when a game needs it."""
    from lexpact.agent.config import PRESETS
    from lexpact.bench.scorer_file import read_folds, unfitted_on
    from lexpact.kinds import KindName
    from lexpact.server.loading import load

    if folds and settings.preset == "paper":
        raise typer.BadParameter("--folds holds weights of the default preset.")
    scorers, preset = read_folds(folds) if folds else [], PRESETS[settings.preset]
    if decoder_only:
        preset = preset | {KindName.PHOTO: replace(preset[KindName.PHOTO], decoder_only=True)}
    loaded, clients = load(settings, remember=True), dict[object, Client]()

    def client_for(game: "RecordedGame") -> Client:
        scorer = unfitted_on(scorers, game) if folds else loaded.scorer
        if scorer not in clients:
            served = scratch_client(settings, replace(loaded, scorer=scorer), preset)
            clients[scorer] = servers.enter_context(served)
        return clients[scorer]

    with ExitStack() as servers:
        yield loaded, client_for


def speak(
    photos: Annotated[
        Path,
        typer.Argument(exists=True, help="A folder of photos, or recorded games for their sets."),
    ],
    contexts: Annotated[
        int | None, typer.Option(min=1, help="Games to play. By default 30, or every recorded set.")
    ] = None,
    kind: Annotated[
        Literal["simple", "challenging", "things"],
        typer.Option(
            help="A folder's photos from distinct clusters, or nearest neighbours; or first "
            "descriptions of the research data's single things."
        ),
    ] = "simple",
    listener: Annotated[
        Literal["model", "perfect"],
        typer.Option(help="A model listener, or a partner who always understands."),
    ] = "model",
    seed: options.Seed = 0,
    report: options.ReportFolder = None,
    preset: options.Preset = "default",
    device: options.Device = "auto",
    prior: options.Prior = None,
) -> None:
    """Play the repeated reference game as the speaker; print length and success by repetition."""
    from lexpact.bench import naming, speaking
    from lexpact.bench.local import Lab
    from lexpact.bench.model_listener import Reader
    from lexpact.games import photo_sets
    from lexpact.games.recorded import photos_in, read_games
    from lexpact.games.single_things import read_single_things
    from lexpact.server.loading import load
    from lexpact.server.settings import Settings

    settings = Settings(preset=preset, device=device, prior=prior)
    if kind == "things":
        things = read_single_things(photos)[:contexts]
        with scratch_client(settings, load(settings, remember=True)) as client:
            naming.report(client, things, seed).publish(report)
        return
    files = photos_in(photos)
    if photos.is_dir() and not (
        files or any(photos.glob("*/*.csv")) or any(photos.glob("*.jsonl"))
    ):
        raise LexpactError(f"{photos} has no photos, and no recorded games.")
    sets = [] if files else photo_sets.recorded_sets(read_games(photos))[:contexts]
    loaded = load(settings, remember=True)
    if files:
        make = photo_sets.simple_sets if kind == "simple" else photo_sets.challenging_sets
        sets = make(files, Lab(loaded).vectors(files), contexts or 30, seed)
    reader = Reader(loaded.device) if listener == "model" else None
    with scratch_client(settings, loaded) as client:
        results = speaking.play(lambda: speaking.RemoteSpeaker(client), sets, reader, seed)
    speaking.report(results, reader is not None, "speak").publish(report)


def pacts(
    data: options.Captions,
    images: options.Images = None,
    photos: Annotated[int, typer.Option(min=8, help="Held-out photos to use.")] = 200,
    seed: options.Seed = 0,
    report: options.ReportFolder = None,
    preset: options.Preset = "default",
    device: options.Device = "auto",
    prior: options.Prior = None,
) -> None:
    """Measure whether pacts last, and whether they get in the way of other words."""
    from lexpact.bench.behaviours import Behaviours
    from lexpact.bench.local import Lab
    from lexpact.server.loading import load
    from lexpact.server.settings import Settings
    from lexpact.training.coco import read_splits

    scenes = read_splits(data, images)[1][:photos]
    settings = Settings(preset=preset, device=device, prior=prior)
    loaded = load(settings, remember=True)
    vectors = Lab(loaded).vectors([scene.photo for scene in scenes if scene.photo])
    with scratch_client(settings, loaded) as client:
        Behaviours(client, scenes, vectors, seed).report().publish(report)
