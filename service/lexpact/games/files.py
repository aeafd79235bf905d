"""Reads users' text files, with errors that name the file and the line."""

import csv
import io
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from lexpact.errors import LexpactError
from lexpact.text_files import read_text

Row = TypeVar("Row", bound=BaseModel)


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    if not problem["loc"]:
        return problem["msg"]
    found = "" if problem["type"] == "missing" else f" (found {problem['input']!r:.60})"
    return f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}{found}"


def read_table(path: Path, row_type: type[Row]) -> list[Row]:
    """Read a CSV file as spreadsheets save it. The header is the first row with all the columns."""
    text = read_text(path)
    columns = [field.alias or name for name, field in row_type.model_fields.items()]
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                header = [cell.strip().lower() for cell in cells]
                if all(column.lower() in header for column in columns):
                    break
            else:
                continue
            places = {column: header.index(column.lower()) for column in columns}
            return [
                row_type.model_validate(_record(cells, places, len(header)))
                for cells in reader
                if any(cell.strip() for cell in cells)
                and [cell.strip().lower() for cell in cells] != header
            ]
        except ValidationError as error:
            raise LexpactError(f"{path}, line {reader.line_num}: {first_problem(error)}") from error
        except csv.Error as error:
            raise LexpactError(f"{path}, line {reader.line_num}: {error}") from error
    raise LexpactError(f"{path} has no header row with the columns {', '.join(columns)}.")


def _record(cells: list[str], places: dict[str, int], width: int) -> dict[str, str]:
    if any(cell.strip() for cell in cells[width:]):
        raise csv.Error("more cells than the header has; quote text that holds the delimiter")
    return {column: cells[place].strip() for column, place in places.items() if place < len(cells)}


def read_lines(path: Path, row_type: type[Row]) -> list[Row]:
    """Read a file with a JSON object on each line."""
    rows = []
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        try:
            rows += [row_type.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            raise LexpactError(f"{path}, line {number}: {first_problem(error)}") from error
    if not rows:
        raise LexpactError(f"{path} is empty.")
    return rows
