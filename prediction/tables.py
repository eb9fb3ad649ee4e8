"""Reads a table whose columns are found by name, from a file or a Python object, into the readers' typed table."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from greedyq.prediction.bad_rows import Fault, read_cells, refuse
from greedyq.problems.errors import InputError, quoted, warn_caller
from greedyq.problems.kernels.arrays import Reals
from greedyq.problems.limits import Limits
from greedyq.problems.readers import json_values, numbers
from greedyq.problems.readers.columns import key, listed
from greedyq.problems.readers.delimited import SPACE, TextTable
from greedyq.problems.readers.labels import index_cells, typed_labels
from greedyq.problems.readers.table import MAX_TITLE_ROWS, Row, Table, as_text
from greedyq.problems.readers.text import as_utf8, unpack
from greedyq.problems.readers.text_layout import Expected, find_layout, parse, undecorated
from greedyq.problems.readers.workbook import SIGNATURES, sheets_as_text

Roles = Mapping[str, Sequence[str]]  # for each role, the names that its column may have, best first

_LIMITS = Limits()


class Rows:
    """A table, with the column that was found for each role. Errors name the line or the row."""

    def __init__(self, table: Table, roles: Roles, optional: Collection[str], objects: dict[int, list[Any]]) -> None:
        self.table, self._objects = table, objects
        self.columns = _find_columns(table.names, roles)
        for role, names in roles.items():
            if role not in self.columns and role not in optional:
                wanted = " or ".join(map(quoted, names[:3]))
                raise InputError(f"the table has no column named {wanted}; its columns are {listed(table.names)}")

    def __len__(self) -> int:
        return len(self.table)

    def __contains__(self, role: str) -> bool:
        return role in self.columns

    def place(self, row: int) -> str:
        """Where the user finds a row, such as "line 7". It is slow, so call it only to word an error."""
        return self.table.place(row)

    def name(self, role: str) -> str:
        return self.table.names[self.columns[role]]

    def is_numeric(self, role: str) -> bool:
        return self.table.is_numeric(self.columns[role])

    def numbers(self, role: str) -> Reals:
        """The cells as finite numbers, with either decimal mark."""
        try:
            return self.table.numbers([self.columns[role]], None).ravel()
        except InputError:
            read_cells(self.table, _check_number, self.texts(role))
            raise  # each cell is a number, but they do not agree, as on the decimal mark

    def texts(self, role: str) -> list[str]:
        """The cells as text without outer spaces. A missing cell is empty."""
        return [cell.strip() for cell in self.table.texts([self.columns[role]]).ravel()]

    def labels(self, role: str) -> np.ndarray:
        """The cells as int64 if all are plain integers, and otherwise as text. A missing cell is an error."""
        try:
            codes, distinct = index_cells(self.table.labels([self.columns[role]]).ravel(), self.place)
        except InputError:
            empty = (row for row, text in enumerate(self.texts(role)) if not text)
            refuse(self.table, (Fault(row, f"a label is missing in {quoted(self.name(role))}") for row in empty))
            raise
        return distinct[codes]

    def objects(self, role: str) -> list[Any]:
        """The cells as the caller gave them, such as graphs or lists. A file's cells are text."""
        return self._objects.get(self.columns[role]) or self.texts(role)

    def as_given(self) -> list[pd.Series]:
        """Every column. In a text file, one is read as numbers only if they would be spelled the same again."""
        if isinstance(self.table, TextTable):
            return [pd.Series(_typed_exactly(cells.tolist())) for cells in self.table.texts(range(self.table.width)).T]
        return [
            _as_series(self._objects[at]) if at in self._objects else cells for at, cells in self.table.frame.items()
        ]

    def warn_of_unused(self) -> None:
        if unused := self.table.unused(self.columns.values()):
            warn_caller([f"These columns are not used: {listed([self.table.names[at] for at in unused])}."])


def _check_number(text: str) -> None:
    """Raise an error with the cause, unless the text is a number with one decimal mark or the other."""
    for decimal in "comma", "point":
        try:
            numbers.parse_shown([text], lambda _: "", decimal, decimal)
            return
        except InputError as error:
            cause = str(error).removeprefix(": ")
    raise InputError(cause)


def _typed_exactly(texts: list[str]) -> np.ndarray:
    with suppress(ValueError):
        values = np.array(texts, np.float64)
        if np.isfinite(values).all() and list(map(str, values.tolist())) == texts:
            return values
    return typed_labels(texts)


def read_rows(
    data: Any,
    roles: Roles,
    optional: Collection[str] = (),
    limits: Limits = _LIMITS,
    warn: Callable[[list[str]], None] = warn_caller,
) -> Rows:
    """Read a path, a file's bytes, a DataFrame, a list of dicts or a dict of columns.

    A file is delimited text, JSON records or a workbook, perhaps gzipped. Names match in any letter case, with or
    without spaces and underscores. Every role that is not `optional` must have a column. `warn` receives the warnings.
    """
    if isinstance(data, str | PathLike):
        data = read_file(Path(data))
    if isinstance(data, bytes):
        warnings: list[str] = []
        data = _parse_file(unpack(data, limits), roles, limits, warnings)
        warn(warnings)
    if isinstance(data, Table):
        return Rows(data, roles, optional, {})
    names, columns = _columns(data)
    objects = {at: column for at, column in enumerate(columns) if isinstance(column, list)}
    cells = {at: _as_cells(column) if at in objects else column for at, column in enumerate(columns)}
    return Rows(Table(pd.DataFrame(cells, copy=False), names, lambda row: f"row {row + 1}"), roles, optional, objects)


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{quoted(str(path))} is not a readable file ({error.strerror})") from error


def _find_columns(header: Sequence[str], roles: Roles) -> dict[str, int]:
    """Give each role the first of its names that a column has, spelled exactly or else loosely."""
    keys, found = list(map(key, header)), dict[str, int]()
    for role, names in roles.items():
        for name in names:
            free, wanted = [at for at in range(len(header)) if at not in found.values()], key(name) or name
            matches = [at for at in free if header[at] == name] or [at for at in free if keys[at] == wanted]
            if len(matches) > 1:
                one, other = (quoted(header[at]) for at in matches[:2])
                raise InputError(f"both {one} and {other} could be the column {quoted(name)}: rename one")
            if matches:
                found[role] = matches[0]
                break
    return found


def _parse_file(data: bytes, roles: Roles, limits: Limits, warnings: list[str]) -> Any:
    """Return a `Table`, or the document in a JSON file."""
    if data.startswith(SIGNATURES):
        tables = {
            name: _parse_text(text, roles, limits, warnings) for name, text in sheets_as_text(data, limits).items()
        }
        fitting = {name: len(_find_columns(table.names, roles)) for name, table in tables.items()}
        best = [name for name, count in fitting.items() if count == max(fitting.values())]
        if len(best) > 1 and fitting[best[0]]:
            raise InputError(f"the sheets {listed(best)} each have such a table: keep one")
        return tables[best[0]]
    data = as_utf8(data, warnings)
    if re.match(rb'\s*(\[\s*[]{]|\{\s*")', data):
        return json_values.load(data, limits)
    return _parse_text(data, roles, limits, warnings)


def _parse_text(data: bytes, roles: Roles, limits: Limits, warnings: list[str]) -> Table:
    """The header is the first row that names most roles. Any rows above it are a title."""

    def named_roles(row: Row) -> int:
        return len(_find_columns(list({key(cell): cell for cell in row}.values()), roles))

    def find_start(rows: list[Row], spaced: bool) -> tuple[int, bool]:
        counts = list(map(named_roles, rows[:MAX_TITLE_ROWS]))
        return counts.index(max(counts)), True

    expected = Expected(limits, lambda row: named_roles(row) > 0, find_start)
    data = undecorated(data)
    layout = find_layout(data, None, expected, warnings)
    names = layout.head.rows[layout.first]
    if len(names) == 1 or (layout.head.delimiter == SPACE and named_roles([" ".join(names)])):
        layout = find_layout(data, "\t", expected, [])  # one column, whose cells may hold spaces and commas
    return parse(layout, layout.head.rows[layout.first], expected)


def _columns(data: Any) -> tuple[list[str], list[Any]]:
    """Return the names, and each column as an array of numbers or else a list."""
    if not isinstance(data, pd.DataFrame):
        data = data.to_frame() if isinstance(data, pd.Series) else _as_frame(data)
    if any(name is not None and name not in data.columns for name in data.index.names):
        data = data.reset_index(allow_duplicates=True)
    columns = []
    for _, column in data.items():
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "if":
            columns.append(column.to_numpy(np.int64 if column.dtype.kind == "i" else np.float64))
        else:
            columns.append(column.tolist())
    return [str(name).strip() for name in data.columns], columns


def _as_frame(data: Any) -> pd.DataFrame:
    if isinstance(data, list | tuple) and all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        Limits.check_cells(len(data), len(names), sum(map(len, data)))
        data = {name: [row.get(name) for row in data] for name in names}
    elif isinstance(frame := nw.from_native(data, pass_through=True), nw.DataFrame | nw.LazyFrame):
        data = frame.lazy().collect().to_dict(as_series=False)
    if not isinstance(data, Mapping):
        raise InputError(f"a {type(data).__name__} is not a table: give a path, a DataFrame, or a list of dicts")
    if not all(hasattr(column, "__len__") and not isinstance(column, str) for column in data.values()):
        return _as_frame([data])  # a single row
    if len({len(column) for column in data.values()}) > 1:
        raise InputError("the table's columns differ in length")
    return pd.DataFrame({name: _as_series(column) for name, column in data.items()})


def _as_series(column: Any) -> pd.Series:
    cells = column.tolist() if hasattr(column, "tolist") and np.asarray(column).dtype.kind != "M" else list(column)
    if all(type(cell) in (int, float) for cell in cells):
        return pd.Series(cells)
    return pd.Series(np.fromiter(cells, object, len(cells)), dtype=object)  # pandas would unpack a list of graphs


def _as_cells(column: list[Any]) -> pd.Series:
    def text(cell: Any) -> str:
        if cell is pd.NA or cell is pd.NaT:
            return ""
        return (
            str(cell)
            if isinstance(cell, list | dict)
            else as_text(cell.item() if isinstance(cell, np.number) else cell)
        )

    return pd.Series([cell if type(cell) is str else text(cell) for cell in column], dtype=object)
