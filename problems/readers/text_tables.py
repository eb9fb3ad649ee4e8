"""Reads a table from text: CSV, TSV, and the edge lists of SNAP and NetworkX."""

import re
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from greedyq.problems.errors import InputError
from greedyq.problems.readers import columns, header
from greedyq.problems.readers.delimited import SPACE, TextTable, split
from greedyq.problems.readers.numbers import is_entry, looks_numeric
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.table import SAMPLE_ROWS, Row
from greedyq.problems.readers.tables import interpret
from greedyq.problems.readers.text import blank_out, lines
from greedyq.problems.source import Source

_DELIMITERS = ("\t", ";", ",", "|", SPACE)
_SNAP_COUNTS = re.compile(rb"# *Nodes: *(\d{1,18})\s+Edges: *(\d{1,18})")
_KINDS = {"edges": "edge_list", "points": "points", "a matrix": "matrix", "sets": "sets"}


class _Head(NamedTuple):
    """The first rows of a file, split by one delimiter."""

    delimiter: str
    first_lines: list[int]  # the line on which each row starts
    rows: list[Row]  # without trailing empty cells
    widths: list[int]  # cells in each row, including trailing empty ones


def read_table(data: bytes, options: ReadOptions, delimiter: str | None = None) -> Source:
    declared = _SNAP_COUNTS.search(data, 0, 2000)
    comments = re.match(rb"(?:\s*[#%] ++([^\n]*+)\n)*", data[:65536])
    data = _without_decoration(_without_comments(data))
    data, weight, warnings = _without_attribute_dicts(data, options)
    if weight:
        options = replace(options, columns={role: name for role, name in options.columns.items() if role != "weight"})
    head = _best_head(data, delimiter or ("\t" if options.format == "tsv" else None), options)
    first, has_header = header.find_start(head.rows, head.delimiter == SPACE, options)
    names = _with_corner(head.rows[first], head.rows[first + 1 :], head.delimiter) if has_header else None
    if names is None and comments and comments[1]:
        names = _commented_header(comments[1], head.rows[first], head.delimiter, options)
    if has_header and (single := _without_repeated_header(data, head.first_lines[first])) is not data:
        data, head = single, _best_head(single, head.delimiter, options)
        warnings.append("Rows that repeat the header were left out.")
    table = _parse(data, head, first + has_header, names, options)

    count = head.rows[0][0] if first == 1 and len(head.rows[0]) == 1 else ""
    if count == str(len(table)) and table.width == 3 and options.problem.formats.takes_places and not names:
        # The first line counts the places, which settles `id x y`.
        numbered = [int(cell) if cell.isdecimal() else -1 for cell in table.sampled(0)]
        is_matrix = [row[at] for at, row in enumerate(table.sample[:3])] == ["0"] * len(table.sample)
        if numbered == list(range(numbered[0], numbered[0] + len(numbered))) and not is_matrix:
            options = replace(options, format=options.format if options.kind else "points")
    source = interpret(table, options)
    if first and count not in (str(len(table)), str(len(source.labels))):
        warnings.append(f"The text above line {head.first_lines[first]} was read as a title.")
    spaced = head.delimiter == SPACE or (head.delimiter == "\t" and not names)
    source.format = _KINDS[source.kind] if spaced else "tsv" if head.delimiter == "\t" else "csv"
    source.warnings += warnings
    source.columns |= {"weight": weight} if weight else {}
    if spaced and source.labels.dtype == object and any(label.startswith("#") for label in source.labels):
        source.warnings.append("Words that start with # were read as labels. A comment needs a space after the #.")
    if declared and source.edges is not None:
        _check_snap_counts(source, len(table), int(declared[1]), int(declared[2]))
    return source


def _head(data: bytes, delimiter: str) -> _Head | None:
    if delimiter != SPACE and delimiter.encode() not in data[:100_000]:
        return None
    head = _Head(delimiter, [], [], [])
    try:
        for first, cells in islice(split(data, delimiter), SAMPLE_ROWS):
            head.first_lines.append(first)
            head.widths.append(len(cells))
            head.rows.append(cells[: max(at for at, cell in enumerate(cells) if cell) + 1])
    except InputError:
        return None
    return head if head.rows else None


def _best_head(data: bytes, delimiter: str | None, options: ReadOptions) -> _Head:
    """Split the first rows by `delimiter`, or else by the one that the file appears to use."""
    for _, _, text in islice(lines(data), SAMPLE_ROWS):
        options.limits.check_cells(1, max(map(text.count, delimiter or _DELIMITERS[:-1])), 0)
    heads = [head for candidate in ([delimiter] if delimiter else _DELIMITERS) if (head := _head(data, candidate))]
    if not heads:
        raise InputError("the file is empty apart from comments, or its first lines are not rows of a table")
    # Spaces are the last resort: they split titles and names as well.
    delimited = [head for head in heads if sum(width > 1 for width in head.widths[-5:]) > len(head.rows[-5:]) / 2]
    # Where one delimiter gives a header, another may only separate the items of a list within a cell.
    for head in delimited:
        if head.delimiter != SPACE and len(set(head.widths)) == 1 and header.names_columns(head.rows[0], options):
            return head
    head = (delimited or heads[-1:])[0]
    if head.delimiter == "," and all(re.fullmatch(r"\S+ +\S+ +-?\d+", row[0]) for row in head.rows if len(row) > 1):
        return heads[-1]  # the comma is a decimal mark, as in `u v 1,5`
    if head.delimiter == "\t" and all(cell.isdigit() for row in head.rows for cell in row):
        return heads[-1]  # SNAP's files mix tabs and spaces
    return head


def _parse(data: bytes, head: _Head, first: int, names: Row | None, options: ReadOptions) -> TextTable:
    """Parse the rows from `head.rows[first]` on."""
    if not (rows := head.rows[first:]):
        raise InputError("the table has a header but no rows: it is empty")
    line = head.first_lines[first]
    body = b"".join(data.split(b"\n", line - 1)[line - 1 :])
    filled, lengths = len(names or rows[0]), list(map(len, rows))
    is_square = len(rows) > 3 and min(max(lengths), SAMPLE_ROWS) - len(rows) in (0, 1)
    # The rows of sets differ in length, and those of a triangle grow. A matrix's first row may end in blanks.
    if options.problem.formats.takes_sets or (not names and lengths == list(range(filled, filled + len(rows)))):
        filled = max(filled, *(len(cells) - (not cells[-1]) for _, cells in split(body, head.delimiter)))
    elif not names and is_square and all(map(is_entry, rows[0][1:])):
        filled = max(lengths)
    elif names and all(filled < len(row) <= head.widths[first - 1] and not is_entry(row[-1]) for row in rows):
        filled = max(lengths)  # a last column of text whose name is blank
    # Rows may end in empty cells beyond those.
    padded = (width for width, length in zip(head.widths[first:], lengths, strict=True) if length <= filled)
    width = max([filled, *padded])
    text = {at for row in rows[:20] for at, cell in enumerate(row[:width]) if not looks_numeric(cell)}
    table = TextTable(body, line, head.delimiter, width, options.limits, list(text))
    for column in range(filled, width):
        if not (blank := table.blanks(column)).all():
            raise InputError(f"{table.place(int(blank.argmin()))}: more fields than the {filled} expected")
    # A blank last column still counts in a matrix whose diagonal, or one triangle, is blank.
    table.keep_columns(filled + (not names and filled < width == len(table) and width > 3))
    table.header = names and names + [""] * (filled - len(names))
    return table


def _with_corner(names: Row, rows: list[Row], delimiter: str) -> Row:
    """R's `write.table` and a printed DataFrame leave out the cell above the row names."""
    if len(rows) < 2 or not names[0] or max(map(len, rows)) != len(names) + 1:
        return names
    firsts = [row[0] for row in rows]
    counts = [str(number) for number in range(len(rows) + 1)]
    numbered = delimiter in (SPACE, "\t") and firsts in (counts[:-1], counts[1:])
    return ["", *names] if numbered or set(firsts) <= set(names) else names


def _commented_header(comment: bytes, row: Row, delimiter: str, options: ReadOptions) -> Row | None:
    """`numpy.savetxt` writes its header as a comment. Only coordinates depend on it: edges are read by position."""
    for _, names in split(comment, delimiter) if options.header is None and b'"' not in comment else ():
        if len(names) == len(row) and not columns.ends(names, options) and columns.coordinates(names, options):
            return names
    return None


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


def _without_decoration(data: bytes) -> bytes:
    """Remove the rule under a Markdown table's header, and the brackets of rows that are printed tuples."""
    if re.match(rb"\s*\|", data):
        return re.sub(rb"(?m)^ *\|(?: *:?-{3,}:? *\|)+ *$|^ *\||\| *$", b"", data)
    if re.fullmatch(rb"(?:\s*+\([^()\n]*+\),? *+(?:\n|\Z))++\s*", data):
        return re.sub(rb"\(|\),?", b"", re.sub(rb"(?<=[( ,])'([^'\"\n]*)'(?= *[,)])", rb'"\1"', data))
    return data


def _without_repeated_header(data: bytes, line: int) -> bytes:
    """Blank the copies of the header that joining files leaves. Returns `data` itself if there are none."""
    head = re.match(rb"(?:[^\n]*\n){%d}([^\n]*)" % (line - 1), data)
    if head is None or data.find(copy := b"\n" + head[1] + b"\n", head.end()) < 0:
        return data
    return head[0] + data[head.end() :].replace(copy, b"\n\n")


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
    warnings = columns.unused_warnings("Edge attribute", [name for n, name in enumerate(names) if n != at], options)
    if at is None:
        return re.sub(rb"[ ,;|\t]\{[^\n]*\}", b"", data), None, warnings
    data = re.sub(rb"\{(?:[^\n]*?, )??" + numeric[at] + rb"([^,)}\n]*)[^\n]*\}", rb"\1", data)
    data, missing = re.subn(re.escape(found[1]) + rb"\{[^\n]*\}", found[1] + b"1", data)
    if missing and options.problem.formats.takes_probabilities:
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
