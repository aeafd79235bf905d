"""The benchmarks that look at parts of the model, in this process."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lexpact.cli import options
from lexpact.server.settings import Settings

if TYPE_CHECKING:  # it imports torch, which --help shouldn't wait for
    from lexpact.bench.local import Lab


def captions(
    data: options.Captions,
    images: options.Images = None,
    report: options.ReportFolder = None,
    device: options.Device = Settings.device,
    prior: options.Prior = None,
) -> None:
    """Measure the prior's captions of held-out photos."""
    from lexpact.bench import captions
    from lexpact.training.coco import read_splits

    scenes = read_splits(data, images)[1]
    captions.report(_lab(Settings(device=device, prior=prior)), scenes).publish(report)


def ablations(
    data: options.Games,
    games: Annotated[int, typer.Option(min=1, help="Games to listen to, drawn at random.")] = 10,
    contexts: Annotated[int, typer.Option(min=1, help="Games to speak in.")] = 4,
    seed: options.Seed = 0,
    report: options.ReportFolder = None,
    preset: options.Preset = Settings.preset,
    device: options.Device = Settings.device,
    prior: options.Prior = None,
) -> None:
    """Take each part out of the update; print accuracy, length and forgetting."""
    from lexpact.agent.lesson import KindName
    from lexpact.agent.presets import PRESETS
    from lexpact.bench.ablations import study
    from lexpact.games.recorded import read_games

    recorded, method = read_games(data), PRESETS[preset][KindName.PHOTO]
    lab = _lab(Settings(device=device, prior=prior))
    study(lab, method, recorded, games, contexts, seed, f"ablations-{preset}").publish(report)


def speaker_ablations(
    data: options.Games,
    report: options.ReportFolder = None,
    device: options.Device = Settings.device,
) -> None:
    """Take each part out of the default speaker; print how first descriptions fare."""
    from lexpact.agent.lesson import KindName
    from lexpact.agent.presets import PRESETS
    from lexpact.bench.model_listener import Reader
    from lexpact.bench.speaker_lesions import study
    from lexpact.games.photo_sets import recorded_sets
    from lexpact.games.recorded import read_games

    sets, lab = recorded_sets(read_games(data)), _lab(Settings(device=device))
    reader = Reader(lab.kind.prior.device)
    study(lab, PRESETS["default"][KindName.PHOTO], sets, reader).publish(report)


def fit(
    data: Annotated[list[Path], typer.Argument(exists=True, help="Sets of recorded games.")],
    out: Annotated[
        Path, typer.Option(dir_okay=False, help="For the weights, and each fold's.")
    ] = Path("folds.json"),
    report: options.ReportFolder = None,
    device: options.Device = Settings.device,
    prior: options.Prior = None,
) -> None:
    """Fit the default listener's weights; print them, and what each source of evidence adds."""
    from lexpact.agent.lesson import KindName
    from lexpact.agent.presets import PRESETS
    from lexpact.bench import fit_report, fitting
    from lexpact.games.recorded import read_games

    recorded, method = {path: read_games(path) for path in data}, PRESETS["default"][KindName.PHOTO]
    out.touch()  # fail now, not after the run
    lab, folds = _lab(Settings(device=device, prior=prior)), fitting.fold_photos(recorded.values())
    seen = [
        observation
        for path, games in recorded.items()
        for observation in fitting.observe(lab, method, path.resolve().name, games, folds)
    ]
    fitted = fitting.fit(seen, method, folds)
    out.write_text(fitted.model_dump_json(indent=1), encoding="utf-8")
    fit_report.report(seen, fitted).publish(report)


def model_listener(
    data: options.Games,
    report: options.ReportFolder = None,
    device: options.Device = Settings.device,
) -> None:
    """Fit the model listener's bonus to people's utterances, and score it on them."""
    from lexpact.bench.model_listener import Reader, fit_bonus
    from lexpact.games.recorded import read_games
    from lexpact.hardware import limit_threads, pick_device

    limit_threads()
    recorded = read_games(data)
    fit_bonus(Reader(pick_device(device)), recorded).publish(report)


def _lab(settings: Settings) -> "Lab":
    from lexpact.bench.local import Lab
    from lexpact.server.loading import load

    return Lab(load(settings, remember=True))
