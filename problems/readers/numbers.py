"""Parses numbers that have a decimal point or a decimal comma, and perhaps thousands separators."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import Reals
from greedyq.problems.limits import LARGEST_NUMBER
from greedyq.problems.source import usable

_GROUP_SEPARATORS = "[ \u00a0\u202f'\u2019]"  # spaces and apostrophes, as in 1 000 and 1'000
_NUMBER = rf"[-+\u2212]?(?=[.,]?\d)(?:[\d.,]|{_GROUP_SEPARATORS}(?=\d{{3}}))+(?:[eE][-+]?\d+)?"
_CURRENCY = r"(?:[A-Z]{0,2}\$|[£€¥₹₩₽₺₪]|\b(?:USD|EUR|GBP|CHF|CAD|AUD|INR|JPY|SEK|NOK|DKK|PLN|kr|zł)\b)"
_UNIT = re.compile(rf"\s*({_CURRENCY}|%)\s*")
_LOOKS_NUMERIC = re.compile(rf"{_NUMBER}(?:{_UNIT.pattern})?|-?{_CURRENCY}\s*{_NUMBER}")
_AMBIGUOUS = re.compile(r"[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}")

# What people and programs put in a matrix for "no entry", in lower case.
_ABSENT = "", "-", "--", "\u2013", "\u2014", "?", "*", "x", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"
NO_ENTRY = dict.fromkeys(_ABSENT, np.nan) | dict.fromkeys(("inf", "+inf", "infinity", "\u221e", "m"), np.inf)
# The same for a table of yes and no, where an x is a tick.
TICKS = dict.fromkeys((*NO_ENTRY, "false", "no", "n"), 0.0) | dict.fromkeys(
    ("x", "*", "true", "yes", "y", "\u2713"), 1.0
)


def looks_numeric(text: str) -> bool:
    return _LOOKS_NUMERIC.fullmatch(text.strip()) is not None


def is_money(text: str) -> bool:
    return looks_numeric(text) and re.search(_CURRENCY, text) is not None


def are_entries(cells: list[str]) -> bool:
    """Whether the cells are numbers, apart from any that say that there is none."""
    return any(map(looks_numeric, cells)) and all(map(is_entry, cells))


def is_entry(text: str) -> bool:
    """Whether a cell could be an entry of a matrix."""
    return looks_numeric(text) or text.casefold() in NO_ENTRY or text.casefold() in ("true", "false")


def decimal_mark(texts: Sequence[str], likely: str, place: Callable[[int], str]) -> str:
    """Return the decimal mark, "point" or "comma", of the first number in which it is unambiguous.

    `1.234` and `1,234` are ambiguous. If no number decides, return `likely`, unless an ambiguous number contains
    another mark, which is an error.
    """
    ambiguous_row = None
    for row, text in enumerate(texts):
        if ("," not in text and "." not in text) or not looks_numeric(text):
            continue
        last = max(",.", key=text.rfind)
        if not _AMBIGUOUS.fullmatch(text.strip()):
            return "comma" if (last == ",") == (text.count(last) == 1) else "point"
        if ambiguous_row is None and {",": "comma", ".": "point"}[last] != likely:
            ambiguous_row = row
    if ambiguous_row is not None:
        raise InputError(
            f"{place(ambiguous_row)}: {quoted(texts[ambiguous_row])} may have a decimal mark or a thousands separator; "
            "set decimal=point or decimal=comma"
        )
    return likely or "point"


def parse_shown(texts: list[str], place: Callable[[int], str], decimal: str | None, likely: str) -> Reals:
    """Parse numbers as a spreadsheet shows them, with a currency or a per cent sign. `decimal` may be None."""
    if not re.search(r"[^-+.,\d e]", joined := " ".join(texts)) or not (units := set(_UNIT.findall(joined))):
        return parse(texts, place, decimal or decimal_mark(texts, likely, place))
    if len(units) > 1:
        raise InputError(f"the numbers mix {' and '.join(sorted(units)[:2])}: give them all in one unit")
    plain = [_UNIT.sub("", text, count=1) if looks_numeric(text) else text for text in texts]
    if decimal is None and units <= {"$", "£", "¥", "₹"} and not any(re.search(r",\d{1,2}\b", text) for text in plain):
        decimal = "point"
    # Elsewhere 1.200 is as likely to be a price over a thousand, so no mark is likely.
    values = parse(plain, place, decimal or decimal_mark(plain, likely if "%" in units else "", place))
    return values / np.where(["%" in text for text in texts], 100, 1)


def parse(texts: Sequence[str], place: Callable[[int], str], decimal: str = "point") -> Reals:
    """Parse `texts` as finite numbers, which may have thousands separators."""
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
    grouped = re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:(?:{group}|{_GROUP_SEPARATORS})\d{{3}})+(?:{re.escape(mark)}\d*)?")
    numbers = np.empty(len(texts))
    for row, text in enumerate(texts):
        cell = text.strip().replace("\u2212", "-")
        if grouped.fullmatch(cell):
            cell = re.sub(f"{group}|{_GROUP_SEPARATORS}", "", cell)
        try:
            numbers[row] = float("" if re.search(f"{group}|_", cell) else cell.replace(mark, "."))
        except ValueError:
            cause = f"{quoted(text)} is not a number" if cell else "a number is missing"
            raise InputError(f"{place(row)}: {cause}") from None
    return checked(numbers, place)


def parse_block(data: bytes, first_line: int, noun: str = "line") -> np.ndarray:
    """Parse numbers separated by any ASCII whitespace. A block of unsigned integers takes a fast path, as int64."""
    if data.strip() and not data.translate(None, b"0123456789 \t\n"):
        integers = np.fromstring(data, np.int64, sep=" ")
        if integers.max() < 2**53:
            return integers
    return parse([word.decode() for word in data.split()], lambda at: f"{noun} {first_line + _lines_of(data)[at]}")


def _lines_of(data: bytes) -> np.ndarray:
    """Return the 0-based line of each word."""
    codes = np.frombuffer(b" " + data, np.uint8)
    blank = (codes == ord(" ")) | (codes - ord("\t") < 5)  # the bytes at which `split` cuts
    starts = np.flatnonzero(blank[:-1] & ~blank[1:])
    before = np.searchsorted(starts, np.flatnonzero(codes == ord("\n")))
    return np.arange(len(before) + 1).repeat(np.diff(before, prepend=0, append=len(starts)))


def parse_lines(body: bytes, noun: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the 0-based line and the value of each number in `body`. `noun` is what an error calls a line."""
    return _lines_of(body), parse_block(body, 1, noun)


def checked(numbers: Reals, place: Callable[[int], str]) -> Reals:
    if not usable(np.array([numbers.min(initial=0), numbers.max(initial=0)])).all():
        row = int(usable(numbers).argmin())
        raise InputError(f"{place(row)}: {numbers[row]} is not a finite number within ±{LARGEST_NUMBER:g}")
    return numbers


def count(text: str, what: str) -> int:
    """Parse a count in a header. `what` names it in the error message."""
    if not re.fullmatch(r"[0-9]{1,30}", text):
        raise InputError(f"{what} must be a whole number, not {quoted(text)}")
    return int(text)
