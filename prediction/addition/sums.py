"""Reads a table of additions, and cuts it into batches of one length."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from greedyq.prediction.addition.images import prepared, read_images
from greedyq.prediction.bad_rows import read_cells, read_columns
from greedyq.prediction.tables import Rows, read_rows
from greedyq.problems.errors import InputError, quoted

MAX_DIGITS = 4000  # Python refuses to spell much longer integers
_WHOLE = re.compile(r"([0-9]+)(?:[.,]0)?")


class Batch(NamedTuple):
    rows: np.ndarray  # [rows], their indices in the table
    images: Tensor  # [images, 1, 28, 28]
    a: Tensor  # [rows, columns], indices of `images`, with -1 before a shorter number
    b: Tensor


@dataclass(frozen=True)
class Sums:
    images: Tensor  # only those that the table names
    a: list[list[int]]  # for each row, indices of `images`
    b: list[list[int]]
    lengths: np.ndarray  # [rows], the digits of the longer number
    sums: list[int]  # empty if the table has only questions
    rows: Rows

    def __len__(self) -> int:
        return len(self.a)

    def cut(self, chosen: np.ndarray, images_per_batch: int) -> list[np.ndarray]:
        """Cut the chosen rows, in their order, into parts whose numbers have one length."""
        parts = []
        for length in np.unique(self.lengths[chosen]):
            rows = chosen[self.lengths[chosen] == length]
            parts += np.array_split(rows, min(len(rows), math.ceil(2 * length * len(rows) / images_per_batch)))
        return parts

    def batch(self, rows: np.ndarray, device: str) -> Batch:
        length = self.lengths[rows[0]]
        named = torch.tensor(
            [[[-1] * (length - len(side[row])) + side[row] for row in rows] for side in (self.a, self.b)]
        )
        present = named >= 0
        a, b = torch.where(present, present.flatten().cumsum(0).view_as(named) - 1, -1).to(device)
        return Batch(rows, self.images[named[present]].to(device), a, b)

    def batches(self, chosen: np.ndarray, device: str) -> Iterator[Batch]:
        return (self.batch(rows, device) for rows in self.cut(chosen, 256))

    def digits(self, rows: np.ndarray, device: str) -> Tensor:
        """The true sums of rows of one length, [rows, length + 1]."""
        width = self.lengths[rows[0]] + 1
        return torch.tensor([list(map(int, str(self.sums[row]).zfill(width))) for row in rows], device=device)


def read_sums(data: Any, images: Any, answered: bool) -> Sums:
    array = read_images(images)
    rows = read_rows(data, {"a": ("a",), "b": ("b",)} | ({"sum": ("sum", "total")} if answered else {}))
    if not len(rows):
        raise InputError("there are no additions: the table is empty")
    read_side = partial(read_cells, rows.table, partial(_image_rows, len(array)))
    totals = zip(rows.texts("sum"), rows.objects("a"), rows.objects("b"), strict=True) if answered else ()
    a, b, sums = read_columns(
        rows.table,
        lambda: read_side(rows.objects("a")),
        lambda: read_side(rows.objects("b")),
        lambda: read_cells(rows.table, lambda cells: _sum(*cells), totals),
    )
    lengths = np.array([max(len(x), len(y)) for x, y in zip(a, b, strict=True)])
    used: dict[int, int] = {}
    a, b = ([[used.setdefault(image, len(used)) for image in number] for number in side] for side in (a, b))
    return Sums(prepared(array[list(used)]), a, b, lengths, sums, rows)


def _words(cell: Any) -> list[str]:
    """A cell is a list, or text such as `3 17` or `[3, 17]`."""
    cell = cell.tolist() if hasattr(cell, "tolist") else cell
    return list(map(str, cell)) if isinstance(cell, list | tuple) else re.findall(r"[^\s,;\[\]()]+", str(cell))


def _image_rows(count: int, cell: Any) -> list[int]:
    words = _words(cell)
    matches = [_WHOLE.fullmatch(word) if len(word) < 20 else None for word in words]
    if not 0 < len(words) <= MAX_DIGITS or not all(matches):
        raise InputError(f"{quoted(cell)} is not a list of 1 to {MAX_DIGITS:,} row numbers of images")
    numbers = [int(match[1]) for match in matches if match]
    if max(numbers) >= count:
        raise InputError(f"there is no image {max(numbers)}; they are numbered 0 to {count - 1}")
    return numbers


def _sum(text: str, a: Any, b: Any) -> int:
    length = min(max(len(_words(a)), len(_words(b))), MAX_DIGITS)
    if re.fullmatch(r"[0-9]{1,3}(\D)[0-9]{3}(\1[0-9]{3})*", text):  # with thousands separators
        text = re.sub(r"\D", "", text)
    if not (match := _WHOLE.fullmatch(text)):
        raise InputError(f"the sum {quoted(text)} is not a whole number from 0")
    if len(match[1]) > MAX_DIGITS + 1 or int(match[1]) > 2 * (10**length - 1):
        raise InputError(f"{quoted(text)} is too large for a sum of {length}-digit numbers")
    return int(match[1])
