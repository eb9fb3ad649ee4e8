"""Writes CSV that is safe to open in a spreadsheet."""

import csv
import io
from typing import Any


def csv_cell(value: object) -> object:
    """Escape a value for CSV: put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip(" ").startswith(tuple("=+-@\t\r\n")) else value


def cell_text(cell: str) -> str:
    """The inverse of `csv_cell`."""
    return cell[1:] if csv_cell(cell[1:]) == cell else cell


def records_as_csv(rows: list[dict[str, Any]]) -> str:
    """Write rows that have the same keys as CSV, below a header."""
    lines = [*map(list, rows[:1]), *(row.values() for row in rows)]
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(map(csv_cell, line) for line in lines)
    return text.getvalue()
