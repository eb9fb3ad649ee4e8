"""Splits delimited text into rows of cells with pandas, and gives the line number in errors."""

import csv
import io
import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from greedyq.problems.errors import InputError
from greedyq.problems.kernels.arrays import Indices, Reals, indices
from greedyq.problems.limits import Limits
from greedyq.problems.readers import numbers
from greedyq.problems.readers.labels import distinct_labels, index_endpoints
from greedyq.problems.source import Labels

SPACE = " "  # as a delimiter: any run of spaces and tabs
_BLOCK_BYTES = 2**17


def split(data: bytes, delimiter: str, first_line: int = 1) -> Iterator[tuple[int, int, list[str]]]:
    """Yield the first line number, the last line number and the stripped cells of each non-empty row."""
    text = (line.decode() for line in io.BytesIO(data))
    if delimiter == SPACE:
        text = (line.replace("\t", " ").strip() + "\n" for line in text)
    reader, before = csv.reader(text, delimiter=delimiter, skipinitialspace=True), 0
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield first_line + before, first_line + reader.line_num - 1, cells
            before = reader.line_num
    except csv.Error as error:
        raise InputError(f"line {first_line + before}: {error}") from error


class Rows:
    """The data rows of a table of `width` columns. Short rows are padded, and a longer row is an error."""

    def __init__(
        self, data: bytes, first_line: int, delimiter: str, width: int, limits: Limits, text: Sequence[int] = ()
    ) -> None:
        """`text` lists the columns to parse as text. Asking for another column as text later costs a second parse."""
        if len(data) > limits.edges and data.count(b"\n") > limits.edges:
            limits.check(edges=sum(not line.isspace() for line in io.BytesIO(data)))
        if delimiter != SPACE:
            data = _without_empty_rows(data, delimiter)
        self._data, self._first_line, self._delimiter, self._width = data, first_line, delimiter, width
        self._frame = self._read(text)

    def __len__(self) -> int:
        return len(self._frame)

    def place(self, row: int) -> str:
        found = next(islice(split(self._data, self._delimiter, self._first_line), row, None), None)
        return f"line {found[0]}" if found else f"row {row + 1}"

    def texts(self, columns: Sequence[int]) -> np.ndarray:
        """Return the cells as unconverted text, [rows, columns]."""
        if any(self._frame[column].dtype != object for column in columns):
            self._frame = self._read([c for c in self._frame if c in columns or self._frame[c].dtype == object])
        return self._frame[list(columns)].to_numpy()

    def numbers(self, columns: Sequence[int], decimal: str | None = "point", ignored: Indices | None = None) -> Reals:
        """Return the cells as numbers, [rows, columns]. If `decimal` is None, the decimal mark is inferred.

        The cells at the flat indices `ignored` are read as 0, whatever they hold.
        """
        ignored = indices([]) if ignored is None else ignored

        def place(cell: int) -> str:
            return self.place(cell // len(columns))

        likely = decimal or ("comma" if self._delimiter == ";" else "point")
        if all(self._frame[column].dtype.kind in ("if" if likely == "point" else "i") for column in columns):
            values = self._frame[list(columns)].to_numpy(np.float64).flatten()
            values[ignored] = 0
            numbers.checked(values, place)
        else:
            cells = self.texts(columns).flatten()
            cells[ignored] = "0"
            texts = cells.tolist()
            values = numbers.parse(texts, place, decimal or numbers.decimal_mark(texts, likely, place))
        return values.reshape(len(self), len(columns))

    def node_numbers(self, columns: Sequence[int], size: int) -> Indices:
        """Return 0-based node indices, [rows, columns], from cells that number the nodes from 1 to `size`."""
        all_integers = all(self._frame[column].dtype.kind == "i" for column in columns)
        values = self._frame[list(columns)].to_numpy() if all_integers else self.numbers(columns)
        wrong = (values < 1) | (values > size) | (not all_integers and values % 1 != 0)
        if wrong.any():
            row = int(wrong.any(axis=1).argmax())
            node = values[row, wrong[row].argmax()]
            raise InputError(f"{self.place(row)}: node {node:.15g} is not among the header's nodes, 1 to {size}")
        return indices(values - 1)

    def edges(self, source: int, target: int) -> tuple[Indices, Labels]:
        cells = self._label_cells([source, target])
        nodes, labels = index_endpoints(cells, lambda cell: self.place(cell // 2))
        return nodes.reshape(-1, 2), labels

    def names(self, column: int) -> Labels:
        return distinct_labels(self._label_cells([column]), self.place)

    def _label_cells(self, columns: Sequence[int]) -> np.ndarray:
        if all(self._frame[column].dtype.kind == "i" for column in columns) and not _has_padded_integer(self._data):
            return np.column_stack([self._frame[column] for column in columns]).ravel()
        return self.texts(columns).ravel()

    def _read(self, text: Sequence[int]) -> pd.DataFrame:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", pd.errors.ParserWarning)  # pandas warns when it drops cells
                warnings.simplefilter("ignore", pd.errors.DtypeWarning)
                frame = pd.read_csv(
                    io.BytesIO(self._data),
                    sep=r"\s+" if self._delimiter == SPACE else self._delimiter,
                    names=range(self._width),
                    dtype=dict.fromkeys(text, object),
                    index_col=False,
                    na_filter=False,
                    skipinitialspace=True,
                )
        except OverflowError:
            return self._read(range(self._width))
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            for line, _, cells in split(self._data, self._delimiter, self._first_line):
                if len(cells) > self._width:
                    raise InputError(f"line {line}: {len(cells)} fields where {self._width} were expected") from error
            raise InputError("a quotation mark is never closed: the file may be truncated") from error
        # An inferred object column may mix text and numbers, so parse it again as text.
        if mixed := [c for c in frame if c not in text and frame[c].dtype == object and len(frame)]:
            return self._read([*text, *mixed])
        return frame


def _blocks(data: bytes) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Yield aligned arrays of the previous, current and next byte, in blocks small enough for the CPU cache."""
    codes = np.frombuffer(b"".join((b"\n", data, b"\n")), np.uint8)
    for start in range(0, len(data), _BLOCK_BYTES):
        block = codes[start : start + _BLOCK_BYTES + 2]
        yield block[:-2], block[1:-1], block[2:]


def _without_empty_rows(data: bytes, delimiter: str) -> bytes:
    """Blank the lines that hold only delimiters, which is how spreadsheets save an empty row."""
    if not any(
        ((before == ord("\n")) & ((byte == ord(delimiter)) | (byte == ord(" ")) | (byte == ord('"')))).any()
        for before, byte, _ in _blocks(data)
    ):
        return data
    return re.sub(rb'\n[ "' + re.escape(delimiter.encode()) + rb"]+(?=\n|\Z)", b"\n", b"\n" + data)[1:]


def _has_padded_integer(data: bytes) -> bool:
    """Whether the data may contain a label such as `007`, `+7` or `-0`, which conversion to an integer would alter."""
    for before, byte, after in _blocks(data):
        leading_zero = (byte == ord("0")) & (before - ord(".") > ord("9") - ord("."))
        if (leading_zero & ((after - ord("0") < 10) | ((before == ord("-")) & (after != ord("."))))).any():
            return True
    return b"+" in data and re.search(rb"(?<![eE])\+\d", data) is not None
