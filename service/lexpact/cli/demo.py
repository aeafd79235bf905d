"""`lexpact demo`"""

from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from lexpact.cli import options
from lexpact.cli.scratch import scratch_client
from lexpact.errors import LexpactError
from lexpact_client import Session

# Photos that scikit-image ships, and names for them that no model could guess.
_SAMPLES = {
    "chelsea.png": "the boss",
    "coffee.png": "my meds",
    "motorcycle_left.png": "old zorvex",
    "camera.png": "uncle blørp",
}
_LISTEN_ROUNDS, _SPEAK_ROUNDS = 3, 4


def _sample_photos() -> list[Path]:
    return [Path(str(files("skimage") / "data" / name)) for name in _SAMPLES]


def demo(
    photos: Annotated[
        list[Path] | None,
        typer.Argument(exists=True, dir_okay=False, help="Two or more; by default, four samples."),
    ] = None,
    preset: options.Preset = "default",
    device: options.Device = "auto",
) -> None:
    """Start a server and play a short game with it, in both roles."""
    from lexpact.server.settings import Settings

    paths = list(dict.fromkeys(photos or _sample_photos()))
    if len(paths) < 2:
        raise LexpactError("The game needs at least two photos.")
    distinct = len({path.name for path in paths}) == len(paths)
    objects = {path.name if distinct else str(path): path for path in paths}
    names = dict(zip(objects, _SAMPLES.values(), strict=False))  # any further photos only distract
    with scratch_client(Settings(preset=preset, device=device)) as client:
        _listen(client.session("demo-speaks-to-us"), objects, names)
        _speak(client.session("demo-listens-to-us"), objects, list(names))


def _listen(session: Session, objects: dict[str, Path], names: dict[str, str]) -> None:
    print("\nLexpact listens. A partner has private names, and points at what each one meant.")
    width = max(map(len, names))
    for number in range(1, _LISTEN_ROUNDS + 1):
        print(f"\n  Round {number}")
        for target, name in names.items():
            heard = session.listen(name, objects)
            session.feedback(heard, target=target)
            chance = heard.probabilities[target]
            bar = "#" * round(20 * chance)
            verdict = f"{heard.outcome} {heard.choice or ''}".strip()
            print(f"    {name!r:14} {target:{width}}  {bar:.<20} {chance:4.0%}  {verdict}")


def _speak(session: Session, objects: dict[str, Path], targets: list[str]) -> None:
    print("\nLexpact speaks to another partner, who picks the right photo every time.")
    width = max(map(len, targets))
    for number in range(1, _SPEAK_ROUNDS + 1):
        lines, words = [], 0
        for target in targets:
            said = session.speak(target, objects)
            session.feedback(said, selected=target)
            lines.append(f"    {target:{width}}  {said.utterance!r}")
            words += len(said.utterance.split())
        print(f"\n  Round {number}: {words / len(targets):.1f} words a photo", *lines, sep="\n")
