"""Tables of edges, coordinates or distances: CSV, TSV, and the edge lists of SNAP and NetworkX."""

import re
from collections import Counter
from itertools import islice
from typing import NamedTuple

import numpy as np

from greedyq.problems.arrays import indices
from greedyq.problems.errors import InputError, quoted
from greedyq.problems.readers import columns, numbers
from greedyq.problems.readers.columns import Layout, Row
from greedyq.problems.readers.labels import distinct_labels, folded
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.rows import SPACE, Rows, split
from greedyq.problems.readers.text import blank_out, lines
from greedyq.problems.source import Labels, Source, numbered

_SAMPLE = 200  # rows looked at to tell the layout
_PREAMBLE = 25  # rows that may stand above the header
_DELIMITERS = ("\t", ";", ",", "|", SPACE)
_SNAP_COUNTS = re.compile(rb"# *Nodes: *(\d{1,18})\s+Edges: *(\d{1,18})")


class _Head(NamedTuple):
    """The first rows under one delimiter, without empty cells at their ends."""

    delimiter: str
    first_lines: list[int]
    last_lines: list[int]
    rows: list[Row]
    widths: list[int]  # with those empty cells


def read_table(data: bytes, options: ReadOptions, delimiter: str | None = None) -> Source:
    declared = _SNAP_COUNTS.search(data, 0, 2000)
    data = _without_attribute_dicts(_without_comments(data, options))
    delimiters = [delimiter] if delimiter else ["\t"] if options.format == "tsv" else _DELIMITERS
    heads = [head for candidate in delimiters if (head := _head(data, candidate))]
    if not heads:
        raise InputError("the file is empty apart from comments, or its first lines are not rows of a table")
    head, first, layout = _locate(heads, options)
    notes = list(layout.notes)
    if first and not layout.header:
        notes.append(f"The text above line {head.first_lines[first]} was read as a title.")
    if layout.header:
        line, first = head.last_lines[first] + 1, first + 1
    else:
        line = head.first_lines[first]
    body = b"".join(data.split(b"\n", line - 1)[line - 1 :])
    named = len(layout.header or head.rows[first])
    width = max(
        [named, *(w for w, row in zip(head.widths[first:], head.rows[first:], strict=True) if len(row) <= named)]
    )
    labels = [at for role, at in layout.columns.items() if role in ("source", "target", "label")]
    textual = any(not row[at].isdigit() for row in head.rows[first:] for at in labels if at < len(row))
    rows = Rows(body, line, head.delimiter, width, options.limits, text=labels if textual else ())
    if not len(rows):
        raise InputError("the table has a header but no rows: it is empty")
    for column in range(named, width):
        if (filled := rows.texts([column]).ravel() != "").any():
            raise InputError(f"{rows.place(int(filled.argmax()))}: more fields than the {named} expected")

    source = {"edge_list": _edges, "points": _points, "matrix": _matrix}[layout.kind](rows, layout, named, options)
    spaced = head.delimiter == SPACE or (head.delimiter == "\t" and not layout.header)
    source.format = layout.kind if spaced else "tsv" if head.delimiter == "\t" else "csv"
    source.warnings += notes
    if layout.kind != "matrix":
        names = layout.header or [f"column {at + 1}" for at in range(width)]
        source.columns = {role: names[at] for role, at in layout.columns.items()}
    if declared and source.edges is not None:
        _check_snap_counts(source, len(source.edges), int(declared[1]), int(declared[2]))
    return source


def _without_comments(data: bytes, options: ReadOptions) -> bytes:
    """A line is a comment if it starts with # or % and a space. Before any data it needs no space, unless it
    reads as a row of a delimited table, whose first label may well be a hashtag.
    """
    if b"#" not in data and b"%" not in data:
        return data
    last_mark = max(data.rfind(b"#"), data.rfind(b"%"))
    end = data.find(b"\n", last_mark) + 1 or len(data)
    data = blank_out(data[:end], rb"[#%]+(?=[ \n]|\Z)") + data[end:]
    for _, offset, text in lines(data):
        if not re.match(r"[#%]", text) or re.search(r"[,;\t]|\s#", text):
            return b"\n" * data.count(b"\n", 0, offset) + data[offset:]
    return b""


def _without_attribute_dicts(data: bytes) -> bytes:
    """NetworkX writes `u v {'weight': 2}` by default. As there, an edge without the attribute weighs 1."""
    if not re.match(rb"\s*\S+ \S+ \{(?:'.*)?\} *(?:\n|\Z)", data):
        return data
    weighted, count = re.subn(rb" \{(?:[^\n]*?, )??'weight': (?:np\.\w+\()?([^,)}\n]*)[^\n]*\}", rb" \1", data)
    return re.sub(rb" \{[^\n]*\}", b" 1" if count else b"", weighted)


def _head(data: bytes, delimiter: str) -> _Head | None:
    if delimiter != SPACE and delimiter.encode() not in data[:100_000]:
        return None
    head = _Head(delimiter, [], [], [], [])
    try:
        for first, last, cells in islice(split(data, delimiter), _SAMPLE):
            head.first_lines.append(first)
            head.last_lines.append(last)
            head.widths.append(len(cells))
            head.rows.append(cells[: max(at for at, cell in enumerate(cells) if cell) + 1])
    except InputError:
        return None
    return head if head.rows else None


def _locate(heads: list[_Head], options: ReadOptions) -> tuple[_Head, int, Layout]:
    """The delimiter, the table's first row, and its layout."""
    # Spaces are the last resort: they split titles and names as well.
    delimited = [head for head in heads if sum(len(row) > 1 for row in head.rows[-5:]) > len(head.rows[-5:]) / 2]
    head = (delimited or heads[-1:])[0]
    if head.delimiter == "," and all(re.fullmatch(r"\S+ +\S+ +-?\d+", row[0]) for row in head.rows if len(row) > 1):
        head = heads[-1]  # `u v 1,5`
    if head.delimiter == "\t" and all(cell.isdigit() for row in head.rows for cell in row):
        head = heads[-1]  # SNAP's files mix tabs and spaces
    for first, row in enumerate(head.rows[:_PREAMBLE]):
        below = head.rows[first + 1 : first + 2]
        prose = head.delimiter == SPACE and any(len(other) != len(row) for other in below)
        layout = None if prose or options.header is False else columns.named_layout(row, options)
        if layout and _is_header(row, head.rows[:first], head.rows[first + 1 :], options):
            return head, first, _with_weight_note(layout, below, options)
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


def _is_header(row: Row, above: list[Row], below: list[Row], options: ReadOptions) -> bool:
    """`u v` or `start end` can be an edge too. It is one if it follows data, or if those labels come again."""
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


def _with_weight_note(layout: Layout, below: list[Row], options: ReadOptions) -> Layout:
    if layout.kind == "edge_list" and options.problem.takes_edge_weights and "weight" not in layout.columns:
        for at, (name, cell) in enumerate(zip(layout.header or [], below[0] if below else [], strict=False)):
            if at not in layout.columns.values() and numbers.looks_numeric(cell):
                layout.notes.append(f"Column {quoted(name)} was not used; if it holds the weights, set weight= to it.")
    return layout


def _edges(rows: Rows, layout: Layout, width: int, options: ReadOptions) -> Source:
    edges, labels = rows.edges(layout.columns["source"], layout.columns["target"])
    source = Source(labels, edges)
    if "weight" in layout.columns:
        source.weights = rows.numbers([layout.columns["weight"]], options.decimal).ravel()
    return source


def _points(rows: Rows, layout: Layout, width: int, options: ReadOptions) -> Source:
    axes = [at for role, at in layout.columns.items() if role != "label"]
    labels = rows.names(layout.columns["label"]) if "label" in layout.columns else numbered(len(rows), 0)
    metric = "haversine" if "latitude" in layout.columns else "euclidean"
    return Source(labels, points=rows.numbers(axes, options.decimal), metric=metric)


def _matrix(rows: Rows, layout: Layout, width: int, options: ReadOptions) -> Source:
    cities = [at for at in range(width) if at not in layout.columns.values() and at not in layout.unused]
    size = len(cities)
    options.limits.check_matrix(size)
    if len(rows) != size:
        raise InputError(f"the matrix has {size:,} columns but {len(rows):,} rows: it may be truncated")
    labels, order = numbered(size, 0), np.arange(size)
    if layout.header:
        names = np.array(layout.header, object)[cities]
        labels = distinct_labels(names, lambda at: f"column {cities[at] + 1} of the header")
    if "label" in layout.columns:
        order = _columns_of(rows.names(layout.columns["label"]), labels, rows)
        labels = rows.names(layout.columns["label"])[np.argsort(order)]
    matrix = np.empty((size, size))
    matrix[order] = rows.numbers(cities, options.decimal, indices(np.arange(size) * size + order))
    return Source(labels, matrix=matrix)


def _columns_of(row_labels: Labels, column_labels: Labels, rows: Rows) -> np.ndarray:
    """Each row's own column: by the very label, or else by one that looks the same."""
    exact = {str(label): at for at, label in enumerate(column_labels)}
    alike = dict(zip(folded(column_labels), exact.values(), strict=True))
    order: dict[int, None] = {}
    for row, (label, key) in enumerate(zip(row_labels.tolist(), folded(row_labels), strict=True)):
        if (column := exact.get(str(label), alike.get(key))) is None or column in order:
            raise InputError(f"{rows.place(row)}: the matrix has no column of its own for {quoted(label)}")
        order[column] = None
    return np.array(list(order))


def _check_snap_counts(source: Source, found: int, nodes: int, edges: int) -> None:
    """SNAP counts an undirected edge once, even in files that list it twice."""
    if found < edges:
        raise InputError(f"the header declares {edges:,} edges, but the file has {found:,}: it may be truncated")
    if found not in (edges, 2 * edges) or len(source.labels) != nodes:
        source.warnings.append(
            f"The header declares {nodes:,} nodes and {edges:,} edges, "
            f"but the file has {len(source.labels):,} and {found:,}."
        )
