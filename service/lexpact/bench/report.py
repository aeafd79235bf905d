"""What a benchmark gives: tables to print, and with `--report` its numbers and figures as files."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lexpact.bench.statistics import Estimate
from lexpact.tables import table

Row = Mapping[str, object]  # by column
Outcomes = Mapping[str, Sequence[tuple[int, float | None]]]  # by measure: (game, value)

OUTCOMES = "Outcomes"


@dataclass
class Report:
    name: str
    tables: dict[str, Sequence[Row]] = field(default_factory=dict)  # by title
    figures: dict[str, Any] = field(default_factory=dict)  # matplotlib's
    outcomes: Outcomes = field(default_factory=dict)  # for `bench compare`

    def text(self) -> str:
        return "\n\n".join(
            f"{title}\n\n{table(list(rows[0]), [map(_cell, row.values()) for row in rows])}"
            for title, rows in self.tables.items()
            if rows
        )

    def publish(self, folder: Path | None) -> None:
        print(self.text())
        if folder is None:
            return
        numbers = {
            title: [{column: _number(value) for column, value in row.items()} for row in rows]
            for title, rows in self.tables.items()
        }
        outcomes = {OUTCOMES: self.outcomes} if self.outcomes else {}
        text = json.dumps(numbers | outcomes, indent=1, ensure_ascii=False)
        (folder / f"{self.name}.json").write_text(text + "\n", encoding="utf-8")
        for name, figure in self.figures.items():
            figure.savefig(folder / f"{self.name}-{name}.png", dpi=100)


def _cell(value: object) -> object:
    if isinstance(value, Estimate):
        return value.text(1)
    if isinstance(value, float):
        return f"{value:.1f}" if abs(value) >= 10 else f"{value:.3g}"
    return "-" if value is None else value


def _number(value: object) -> object:
    return value._asdict() if isinstance(value, Estimate) else value
