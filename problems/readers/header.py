"""Finds where a table starts among a file's first rows, and whether it starts with a header."""

import re
from collections import Counter

from greedyq.problems.errors import InputError
from greedyq.problems.readers import columns
from greedyq.problems.readers.numbers import are_entries, is_entry, looks_numeric
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.table import MAX_TITLE_ROWS, Row

_MAX_COMPARED = 30  # columns in which a first row is compared with the rows below it
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([ T].*)?|\d{1,2}:\d\d(:\d\d)?")
_FOLLOW_NAME = re.compile(r"follow(s|ers?|ing|ee|ed|edby)(id)?")
WKT_POINT = re.compile(r"(?i)(?:SRID=\d+;)?POINT ?Z?M? ?\( *(\S+) +([^\s)]+)[^)]*\)")
PAIR = re.compile(r"[(\[]? *([-+]?[\d.]+) *[,; ] *([-+]?[\d.]+) *[)\]]?")  # two coordinates in one cell


def is_date(cell: str) -> bool:
    return _DATE.fullmatch(cell) is not None


def is_point(cell: str) -> bool:
    return bool(WKT_POINT.fullmatch(cell) or ("." in cell and PAIR.fullmatch(cell)))


def find_start(rows: list[Row], spaced: bool, options: ReadOptions) -> tuple[int, bool]:
    """Return the index of the table's first row, and whether it is a header. The rows have no trailing empty cells.

    `spaced` says that the cells are words, among which a header is rare and a title has several cells.
    """
    for first, row in enumerate(rows[:MAX_TITLE_ROWS] if options.header is not False else ()):
        above, below = rows[:first], [other for other in rows[first + 1 :] if other != row]
        over_numbers = not below or any(looks_numeric(cell) for other in below[:3] for cell in other)
        if _is_not_data(row, above, below, spaced, options) and names_columns(row, options, over_numbers):
            return first, True
    usual_width = Counter(map(len, rows[-20:])).most_common(1)[0][0]
    first = 0
    while first < min(MAX_TITLE_ROWS, len(rows) - 1) and _is_title(rows[first:], usual_width, spaced, options):
        first += 1
    if options.header is not None:
        return first, options.header
    return first, _differs_from_rows_below(rows[first], rows[first + 1 :], spaced, options)


def names_columns(row: Row, options: ReadOptions, over_numbers: bool = True) -> bool:
    """Whether the row has the names that the user chose, or else usual names that say what the table holds.

    The names x and y count only `over_numbers`, since they may also be two nodes.
    """
    cells = {cell.casefold() for cell in row}
    wanted = {name.strip().casefold() for name in options.columns.values()} - {columns.NO_WEIGHT}
    if wanted := {name for name in wanted if not re.fullmatch(r"(column )?\d+", name)}:
        return wanted <= cells and len(row) > 1
    if len(row) > 1 and any(_FOLLOW_NAME.fullmatch(columns.key(cell)) for cell in row):
        return True
    if options.problem.formats.takes_places and len(row) > 1 and any(map(columns.is_address, row)):
        return True
    usual = ReadOptions(options.problem)
    try:
        if columns.ends(row, usual) or (over_numbers and columns.coordinates(row, usual)):
            return True
    except InputError:  # it has several names for one role
        return True
    has_degrees = all(columns.candidates(row, role, usual, whole=True) for role in ("latitude", "longitude"))
    return has_degrees or names_sets(row, usual)


def names_sets(row: Row, options: ReadOptions) -> bool:
    """Whether the row names sets and elements. For a problem on sets, one of them is enough, and so is `set_id`."""
    whole, partly = (
        [bool(columns.candidates(row, role, options, exact)) for role in ("set", "element")] for exact in (True, False)
    )
    return all(whole) or (options.problem.formats.takes_sets and len(row) > 1 and (any(whole) or all(partly)))


def _is_not_data(row: Row, above: list[Row], below: list[Row], spaced: bool, options: ReadOptions) -> bool:
    """Whether a row could be a header if its names are recognised, since `u v` or `start end` could also be an edge."""
    as_wide = [other for other in above if len(other) >= len(row)]
    if any(looks_numeric(cell) for other in as_wide for cell in other):
        return False
    has_index = below and len(below[0]) == len(row) + 1 and below[0][0] in ("0", "1") and len(row) < 6
    if spaced and below and len(below[0]) != len(row) and not has_index and not options.problem.formats.takes_sets:
        return False  # a sentence that happens to have those words
    if options.header or options.columns:
        return True
    if as_wide and (spaced or len(as_wide) > 2 or all(len(cell) == 1 for cell in row)):
        return False
    if any(map(looks_numeric, row)) and not options.problem.formats.takes_sets:
        return len(row) > 3 and not spaced and not any(map(looks_numeric, row[:2]))
    names = {cell for cell in row[:2] if cell and not looks_numeric(cell)}
    return not names & {cell for other in above + below for cell in other[:2]}


def _is_title(rows: list[Row], usual_width: int, spaced: bool, options: ReadOptions) -> bool:
    row, widths = rows[0], [len(row) for row in rows[:4]]
    if widths[:3] in ([1, 2, 3], [2, 3, 4]) and all(map(is_entry, row[1:] + rows[1][1:] + rows[2][1:])):
        return False  # the tip of a triangle
    if 1 < len(row) <= widths[1] / 2 and not spaced and not options.problem.formats.takes_sets:
        return not any(map(looks_numeric, row + rows[1]))  # the upper line of a header of two lines
    if len(row) == 1 or not spaced:
        return len(row) == 1 and (max(usual_width, widths[1]) > 1 or widths[1:] == [1, 2, 3])
    if options.problem.formats.takes_sets or {other[0] for other in rows[1:]} == set(row):
        return False  # sets differ in size, and a matrix's header may lack its corner
    labels = {cell for other in rows[1:] for cell in other}
    return len(row) != usual_width and not any(map(is_entry, row[:2])) and 2 * len(labels & set(row)) <= len(row)


def _differs_from_rows_below(row: Row, below: list[Row], spaced: bool, options: ReadOptions) -> bool:
    """Whether a first row without recognised names is a header. `matrices` decides if a row of numbers holds ids."""
    if not below:
        return False
    # For each of the first cells, the filled cells under it.
    under = [[other[at] for other in below if at < len(other) and other[at]] for at in range(len(row[:_MAX_COMPARED]))]
    numbers = [str(number) for number in range(len(row))]
    if len(row) > 2 and row[0] == "" and row[1:] in (numbers[:-1], numbers[1:]):
        return True  # pandas numbers the columns that have no names
    if row == numbers and not any(map(looks_numeric, under[0])) and row[1:]:
        return not {"0", "1"} & {cell for other in below for cell in other[:2]}
    if any(_is_typed([cell]) for cell in row):
        return False
    recurs = bool(set(row) & {cell for other in below for cell in other} - {""})
    typed = sum(bool(name) and _is_typed(cells) for name, cells in zip(row, under, strict=False))
    over_entries = len(row) > 2 and all(is_entry(cell) for cells in under[1:] for cell in cells) and any(under[2:])
    if row[0] == "" or typed > recurs or over_entries:
        return True
    if spaced or recurs or len({len(other) for other in [row, *below]}) > 1 or len(row) < 2:
        return False
    raise InputError(
        f"the first row, {columns.listed(row)}, could be a header or data; set header=true or header=false"
    )


def _is_typed(cells: Row) -> bool:
    """Whether a column's cells are numbers, dates or points, so that a word above them must be its name."""
    return are_entries(cells) or (bool(cells) and all(is_date(cell) or is_point(cell) for cell in cells))
