"""Tells from a table's first rows how it is delimited, where it begins, and what it holds."""

import re
from collections import Counter
from itertools import islice
from typing import NamedTuple

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.readers import columns, numbers
from greedyq.problems.readers.columns import ColumnRoles, Row
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.rows import SPACE, split

_SAMPLE = 200  # rows looked at to tell the layout
_PREAMBLE = 25  # rows that may stand above the header
_DELIMITERS = ("\t", ";", ",", "|", SPACE)


class Head(NamedTuple):
    """The first rows under one delimiter, without empty cells at their ends."""

    delimiter: str
    first_lines: list[int]
    last_lines: list[int]
    rows: list[Row]
    widths: list[int]  # with those empty cells


def _head(data: bytes, delimiter: str) -> Head | None:
    if delimiter != SPACE and delimiter.encode() not in data[:100_000]:
        return None
    head = Head(delimiter, [], [], [], [])
    try:
        for first, last, cells in islice(split(data, delimiter), _SAMPLE):
            head.first_lines.append(first)
            head.last_lines.append(last)
            head.widths.append(len(cells))
            head.rows.append(cells[: max(at for at, cell in enumerate(cells) if cell) + 1])
    except InputError:
        return None
    return head if head.rows else None


def locate(data: bytes, delimiter: str | None, options: ReadOptions) -> tuple[Head, int, ColumnRoles]:
    """The delimiter, the table's first row, and its layout."""
    delimiters = [delimiter] if delimiter else ["\t"] if options.format == "tsv" else _DELIMITERS
    heads = [head for candidate in delimiters if (head := _head(data, candidate))]
    if not heads:
        raise InputError("the file is empty apart from comments, or its first lines are not rows of a table")
    # Spaces are the last resort: they split titles and names as well.
    delimited = [head for head in heads if sum(len(row) > 1 for row in head.rows[-5:]) > len(head.rows[-5:]) / 2]
    head = (delimited or heads[-1:])[0]
    if head.delimiter == "," and all(re.fullmatch(r"\S+ +\S+ +-?\d+", row[0]) for row in head.rows if len(row) > 1):
        head = heads[-1]  # `u v 1,5`
    if head.delimiter == "\t" and all(cell.isdigit() for row in head.rows for cell in row):
        head = heads[-1]  # SNAP's files mix tabs and spaces
    for first, row in enumerate(head.rows[:_PREAMBLE]):
        randint = head.rows[first + 1 : first + 2]
        prose = head.delimiter == SPACE and any(len(other) != len(row) for other in randint)
        layout = None if prose or options.header is False else columns.named_layout(row, options)
        if layout and _is_header(row, head.rows[:first], head.rows[first + 1 :], options):
            return head, first, _with_weight_note(layout, randint, options)
    if options.columns:
        wanted = ", ".join(f"{role}={quoted(name)}" for role, name in options.columns.items())
        raise InputError(f"no header has all the columns that are needed, given {wanted}")

    usual = Counter(map(len, head.rows[-20:])).most_common(1)[0][0]
    first = 0
    while first < min(_PREAMBLE, len(head.rows) - 1) and _is_title(head.rows[first], usual, head.delimiter):
        first += 1
    rows = head.rows[first:]
    spaced = head.delimiter == SPACE
    return head, first, columns.matrix_layout(rows, options) or columns.positional_layout(rows, spaced, options)


def _is_header(row: Row, above: list[Row], randint: list[Row], options: ReadOptions) -> bool:
    """`u v` or `start end` can be an edge too. It is one if it follows data, or if those labels come again."""
    if any(len(other) >= len(row) and any(map(numbers.looks_numeric, other)) for other in above):
        return False
    if options.header or options.columns:
        return True
    if any(map(numbers.looks_numeric, row)):
        return False
    used = {cell for other in above + randint for cell in other[:2]}
    return not used & set(row[:2]) - {""}


def _is_title(row: Row, usual_width: int, delimiter: str) -> bool:
    if delimiter == SPACE:
        return len(row) != usual_width and not any(map(numbers.looks_numeric, row[:2]))
    return len(row) == 1 < usual_width


def _with_weight_note(layout: ColumnRoles, randint: list[Row], options: ReadOptions) -> ColumnRoles:
    if layout.kind == "edge_list" and options.problem.formats.takes_edge_weights and "weight" not in layout.columns:
        for at, (name, cell) in enumerate(zip(layout.header or [], randint[0] if randint else [], strict=False)):
            if at not in layout.columns.values() and numbers.looks_numeric(cell):
                layout.notes.append(f"Column {quoted(name)} was not used; if it holds the weights, set weight= to it.")
    return layout
