"""Detects a file's format from its content, and reads it."""

import re
from collections.abc import Callable
from itertools import islice

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.readers import json_values
from greedyq.problems.readers.attributed import read_gml, read_graphml, read_node_link
from greedyq.problems.readers.counted import read_dimacs, read_gset, read_matrix_market
from greedyq.problems.readers.json_graph import read_graph
from greedyq.problems.readers.metis import read_metis
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.or_library import read_or_library
from greedyq.problems.readers.tables import read_table
from greedyq.problems.readers.text import as_utf8, lines, unpack
from greedyq.problems.readers.tsplib import read_tsplib
from greedyq.problems.readers.workbook import read_xlsx
from greedyq.problems.source import Source

Reader = Callable[[bytes, ReadOptions], Source]

# Searched for in a file's first 64 KiB. The first pattern that matches gives the format.
_FORMAT_PATTERNS = (
    ("matrix_market", rb"(?i)\A\s*%+ ?MatrixMarket"),
    ("json", rb'\A\s*(\{\s*["}]|\[\s*[]["{])'),
    ("graphml", rb"\A\s*<(\?xml|!|graphml)"),
    ("gml", rb"(?m)^[ \t]*graph\s*\["),
    ("tsplib", rb"(?im)^[ \t]*(DIMENSION[ \t]*:|EDGE_WEIGHT_TYPE\b|NODE_COORD_SECTION|TYPE[ \t]*:[ \t]*A?TSP\b)"),
    ("dimacs", rb"(?im)^[ \t]*p[ \t]+[a-z]+[ \t]+\d+[ \t]+\d+[ \t]*$"),
)


def read_file(data: bytes, options: ReadOptions) -> Source:
    data = unpack(data, options.limits)
    warnings: list[str] = []
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("this is an old or encrypted Excel file: save it as plain xlsx or CSV")
    if data.startswith(b"PK\x03\x04") or options.format == "xlsx":
        source = read_xlsx(data, options)
    else:
        data = as_utf8(data, warnings)
        matches = (name for name, pattern in _FORMAT_PATTERNS if re.search(pattern, data[:65536]))
        name: str = options.format or next(matches, "or_library" if options.problem.formats.takes_sets else "")
        source = _READERS.get(name, read_table)(data, options) if name else _read_by_shape(data, options)
    source.warnings[:0] = warnings
    _apply_options(source, options)
    return source


def _read_json(data: bytes, options: ReadOptions) -> Source:
    document = json_values.load(data, options.limits)
    if not isinstance(document, dict):
        raise InputError('a JSON file must be an object, such as {"edges": [[1, 2]]}')
    if "problem" in document:
        raise InputError("this is a whole JSON request: send it without `problem` in the query string")
    first = [items[0] for key in ("nodes", "edges") if isinstance(items := document.get(key), list) and items]
    if options.format == "node_link" or "links" in document or any(isinstance(item, dict) for item in first):
        return read_node_link(document, options)
    return read_graph(document, options)


_READERS: dict[str, Reader] = {
    "tsplib": read_tsplib,
    "dimacs": read_dimacs,
    "pace": read_dimacs,
    "metis": read_metis,
    "matrix_market": read_matrix_market,
    "gset": read_gset,
    "or_library": read_or_library,
    "or_library_rail": read_or_library,
    "graphml": read_graphml,
    "gml": read_gml,
    "json": _read_json,
    "node_link": _read_json,
}


def _read_by_shape(data: bytes, options: ReadOptions) -> Source:
    """Read a Gset file, a METIS file or a plain table, which have no keyword to identify them.

    A first line of 2 to 4 integers may be a header or a row of data, so the widths of the first 200 rows are examined.
    """
    rows = [text.split() for _, _, text in islice((row for row in lines(data) if row[2].lstrip()[:1] not in "#%"), 200)]
    if not rows or not 2 <= len(rows[0]) <= 4 or not all(re.fullmatch("[0-9]+", word) for word in rows[0]):
        return read_table(data, options)
    header, widths = rows[0], set(map(len, rows[1:]))
    if options.columns or options.header is not None or not all(re.fullmatch("[0-9]+", row[0]) for row in rows):
        return read_table(data, options)
    if len(header) == 2 and header[1] == "0" and not widths:
        return read_gset(data, options)

    # METIS is so redundant that other files do not parse as it by accident. Trying it costs a full parse, though, so
    # it is tried only if the row widths or the number of lines suggest it.
    metis_error, size = None, int(header[0][:30])
    if widths != {len(header)} or size <= data.count(b"\n") <= size + 1000:
        if len(header) == 2 and widths == {3} and size != data.count(b"\n", 0, len(data.rstrip())):
            return read_gset(data, options)
        try:
            return read_metis(data, options)
        except InputError as error:
            metis_error = error
    if len(header) == 2 and len(rows) > 1 and len(rows[1]) == 3 and sum(len(row) != 3 for row in rows) <= 2:
        return read_gset(data, options)
    if len(widths) > 1 and sum(len(row) != len(header) for row in rows) > 1:
        raise InputError(f"the rows differ in length, as in METIS, but {metis_error}; if it is not METIS, set format=")
    source = read_table(data, options)
    if len(header) == 2 and source.edges is not None and source.labels.dtype != object:
        _check_first_row(source, source.labels[source.edges[1:]].max(initial=0), len(source.edges) - 1, header)
    return source


def _check_first_row(source: Source, max_label: int, other_rows: int, header: list[str]) -> None:
    """Refuse or warn if the first row, which was read as an edge, could be a `nodes edges` header."""
    size, count = map(int, header)
    if not other_rows or max_label > size:
        return
    if count == other_rows:
        raise InputError(
            f"the first line, `{size} {count}`, could be an edge or count the nodes and edges below it; "
            "set format=edge_list or format=gset"
        )
    if count > other_rows and count > max_label:
        source.warnings.append(
            f"The first line, `{size} {count}`, was read as an edge. If it is a header, the file is truncated."
        )


def _apply_options(source: Source, options: ReadOptions) -> None:
    """Apply `metric`, and refuse or warn about any option or node weights that would otherwise be silently ignored."""
    for role, name in options.columns.items():
        if role not in source.columns:
            raise InputError(f"{role}={quoted(name)}: there is no such column or attribute, or it has no use here")
    if options.sheet is not None and source.format != "xlsx":
        raise InputError(f"sheet= is for xlsx workbooks, and this was read as {source.format}")
    if options.decimal == "comma" and source.format in _READERS:
        source.warnings.append(f"decimal=comma was ignored: it is for tables, and this was read as {source.format}.")
    if options.metric is not None:
        if source.points is None or source.metric not in ("euclidean", options.metric):
            raise InputError(f"metric={options.metric} is for plain coordinates, and this file sets its own costs")
        source.metric = options.metric
    if source.node_weights is not None and not options.problem.formats.takes_node_weights:
        source.warnings.append(f"Node weights were ignored: {options.problem.name} has no use for them.")
