"""Numbers as people write them."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import Reals
from greedyq.problems.source import LARGEST_NUMBER, usable

_SPACES = "[ \u00a0\u202f'\u2019]"
_LOOKS_NUMERIC = re.compile(rf"[-+\u2212]?(?=[.,]?\d)(?:[\d.,]|{_SPACES}(?=\d{{3}}))+(?:[eE][-+]?\d+)?")
_EITHER_WAY = re.compile(r"[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}")


def looks_numeric(text: str) -> bool:
    return _LOOKS_NUMERIC.fullmatch(text.strip()) is not None


def decimal_mark(texts: Sequence[str], likely: str, place: Callable[[int], str]) -> str:
    """ "point" or "comma", by the first number that shows it.

    `1.234` and `1,234` show nothing. They are read with the `likely` mark if they hold it, and refused if not.
    """
    doubtful = None
    for row, text in enumerate(texts):
        if ("," not in text and "." not in text) or not looks_numeric(text):
            continue
        last = max(",.", key=text.rfind)
        if not _EITHER_WAY.fullmatch(text.strip()):
            return "comma" if (last == ",") == (text.count(last) == 1) else "point"
        if doubtful is None and (last == ",") != (likely == "comma"):
            doubtful = row
    if doubtful is not None:
        raise InputError(
            f"{place(doubtful)}: {quoted(texts[doubtful])} may have decimals or thousands; "
            "set decimal=point or decimal=comma"
        )
    return likely


def parse(texts: Sequence[str], place: Callable[[int], str], decimal: str = "point") -> Reals:
    """Finite numbers. Thousands may be grouped."""
    mark, group = (",", r"\.") if decimal == "comma" else (".", ",")
    joined = "\0".join(texts)
    if "_" not in joined and (decimal == "point" or "." not in joined):
        try:
            plain = joined.replace(",", ".").split("\0") if decimal == "comma" and len(texts) else texts
            return checked(np.array(plain, np.float64), place)
        except InputError:
            raise
        except ValueError:
            pass
    grouped = re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:(?:{group}|{_SPACES})\d{{3}})+(?:{re.escape(mark)}\d*)?")
    numbers = np.empty(len(texts))
    for row, text in enumerate(texts):
        cell = text.strip().replace("\u2212", "-")
        if grouped.fullmatch(cell):
            cell = re.sub(f"{group}|{_SPACES}", "", cell)
        try:
            numbers[row] = float("" if re.search(f"{group}|_", cell) else cell.replace(mark, "."))
        except ValueError:
            cause = f"{quoted(text)} is not a number" if cell else "a number is missing"
            raise InputError(f"{place(row)}: {cause}") from None
    return checked(numbers, place)


def parse_block(data: bytes, place: Callable[[int], str]) -> np.ndarray:
    """Numbers between ASCII spaces, wrapped anywhere. Plain digits take a fast path, and stay integers."""
    if data.strip() and not data.translate(None, b"0123456789 \t\n"):
        whole = np.fromstring(data, np.int64, sep=" ")
        if whole.max() < 2**53:
            return whole
    return parse([word.decode() for word in data.split()], place)


def checked(numbers: Reals, place: Callable[[int], str]) -> Reals:
    if not (good := usable(numbers)).all():
        row = int(good.argmin())
        raise InputError(f"{place(row)}: {numbers[row]} is not a finite number within ±{LARGEST_NUMBER:g}")
    return numbers


def count(text: str, what: str) -> int:
    """A size in a header."""
    if not re.fullmatch(r"[0-9]{1,30}", text):
        raise InputError(f"{what} must be a whole number, not {quoted(text)}")
    return int(text)
