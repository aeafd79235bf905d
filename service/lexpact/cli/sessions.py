"""`lexpact sessions`: a partner's data, on a running server."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from lexpact.cli.remote import Json, SessionId, connected, print_json
from lexpact.errors import LexpactError
from lexpact.tables import table
from lexpact_client import Client

app = typer.Typer(help="Show, change, move or erase partners' data.", no_args_is_help=True)

Yes = Annotated[bool, typer.Option("--yes", help="Don't ask first.")]


@app.command("list")
@connected
def _list(
    client: Client,
    prefix: Annotated[str, typer.Argument(help="Only the ids that start with this.")] = "",
    as_json: Json = False,
) -> None:
    """List the sessions."""
    _show(client.sessions(prefix), as_json, "id events created_at active_at")


@app.command("pacts")
@connected
def _pacts(client: Client, session: SessionId, as_json: Json = False) -> None:
    """List the words that stand for objects, from the latest used."""
    pacts = client.session(session).pacts()
    _show(pacts, as_json, "words object_id key uses used_at trial_id")
    if pacts.catching_up:
        typer.echo("The session is being rebuilt, so its later pacts are missing.", err=True)


@app.command("history")
@connected
def _history(client: Client, session: SessionId, as_json: Json = False) -> None:
    """List a session's events."""
    columns = "number created_at type utterance target object_id not_these undone trial_id"
    _show(client.session(session).history(), as_json, columns)


@app.command("undo")
@connected
def _undo(client: Client, session: SessionId, trial_id: str) -> None:
    """Unlearn one trial."""
    print("Undone." if client.session(session).undo(trial_id) else "It had no feedback to undo.")


@app.command("forget")
@connected
def _forget(client: Client, session: SessionId, name: str) -> None:
    """Undo every trial whose words hold a name."""
    print(f"Trials undone: {client.session(session).forget(name)}")


@app.command("reset")
@connected
def _reset(client: Client, session: SessionId, yes: Yes = False) -> None:
    """Erase all that a session holds."""
    if yes or typer.confirm(f"Erase all that {session!r} holds?", abort=True):
        client.session(session).reset()
        print("Reset.")


@app.command("delete")
@connected
def _delete(client: Client, session: SessionId, yes: Yes = False) -> None:
    """Erase a session, with the photos that no other one uses."""
    if yes or typer.confirm(f"Delete {session!r} for good?", abort=True):
        if not client.session(session).delete():
            raise LexpactError(f"There is no session {session!r}.")
        print("Deleted.")


@app.command("export")
@connected
def _export(
    client: Client,
    session: SessionId,
    file: Annotated[Path, typer.Argument(dir_okay=False)],
    yes: Yes = False,
) -> None:
    """Write a session's history and photos to a file."""
    if yes or not file.exists() or typer.confirm(f"Overwrite {file}?", abort=True):
        client.session(session).export_to(file)
        print(f"Wrote {file}")


@app.command("import")
@connected
def _import(
    client: Client,
    session: SessionId,
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    replace: Annotated[bool, typer.Option(help="Erase what the session has learnt.")] = False,
) -> None:
    """Make a session from an export."""
    print(f"Events imported: {client.session(session).import_from(file, replace=replace)}")


def _show(items: Iterable[Any], as_json: bool, columns: str) -> None:
    if not as_json:
        names = columns.split()
        print(table(names, ([_cell(getattr(item, name)) for name in names] for item in items)))
        return
    for item in items:
        print_json(item)


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}Z"
    return ", ".join(value) if isinstance(value, list) else "" if value is None else value
