"""Reads a table from text: CSV, TSV, and the edge lists of SNAP and NetworkX."""

import re
from dataclasses import replace
from functools import partial

from greedyq.problems.errors import InputError
from greedyq.problems.readers import columns, header, statements
from greedyq.problems.readers.delimited import SPACE, split
from greedyq.problems.readers.directions import refuse_directions
from greedyq.problems.readers.numbers import looks_numeric
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.table import Row
from greedyq.problems.readers.tables import interpret
from greedyq.problems.readers.text_layout import Expected, Head, find_layout, parse, undecorated
from greedyq.problems.source import Source

_SNAP_COUNTS = re.compile(rb"# *Nodes: *(?P<nodes>\d{1,18})\s+Edges: *(?P<edges>\d{1,18})")
_KONECT_COUNTS = re.compile(rb"% *a?sym\b[^\n]*\n% *(?P<edges>\d{1,18}) (?P<nodes>\d{1,18})\b")
_KINDS = {"edges": "edge_list", "points": "points", "a matrix": "matrix", "sets": "sets"}


def read_table(data: bytes, options: ReadOptions, delimiter: str | None = None) -> Source:
    declared = _SNAP_COUNTS.search(data, 0, 2000) or _KONECT_COUNTS.match(data)
    comments = re.match(rb"(?:\s*[#%] ++([^\n]*+)\n)*", data[:65536])
    data, weight, warnings = _without_attribute_dicts(undecorated(data), options)
    if weight:
        options = replace(options, columns={role: name for role, name in options.columns.items() if role != "weight"})
    expected = Expected(
        limits=options.limits,
        names_columns=partial(header.names_columns, options=options),
        find_start=partial(header.find_start, options=options),
        is_ragged=options.problem.formats.takes_sets,
    )
    layout = find_layout(data, delimiter or ("\t" if options.format == "tsv" else None), expected, warnings)
    _, head, first, has_header = layout
    names = _with_corner(head.rows[first], head.rows[first + 1 :], head.delimiter) if has_header else None
    if names is None and comments and comments[1]:
        names = _commented_header(comments[1], head.rows[first], head.delimiter, options)
    table = parse(layout, names, expected)

    count = head.rows[0][0] if first == 1 and len(head.rows[0]) == 1 else ""
    if count == str(len(table)) and table.width == 3 and options.problem.formats.takes_places and not names:
        # The first line counts the places, which settles `id x y`.
        numbered = [int(cell) if cell.isdecimal() else -1 for cell in table.sampled(0)]
        is_matrix = [row[at] for at, row in enumerate(table.sample[:3])] == ["0"] * len(table.sample)
        if numbered == list(range(numbered[0], numbered[0] + len(numbered))) and not is_matrix:
            options = replace(options, format=options.format if options.kind else "points")
    source = interpret(table, options)
    if first and count not in (str(len(table)), str(len(source.labels))):
        _refuse_rows_in_title(head, first, has_header, table.width, source)
        warnings.append(f"The text above line {head.first_lines[first]} was read as a title.")
        statements.honour_text(source, " ".join(map(" ".join, head.rows[:first])), options)
    spaced = head.delimiter == SPACE or (head.delimiter == "\t" and not has_header)
    source.format = _KINDS[source.kind] if spaced else "tsv" if head.delimiter == "\t" else "csv"
    source.warnings += warnings
    source.columns |= {"weight": weight} if weight else {}
    if spaced and source.labels.dtype == object and any(label.startswith("#") for label in source.labels):
        source.warnings.append("Words that start with # were read as labels. A comment needs a space after the #.")
    if declared and source.edges is not None:
        _check_snap_counts(source, len(table), int(declared["nodes"]), int(declared["edges"]))
    return source


def _refuse_rows_in_title(head: Head, first: int, has_header: bool, width: int, source: Source) -> None:
    """A line above the table that has about its fields, and one of its labels, may be one of its rows."""
    labels = set(source.labels) if source.labels.dtype == object else set()
    for line, row in zip(head.first_lines[:first], head.rows, strict=False):
        fits = len(row) == width if has_header else 1 < len(row) <= width + 1
        if fits and labels.intersection(row):
            raise InputError(
                f"line {line} could be a title or a row: start a title with `# `, give each row the same fields, "
                "and if the table has no header, set header=false"
            )


def _with_corner(names: Row, rows: list[Row], delimiter: str) -> Row:
    """R's `write.table` and a printed DataFrame leave out the cell above the row names."""
    if len(rows) < 2 or not names[0] or max(map(len, rows)) != len(names) + 1:
        return names
    firsts = [row[0] for row in rows]
    counts = [str(number) for number in range(len(rows) + 1)]
    numbered = delimiter in (SPACE, "\t") and firsts in (counts[:-1], counts[1:])
    return ["", *names] if numbered or set(firsts) <= set(names) else names


def _commented_header(comment: bytes, row: Row, delimiter: str, options: ReadOptions) -> Row | None:
    """`numpy.savetxt` and SNAP write the header as a comment. It counts where position alone would say less."""
    for _, names in split(comment, delimiter) if options.header is None and b'"' not in comment else ():
        is_usual = len(names) < 4 and all(map(looks_numeric, row[2:]))
        is_usual &= columns.ends(names, options, whole=True) == {"source": 0, "target": 1}
        is_prose = b"follow" in comment.lower() and not columns.ends(names, options)  # as in `# follower network`
        if not is_prose and len(names) == len(row) and header.names_columns(names, options) and not is_usual:
            return names
    return None


def _without_attribute_dicts(data: bytes, options: ReadOptions) -> tuple[bytes, str | None, list[str]]:
    """Rewrite NetworkX's `u v {'length': 2}` as `u v 2`. A missing weight is 1, as in NetworkX.

    Return the text, the attribute that gave the weights, and the warnings. `networkx.parse_edgelist` would evaluate
    each line as Python, which takes several times as long.
    """
    if re.match(rb"\s*\([^()\n]*\) \([^()\n]*\)", data):  # tuples as nodes
        data = re.sub(rb"(?m)^(\([^()\n]*\)) (\([^()\n]*\))", rb"\1\t\2", data).replace(b") {", b")\t{")
        data = re.sub(rb"\) (?=[-\d])", b")\t", data)
    if not (found := re.match(rb"\s*+[^\n{]+([ ,;|\t])\{(?:'[^'\n]*': [^\n]*)?\} *(?:\n|\Z)", data)):
        return data, None, []
    names = [name.decode() for name in dict.fromkeys(re.findall(rb"[{ ]'([^'\n]*)': ", data))]
    numeric = [rb"'" + re.escape(name.encode()) + rb"': (?:np\.\w+\()?" for name in names]
    at = columns.weight(names, options, lambda at: re.search(numeric[at] + rb"-?\d", data) is not None)
    refuse_directions(unused := [name for n, name in enumerate(names) if n != at], options)
    warnings = columns.unused_warnings("Edge attribute", unused, options)
    if at is None:
        return re.sub(rb"[ ,;|\t]\{[^\n]*\}", b"", data), None, warnings
    data = re.sub(rb"\{(?:[^\n]*?, )??" + numeric[at] + rb"([^,)}\n]*)[^\n]*\}", rb"\1", data)
    data, missing = re.subn(re.escape(found[1]) + rb"\{[^\n]*\}", found[1] + b"1", data)
    if missing and options.problem.formats.takes_direction:
        raise InputError(f"some edges ({missing:,}) have no {names[at]!r}, but others do")
    warnings += [f"Where {names[at]!r} is missing ({missing:,} times) it was read as 1."] * bool(missing)
    return data, names[at], warnings


def _check_snap_counts(source: Source, found: int, nodes: int, edges: int) -> None:
    """SNAP counts an undirected edge once, even in files that list it twice."""
    if found < edges:
        raise InputError(f"the header declares {edges:,} edges, but the file has {found:,}: it may be truncated")
    if found not in (edges, 2 * edges) or len(source.labels) != nodes:
        source.warnings.append(
            f"The header declares {nodes:,} nodes and {edges:,} edges, "
            f"but the file has {len(source.labels):,} and {found:,}."
        )
