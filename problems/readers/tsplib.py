"""TSPLIB95 (Reinelt): symmetric and asymmetric instances, in every distance type and matrix layout."""

import re
from dataclasses import dataclass

import numpy as np

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import Reals
from greedyq.problems.readers import numbers
from greedyq.problems.readers.delimited import SPACE, TextTable
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.source import Source, numbered

_KEYWORD = re.compile(rb"\n[ \t]*(?!(?i:nan|inf)\b)([A-Za-z]\w*)[ \t]*:?")

_PLANE_TYPES = "EUC_2D", "CEIL_2D", "MAN_2D", "MAX_2D", "ATT", "GEO"
_SPACE_TYPES = "EUC_3D", "MAN_3D", "MAX_3D", "XRAY1", "XRAY2"
_TRIANGLE = re.compile(r"(UPPER|LOWER)(_DIAG)?_(ROW|COL)")
_ALLOWED_SECTIONS = ("NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION", "TOUR_SECTION")


@dataclass(frozen=True)
class Entry:
    line: int
    content: bytes  # everything between this keyword and the next


def read_tsplib(data: bytes, options: ReadOptions) -> Source:
    entries = entries_of(data)
    if (kind := first_word(entries, "TYPE", "TSP")) not in ("TSP", "ATSP"):
        raise InputError(f"TSPLIB TYPE {quoted(kind)} is not supported: only TSP and ATSP are")
    source = places_of(entries, (), kind == "ATSP", options)
    matrix = source.matrix
    is_full = matrix is not None and np.triu(matrix, 1).any() and np.tril(matrix, -1).any()
    if kind == "TSP" and matrix is not None and is_full and (matrix != matrix.T).any():
        source.warnings.append("TYPE is TSP, but costs differ by direction, so they were read as asymmetric.")
    return source


def places_of(
    entries: dict[str, Entry], other_sections: tuple[str, ...], directed: bool, options: ReadOptions
) -> Source:
    """Read the points or the matrix. The caller reads `other_sections`, and any further one is refused."""
    allowed = *_ALLOWED_SECTIONS, *other_sections
    for name, entry in entries.items():
        if name.endswith("_SECTION") and name not in allowed and entry.content.split() not in ([], [b"-1"]):
            raise InputError(f"line {entry.line}: {name} is not supported, and ignoring it would change the problem")
    size = numbers.count(first_word(entries, "DIMENSION"), "DIMENSION")
    options.limits.check(nodes=size)
    distance = first_word(entries, "EDGE_WEIGHT_TYPE")
    if distance == "EXPLICIT":
        options.limits.check_matrix(size)
        matrix = _matrix(_entry(entries, "EDGE_WEIGHT_SECTION"), first_word(entries, "EDGE_WEIGHT_FORMAT"), size)
        return Source(numbered(size, 1), matrix=matrix, directed=directed or None, format="tsplib")
    if distance not in _PLANE_TYPES + _SPACE_TYPES:
        known = ", ".join(["EXPLICIT", *_PLANE_TYPES, *_SPACE_TYPES])
        raise InputError(f"EDGE_WEIGHT_TYPE {quoted(distance)} is not supported: use one of {known}")
    axes = 2 if distance in _PLANE_TYPES else 3
    points, first = rows_by_node(entries, "NODE_COORD_SECTION", size, axes, options)
    return Source(numbered(size, first), points=points, metric=distance.lower().partition("_")[0], format="tsplib")


def entries_of(data: bytes) -> dict[str, Entry]:
    before, *parts = _KEYWORD.split(b"\n" + data)
    entries, line = {}, 1 + before.count(b"\n")
    for keyword, content in zip(parts[::2], parts[1::2], strict=True):
        name = keyword.decode().upper()
        if name == "EOF":
            break
        if name in entries and name != "COMMENT":
            raise InputError(f"line {line}: {name} appears twice")
        entries[name] = Entry(line, content)
        line += 1 + content.count(b"\n")
    return entries


def _entry(entries: dict[str, Entry], name: str) -> Entry:
    if name not in entries:
        raise InputError(f"the TSPLIB file has no {name}")
    return entries[name]


def first_word(entries: dict[str, Entry], name: str, default: str | None = None) -> str:
    if default is not None and name not in entries:
        return default
    return b"".join(_entry(entries, name).content.split(maxsplit=1)[:1]).decode().upper()


def rows_by_node(
    entries: dict[str, Entry], name: str, size: int, width: int, options: ReadOptions
) -> tuple[Reals, int]:
    """Return the `width` numbers that a section has for each city, and the first city's number."""
    section = _entry(entries, name)
    rows = TextTable(section.content, section.line, SPACE, 1 + width, options.limits)
    if len(rows) != size:
        raise InputError(f"DIMENSION is {size:,}, but {name} has {len(rows):,} cities")
    cities, first = rows.node_numbers([0], size)
    if len(missing := np.flatnonzero(np.bincount(cities.ravel(), minlength=size) == 0)):
        raise InputError(f"{name} repeats a city, and has no city {missing[0] + first}")
    return rows.numbers(range(1, 1 + width))[np.argsort(cities.ravel())], first


def _matrix(section: Entry, layout: str, size: int) -> Reals:
    triangle = _TRIANGLE.fullmatch(layout)
    if not triangle and layout != "FULL_MATRIX":
        raise InputError(f"EDGE_WEIGHT_FORMAT {quoted(layout)} is not a matrix layout")
    diagonal_offset = int(not triangle or not triangle[2])
    expected = size * (size + 1 - 2 * diagonal_offset) // 2 if triangle else size * size
    values = numbers.parse_block(section.content, section.line)
    if len(values) != expected:
        raise InputError(f"DIMENSION {size:,} as {layout} needs {expected:,} weights, but there are {len(values):,}")
    if not triangle:
        return values.astype(float).reshape(size, size)
    # The upper triangle by columns lists the same pairs as the lower triangle by rows.
    upper_rows = (triangle[1] == "UPPER") == (triangle[3] == "ROW")
    rows, columns = np.triu_indices(size, diagonal_offset) if upper_rows else np.tril_indices(size, -diagonal_offset)
    matrix = np.zeros((size, size))
    matrix[rows, columns] = matrix[columns, rows] = values
    return matrix
