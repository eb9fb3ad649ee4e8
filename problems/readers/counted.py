"""Lists under a header that counts their nodes and edges: DIMACS, PACE, Gset, qbsolv and Matrix Market."""

import re
from dataclasses import replace
from itertools import islice

import numpy as np

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import distinct, indices
from greedyq.problems.readers import numbers
from greedyq.problems.readers.delimited import SPACE, TextTable
from greedyq.problems.readers.matrices import from_matrix
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.quadratic import mirror, require_vartype
from greedyq.problems.readers.set_tables import SETS_IN_COLUMNS
from greedyq.problems.readers.text import blank_out, lines, without_comments
from greedyq.problems.source import Source, numbered


def read_dimacs(data: bytes, options: ReadOptions) -> Source:
    """Read a header `p kind nodes edges`, edge lines `e u v [weight]` and any node weights `n node weight`.

    PACE files leave out the `e`.
    """
    line, words, body = _header(without_comments(data, b"cC#%"))
    if len(words) != 4 or words[0].lower() != "p":
        raise InputError(f"line {line}: expected a header like `p edge 5 7`, not {quoted(' '.join(words))}")
    size, count = _sizes(line, words[2:], options)
    if words[1].lower() == "hs":
        return _hitting_set(body, size, count, options)
    weight_rows = None
    if re.search(rb"\n[ \t]*[nNvV][ \t]", b"\n" + body):
        weight_rows = TextTable(blank_out(body, rb"[ \t]*[^nNvV\s]"), line + 1, SPACE, 3, options.limits)
        body = blank_out(body, rb"[ \t]*[nNvV][ \t]")
    prefix = re.match(rb"\s*([A-Za-z]?)", body)[1].lower()  # type: ignore[index]
    if bad_line := prefix and re.search(rb"\n[ \t]*[^eEaApP\s]", b"\n" + body):
        number = line + 1 + body.count(b"\n", 0, bad_line.start())
        raise InputError(f"line {number}: expected an edge like `e 1 2`")
    source = _edges(body, line, size, options, skip=len(prefix))
    source.format = "pace" if words[1].lower() in ("td", "ds") else "dimacs"
    source.directed = True if prefix == b"a" else None
    if not _counts_both_ways(source, count):
        _check_count(count, len(source.edges), "edges")  # type: ignore[arg-type]
    if weight_rows is not None:
        _add_node_weights(source, weight_rows, options.problem.formats.default_node_weight)
    return source


def _counts_both_ways(source: Source, count: int) -> bool:
    """Whether the header and the lines differ only in that one of them has each edge in both directions."""
    edges, size = source.edges, len(source.declared)
    if edges is None or source.directed or not count or (2 * len(edges) != count and len(edges) != 2 * count):
        return False
    there, back = (edges[:, end].astype(np.int64) * size + edges[:, 1 - end] for end in (0, 1))
    listed_back = np.isin(there, back)
    if len(edges) > count:
        return bool(listed_back.all())
    # Half of a file seldom reaches every node.
    if listed_back.any() or len(distinct(edges)) < size:
        return False
    source.warnings.append(
        f"The header declares {count:,} edges, twice as many as the file has. It was taken to count both directions; "
        "if it does not, the file is truncated."
    )
    return True


def _add_node_weights(source: Source, rows: TextTable, missing: float) -> None:
    nodes, first = rows.node_numbers([1], len(source.declared))
    labels = nodes.ravel() + first
    if labels.min() < source.declared.start or labels.max() >= source.declared.stop:
        raise InputError("the `n` lines and the edges number the nodes differently, from 0 and from 1")
    if len(distinct(labels)) < len(labels):
        raise InputError("a node has two `n` lines, so its weight is not clear")
    if unweighted := len(source.declared) - len(labels):
        source.warnings.append(f"Nodes without an `n` line ({unweighted:,}) weigh {missing:g}.")
    source.add_declared(labels, missing)
    source.node_weights = np.full(len(source.labels), missing)
    source.node_weights[np.searchsorted(source.labels, labels)] = rows.numbers([2]).ravel()


def _hitting_set(body: bytes, size: int, count: int, options: ReadOptions) -> Source:
    """Read PACE's `p hs`, where each line lists vertices of which one must be chosen.

    As set cover, a vertex is a set, and the lines that name it are its elements.
    """
    if not options.problem.formats.takes_sets:
        raise InputError(f"this is a PACE hitting set file, which is for set_cover, not for {options.problem.name}")
    line_of, vertices = numbers.parse_lines(re.sub(rb"\n\s*\n", b"\n", body.strip()), "hyperedge")
    options.limits.check(size + count, len(vertices))
    _check_count(count, int(line_of.max(initial=-1)) + 1, "hyperedges")
    if (wrong := (vertices < 1) | (vertices > size) | (vertices % 1 != 0)).any():
        at = wrong.argmax()
        raise InputError(f"hyperedge {line_of[at] + 1}: vertex {vertices[at]:.15g} is not among 1 to {size:,}")
    members = indices(np.column_stack([vertices - 1, line_of]))
    return replace(Source.of_declared(range(1, size + 1), members, numbered(count, 1)), format="hitting_set")


def read_gset(data: bytes, options: ReadOptions) -> Source:
    """Read a header `nodes edges`, then edge lines `u v [weight]`."""
    line, words, body = _header(without_comments(data, b"#%"))
    if len(words) != 2:
        raise InputError(f"line {line}: a Gset header is `nodes edges`, not {quoted(' '.join(words))}")
    size, count = _sizes(line, words, options)
    source = replace(_edges(body, line, size, options, count), format="gset")
    if options.problem.name == "qubo" and mirror(source):
        source.warnings.append(
            "The file was read as one triangle of a symmetric matrix, as in the Biq Mac Library, so each entry off the "
            "diagonal counts twice. To count each line once, remove the first line."
        )
    return source


def read_qbsolv(data: bytes, options: ReadOptions) -> Source:
    """Read a header `p qubo topology variables diagonals couplers`, then lines `i j value` that count from 0."""
    require_vartype("BINARY", "a qbsolv file", options)
    line, words, body = _header(without_comments(data, b"cC#%"))
    if len(words) != 6 or " ".join(words[:2]).lower() != "p qubo":
        raise InputError(f"line {line}: expected a header like `p qubo 0 4 4 6`, not {quoted(' '.join(words))}")
    size, diagonals, couplers = _sizes(line, words[3:], options)
    rows = TextTable(body, line + 1, SPACE, 3, options.limits)
    ends = rows.numbers([0, 1])
    if (wrong := ((ends < 0) | (ends >= size) | (ends % 1 != 0)).any(axis=1)).any():
        raise InputError(f"{rows.place(int(wrong.argmax()))}: the header's variables are 0 to {size - 1:,}")
    _check_count(diagonals, int((ends[:, 0] == ends[:, 1]).sum()), "nodes")
    _check_count(couplers, len(ends) - diagonals, "couplers")
    return replace(Source.of_declared(range(size), indices(ends)), weights=rows.numbers([2]).ravel(), format="qbsolv")


def read_matrix_market(data: bytes, options: ReadOptions) -> Source:
    """Read a sparse matrix as an edge list, and a dense one as a matrix."""
    banner = next(lines(data))[2].lower().split()
    if len(banner) != 5 or banner[2] not in ("coordinate", "array"):
        raise InputError("line 1: expected a banner like `%%MatrixMarket matrix coordinate real symmetric`")
    if banner[3] == "complex" or banner[4] not in ("general", "symmetric"):
        raise InputError(f"line 1: a {quoted(' '.join(banner[3:]))} matrix is not a graph")
    line, words, body = _header(without_comments(data, b"%"))
    if options.problem.formats.takes_sets and banner[2::2] == ["coordinate", "general"] and len(words) == 3:
        return _sparse_sets(body, line, words, options)
    if len(words) != (3 if banner[2] == "coordinate" else 2) or words[0] != words[1]:
        raise InputError(f"line {line}: expected the size of a square matrix, not {quoted(' '.join(words))}")
    if banner[2] == "coordinate":
        size, count = _sizes(line, words[1:], options)
        directed = False if banner[4] == "symmetric" else None
        source = replace(_edges(body, line, size, options, count), directed=directed, format="matrix_market")
        if banner[4] == "symmetric" and options.problem.formats.takes_terms:
            mirror(source)
        elif banner[4] == "general" and options.problem.formats.takes_probabilities:
            source.directed = True
        return source

    size = numbers.count(words[0], f"line {line}: the size")
    options.limits.check_matrix(size)
    values = TextTable(body, line + 1, SPACE, 1, options.limits).numbers([0]).ravel()
    _check_count(size * size if banner[4] == "general" else size * (size + 1) // 2, len(values), "entries")
    if banner[4] == "general":
        matrix = values.reshape(size, size).T.copy()
    else:
        matrix, (rows, columns) = np.empty((size, size)), np.triu_indices(size)
        matrix[rows, columns] = matrix[columns, rows] = values
    return replace(from_matrix(matrix, numbered(size, 1), options), format="matrix_market")


def _sparse_sets(body: bytes, line: int, words: list[str], options: ReadOptions) -> Source:
    """Read a sparse matrix of 0 and 1 whose columns are sets, as in the integer program, unless `sets_in` differs."""
    rows, count = _sizes(line, words[::2], options)
    columns, _ = _sizes(line, words[1:], options)
    entries = _edges(body, line, max(rows, columns), options, count)
    cells = entries.labels[entries.edges] - 1
    values = np.ones(count) if entries.weights is None else entries.weights
    if entries.warnings or (cells >= (rows, columns)).any() or not np.isin(values, (0, 1)).all():
        raise InputError(f"a matrix of sets and elements holds only 0 and 1, within its {rows:,} by {columns:,} cells")
    order = [0, 1] if options.sets_in == "rows" else [1, 0]
    sets, elements = np.array([rows, columns])[order]
    options.limits.check_declared(elements, count, "elements")
    source = Source.of_declared(range(1, sets + 1), indices(cells[values == 1][:, order]), numbered(elements, 1))
    return replace(source, format="matrix_market", warnings=[] if options.sets_in else [SETS_IN_COLUMNS])


def _header(data: bytes) -> tuple[int, list[str], bytes]:
    """Return the number and the words of the first non-blank line, and the bytes after it."""
    for line, offset, text in islice(lines(data), 1):
        return line, text.split(), data[offset + len(text.encode()) + 1 :]
    raise InputError("the file is empty apart from comments")


def _sizes(line: int, words: list[str], options: ReadOptions) -> list[int]:
    """Parse the number of nodes, and then of each kind of edge."""
    counts = [numbers.count(word, f"line {line}: each count in the header") for word in words]
    options.limits.check(counts[0], sum(counts[1:]))
    return counts


def _edges(body: bytes, line: int, size: int, options: ReadOptions, count: int | None = None, skip: int = 0) -> Source:
    """Read the edges from the lines after header line `line`, ignoring `skip` words of each."""
    weighted = any(len(text.split()) > skip + 2 for _, _, text in islice(lines(body), 1))
    rows = TextTable(body, line + 1, SPACE, skip + 2 + weighted, options.limits, text=range(skip))
    if count is not None:
        _check_count(count, len(rows), "edges")
    edges, first = rows.node_numbers([skip, skip + 1], size)
    source = Source.of_declared(range(first, first + size), edges)
    source.weights = rows.numbers([skip + 2]).ravel() if weighted else None
    if first == 0:
        source.warnings.append(f"The file names a node 0, so its nodes are numbered from 0 to {size - 1:,}.")
    return source


def _check_count(declared: int, found: int, noun: str) -> None:
    if found != declared:
        hint = ": it may be truncated" if found < declared else ""
        raise InputError(f"the header declares {declared:,} {noun}, but the file has {found:,}{hint}")
