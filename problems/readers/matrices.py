"""A square table: the costs between cities, a graph's adjacency matrix, or the terms of a quadratic model."""

import re
from collections.abc import Iterable
from functools import partial

import numpy as np

from greedyq.problems.errors import AmbiguousError, InputError, quoted
from greedyq.problems.formats import wrong_problem
from greedyq.problems.kernels.arrays import Reals, indices
from greedyq.problems.readers import columns
from greedyq.problems.readers.labels import distinct_labels, folded
from greedyq.problems.readers.numbers import NO_ENTRY, TICKS, is_entry
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.table import Table
from greedyq.problems.source import Labels, Source, numbered


def read(table: Table, options: ReadOptions, labelled_only: bool) -> Source | None:
    """Read the table as a matrix, or return None if it is not one.

    A matrix is told by row labels that repeat its column names or, unless `labelled_only`, by being square with one
    value down its diagonal.
    """
    warnings: list[str] = []
    if table.header is None and options.header is None:
        is_header = (
            _numbers_columns(table) if options.problem.formats.takes_terms else _starts_with_ids(table, warnings)
        )
        table = table.part(range(1, len(table)), table.width, table.sample[0]) if is_header else table
    label = _label_column(table)
    if label is None and labelled_only:
        return None
    if (source := _by_shape(table, options) if label is None else _by_labels(table, label, options)) is None:
        return None
    source.warnings[:0] = warnings
    weights = source.weights
    if weights is not None and not options.problem.formats.takes_edge_weights and options.kind is None:
        size = len(source.labels)
        if size > 3 and len(weights) >= size * (size - 1) // 2 and len(set(weights.tolist())) > 2:
            message = wrong_problem(options.problem.name, options.problem.formats, "a matrix")
            raise InputError(f"{message}; if it is an adjacency matrix, set format=matrix")
    return source


def from_matrix(matrix: Reals, labels: Labels, options: ReadOptions) -> Source:
    """Keep the costs for a problem on places. Otherwise each entry that is finite and not 0 is an edge."""
    if options.problem.formats.takes_places:
        return Source(labels, matrix=matrix)
    if options.problem.formats.takes_terms:
        return _terms_of(matrix, labels)
    matrix = np.where(np.isfinite(matrix), matrix, 0)
    symmetric = (matrix == matrix.T).all()
    ends = np.nonzero(np.triu(matrix) if symmetric else matrix)
    directed = not symmetric if options.problem.formats.takes_probabilities else None
    return Source(labels, indices(np.column_stack(ends)), matrix[ends], directed=directed)


def _terms_of(matrix: Reals, labels: Labels) -> Source:
    """Each entry is a term. An empty one is NaN, and an upper triangle may have been typed at the left."""
    if np.isinf(matrix).any():
        row, column = (quoted(labels.item(at)) for at in np.argwhere(np.isinf(matrix))[0])
        raise InputError(f"the matrix's entry in row {row}, column {column} is infinite; use a large penalty instead")
    filled = ~np.isnan(matrix)
    if len(matrix) > 1 and (filled == np.tri(len(matrix), dtype=np.bool_)[::-1]).all():
        entries, matrix = matrix[filled], np.zeros_like(matrix)
        matrix[np.triu_indices(len(matrix))] = entries
    ends = np.nonzero(np.nan_to_num(matrix))
    return Source(labels, indices(np.column_stack(ends)), matrix[ends])


def unfolded(rows: Reals) -> Reals | None:
    """Return the matrix whose one triangle is typed at the left of `rows`, or None if they are not such a triangle.

    `rows` is square, with NaN in its empty cells. A diagonal is all 0, or all one value above the costs. If the
    triangle has none, the matrix is one larger.
    """
    size, filled = len(rows), ~np.isnan(rows)
    lower = np.tri(size, dtype=np.bool_)
    if size < 3 or not ((is_lower := (filled == lower).all()) or (filled == lower[::-1]).all()):
        return None
    edge = rows.diagonal() if is_lower else rows[:, 0]
    extra = int((edge != 0).any() and not (np.count_nonzero(rows >= edge[0]) == size and (edge == edge[0]).all()))
    matrix = np.full((size + extra,) * 2, np.nan)
    matrix[np.tril_indices(len(matrix), -extra) if is_lower else np.triu_indices(len(matrix), extra)] = rows[filled]
    return matrix


def _entries(table: Table, cities: list[int], options: ReadOptions, order: Iterable[int] | None = None) -> Reals:
    """Parse the columns `cities`. The diagonal may hold any word. `order` has its column in each row."""
    options.limits.check_matrix(len(cities))
    if len(table) != len(cities):
        raise InputError(f"the matrix has {len(cities):,} columns but {len(table):,} rows: it may be truncated")
    diagonal = (row[cities[at]] for row, at in zip(table.sample, order or range(len(cities)), strict=False))
    words = {cell.casefold(): np.nan for cell in diagonal if not is_entry(cell)} | NO_ENTRY
    if options.problem.formats.takes_terms:
        words = {"": np.nan}
    elif not options.problem.formats.takes_places:
        words |= {word: value for word, value in TICKS.items() if value or word not in NO_ENTRY}
    entries = table.numbers(cities, options.decimal, words)
    if np.isnan(entries[:-1, -1]).any() or np.isnan(entries[-1, -2:]).all():
        _refuse_short_row(table, cities[-1] + 1)
    return entries


def _refuse_short_row(table: Table, width: int) -> None:
    """An empty cell means no way, but a row that ends early is damaged, unless all the rows form a triangle."""
    counts = np.array(table.cell_counts())
    short = np.append(counts[:-1] < width, counts[-1] < width - 1)  # the last row's last cell is on the diagonal
    if short.any() and set(np.diff(counts)) not in ({1}, {-1}):
        row = int(short.argmax())
        raise InputError(
            f"{table.place(row)}: the matrix's row has {counts[row]} cells, not {width}: it may be truncated"
        )


def _matching(names: list[str]) -> list[str]:
    """Reduce names to what survives R's `read.csv`, which turns `New York` into New.York, and 7 into X7."""
    return [re.sub(r"^x(?=\d)|[\W_]", "", name) or name for name in folded(names)]


def _label_column(table: Table) -> int | None:
    """Return the column in which most rows, and at least two, repeat a different name from the header."""
    if table.header is None or table.width < 3 or len(table) > 2 * table.width:
        return None
    keys = _matching(table.header)
    # pandas also numbers both the rows and the columns of two or three edges, whose diagonal holds anything.
    if (
        keys[1] == "0"
        and len(table) < table.width <= 4
        and len({row[at + 1] for at, row in enumerate(table.sample)}) > 1
    ):
        return None
    for at in range(table.width):
        # Costs may equal numeric ids by chance. Ids are in a first column that the square leaves over.
        if table.is_numeric(at) and (at or table.width <= len(table)):
            continue
        cells = set(_matching(table.sampled(at))) - {""}
        shared = [other for other, key in enumerate(keys) if other != at and key in cells]
        hold_entries = all(2 * sum(map(is_entry, table.sampled(other))) >= len(table.sample) for other in shared[:5])
        all_match = len(shared) == len(table) == table.width - 1 > 2  # then a cell such as `2 km` must be an error
        if all_match or (len(shared) >= 2 and 2 * len(shared) > len(table.sample) and hold_entries):
            return at
    return None


def _by_labels(table: Table, label: int, options: ReadOptions) -> Source:
    """Match each row to its column by name: exactly if possible, and otherwise as `_matching` spells them."""
    row_labels = distinct_labels(table.labels([label]).ravel(), table.place)
    row_names = list(map(str, row_labels.tolist()))
    row_keys, keys = _matching(row_names), _matching(table.header or [])
    known = set(row_keys)
    # Any other column of numbers is a city whose row is missing.
    cities = [
        at
        for at, name in enumerate(table.names)
        if at != label and (keys[at] in known or (keys[at] and table.is_numeric(at) and not columns.is_limit(name)))
    ]
    exact = {table.names[at]: column for column, at in enumerate(cities)}
    alike = {keys[at]: column for column, at in enumerate(cities)}
    order: dict[int, None] = {}
    for row, (name, key) in enumerate(zip(row_names, row_keys, strict=True)):
        if (column := exact.get(name, alike.get(key))) is None or column in order:
            raise InputError(f"{table.place(row)}: the matrix has no column of its own for {quoted(name)}")
        order[column] = None
    rank = np.argsort(list(order))
    entries = _entries(table, cities, options, order)[rank]
    matrix = None if options.problem.formats.takes_terms else unfolded(entries)
    if matrix is not None and len(matrix) == len(entries):
        entries = matrix
    is_turned = options.problem.formats.takes_direction and columns.names_target_first(table.names[label])
    if is_turned and options.directed is None and (entries > entries.T).any():
        raise InputError(
            f"{quoted(table.names[label])} may say that each row is where its edges end: transpose the matrix, "
            "or if they run from the rows to the columns, set directed=true"
        )
    source = from_matrix(entries, row_labels[rank], options)
    own = table.unused([label, *cities])
    source.attributes = {table.distinct_names[at]: table.values(at)[rank] for at in own}
    source.cells = partial(table.cells, own, source.labels[np.argsort(rank)])
    source.warnings += columns.unused_warnings("Column", source.attributes, options)
    source.columns = {"label": table.names[label]} if "label" in options.columns else {}
    return source


def _by_shape(table: Table, options: ReadOptions) -> Source | None:
    """Read a matrix that has names on one side only, on neither, or on both sides in different words."""
    has_labels, has_terms = table.width == len(table) + 1, options.problem.formats.takes_terms
    cities, size = list(range(has_labels, table.width)), len(table)
    if options.kind is None:
        cells = (cell for row in table.sample[:20] for cell in row[has_labels:])
        if len(cities) != size or size < (2 if has_terms else 3) or not all(map(is_entry, cells)):
            _refuse_near_matrix(table, options)
            return None
    elif len(cities) != size and not table.is_numeric(0):
        cities = cities[1:]
    entries = _entries(table, cities, options)
    named, matrix = has_labels or table.header is not None, unfolded(entries)
    if has_terms:
        if options.kind is None and not _is_matrix_of_terms(table, entries):
            return None
    elif matrix is not None and (len(matrix) == size or not named):
        entries = matrix
    elif options.kind is None and not _looks_like_matrix(entries, named, options):
        return None
    labels = numbered(len(entries), 0)
    if has_labels:
        labels = distinct_labels(table.labels([0]).ravel(), table.place)
    elif table.header:
        labels = distinct_labels(np.array(table.header, object), lambda at: f"column {at + 1} of the header")
    source = from_matrix(entries, labels, options)
    if has_labels and table.header:
        source.warnings.append("The matrix's columns are not named as its rows are, so they were matched by position.")
    return source


def _refuse_near_matrix(table: Table, options: ReadOptions) -> None:
    """Say what is wrong with a table that has a zero diagonal, and too many columns to be anything but a matrix."""
    if table.width > 3 and 1 < len(table) <= table.width and all(row[at] == "0" for at, row in enumerate(table.sample)):
        _entries(table, list(range(table.width)), options)


def _looks_like_matrix(entries: Reals, named: bool, options: ReadOptions) -> bool:
    """Whether square entries are a matrix. Three bare columns could also be edges or points, which is an error."""
    diagonal = np.where(np.isfinite(entries.diagonal()), entries.diagonal(), np.inf)
    symmetric = np.array_equal(entries, entries.T, equal_nan=True)
    constant, empty = len(set(diagonal)) == 1, np.isin(diagonal, (0, np.inf)).all()
    if len(entries) > 3:
        return bool(constant or empty or symmetric)
    if np.isinf(diagonal).all() or (named and empty and (symmetric or options.problem.formats.takes_places)):
        return True
    if (constant and symmetric) or (empty and options.problem.formats.takes_places):
        raise InputError(
            "the table is too small to tell what it holds; set format=matrix, format=points or format=edge_list"
        )
    return False


def _is_matrix_of_terms(table: Table, entries: Reals) -> bool:
    """Whether a table of a matrix's shape is one. Its diagonal may hold anything, so only a list of terms rivals it."""
    if table.width > len(table) and table.is_numeric(0):
        if table.width == 3:
            return False
        if table.header is None:
            raise InputError(
                f"the matrix has {table.width:,} columns but {len(table):,} rows: it may be truncated; "
                "if its first column names the rows, set format=matrix"
            )
    if len(entries) == 3 and (entries[:, :2] >= 0).all() and (entries[:, :2] % 1 == 0).all() and table.is_numeric(0):
        raise AmbiguousError("three rows of three numbers could be a matrix or terms; set format=matrix or edge_list")
    return True


def _numbers_columns(table: Table) -> bool:
    """Whether the first row of a matrix of terms only numbers its columns, as pandas does."""
    first, counts = table.sample[0], [str(number) for number in range(table.width + 1)]
    if not first[0]:
        return len(table) == table.width > 2 and all(first[1:])
    return len(table) == table.width + 1 > 4 and first in (counts[:-1], counts[1:])


def _starts_with_ids(table: Table, warnings: list[str]) -> bool:
    """Whether the first row of a matrix holds its cities' ids, although they are numbers."""
    if table.width < 3 or len(table) - table.width not in (0, 1):
        return False
    rows = [[cell.removesuffix(".0") for cell in row] for row in table.sample]
    ids = rows[0][len(table) == table.width :]
    if len(set(ids)) < len(ids) or not all(map(str.isdecimal, ids)):
        return False
    values = np.array(ids, float)
    consecutive = (np.diff(values) == 1).all()
    if len(table) > table.width:
        diagonal = {row[at] for at, row in enumerate(rows[1:])}
        return len(diagonal) == 1 and (
            len(ids) > 3 or (consecutive and values[0] <= 1 and diagonal <= {"0", *NO_ENTRY})
        )
    if not {row[0] for row in rows[1:]} <= set(ids):
        return False
    corner, diagonal = rows[0][0], {row[at] for at, row in enumerate(rows) if at}
    if not is_entry(corner) or (corner not in diagonal and (not corner or (len(ids) > 2 and len(diagonal) == 1))):
        return True
    # A symmetric matrix also repeats its first row down its first column. Ids give themselves away by not resembling
    # the costs: they count up where the costs are of another size, or they alone are symmetric.
    inner = [
        (cell, rows[at][row])
        for row in range(1, len(rows))
        for at, cell in enumerate(rows[row][: len(rows)])
        if 0 < at != row
    ]
    costs = [float(cell) for cell, _ in inner if re.fullmatch(r"\d+(\.\d+)?", cell)]
    if len(ids) < 3 or not costs or not (np.diff(values) > 0).all():
        return False
    apart = values[0] > 2 * max(costs) or np.median(costs) > 2 * values[-1]
    one_way = 2 * sum(there != back for there, back in inner) > len(inner)
    if is_ids := bool(one_way or (apart and (consecutive or not corner))):
        warnings.append("The first row and column were read as ids. If they are costs, set header=false.")
    elif consecutive:
        warnings.append("The first row and column were read as costs. If they are ids, set header=true.")
    return is_ids
