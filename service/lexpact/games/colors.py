"""Reads the Colors in Context corpus (Monroe, Hawkins, Goodman and Potts 2017)."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, get_args

from pydantic import BaseModel, BeforeValidator, Field

from lexpact.errors import LexpactError
from lexpact.games.files import read_table
from lexpact.language.text import plain, tidy

Hsl = tuple[float, float, float]
Condition = Literal["far", "split", "close"]
CONDITIONS: tuple[Condition, ...] = get_args(Condition)

_Lower = BeforeValidator(str.lower)
_Status = Annotated[Literal["target", "distr1", "distr2"], _Lower]
_Degrees = Annotated[float, Field(ge=0, le=360)]
_Percent = Annotated[float, Field(ge=0, le=100)]


class _Row(BaseModel):
    game: str = Field(alias="gameid", min_length=1)
    number: int = Field(alias="roundNum")
    condition: Annotated[Condition, _Lower]
    role: Annotated[Literal["speaker", "listener"], _Lower]
    contents: str
    click_status: _Status = Field(alias="clickStatus")
    click_h: _Degrees = Field(alias="clickColH")
    click_s: _Percent = Field(alias="clickColS")
    click_l: _Percent = Field(alias="clickColL")
    alt1_status: _Status = Field(alias="alt1Status")
    alt1_h: _Degrees = Field(alias="alt1ColH")
    alt1_s: _Percent = Field(alias="alt1ColS")
    alt1_l: _Percent = Field(alias="alt1ColL")
    alt2_status: _Status = Field(alias="alt2Status")
    alt2_h: _Degrees = Field(alias="alt2ColH")
    alt2_s: _Percent = Field(alias="alt2ColS")
    alt2_l: _Percent = Field(alias="alt2ColL")


@dataclass(frozen=True)
class Round:
    game: str
    condition: Condition
    colors: tuple[Hsl, ...]  # the target, then the two distractors
    messages: tuple[str, ...]  # the speaker's, in lower case
    human_correct: bool

    @property
    def text(self) -> str:
        return plain(" ".join(self.messages))


class Splits(NamedTuple):
    train: list[Round]
    dev: list[Round]
    test: list[Round]


def read_rounds(path: Path) -> list[Round]:
    grouped: dict[tuple[str, int], list[_Row]] = {}
    for row in read_table(path, _Row):
        if row.role == "speaker" and tidy(row.contents):
            grouped.setdefault((row.game, row.number), []).append(row)
    if not grouped:
        raise LexpactError(f"{path} has no row with a speaker's message.")
    return [_round(rows, path) for _, rows in sorted(grouped.items())]


def split(rounds: list[Round]) -> Splits:
    """80/10/10 by a hash of the game's id, so that no pair of people is on two sides."""
    splits = Splits([], [], [])
    for played in rounds:
        tenth = int(hashlib.sha256(played.game.encode()).hexdigest(), 16) % 10
        splits[max(tenth - 7, 0)].append(played)
    for name, part in splits._asdict().items():
        if not part:
            raise LexpactError(f"There are too few games: none falls in the {name} split.")
    return splits


def _round(rows: list[_Row], path: Path) -> Round:
    row = rows[0]
    colors = {
        row.click_status: (row.click_h, row.click_s, row.click_l),
        row.alt1_status: (row.alt1_h, row.alt1_s, row.alt1_l),
        row.alt2_status: (row.alt2_h, row.alt2_s, row.alt2_l),
    }
    if len(colors) != 3:
        raise LexpactError(f"{path}: round {row.number} of game {row.game} has a status twice.")
    ordered = colors["target"], colors["distr1"], colors["distr2"]
    messages = tuple(tidy(row.contents) for row in rows)
    return Round(row.game, row.condition, ordered, messages, row.click_status == "target")
