"""Reads test cases: a sentence, what was learnt before it, and what a person would act on."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from lexpact.errors import LexpactError
from lexpact.games.files import read_lines

SHIPPED_CASES = sorted(Path(__file__).with_name("sentence_cases").glob("*.jsonl"))


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Teach(_Strict):
    teach: str
    object: str


class Forget(_Strict):
    forget: str


class Ask(_Strict):
    say: str
    view: list[str] = Field(min_length=1)
    answers: list[str] = []


class Confirm(Ask):
    meant: str


class Case(Ask):
    kind: str
    before: list[Teach | Forget | Confirm] = []
    expect: list[str]  # empty if nothing should be acted on
    positions: bool = False  # whether only a place or a landmark could settle it
    keys: bool = False


def read_cases(path: Path, objects: Path) -> list[Case]:
    cases = read_lines(path, Case)
    for number, case in enumerate(cases, start=1):
        asks = [step for step in (*case.before, case) if isinstance(step, Ask)]
        taught = [step.object for step in case.before if isinstance(step, Teach)]
        for name in taught + [name for ask in asks for name in ask.view]:
            if not views_of(objects / name):
                raise LexpactError(f"{path}, case {number}: {objects / name} has no photos.")
        if not set(case.expect) <= set(case.view):
            raise LexpactError(f"{path}, case {number}: it expects an object that isn't in view.")
    return cases


def views_of(folder: Path) -> list[Path]:
    """Six at most, so that each object of a set has about as many."""
    return sorted(folder.glob("*.jpg"), key=lambda path: (len(path.name), path.name))[:6]
