"""The typed form of every table, whether it came as text, a workbook, JSON or a Python object."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from greedyq.problems.kernels.arrays import Reals
from greedyq.problems.limits import Limits
from greedyq.problems.readers import numbers
from greedyq.problems.readers.labels import typed_labels
from greedyq.problems.source import Cells, Labels, usable

Row = list[str]

MAX_TITLE_ROWS = 25
SAMPLE_ROWS = 200  # the first rows, from which a table's layout and its columns' types are told


def as_text(value: Any) -> str:
    """Spell a typed value as a cell of a text file would. A missing value is empty."""
    if isinstance(value, float):
        return "" if value != value else str(int(value)) if value.is_integer() and abs(value) < 2**53 else str(value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)


def _typed(values: Sequence[Any]) -> pd.Series:
    if isinstance(values, np.ndarray):
        return pd.Series(values, dtype=np.float64 if values.dtype.kind == "f" else np.int64, copy=False)
    kinds = set(map(type, values))
    if kinds == {int} or (kinds <= {int, float, type(None)} and float in kinds):
        try:
            return pd.Series(np.array(values, np.int64 if kinds == {int} else np.float64))
        except OverflowError:
            pass
    return pd.Series(values if kinds == {str} else list(map(as_text, values)), dtype=object)


class Table:
    """Columns of integers, floats or text, numbered from 0, and the header that names them, if there is one."""

    likely_decimal = "point"  # the decimal mark, if no number in a column settles it
    has_nulls = True  # whether a missing value has a type of its own, so that a text such as NA is a name

    def __init__(self, frame: pd.DataFrame, header: Row | None, place: Callable[[int], str]) -> None:
        self.frame, self.header, self.place = frame, header, place
        self._cell_counts: list[int] = []

    @staticmethod
    def of_columns(
        columns: Sequence[Sequence[Any]], header: Row | None, place: Callable[[int], str] = lambda at: f"row {at + 1}"
    ) -> "Table":
        return Table(pd.DataFrame(dict(enumerate(map(_typed, columns)))), header, place)

    @staticmethod
    def of_rows(rows: Sequence[Sequence[Any]], header: Row | None) -> "Table":
        """Short rows are padded with empty cells, and a short header with empty names."""
        Limits.check_cells(len(rows), max(map(len, [*rows, header or ()])), sum(map(len, rows)))
        columns = list(zip_longest(*rows))
        columns += [(None,) * len(rows)] * (len(header or ()) - len(columns))
        table = Table.of_columns(columns, header and header + [""] * (len(columns) - len(header)))
        table._cell_counts = list(map(len, rows))
        return table

    @staticmethod
    def of_records(
        records: Sequence[dict[str, Any]], place: Callable[[int], str] = lambda at: f"record {at + 1}"
    ) -> "Table":
        """Each key is a column. With no keys at all, the table still has a row for each record."""
        keys = list(dict.fromkeys(key for record in records for key in record))
        Limits.check_cells(len(records), len(keys), sum(map(len, records)))
        columns = {at: _typed([record.get(key) for record in records]) for at, key in enumerate(keys)}
        return Table(pd.DataFrame(columns, index=range(len(records))), list(map(str, keys)), place)

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def width(self) -> int:
        return self.frame.shape[1]

    @cached_property
    def names(self) -> Row:
        """What the user and the messages call each column."""
        return [name or f"column {at + 1}" for at, name in enumerate(self.header or [""] * self.width)]

    @cached_property
    def distinct_names(self) -> Row:
        """As `names`, but a name that was used before gets a number, as in `Note (2)`."""
        taken = set(self.names)
        repeats: Counter[str] = Counter()
        distinct = []
        for name in self.names:
            repeats[name] += 1
            while repeats[name] > 1 and f"{name} ({repeats[name]})" in taken:
                repeats[name] += 1
            distinct.append(name if repeats[name] == 1 else f"{name} ({repeats[name]})")
        return distinct

    @cached_property
    def sample(self) -> list[Row]:
        return [[as_text(cell).strip() for cell in row] for row in self.frame[:SAMPLE_ROWS].astype(object).to_numpy()]

    def places(self, rows: Sequence[int]) -> list[str]:
        """The `place` of each of these rows, which are in ascending order."""
        return list(map(self.place, rows))

    def sampled(self, column: int) -> Row:
        return [row[column] for row in self.sample]

    def is_numeric(self, column: int) -> bool:
        cells = [cell for cell in self.sampled(column) if cell]
        return bool(cells) and (self.frame[column].dtype != object or all(map(numbers.looks_numeric, cells)))

    def is_empty(self, column: int) -> bool:
        return not any(self.sampled(column)) and bool(self.blanks(column).all())

    def unused(self, used: Iterable[int | None]) -> list[int]:
        """Return the other columns that hold anything, apart from a first one that only numbers the rows."""
        taken = set(used)
        if self.header and not self.header[0] and self.frame[0].dtype.kind == "i":
            taken.add(0)
        return [at for at in range(self.width) if at not in taken and not self.is_empty(at)]

    def blanks(self, column: int) -> np.ndarray:
        cells = self.frame[column].to_numpy()
        return cells == "" if cells.dtype == object else np.isnan(cells)

    def cell_counts(self) -> list[int]:
        """How many cells each row had before it was padded."""
        return self._cell_counts or [self.width] * len(self)

    def part(self, rows: range, width: int, header: Row | None) -> "Table":
        """Return a table of these rows and the first `width` columns."""
        cells = self.texts(range(width))[rows]
        table = Table.of_columns(cells.T.tolist(), header, lambda row: self.place(rows[row]))
        table.likely_decimal = self.likely_decimal
        table.has_nulls = self.has_nulls
        table._cell_counts = self.cell_counts()[rows.start : rows.stop]
        return table

    def texts(self, columns: Sequence[int]) -> np.ndarray:
        """Return the cells as text, [rows, columns]."""
        parts = (self.frame[column].to_numpy() for column in columns)
        return np.column_stack(
            [part if part.dtype == object else np.array(list(map(as_text, part.tolist())), object) for part in parts]
        )

    def labels(self, columns: Sequence[int]) -> np.ndarray:
        """Return the cells, [rows, columns], as integers if that alters none of them, and otherwise as text."""
        if all(self.frame[column].dtype.kind == "i" for column in columns):
            return np.column_stack([self.frame[column] for column in columns])
        return self.texts(columns)

    def values(self, column: int) -> np.ndarray:
        """Return a column's cells to pass on to the user. A code such as 0150 stays text."""
        cells = self.frame[column].to_numpy()
        if cells.dtype.kind == "f" and np.isfinite(cells).all():
            return cells
        cells = self.labels([column]).ravel()
        return typed_labels(cells.tolist()) if cells.dtype == object else cells

    def cells(self, columns: Sequence[int], labels: Labels) -> Cells:
        """The text of these columns, by the label of each row."""
        rows = self.texts(columns).tolist() if columns else [[]] * len(self)
        return Cells([self.names[at] for at in columns], dict(zip(labels.tolist(), rows, strict=True)))

    def numbers(
        self, columns: Sequence[int], decimal: str | None = "point", words: dict[str, float] | None = None
    ) -> Reals:
        """Return the cells as numbers, [rows, columns]. If `decimal` is None, the decimal mark is inferred.

        `words` gives the value of each cell, in lower case, that may stand in place of a finite number.
        """

        def place(cell: int) -> str:
            return self.place(cell // len(columns))

        likely, part = decimal or self.likely_decimal, self.frame[list(columns)]
        if all(dtype.kind in ("if" if likely == "point" else "i") for dtype in part.dtypes):
            values = part.to_numpy(np.float64).flatten()
            if not words or usable(values).all():
                return numbers.checked(values, place).reshape(len(self), len(columns))
        cells = self.texts(columns).flatten()
        replaced, replacements = np.zeros(len(cells), np.bool_), np.zeros(0)
        if words:
            codes, distinct = pd.factorize(cells)
            keys = [cell.strip().casefold() for cell in distinct]
            if "inf" in words:  # programs also write their largest float for infinity
                keys = ["inf" if key.endswith(("e+308", "e308")) else key for key in keys]
            replaced = np.array([key in words for key in keys], np.bool_)[codes]
            replacements, cells[replaced] = np.array([words.get(key, 0) for key in keys])[codes[replaced]], "0"
        values = numbers.parse_shown(cells.tolist(), place, decimal, likely)
        values[replaced] = replacements
        return values.reshape(len(self), len(columns))
