"""Tables of edges, coordinates or distances: CSV, TSV, and the edge lists of SNAP and NetworkX."""

import re

import numpy as np

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import indices
from greedyq.problems.readers.columns import ColumnRoles
from greedyq.problems.readers.labels import distinct_labels, folded
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.rows import SPACE, Rows
from greedyq.problems.readers.table_head import detect_table
from greedyq.problems.readers.text import blank_out, lines
from greedyq.problems.source import Labels, Source, numbered

_SNAP_COUNTS = re.compile(rb"# *Nodes: *(\d{1,18})\s+Edges: *(\d{1,18})")


def read_table(data: bytes, options: ReadOptions, delimiter: str | None = None) -> Source:
    declared = _SNAP_COUNTS.search(data, 0, 2000)
    data = _without_attribute_dicts(_without_comments(data))
    head, first, roles = detect_table(data, delimiter, options)
    warnings = list(roles.warnings)
    if first and not roles.header:
        warnings.append(f"The text above line {head.first_lines[first]} was read as a title.")
    if roles.header:
        line, first = head.last_lines[first] + 1, first + 1
    else:
        line = head.first_lines[first]
    body = b"".join(data.split(b"\n", line - 1)[line - 1 :])
    named_width = len(roles.header or head.rows[first])
    # Rows may end in empty cells beyond the named columns.
    padded = (w for w, row in zip(head.widths[first:], head.rows[first:], strict=True) if len(row) <= named_width)
    width = max([named_width, *padded])
    labels = [at for role, at in roles.columns.items() if role in ("source", "target", "label")]
    has_text_labels = any(not row[at].isdigit() for row in head.rows[first:] for at in labels if at < len(row))
    rows = Rows(body, line, head.delimiter, width, options.limits, text=labels if has_text_labels else ())
    if not len(rows):
        raise InputError("the table has a header but no rows: it is empty")
    for column in range(named_width, width):
        if (filled := rows.texts([column]).ravel() != "").any():
            raise InputError(f"{rows.place(int(filled.argmax()))}: more fields than the {named_width} expected")

    source = {"edge_list": _edges, "points": _points, "matrix": _matrix}[roles.kind](rows, roles, named_width, options)
    spaced = head.delimiter == SPACE or (head.delimiter == "\t" and not roles.header)
    source.format = roles.kind if spaced else "tsv" if head.delimiter == "\t" else "csv"
    source.warnings += warnings
    if spaced and source.labels.dtype == object and any(label.startswith("#") for label in source.labels):
        source.warnings.append("Words that start with # were read as labels. A comment needs a space after the #.")
    if roles.kind != "matrix":
        names = roles.header or [f"column {at + 1}" for at in range(width)]
        source.columns = {role: names[at] for role, at in roles.columns.items()}
    if declared and source.edges is not None:
        _check_snap_counts(source, len(source.edges), int(declared[1]), int(declared[2]))
    return source


def _without_comments(data: bytes) -> bytes:
    """Blank the comment lines, which start with # or % followed by a space.

    Above the first row of data the space is optional, unless the line looks like a row of a table, whose first label
    could be a hashtag.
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
    """Rewrite NetworkX's `u v {'weight': 2}` as `u v 2`. A missing weight is 1, as in NetworkX."""
    if not re.match(rb"\s*\S+ \S+ \{(?:'.*)?\} *(?:\n|\Z)", data):
        return data
    weighted, count = re.subn(rb" \{(?:[^\n]*?, )??'weight': (?:np\.\w+\()?([^,)}\n]*)[^\n]*\}", rb" \1", data)
    return re.sub(rb" \{[^\n]*\}", b" 1" if count else b"", weighted)


def _edges(rows: Rows, roles: ColumnRoles, width: int, options: ReadOptions) -> Source:
    edges, labels = rows.edges(roles.columns["source"], roles.columns["target"])
    source = Source(labels, edges)
    if "weight" in roles.columns:
        source.weights = rows.numbers([roles.columns["weight"]], options.decimal).ravel()
    return source


def _points(rows: Rows, roles: ColumnRoles, width: int, options: ReadOptions) -> Source:
    axes = [at for role, at in roles.columns.items() if role != "label"]
    labels = rows.names(roles.columns["label"]) if "label" in roles.columns else numbered(len(rows), 0)
    metric = "haversine" if "latitude" in roles.columns else "euclidean"
    return Source(labels, points=rows.numbers(axes, options.decimal), metric=metric)


def _matrix(rows: Rows, roles: ColumnRoles, width: int, options: ReadOptions) -> Source:
    cities = [at for at in range(width) if at not in roles.columns.values() and at not in roles.unused]
    size = len(cities)
    options.limits.check_matrix(size)
    if len(rows) != size:
        raise InputError(f"the matrix has {size:,} columns but {len(rows):,} rows: it may be truncated")
    labels, order = numbered(size, 0), np.arange(size)
    if roles.header:
        names = np.array(roles.header, object)[cities]
        labels = distinct_labels(names, lambda at: f"column {cities[at] + 1} of the header")
    if "label" in roles.columns:
        order = _columns_of(rows.names(roles.columns["label"]), labels, rows)
        labels = rows.names(roles.columns["label"])[np.argsort(order)]
    matrix = np.empty((size, size))
    matrix[order] = rows.numbers(cities, options.decimal, indices(np.arange(size) * size + order))
    return Source(labels, matrix=matrix)


def _columns_of(row_labels: Labels, column_labels: Labels, rows: Rows) -> np.ndarray:
    """Return the matrix column that matches each row's label: exactly if possible, and otherwise after `folded`."""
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
