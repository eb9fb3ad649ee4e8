"""Splits delimited text into rows of cells with pandas, and gives the line number in errors."""

import csv
import io
import os
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice, pairwise

import numpy as np
import pandas as pd

from greedyq.problems.errors import InputError
from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.limits import Limits
from greedyq.problems.readers.table import Table

SPACE = " "  # as a delimiter: any run of spaces and tabs
_BLOCK_BYTES = 2**17
_MIN_PART_BYTES = 2**21
_MAX_THREADS = 4
_NARROW = 100  # in a table with more columns than this, every cell counts towards the limit on edges


def split(data: bytes, delimiter: str, first_line: int = 1) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the stripped cells of each non-empty row."""
    text = (line.decode() for line in io.BytesIO(data))
    if delimiter == SPACE:
        text = (line.replace("\t", " ").strip() + "\n" for line in text)
    reader, before = csv.reader(text, delimiter=delimiter, skipinitialspace=True), 0
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield first_line + before, cells
            before = reader.line_num
    except csv.Error as error:
        raise InputError(f"line {first_line + before}: {error}") from error


class TextTable(Table):
    """The data rows of delimited text, in `width` columns. Short rows are padded, and a longer row is an error."""

    has_nulls = False

    def __init__(
        self, data: bytes, first_line: int, delimiter: str, width: int, limits: Limits, text: Sequence[int] = ()
    ) -> None:
        """`text` lists the columns to parse as text. Asking for another column as text later costs a second parse."""
        if len(data) > limits.edges and data.count(b"\n") > limits.edges:
            limits.check(edges=sum(not line.isspace() for line in io.BytesIO(data)))
        if width > _NARROW:
            limits.check_cells(data.count(b"\n"), width, len(data))
            limits.check(edges=width * data.count(b"\n"))
        if delimiter != SPACE:
            data = _without_empty_rows(data, delimiter)
        self._data, self._first_line, self._delimiter, self._width = data, first_line, delimiter, width
        self.likely_decimal = "comma" if delimiter == ";" else "point"
        super().__init__(self._read(text), None, partial(_line_of, data, delimiter, first_line))

    def keep_columns(self, count: int) -> None:
        self.frame = self.frame.iloc[:, :count]

    def places(self, rows: Sequence[int]) -> list[str]:
        """One pass over the text finds all the lines."""
        found = islice(split(self._data, self._delimiter, self._first_line), max(rows) + 1)
        lines = [line for line, _ in found]
        return [f"line {lines[row]}" if row < len(lines) else f"row {row + 1}" for row in rows]

    def cell_counts(self) -> list[int]:
        return [len(cells) for _, cells in split(self._data, self._delimiter)]

    def texts(self, columns: Sequence[int]) -> np.ndarray:
        """Return the cells as the file spells them, [rows, columns]."""
        numeric = {column for column, dtype in enumerate(self.frame.dtypes) if dtype != "object"}
        if numeric & set(columns):
            text = set(range(self._width)) - (numeric - set(columns))
            self.frame = self._read(list(text)).iloc[:, : self.width]
        return self.frame[list(columns)].to_numpy()

    def labels(self, columns: Sequence[int]) -> np.ndarray:
        integers = all(self.frame[column].dtype.kind == "i" for column in columns)
        return super().labels(columns) if integers and not _has_padded_integer(self._data) else self.texts(columns)

    def node_numbers(self, columns: Sequence[int], size: int) -> tuple[Indices, int]:
        """Return node indices, [rows, columns], and the first node's number: 1, or 0 if the cells run to `size - 1`."""
        all_integers = all(self.frame[column].dtype.kind == "i" for column in columns)
        values = self.frame[list(columns)].to_numpy() if all_integers else self.numbers(columns)
        first = int(not (values.size and values.min() == 0 and values.max() < size))
        wrong = (values < first) | (values > size) | (not all_integers and values % 1 != 0)
        if wrong.any():
            row = int(wrong.any(axis=1).argmax())
            node = values[row, wrong[row].argmax()]
            raise InputError(f"{self.place(row)}: node {node:.15g} is not among the header's nodes, 1 to {size}")
        return indices(values - first), first

    def _read(self, text: Sequence[int]) -> pd.DataFrame:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", pd.errors.ParserWarning)  # pandas warns when it drops cells
                warnings.simplefilter("ignore", pd.errors.DtypeWarning)
                parse = partial(
                    pd.read_csv,
                    sep=r"\s+" if self._delimiter == SPACE else self._delimiter,
                    names=range(self._width),
                    dtype=dict.fromkeys(text, object),
                    index_col=False,
                    na_filter=False,
                    skipinitialspace=True,
                )
                frame = _parsed(self._data, parse)
        except OverflowError:
            return self._read(range(self._width))
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            for line, cells in split(self._data, self._delimiter, self._first_line):
                if len(cells) > self._width:
                    raise InputError(f"line {line}: {len(cells)} fields where {self._width} were expected") from error
            raise InputError("a quotation mark is never closed: the file may be truncated") from error
        # An inferred column may mix text and numbers. Parse again as text whatever is not plain numbers.
        odd = {column for column, dtype in enumerate(frame.dtypes) if dtype.kind not in "if"}
        if len(frame) and (mixed := odd - set(text)):
            return self._read([*text, *mixed])
        return frame


def _parsed(data: bytes, parse: Callable[[io.BytesIO], pd.DataFrame]) -> pd.DataFrame:
    """Parse large data in parts, with a thread for each. pandas does that itself only for a file on disk."""
    count = min(os.cpu_count() or 1, _MAX_THREADS, len(data) // _MIN_PART_BYTES)
    if count > 1 and b'"' not in data:  # a quoted cell may hold a line break
        starts = {0, *(data.find(b"\n", part * len(data) // count) + 1 for part in range(1, count))}
        parts = (io.BytesIO(data[start:end]) for start, end in pairwise([*sorted(starts), len(data)]))
        with ThreadPoolExecutor(count) as threads:
            frames = list(threads.map(parse, parts))
        if all(frame.dtypes.equals(frames[0].dtypes) for frame in frames):  # or joining them could alter a number
            return pd.concat(frames, ignore_index=True)
    return parse(io.BytesIO(data))


def requoted(data: bytes, delimiter: str) -> bytes:
    """Quote the cells that only start with a quotation, as `"Weird Al" Yankovic` does. A parser would drop its marks.

    Returns `data` itself if there is no such cell.
    """
    if delimiter == SPACE or b'"' not in data:
        return data
    is_inner = np.ones(256, np.bool_)
    is_inner[list(b'"\n' + delimiter.encode())] = False
    if not any(
        ((byte == ord('"')) & is_inner[before] & is_inner[after]).any() for before, byte, after in _blocks(data)
    ):
        return data
    mark = re.escape(delimiter.encode())
    pattern = rb'(?<![^\n%b]) *+(?:("[^"\n%b]++"(?!") *+[^\n%b]++)|"(?:[^"]++|"")*+")' % (mark, mark, mark)
    return re.sub(pattern, lambda cell: b'"%b"' % cell[1].replace(b'"', b'""') if cell[1] else cell[0], data)


def _line_of(data: bytes, delimiter: str, first_line: int, row: int) -> str:
    found = next(islice(split(data, delimiter, first_line), row, None), None)
    return f"line {found[0]}" if found else f"row {row + 1}"


def _blocks(data: bytes) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Yield aligned arrays of the previous, current and next byte, in blocks small enough for the CPU cache."""
    for start in range(0, len(data), _BLOCK_BYTES):
        end = start + _BLOCK_BYTES
        block = np.frombuffer(
            (data[start - 1 : start] or b"\n") + data[start:end] + (data[end : end + 1] or b"\n"), np.uint8
        )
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
