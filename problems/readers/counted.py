"""Edge lists under a header that counts their nodes and edges: DIMACS, PACE, Gset and Matrix Market."""

import re
from itertools import islice

import numpy as np

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.readers import numbers
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.rows import SPACE, Rows
from greedyq.problems.readers.text import blank_out, lines
from greedyq.problems.source import Source, numbered


def read_dimacs(data: bytes, options: ReadOptions) -> Source:
    """Read a header `p kind nodes edges`, edge lines `e u v [weight]` and any node weights `n node weight`.

    PACE files leave out the `e`.
    """
    line, words, body = _header(blank_out(data, rb"[ \t]*[cC#%]"))
    if len(words) != 4 or words[0].lower() != "p":
        raise InputError(f"line {line}: expected a header like `p edge 5 7`, not {quoted(' '.join(words))}")
    size, count = _sizes(line, words[2:], options)
    source = Source(numbered(size, 1))
    if re.search(rb"\n[ \t]*[nNvV][ \t]", b"\n" + body):
        weight_rows = Rows(blank_out(body, rb"[ \t]*[^nNvV\s]"), line + 1, SPACE, 3, options.limits)
        nodes = weight_rows.node_numbers([1], size).ravel()
        if len(np.unique(nodes)) < len(nodes):
            raise InputError("a node has two `n` lines, so its weight is not clear")
        if len(nodes) < size:
            source.warnings.append(f"Nodes without an `n` line ({size - len(nodes):,}) weigh 1.")
        source.node_weights = np.ones(size)
        source.node_weights[nodes] = weight_rows.numbers([2]).ravel()
        body = blank_out(body, rb"[ \t]*[nNvV][ \t]")
    has_prefix = re.match(rb"\s*[A-Za-z]", body) is not None
    if bad_line := has_prefix and re.search(rb"\n[ \t]*[^eEaApP\s]", b"\n" + body):
        number = line + 1 + body.count(b"\n", 0, bad_line.start())
        raise InputError(f"line {number}: expected an edge like `e 1 2`")
    source.format = "pace" if words[1].lower() == "td" else "dimacs"
    return _with_edges(source, body, line, count, options, skip=int(has_prefix))


def read_gset(data: bytes, options: ReadOptions) -> Source:
    """Read a header `nodes edges`, then edge lines `u v [weight]`."""
    line, words, body = _header(blank_out(data, rb"[ \t]*[#%]"))
    if len(words) != 2:
        raise InputError(f"line {line}: a Gset header is `nodes edges`, not {quoted(' '.join(words))}")
    size, count = _sizes(line, words, options)
    return _with_edges(Source(numbered(size, 1), format="gset"), body, line, count, options)


def read_matrix_market(data: bytes, options: ReadOptions) -> Source:
    """Read a sparse matrix as an edge list, and a dense one as a cost matrix."""
    banner = next(lines(data))[2].lower().split()
    if len(banner) != 5 or banner[2] not in ("coordinate", "array"):
        raise InputError("line 1: expected a banner like `%%MatrixMarket matrix coordinate real symmetric`")
    if banner[3] == "complex" or banner[4] not in ("general", "symmetric"):
        raise InputError(f"line 1: a {quoted(' '.join(banner[3:]))} matrix is not a graph")
    line, words, body = _header(blank_out(data, rb"[ \t]*%"))
    if len(words) != (3 if banner[2] == "coordinate" else 2) or words[0] != words[1]:
        raise InputError(f"line {line}: expected the size of a square matrix, not {quoted(' '.join(words))}")
    if banner[2] == "coordinate":
        size, count = _sizes(line, words[1:], options)
        return _with_edges(Source(numbered(size, 1), format="matrix_market"), body, line, count, options)

    size = numbers.count(words[0], f"line {line}: the size")
    options.limits.check_matrix(size)
    values = Rows(body, line + 1, SPACE, 1, options.limits).numbers([0]).ravel()
    _check_count(size * size if banner[4] == "general" else size * (size + 1) // 2, len(values), "entries")
    if banner[4] == "general":
        matrix = values.reshape(size, size).T.copy()
    else:
        matrix, (rows, columns) = np.empty((size, size)), np.triu_indices(size)
        matrix[rows, columns] = matrix[columns, rows] = values
    return Source(numbered(size, 1), matrix=matrix, format="matrix_market")


def _header(data: bytes) -> tuple[int, list[str], bytes]:
    """Return the number and the words of the first non-blank line, and the bytes after it."""
    for line, offset, text in islice(lines(data), 1):
        return line, text.split(), data[offset + len(text.encode()) + 1 :]
    raise InputError("the file is empty apart from comments")


def _sizes(line: int, words: list[str], options: ReadOptions) -> tuple[int, int]:
    size, count = (numbers.count(word, f"line {line}: each count in the header") for word in words)
    options.limits.check(size, count)
    return size, count


def _with_edges(source: Source, body: bytes, line: int, count: int, options: ReadOptions, skip: int = 0) -> Source:
    """Read `count` edges into `source` from the lines after header line `line`, ignoring `skip` words of each."""
    weighted = any(len(text.split()) > skip + 2 for _, _, text in islice(lines(body), 1))
    rows = Rows(body, line + 1, SPACE, skip + 2 + weighted, options.limits)
    _check_count(count, len(rows), "edges")
    source.edges = rows.node_numbers([skip, skip + 1], len(source.labels))
    source.weights = rows.numbers([skip + 2]).ravel() if weighted else None
    return source


def _check_count(declared: int, found: int, noun: str) -> None:
    if found != declared:
        hint = ": it may be truncated" if found < declared else ""
        raise InputError(f"the header declares {declared:,} {noun}, but the file has {found:,}{hint}")
