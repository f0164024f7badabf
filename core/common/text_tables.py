"""Delimited text as people and spreadsheets save it."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Callable, Sequence
from itertools import zip_longest
from pathlib import Path

from .errors import UserError

MAX_TEXT_BYTES = 256 * 2**20
_HEADER_WITHIN_ROWS = 40
_DELIMITERS = ",;\t|"


def check_size(path: Path, max_bytes: int) -> None:
    if not path.is_file():
        raise UserError(f"{path} does not exist. Check the path.")
    if path.stat().st_size > max_bytes:
        raise UserError(
            f"{path} is larger than the limit of {max_bytes // 2**20} MB for such a file. "
            "Check that it is the right file, or split it."
        )


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    check_size(path, max_bytes)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error


def as_utf8(text: str) -> str:
    """A file name in another encoding holds bytes that no database or page can."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def column_key(name: str) -> str:
    return re.sub(r"\W+", "_", name.lower()).strip("_")


def find_table(
    path: Path, is_header: Callable[[list[str]], bool]
) -> tuple[list[str], list[tuple[int, list[str]]]] | None:
    """The first row that passes as the header, and the later rows with their line numbers."""
    text = read_text(path)
    opening = text[:200_000].splitlines()[:_HEADER_WITHIN_ROWS]
    try:
        for skipped, line in enumerate(opening):
            for delimiter in _DELIMITERS:
                header = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                if is_header([cell.strip() for cell in header]):
                    lines = io.StringIO(text.split("\n", skipped)[-1])
                    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
                    rows = [
                        (skipped + reader.line_num, [cell.strip() for cell in row])
                        for row in reader
                        if any(cell.strip() for cell in row)
                    ]
                    return rows[0][1], rows[1:]
    except csv.Error as error:
        raise UserError(f"{path} is not a readable table ({error}). Export it again.") from error
    return None


def read_rows(path: Path, required: Sequence[str]) -> list[dict[str, str]]:
    """Rows by lower-case column name."""
    table = find_table(path, lambda cells: set(required) <= {column_key(cell) for cell in cells})
    if table is None:
        raise UserError(f"{path} needs a header row with the columns {', '.join(required)}.")
    names = [column_key(name) for name in table[0]]
    return [dict(zip_longest(names, row[: len(names)], fillvalue="")) for _, row in table[1]]


def is_missing(value: object) -> bool:
    """In any of the ways in which files, SQLite and NumPy say so."""
    return value is None or value == "" or (isinstance(value, float) and math.isnan(value))


def to_number(text: str) -> float:
    """A number with a decimal point or a decimal comma. Raises ValueError."""
    return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
