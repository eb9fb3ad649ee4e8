"""Writes CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from typing import Any

_FORMULA = re.compile(r" *[=+\-@\t\r\n]")
_SIGNED_DIGITS = re.compile(r"[+-]\d[\d .,()]*")  # a number or a telephone number, in which there is nothing to run


def csv_cell(value: object) -> object:
    """Escape a value for CSV: put an apostrophe before text that a spreadsheet would run as a formula."""
    is_formula = isinstance(value, str) and _FORMULA.match(value) and not _SIGNED_DIGITS.fullmatch(value)
    return f"'{value}" if is_formula else value


def cell_text(cell: str) -> str:
    """The inverse of `csv_cell`."""
    return cell[1:] if csv_cell(cell[1:]) == cell else cell


def records_as_csv(rows: list[dict[str, Any]]) -> str:
    """Write rows that have the same keys as CSV, below a header."""
    lines = [*map(list, rows[:1]), *(row.values() for row in rows)]
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(map(csv_cell, line) for line in lines)
    return text.getvalue()
