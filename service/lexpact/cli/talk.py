"""`lexpact listen`, `clarify`, `speak`, `feedback` and `teach`, on a running server."""

import re
from pathlib import Path
from typing import Annotated

import typer

from lexpact.cli.remote import Json, SessionId, connected, print_json
from lexpact.errors import LexpactError
from lexpact.tables import table
from lexpact_client import Client, Color, Heard, Object

_OBJECT_HELP = "A photo, a colour such as '#4d80b3', or with --frame a box LEFT,TOP,RIGHT,BOTTOM."
Objects = Annotated[list[str], typer.Argument(help=f"{_OBJECT_HELP} ID= before it sets its id.")]
Frame = Annotated[
    Path | None, typer.Option(exists=True, dir_okay=False, help="The photo that boxes are in.")
]
Keys = Annotated[list[str] | None, typer.Option("--key", help="ID=KEY: a lasting identity.")]
Record = Annotated[bool, typer.Option(help="Without it there is no trial, and nothing is written.")]
TrialId = Annotated[str, typer.Argument(help="As listen or speak printed it.")]

_BOX = re.compile(r"\s*-?[\d.]+(\s*,\s*-?[\d.]+){3}\s*")


@connected
def listen(
    client: Client,
    session: SessionId,
    utterance: Annotated[str, typer.Argument(help="What the partner said.")],
    objects: Objects,
    frame: Frame = None,
    keys: Keys = None,
    record: Record = True,
    as_json: Json = False,
) -> None:
    """Pick the object that a description means."""
    context = _context(objects, frame, keys)
    _print_heard(client.session(session).listen(utterance, context, record=record), as_json)


@connected
def clarify(
    client: Client,
    session: SessionId,
    trial_id: TrialId,
    answer: Annotated[str | None, typer.Argument(help="What the partner said next.")] = None,
    as_json: Json = False,
) -> None:
    """Guess again, given an answer such as "the white one" or "not that one"."""
    _print_heard(client.session(session).clarify(trial_id, answer), as_json)


@connected
def speak(
    client: Client,
    session: SessionId,
    target: Annotated[str, typer.Argument(help="The id of the object to describe.")],
    objects: Objects,
    frame: Frame = None,
    keys: Keys = None,
    alternatives: Annotated[int, typer.Option(min=0, max=20, help="Next-best utterances.")] = 0,
    record: Record = True,
    as_json: Json = False,
) -> None:
    """Describe one object among others."""
    context = _context(objects, frame, keys)
    said = client.session(session).speak(target, context, alternatives=alternatives, record=record)
    if as_json:
        print_json(said)
        return
    print(said.utterance, *(f"Or: {words}" for words in said.alternatives), sep="\n")
    _print_known({"Fits as well": ", ".join(said.confusable), "Trial": said.trial_id})


@connected
def feedback(
    client: Client,
    session: SessionId,
    trial_id: TrialId,
    object_id: Annotated[str | None, typer.Argument(help="What was meant or picked.")] = None,
    not_these: Annotated[list[str] | None, typer.Option("--not", help="Not this object.")] = None,
    none_of_them: Annotated[bool, typer.Option("--none", help="None of the objects.")] = False,
    utterance: Annotated[str | None, typer.Option(help="The words really spoken.")] = None,
    replace: Annotated[bool, typer.Option(help="Overrule the trial's earlier feedback.")] = False,
    as_json: Json = False,
) -> None:
    """Tell how a trial ended, which is what the session learns from."""
    if (object_id is not None) + bool(not_these) + none_of_them != 1:
        raise LexpactError("Give exactly one of an object's id, --not and --none.")
    receipt = client.session(session).feedback(
        trial_id,
        target=object_id,
        not_these=not_these or None,
        none_of_them=none_of_them,
        utterance=utterance,
        replace=replace,
    )
    print_json(receipt) if as_json else print(f"Event: {receipt.event_number}")


@connected
def teach(
    client: Client,
    session: SessionId,
    name: Annotated[str, typer.Argument(help='Such as "my meds".')],
    views: Annotated[list[str], typer.Argument(help=_OBJECT_HELP)],
    frame: Frame = None,
    key: Annotated[str, typer.Option(help="The object's lasting identity.")] = "",
    add: Annotated[bool, typer.Option(help="What has the name already keeps it too.")] = False,
    as_json: Json = False,
) -> None:
    """Name an object, from one or more views of it. `lexpact sessions undo` takes that back."""
    objects = {_shown_id(view): _object(view, frame, key) for view in views}
    taught = client.session(session).teach(name, objects, add=add)
    print_json(taught) if as_json else print(f"Trial: {taught.trial_id}")


def _context(arguments: list[str], frame: Path | None, keys: list[str] | None) -> dict[str, Object]:
    pairs = [argument.partition("=") for argument in keys or ()]
    keyed, objects = {name: key for name, _, key in pairs}, {}
    for argument in arguments:
        name, named, value = argument.partition("=")
        if not named or Path(argument).is_file():  # a file's name may have "=" in it
            name, value = _shown_id(argument), argument
        if name in objects:
            raise LexpactError(f"Two objects have the id {name!r}.")
        objects[name] = _object(value, frame, keyed.get(name, ""))
    for name, _, key in pairs:
        if name not in objects or not key:
            raise LexpactError(f"--key takes ID=KEY with an object's id, and got {name!r}.")
    return objects


def _shown_id(argument: str) -> str:
    return argument.encode(errors="replace").decode()[-256:]


def _object(value: str, frame: Path | None, key: str) -> Object:
    try:
        if _BOX.fullmatch(value):
            if frame is None:
                raise ValueError("a box takes --frame")
            return Object(frame, key, box=map(float, value.split(",")))
        if value.startswith("#") and not Path(value).is_file():
            return Object(Color.hex(value), key)
    except ValueError as error:
        raise LexpactError(f"{value}: {error}") from error
    return Object(Path(value).expanduser(), key)


def _print_heard(heard: Heard, as_json: bool) -> None:
    if as_json:
        print_json(heard)
        return
    chances = sorted(heard.probabilities.items(), key=lambda pair: -pair[1])
    print(f"{heard.outcome} {heard.choice or heard.reason}")
    print(table(["Object", "Probability"], [(name, f"{p:.3f}") for name, p in chances]))
    _print_known(
        {
            "Choices": None if heard.choice else ", ".join(heard.choices),
            "Understood as": heard.understood_as,
            "Ask": heard.question,
            "Trial": heard.trial_id,
        }
    )


def _print_known(fields: dict[str, object]) -> None:
    for title, value in fields.items():
        if value:
            print(f"{title}: {value}")
