"""Reads repeated reference games: ICCA's folders and games.jsonl."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from lexpact.errors import LexpactError
from lexpact.games.embedded import Embedded
from lexpact.games.files import first_problem, read_table
from lexpact.text_files import read_text

_PHOTO_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".heic", ".avif", ".tif", ".tiff"}


@dataclass(frozen=True)
class RecordedTrial:
    context: tuple[Path, ...]
    target: Path
    utterance: str
    human_correct: bool | None


@dataclass(frozen=True)
class RecordedGame:
    game_id: str
    trials: list[RecordedTrial]
    colors: dict[Path, str] = field(default_factory=dict)  # hex codes, for the files that show one


class _IccaRow(BaseModel):
    number: int = Field(alias="trialNum")
    target: str = Field(alias="targetImg")
    utterance: str = Field(alias="msg")
    correct: bool


class _JsonTrial(BaseModel):
    context: list[str]
    target: str
    utterance: str
    human_correct: bool | None = None


class _JsonGame(BaseModel, coerce_numbers_to_str=True):
    game_id: str
    trials: list[_JsonTrial]
    objects: dict[str, Embedded] = {}  # for the names in contexts that aren't paths


def read_games(path: Path) -> list[RecordedGame]:
    """`path` is a .jsonl file, one ICCA game's CSV or folder, or a folder of either."""
    if (path / "games.jsonl").is_file():
        path = path / "games.jsonl"
    if path.is_dir():
        tables = visible(path, "*.csv") or visible(path, "*/*.csv")
        games = [_read_icca(table) for table in tables]
        games = games or [game for file in visible(path, "*.jsonl") for game in _read_jsonl(file)]
    else:
        games = [_read_icca(path)] if path.suffix.lower() == ".csv" else _read_jsonl(path)
    games = [game for game in games if game.trials]
    if not games:
        raise LexpactError(
            f"{path} has no games: expected games.jsonl, or folders with a CSV each."
        )
    return games


def visible(folder: Path, pattern: str) -> list[Path]:
    """Without hidden files, such as the "._" twins that macOS leaves in archives."""
    return sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))


def photos_in(folder: Path) -> list[Path]:
    return [path for path in visible(folder, "*") if path.suffix.lower() in _PHOTO_SUFFIXES]


def _read_icca(table: Path) -> RecordedGame:
    folder = table.parent
    context = tuple(photos_in(folder))
    trials: dict[int, RecordedTrial] = {}
    for row in sorted(read_table(table, _IccaRow), key=lambda row: row.number):
        place = f"{table}, trialNum {row.number}"
        if row.number in trials:
            raise LexpactError(f"{place} appears twice.")
        trial = RecordedTrial(context, folder / row.target, row.utterance, row.correct)
        trials[row.number] = _checked(trial, place)
    return RecordedGame(folder.name, list(trials.values()))


def _read_jsonl(path: Path) -> list[RecordedGame]:
    games = []
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if not line.strip():
            continue
        place = f"{path}, line {number}"
        try:
            game = _JsonGame.model_validate_json(line)
        except ValidationError as error:
            raise LexpactError(f"{place}: {first_problem(error)}") from error
        games.append(_json_game(game, path.parent, place))
    return games


def _json_game(game: _JsonGame, folder: Path, place: str) -> RecordedGame:
    unpacked = {name: thing.as_file() for name, thing in game.objects.items()}

    def locate(name: str) -> Path:
        return unpacked.get(name) or folder / name.replace("\\", "/")

    trials = [
        RecordedTrial(tuple(map(locate, t.context)), locate(t.target), t.utterance, t.human_correct)
        for t in game.trials
    ]
    colors = {unpacked[name]: thing.color for name, thing in game.objects.items() if thing.color}
    return RecordedGame(game.game_id, [_checked(trial, place) for trial in trials], colors)


def _checked(trial: RecordedTrial, place: str) -> RecordedTrial:
    if trial.target not in trial.context:
        raise LexpactError(f"{place}: the target {trial.target.name} is not in the context.")
    if not trial.utterance.strip():
        raise LexpactError(f"{place}: an utterance is empty.")
    for photo in trial.context:
        if not photo.is_file():
            raise LexpactError(f"{place}: there is no file {photo}.")
    return trial
