"""Tells apart the text formats that have no keyword: Gset, METIS, OR-Library, adjacency lists and plain tables."""

import re
from itertools import islice

from greedyq.problems.errors import InputError
from greedyq.problems.limits import MAX_COLUMNS
from greedyq.problems.readers.columns import NO_WEIGHT
from greedyq.problems.readers.counted import read_gset
from greedyq.problems.readers.metis import read_metis
from greedyq.problems.readers.networks import read_adjacency_list
from greedyq.problems.readers.numbers import looks_numeric
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.or_library import read_or_library
from greedyq.problems.readers.table import SAMPLE_ROWS, Row
from greedyq.problems.readers.text import lines
from greedyq.problems.readers.text_tables import read_table
from greedyq.problems.source import Source

_MAX_COMMENT_LINES = 1000  # in a METIS file whose rows could also be a table's


def read_bare(data: bytes, options: ReadOptions) -> Source:
    """A first line of 2 to 4 integers may be a header or a row of data, so the first rows' widths are examined."""
    rows = _words(data, SAMPLE_ROWS)
    names_columns = set(options.columns.values()) - {NO_WEIGHT}
    if not rows or options.format or names_columns or options.header is not None or options.sets_in:
        return read_table(data, options)
    header, widths = rows[0], set(map(len, rows[1:]))
    if options.problem.formats.takes_sets:
        ticks = widths == {len(header)} and all(word in ("0", "1") for row in rows for word in row)
        is_counted = re.match(rb"\s*[0-9]+\s+[0-9]+(\s|\Z)", data)
        return (read_or_library if is_counted and not ticks else read_table)(data, options)

    if options.problem.formats.takes_terms and not (len(header) == 2 and widths == {3}):
        return read_table(data, options)

    metis_error = None
    if 2 <= len(header) <= 4 and all(re.fullmatch("[0-9]+", word) for word in [*header, *(row[0] for row in rows)]):
        # METIS is so redundant that other files do not parse as it by accident. Trying it costs a full parse, though,
        # so it is tried only if the row widths or the number of lines suggest it.
        size = int(header[0][:30])
        is_gset = len(header) == 2 and len(rows) > 1 and len(rows[1]) == 3 and sum(len(row) != 3 for row in rows) <= 2
        regular = widths == {len(header)} or (is_gset and widths == {3})
        if widths and (not regular or size <= data.count(b"\n") <= size + _MAX_COMMENT_LINES):
            try:
                return read_metis(data, options)
            except InputError as error:
                metis_error = error
        if is_gset and not _is_triangle(rows):
            return read_gset(data, options)
    if len(widths | {len(header)}) > 1 and not _is_triangle(rows) and _lists_neighbors(data, rows):
        return read_adjacency_list(data, options)
    if metis_error and len(widths) > 1 and sum(len(row) != len(header) for row in rows) > 1 and not _is_triangle(rows):
        raise InputError(
            f"the rows differ in length, as in METIS, but {metis_error}; "
            "if it is not METIS, set format=, for example to adjlist"
        )
    source = read_table(data, options)
    counts = header
    if len(header) == 3 and header[0] == header[1] and not options.problem.formats.takes_terms:
        counts = header[1:]  # Matrix Market's header, without its banner, has the number of nodes twice
    could_count = len(counts) == 2 and all(map(str.isdecimal, counts))
    if could_count and source.edges is not None and source.labels.dtype != object:
        _check_first_row(source.labels[source.edges[1:]].max(initial=0), len(source.edges) - 1, counts)
    return source


def _words(data: bytes, count: int | None) -> list[Row]:
    rows = (text.split(maxsplit=MAX_COLUMNS) for _, _, text in lines(data) if text.lstrip()[:1] not in "#%")
    return list(islice(rows, count))


def _is_triangle(rows: list[Row]) -> bool:
    """Whether the rows shrink by one number each, as those of a matrix's upper triangle do, and list no nodes."""
    shrinks = [len(row) for row in rows] == list(range(len(rows), 0, -1))
    firsts = {row[0] for row in rows}
    return shrinks and all(map(looks_numeric, rows[0])) and not (len(firsts) == len(rows) and firsts >= {*rows[0]})


def _lists_neighbors(data: bytes, sample: list[Row]) -> bool:
    """Whether each row is a different node and then its neighbours, every one of which has a row too."""
    if len({row[0] for row in sample}) < len(sample) or re.search(rb"[,;|]", data[:1000]):
        return False
    if len(sample[0]) == 1 and sample[0][0].isdecimal() and len({len(row) for row in sample[1:]}) == 1:
        return False  # a count, and then a table
    rows = _words(data, None)
    nodes = {row[0].removesuffix(":") for row in rows}
    if len(nodes) < len(rows) or not all(nodes.issuperset(row[1:]) for row in rows):
        return False
    # Among numbers, a third could be a weight. A node with no neighbours, or with more than two, rules that out.
    return not looks_numeric(rows[0][0]) or not {len(row) for row in rows} <= {2, 3}


def _check_first_row(max_label: int, other_rows: int, header: list[str]) -> None:
    """Refuse the file if the first row, which was read as an edge, could be a `nodes edges` header."""
    size, count = map(int, header)
    if not other_rows or max_label > size:
        return
    if count == other_rows:
        raise InputError(
            f"the first line, with `{size} {count}`, could be an edge or count the nodes and edges below it; "
            "set format=edge_list or format=gset"
        )
    if other_rows < count <= size * (size - 1) // 2 and (count > max_label or size > max_label):
        raise InputError(
            f"the first line, with `{size} {count}`, could be an edge or the header of a truncated file; "
            "if it is an edge, set format=edge_list"
        )
