"""Detects a table's delimiter, its first row and its column roles from the start of the file."""

import re
from collections import Counter
from itertools import islice
from typing import NamedTuple

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.readers import columns, numbers
from greedyq.problems.readers.columns import ColumnRoles, Row
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.rows import SPACE, split

_SAMPLE_ROWS = 200  # rows examined to detect the delimiter and the column roles
_MAX_PREAMBLE_ROWS = 25  # title rows above the table
_DELIMITERS = ("\t", ";", ",", "|", SPACE)


class Head(NamedTuple):
    """The first rows of a file, split by one candidate delimiter."""

    delimiter: str
    first_lines: list[int]  # the line on which each row starts
    last_lines: list[int]  # the line on which it ends: a quoted cell can span lines
    rows: list[Row]  # without trailing empty cells
    widths: list[int]  # cells in each row, including trailing empty ones


def _head(data: bytes, delimiter: str) -> Head | None:
    if delimiter != SPACE and delimiter.encode() not in data[:100_000]:
        return None
    head = Head(delimiter, [], [], [], [])
    try:
        for first, last, cells in islice(split(data, delimiter), _SAMPLE_ROWS):
            head.first_lines.append(first)
            head.last_lines.append(last)
            head.widths.append(len(cells))
            head.rows.append(cells[: max(at for at, cell in enumerate(cells) if cell) + 1])
    except InputError:
        return None
    return head if head.rows else None


def detect_table(data: bytes, delimiter: str | None, options: ReadOptions) -> tuple[Head, int, ColumnRoles]:
    """Return the first rows split by the detected delimiter, the index at which the table starts, and its roles."""
    delimiters = [delimiter] if delimiter else ["\t"] if options.format == "tsv" else _DELIMITERS
    heads = [head for candidate in delimiters if (head := _head(data, candidate))]
    if not heads:
        raise InputError("the file is empty apart from comments, or its first lines are not rows of a table")
    # Spaces are the last resort: they split titles and names as well.
    delimited = [head for head in heads if sum(len(row) > 1 for row in head.rows[-5:]) > len(head.rows[-5:]) / 2]
    head = (delimited or heads[-1:])[0]
    if head.delimiter == "," and all(re.fullmatch(r"\S+ +\S+ +-?\d+", row[0]) for row in head.rows if len(row) > 1):
        head = heads[-1]  # the comma is a decimal mark, as in `u v 1,5`
    if head.delimiter == "\t" and all(cell.isdigit() for row in head.rows for cell in row):
        head = heads[-1]  # SNAP's files mix tabs and spaces
    for first, row in enumerate(head.rows[:_MAX_PREAMBLE_ROWS]):
        below = head.rows[first + 1 : first + 2]
        prose = head.delimiter == SPACE and any(len(other) != len(row) for other in below)
        roles = None if prose or options.header is False else columns.roles_from_header(row, options)
        if roles and _is_header(row, head.rows[:first], head.rows[first + 1 :], options):
            return head, first, _with_unused_weight_warning(roles, below, options)
    if options.columns:
        wanted = ", ".join(f"{role}={quoted(name)}" for role, name in options.columns.items())
        raise InputError(f"no header has all the columns that are needed, given {wanted}")

    usual_width = Counter(map(len, head.rows[-20:])).most_common(1)[0][0]
    first, max_titles = 0, min(_MAX_PREAMBLE_ROWS, len(head.rows) - 1)
    while first < max_titles and _is_title(head.rows[first], usual_width, head.delimiter):
        first += 1
    rows = head.rows[first:]
    spaced = head.delimiter == SPACE
    return head, first, columns.matrix_roles(rows, options) or columns.roles_by_position(rows, spaced, options)


def _is_header(row: Row, above: list[Row], below: list[Row], options: ReadOptions) -> bool:
    """Whether a row of recognised column names is really a header.

    `u v` or `start end` could also be an edge. The row is read as an edge if it follows data, holds a number, or
    has labels that recur in other rows. The user's options override the last two tests.
    """
    if any(len(other) >= len(row) and any(map(numbers.looks_numeric, other)) for other in above):
        return False
    if options.header or options.columns:
        return True
    if any(map(numbers.looks_numeric, row)):
        return False
    used = {cell for other in above + below for cell in other[:2]}
    return not used & set(row[:2]) - {""}


def _is_title(row: Row, usual_width: int, delimiter: str) -> bool:
    if delimiter == SPACE:
        return len(row) != usual_width and not any(map(numbers.looks_numeric, row[:2]))
    return len(row) == 1 < usual_width


def _with_unused_weight_warning(roles: ColumnRoles, below: list[Row], options: ReadOptions) -> ColumnRoles:
    if roles.kind == "edge_list" and options.problem.formats.takes_edge_weights and "weight" not in roles.columns:
        for at, (name, cell) in enumerate(zip(roles.header or [], below[0] if below else [], strict=False)):
            if at not in roles.columns.values() and numbers.looks_numeric(cell):
                roles.warnings.append(
                    f"Column {quoted(name)} was not used; if it holds the weights, set weight= to it."
                )
    return roles
