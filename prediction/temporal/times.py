"""Reads times, which are numbers or dates. A date becomes seconds since 1970, and is in UTC unless it names a zone."""

import math
import re
import warnings
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from greedyq.prediction.bad_rows import Fault, refuse
from greedyq.prediction.tables import Rows
from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import Reals
from greedyq.problems.readers import numbers
from greedyq.problems.readers.table import as_text

_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d{1,2})([./ -]) ?(\d{1,2})\2 ?(?:\d{4}|\d{2})(?![\d:./-])")
_HAS_YEAR = re.compile(rf"\d{{4}}|{_YEAR_LAST.pattern}|\d[ -]?[A-Za-z]{{3,}}\.?[ -]?\d\d(?![\d:])")
_DOTTED_DATE = re.compile(r"\d+\. ?\d\d?\. ?\d")
_COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")


@dataclass(frozen=True)
class TimeFormat:
    """How the training table gave its times. Later tables and queries are read the same way."""

    dates: bool
    day_first: bool | None = None  # in a date such as 03/04/2024; None if no date has shown the order

    @staticmethod
    def of(rows: Rows, day_first: bool | None) -> "TimeFormat":
        texts = pd.unique(np.array(rows.texts("time"), object)).tolist()
        # A column of numbers with a stray word in it is reported as such, and not taken for dates.
        sample = [cell for cell in rows.table.sampled(rows.columns["time"]) if cell]
        if (
            sum(map(numbers.looks_numeric, sample)) > len(sample) / 2
            and not _DOTTED_DATE.match(texts[0])
            and not all(map(_COMPACT_DATE.fullmatch, texts))
        ):
            return TimeFormat(dates=False)
        return TimeFormat(True, _shown_order(texts) if day_first is None else bool(day_first))

    def column(self, rows: Rows) -> Reals:
        if self.dates:
            seconds, faults = self._seconds(rows.texts("time"))
            refuse(rows.table, faults)
            return seconds
        cells = rows.table.frame[rows.columns["time"]].to_numpy()
        # Nanoseconds since 1970 are above the limit that `numbers` sets.
        return cells.astype(np.float64) if cells.dtype.kind == "i" else rows.numbers("time")

    def one(self, time: Any) -> float:
        """Read the argument `at`."""
        if self.dates:
            seconds, faults = self._seconds([as_text(time).strip()])
            if faults:
                raise InputError(f"at: {faults[0].cause}")
            return float(seconds[0])
        if isinstance(time, str):
            return float(numbers.parse([time.strip()], lambda _: "at", "point")[0])
        if not isinstance(time, Real) or not math.isfinite(time):
            raise InputError(f"at: {quoted(time)} is not a number, and this model was trained on times that are")
        return float(time)

    def _seconds(self, cells: list[str]) -> tuple[Reals, list[Fault]]:
        codes, texts = pd.factorize(np.array(cells, object))
        causes = {}  # by the index of a bad text
        for at, text in enumerate(texts):
            if not _HAS_YEAR.search(text) or (text.isdigit() and not _COMPACT_DATE.fullmatch(text)):
                causes[at] = "is not a date with a year, and the other times are dates"
        seconds = _parse(texts, format="ISO8601")
        if np.isnan(seconds).any():
            day_first = _shown_order(texts) if self.day_first is None else self.day_first
            year_last = np.zeros(len(texts), np.bool_)
            for at, match in enumerate(map(_YEAR_LAST.search, texts)):
                if match:
                    year_last[at], first, second = True, int(match[1]), int(match[3])
                    if day_first is None and first != second:
                        causes[at] = (
                            "may have the day or the month first: write it as 2024-12-31, or fit with day_first"
                        )
                    elif (second if day_first else first) > 12:
                        causes[at] = f"is not a date with the {'day' if day_first else 'month'} first, like the others"
            rest = np.isnan(seconds) & ~year_last
            seconds[year_last] = _parse(texts[year_last], format="mixed", dayfirst=bool(day_first))
            seconds[rest] = _parse(texts[rest], format="mixed")
        for at in np.flatnonzero(np.isnan(seconds)).tolist():
            causes.setdefault(at, "is not a date that can be read: write it as 2024-12-31 23:59")
        bad = np.flatnonzero(np.isin(codes, list(causes))).tolist()
        return seconds[codes], [Fault(row, f"{quoted(cells[row])} {causes[codes[row]]}") for row in bad]


def _shown_order(texts: Any) -> bool | None:
    """Whether the day is first, by the first date that has a day above 12. Failing that, dots mean that it is."""
    dotted = False
    for match in filter(None, map(_YEAR_LAST.search, texts)):
        if max(int(match[1]), int(match[3])) > 12:
            return int(match[1]) > 12
        dotted |= match[2] == "."
    return dotted or None


def _parse(texts: Any, **options: Any) -> Reals:
    """Return NaN for a text that is not a date."""
    with warnings.catch_warnings(action="ignore"):  # pandas also warns of such a text
        dates = pd.to_datetime(texts, utc=True, errors="coerce", **options)
    return (dates.tz_convert(None).to_numpy("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")
