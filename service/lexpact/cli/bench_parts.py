"""The benchmarks that look at parts of the model, in this process."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lexpact.cli import options

if TYPE_CHECKING:  # it imports torch, which --help shouldn't wait for
    from lexpact.bench.local import Lab
    from lexpact.server.settings import Settings


def captions(
    data: options.Captions,
    images: options.Images = None,
    report: options.ReportFolder = None,
    device: options.Device = "auto",
    prior: options.Prior = None,
) -> None:
    """Measure the prior's captions of held-out photos."""
    from lexpact.bench import captions
    from lexpact.server.settings import Settings
    from lexpact.training.coco import read_splits

    scenes = read_splits(data, images)[1]
    captions.report(_lab(Settings(device=device, prior=prior)), scenes).publish(report)


def ablations(
    data: options.Games,
    games: Annotated[int, typer.Option(min=1, help="Games to listen to, drawn at random.")] = 10,
    contexts: Annotated[int, typer.Option(min=1, help="Games to speak in.")] = 4,
    seed: options.Seed = 0,
    report: options.ReportFolder = None,
    preset: options.Preset = "default",
    device: options.Device = "auto",
    prior: options.Prior = None,
) -> None:
    """Take each part out of the update; print accuracy, length and forgetting."""
    from lexpact.agent.config import PRESETS
    from lexpact.bench.ablations import study
    from lexpact.games.recorded import read_games
    from lexpact.kinds import KindName
    from lexpact.server.settings import Settings

    recorded, method = read_games(data), PRESETS[preset][KindName.PHOTO]
    lab = _lab(Settings(device=device, prior=prior))
    study(lab, method, recorded, games, contexts, seed, f"ablations-{preset}").publish(report)


def speaker_ablations(
    data: options.Games,
    report: options.ReportFolder = None,
    device: options.Device = "auto",
) -> None:
    """Take each part out of the default speaker; print how first descriptions fare."""
    from lexpact.agent.config import PRESETS
    from lexpact.bench.model_listener import Reader
    from lexpact.bench.speaker_lesions import study
    from lexpact.games.photo_sets import recorded_sets
    from lexpact.games.recorded import read_games
    from lexpact.kinds import KindName
    from lexpact.server.settings import Settings

    sets, lab = recorded_sets(read_games(data)), _lab(Settings(device=device))
    reader = Reader(lab.kind.prior.device)
    study(lab, PRESETS["default"][KindName.PHOTO], sets, reader).publish(report)


def fit(
    data: Annotated[list[Path], typer.Argument(exists=True, help="Sets of recorded games.")],
    things: Annotated[
        Path | None,
        typer.Option(
            exists=True, file_okay=False, help="The research data, for its things and colours."
        ),
    ] = None,
    out: Annotated[
        Path, typer.Option(dir_okay=False, help="For the scorer, and each fold's.")
    ] = Path("folds.json"),
    ablate: Annotated[bool, typer.Option(help="Also fit without each feature.")] = False,
    report: options.ReportFolder = None,
    device: options.Device = "auto",
    prior: options.Prior = None,
    reader: options.Reader = None,
) -> None:
    """Fit the scorer's weights and its MATCH threshold; print how they do held out."""
    from lexpact.bench import fit_report, fitting, observations
    from lexpact.bench.scorer_file import write_scorers
    from lexpact.games.recorded import read_games
    from lexpact.server.settings import Settings

    recorded = {path.resolve().name: read_games(path) for path in data}
    out.touch()  # fail now, not after the run
    lab = _lab(Settings(device=device, prior=prior, reader=reader))
    folds = observations.fold_photos(recorded.values())
    seen = observations.observe_all(lab, recorded, folds, things)
    fitted = fitting.fit(seen, lab.loaded.scorer)
    write_scorers(out, fitted.scorer, fitted.folds, folds)
    fit_report.report(seen, fitted, ablate).publish(report)


def model_listener(
    data: options.Games,
    report: options.ReportFolder = None,
    device: options.Device = "auto",
) -> None:
    """Fit the model listener's bonus to people's utterances, and score it on them."""
    from lexpact.bench.model_listener import Reader, fit_bonus
    from lexpact.games.recorded import read_games
    from lexpact.hardware import limit_threads, pick_device

    limit_threads()
    recorded = read_games(data)
    fit_bonus(Reader(pick_device(device)), recorded).publish(report)


def _lab(settings: "Settings") -> "Lab":
    from lexpact.bench.local import Lab
    from lexpact.server.loading import load

    return Lab(load(settings, remember=True))
