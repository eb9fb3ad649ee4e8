"""Finds a table in delimited text: its delimiter, its first row, and the lines that are no part of it."""

import re
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import NamedTuple

from greedyq.problems.errors import InputError
from greedyq.problems.limits import Limits
from greedyq.problems.readers.delimited import SPACE, TextTable, requoted, split
from greedyq.problems.readers.numbers import is_entry, looks_numeric
from greedyq.problems.readers.table import MAX_TITLE_ROWS, SAMPLE_ROWS, Row
from greedyq.problems.readers.text import lines

_DELIMITERS = ("\t", ";", ",", "|", SPACE)
_ROW_OF_NUMBERS = re.compile(r"[#%\d ]++[^\W\d][^,;\t|:]*+([,;\t|]-?[\d.]++)++$")  # a name, then numbers
_RULE = rb"[+|: ]*+---[-+|:, \t]*+"
_ROW_COUNT = rb"\(\d+ rows?(?: affected)?\)|\d+ rows? in set[^\n]*"


class Expected(NamedTuple):
    """What the caller knows of the table that it looks for."""

    limits: Limits
    names_columns: Callable[[Row], bool]  # whether a row has a header's names
    find_start: Callable[[list[Row], bool], tuple[int, bool]]  # like `header.find_start`
    is_ragged: bool = False  # whether rows may be longer than the header, as lists of a set's elements are


class Head(NamedTuple):
    """The first rows of a file, split by one delimiter."""

    delimiter: str
    first_lines: list[int]  # the line on which each row starts
    rows: list[Row]  # without trailing empty cells
    widths: list[int]  # cells in each row, including trailing empty ones


class Layout(NamedTuple):
    data: bytes  # with its comments and repeated headers blanked
    head: Head
    first: int  # the table's first row among the head's
    has_header: bool


def undecorated(data: bytes) -> bytes:
    return _without_decoration(_without_top_comments(data))


def find_layout(marked: bytes, delimiter: str | None, expected: Expected, warnings: list[str]) -> Layout:
    data = _without_comments(marked, lambda _: False)
    head = _best_head(data, delimiter, expected)
    first, has_header = expected.find_start(head.rows, head.delimiter == SPACE)
    if len(data) < len(marked) and head.delimiter != SPACE:
        is_row = partial(_is_row, head.delimiter, head.widths[first] if has_header else 0, expected)
        if len(with_rows := _without_comments(marked, is_row)) > len(data):
            data = with_rows
            head = _best_head(data, head.delimiter, expected)
            first, has_header = expected.find_start(head.rows, False)
            warnings.append("Lines that start with # or %, but have the table's fields, were read as rows.")
    if has_header and (single := _without_repeated_header(data, head.first_lines[first])) is not data:
        data = single
        head = _best_head(data, head.delimiter, expected)
        warnings.append("Rows that repeat the header were left out.")
    if (quoted := requoted(data, head.delimiter)) is not data:
        data = quoted
        head = _best_head(data, head.delimiter, expected)
    return Layout(data, head, first, has_header)


def _head(data: bytes, delimiter: str) -> Head | None:
    head = Head(delimiter, [], [], [])
    try:
        for first, cells in islice(split(data, delimiter), SAMPLE_ROWS):
            head.first_lines.append(first)
            head.widths.append(len(cells))
            head.rows.append(cells[: max(at for at, cell in enumerate(cells) if cell) + 1])
    except InputError:
        return None
    return head if head.rows else None


def _best_head(data: bytes, delimiter: str | None, expected: Expected) -> Head:
    """Split the first rows by `delimiter`, or else by the one that the file appears to use."""
    for _, _, text in islice(lines(data), SAMPLE_ROWS):
        expected.limits.check_cells(1, max(map(text.count, delimiter or _DELIMITERS[:-1])), 0)
    present = [mark for mark in _DELIMITERS if mark == SPACE or mark.encode() in data[:100_000]]
    heads = [head for candidate in ([delimiter] if delimiter else present) if (head := _head(data, candidate))]
    if not heads:
        raise InputError("the file is empty apart from comments, or its first lines are not rows of a table")
    delimited = [head for head in heads if sum(width > 1 for width in head.widths[-5:]) > len(head.rows[-5:]) / 2]
    ranks = {head.delimiter: _rank(head, expected) for head in delimited}
    if SPACE in ranks and ranks[SPACE][0]:  # spaces split titles and names as well, so they need a known header
        del ranks[SPACE]
    head = min(
        (head for head in delimited if head.delimiter in ranks),
        key=lambda head: ranks[head.delimiter],
        default=heads[-1],
    )
    if head.delimiter == "," and all(re.fullmatch(r"\S+ +\S+ +-?\d+", row[0]) for row in head.rows if len(row) > 1):
        return heads[-1]  # the comma is a decimal mark, as in `u v 1,5`
    if head.delimiter == "\t" and all(cell.isdigit() for row in head.rows for cell in row):
        return heads[-1]  # SNAP's files mix tabs and spaces
    return head


def _rank(head: Head, expected: Expected) -> tuple[bool, int, bool]:
    """Lowest for the delimiter of the header, which splits an earlier line than one within the cells does.

    Returns whether it gives no known header over rows of one width, the line where its table starts, and whether the
    rows differ in width.
    """
    start = None
    for at, (line, row) in enumerate(zip(head.first_lines[:MAX_TITLE_ROWS], head.rows, strict=False)):
        is_ragged = len(set(head.widths[at:])) > 1
        holds_other = any(mark in cell for cell in row for mark in _DELIMITERS[: _DELIMITERS.index(head.delimiter)])
        is_named = min(head.widths[at : at + 2]) > 1 and not holds_other and expected.names_columns(row)
        if is_named and not is_ragged and (at + 1 < len(head.rows) or not at):
            return False, line, False
        if start is None and (is_named or min(head.widths[at : at + 4]) > 1):
            start = True, line, is_ragged
    return start or (True, head.first_lines[-1] + head.widths.count(1), True)


def parse(layout: Layout, names: Row | None, expected: Expected) -> TextTable:
    """Parse the rows below the header, and give the columns these names."""
    data, head = layout.data, layout.head
    first = layout.first + layout.has_header
    if not (rows := head.rows[first:]):
        raise InputError("the table has a header but no rows: it is empty")
    line = head.first_lines[first]
    body = b"".join(data.split(b"\n", line - 1)[line - 1 :])
    filled, lengths = len(names or rows[0]), list(map(len, rows))
    is_square = len(rows) > 3 and min(max(lengths), SAMPLE_ROWS) - len(rows) in (0, 1)
    # The rows of sets differ in length, and those of a triangle grow. A matrix's first row may end in blanks.
    if expected.is_ragged or (not names and lengths == list(range(filled, filled + len(rows)))):
        if _may_be_wider(body, head.delimiter, filled):
            filled = max(filled, *(len(cells) - (not cells[-1]) for _, cells in split(body, head.delimiter)))
    elif not names and is_square and all(map(is_entry, rows[0][1:])):
        filled = max(lengths)
    elif names and all(filled < len(row) <= head.widths[first - 1] and not is_entry(row[-1]) for row in rows):
        filled = max(lengths)  # a last column of text whose name is blank
    # Rows may end in empty cells beyond those.
    padded = (width for width, length in zip(head.widths[first:], lengths, strict=True) if length <= filled)
    width = max([filled, *padded])
    text = {at for row in rows[:20] for at, cell in enumerate(row[:width]) if not looks_numeric(cell)}
    table = TextTable(body, line, head.delimiter, width, expected.limits, list(text))
    for column in range(filled, width):
        if not (blank := table.blanks(column)).all():
            raise InputError(f"{table.place(int(blank.argmin()))}: more fields than the {filled} expected")
    # A blank last column still counts in a matrix whose diagonal, or one triangle, is blank.
    table.keep_columns(filled + (not names and filled < width == len(table) and width > 3))
    table.header = names and names + [""] * (filled - len(names))
    return table


def _may_be_wider(body: bytes, delimiter: str, width: int) -> bool:
    """A quick test that is false only if no row has more than `width` cells."""
    mark = delimiter.encode()
    others = bytes(set(range(256)) - set(b'"\n' + mark))
    marks = body.translate(None, others).replace(b'""', b"")
    return mark * width in marks or b'"' in marks or (delimiter == SPACE and b"\t" in body)


def _without_top_comments(data: bytes) -> bytes:
    """Blank the lines at the top that start with # or %, unless one looks like a row whose label starts so."""
    for _, offset, text in lines(data):
        is_row = _ROW_OF_NUMBERS.match(text) if re.match(r"[#%]+( |$)", text) else re.search(r"[,;\t]|\s#", text)
        if is_row or not text.startswith(("#", "%")):
            return b"".join([b"\n" * data.count(b"\n", 0, offset), memoryview(data)[offset:]]) if offset else data
    return b""


def _without_comments(data: bytes, is_row: Callable[[bytes], bool]) -> bytes:
    """Blank the lines that start with # or % and a space, unless they are rows or lie within a quoted cell."""
    if not any(mark in data and (b"\n" + mark in data or data.startswith(mark)) for mark in (b"#", b"%")):
        return data
    pattern = rb'(?m)(?<![^\n,;\t|])"[^"]*"|^([#%]+(?: [^\n]*)?$)'
    return re.sub(pattern, lambda found: b"" if found[1] and not is_row(found[1]) else found[0], data)


def _is_row(delimiter: str, header_width: int, expected: Expected, line: bytes) -> bool:
    """Whether a line that starts like a comment has the header's fields, or else a name and then numbers."""
    width = len(next(split(line, delimiter))[1])
    if width > 1 and _ROW_OF_NUMBERS.match(line.decode()):
        return True
    return 1 < header_width == width or (expected.is_ragged and 1 < header_width < width)


def _without_decoration(data: bytes) -> bytes:
    """Remove the rules and borders of Markdown and of SQL clients, and the brackets of rows that are printed tuples."""
    if re.match(rb"\s*+\||\s*+(?:[^\n]*+\n)?" + _RULE + rb"\n", data):
        return re.sub(rb"(?m)^(?:" + _RULE + rb"|" + _ROW_COUNT + rb") *$|^ *\||\| *$", b"", data)
    if re.fullmatch(rb"(?:\s*+\([^()\n]*+\),? *+(?:\n|\Z))++\s*", data):
        return re.sub(rb"\(|\),?", b"", re.sub(rb"(?<=[( ,])'([^'\"\n]*)'(?= *[,)])", rb'"\1"', data))
    return data


def _without_repeated_header(data: bytes, line: int) -> bytes:
    """Blank the copies of the header that joining files leaves. Returns `data` itself if there are none."""
    head = re.match(rb"(?:[^\n]*\n){%d}([^\n]*)" % (line - 1), data)
    if head is None or data.find(copy := b"\n" + head[1] + b"\n", head.end()) < 0:
        return data
    return head[0] + data[head.end() :].replace(copy, b"\n\n")
