"""Reads a table from text: CSV, TSV, and the edge lists of SNAP and NetworkX."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from greedyq.problems.errors import InputError
from greedyq.problems.readers import columns, header, statements
from greedyq.problems.readers.delimited import SPACE, TextTable, split
from greedyq.problems.readers.directions import refuse_directions
from greedyq.problems.readers.numbers import is_entry, looks_numeric
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.table import SAMPLE_ROWS, Row
from greedyq.problems.readers.tables import interpret
from greedyq.problems.readers.text import lines
from greedyq.problems.source import Source

_DELIMITERS = ("\t", ";", ",", "|", SPACE)
_SNAP_COUNTS = re.compile(rb"# *Nodes: *(?P<nodes>\d{1,18})\s+Edges: *(?P<edges>\d{1,18})")
_KONECT_COUNTS = re.compile(rb"% *a?sym\b[^\n]*\n% *(?P<edges>\d{1,18}) (?P<nodes>\d{1,18})\b")
_ROW_OF_NUMBERS = re.compile(r"[#%\d ]++[^\W\d][^,;\t|:]*+([,;\t|]-?[\d.]++)++$")  # a name, then numbers
_RULE = rb"[+|: ]*+---[-+|:, \t]*+"
_ROW_COUNT = rb"\(\d+ rows?(?: affected)?\)|\d+ rows? in set[^\n]*"
_KINDS = {"edges": "edge_list", "points": "points", "a matrix": "matrix", "sets": "sets"}


class _Head(NamedTuple):
    """The first rows of a file, split by one delimiter."""

    delimiter: str
    first_lines: list[int]  # the line on which each row starts
    rows: list[Row]  # without trailing empty cells
    widths: list[int]  # cells in each row, including trailing empty ones


def read_table(data: bytes, options: ReadOptions, delimiter: str | None = None) -> Source:
    declared = _SNAP_COUNTS.search(data, 0, 2000) or _KONECT_COUNTS.match(data)
    comments = re.match(rb"(?:\s*[#%] ++([^\n]*+)\n)*", data[:65536])
    data, weight, warnings = _without_attribute_dicts(_without_decoration(_without_top_comments(data)), options)
    if weight:
        options = replace(options, columns={role: name for role, name in options.columns.items() if role != "weight"})
    marked, data = data, _without_comments(data, lambda _: False)
    head = _best_head(data, delimiter or ("\t" if options.format == "tsv" else None), options)
    first, has_header = header.find_start(head.rows, head.delimiter == SPACE, options)
    if len(data) < len(marked) and head.delimiter != SPACE:
        is_row = partial(_is_row, head.delimiter, head.widths[first] if has_header else 0, options)
        if len(with_rows := _without_comments(marked, is_row)) > len(data):
            data, head = with_rows, _best_head(with_rows, head.delimiter, options)
            first, has_header = header.find_start(head.rows, False, options)
            warnings.append("Lines that start with # or %, but have the table's fields, were read as rows.")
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


def _refuse_rows_in_title(head: _Head, first: int, has_header: bool, width: int, source: Source) -> None:
    """A line above the table that has about its fields, and one of its labels, may be one of its rows."""
    labels = set(source.labels) if source.labels.dtype == object else set()
    for line, row in zip(head.first_lines[:first], head.rows, strict=False):
        fits = len(row) == width if has_header else 1 < len(row) <= width + 1
        if fits and labels.intersection(row):
            raise InputError(
                f"line {line} could be a title or a row: start a title with `# `, give each row the same fields, "
                "and if the table has no header, set header=false"
            )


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
    delimited = [head for head in heads if sum(width > 1 for width in head.widths[-5:]) > len(head.rows[-5:]) / 2]
    ranks = {head.delimiter: _rank(head, options) for head in delimited}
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


def _rank(head: _Head, options: ReadOptions) -> tuple[bool, int, bool]:
    """Lowest for the delimiter of the header, which splits an earlier line than one within the cells does.

    Returns whether it gives no known header over rows of one width, the line where its table starts, and whether the
    rows differ in width.
    """
    start = None
    for at, (line, row) in enumerate(zip(head.first_lines[: header.MAX_TITLE_ROWS], head.rows, strict=False)):
        is_ragged = len(set(head.widths[at:])) > 1
        holds_other = any(mark in cell for cell in row for mark in _DELIMITERS[: _DELIMITERS.index(head.delimiter)])
        is_named = min(head.widths[at : at + 2]) > 1 and not holds_other and header.names_columns(row, options)
        if is_named and not is_ragged and (at + 1 < len(head.rows) or not at):
            return False, line, False
        if start is None and (is_named or min(head.widths[at : at + 4]) > 1):
            start = True, line, is_ragged
    return start or (True, head.first_lines[-1] + head.widths.count(1), True)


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
    """`numpy.savetxt` and SNAP write the header as a comment. It counts where position alone would say less."""
    for _, names in split(comment, delimiter) if options.header is None and b'"' not in comment else ():
        is_usual = len(names) < 4 and all(map(looks_numeric, row[2:]))
        is_usual &= columns.ends(names, options, whole=True) == {"source": 0, "target": 1}
        is_prose = b"follow" in comment.lower() and not columns.ends(names, options)  # as in `# follower network`
        if not is_prose and len(names) == len(row) and header.names_columns(names, options) and not is_usual:
            return names
    return None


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


def _is_row(delimiter: str, header_width: int, options: ReadOptions, line: bytes) -> bool:
    """Whether a line that starts like a comment has the header's fields, or else a name and then numbers."""
    width = len(next(split(line, delimiter))[1])
    if width > 1 and _ROW_OF_NUMBERS.match(line.decode()):
        return True
    return 1 < header_width == width or (options.problem.formats.takes_sets and 1 < header_width < width)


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
