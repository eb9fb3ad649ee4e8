"""The user's log: its names and times, and the history that they are turned into."""

import json
import math
from collections.abc import Collection
from dataclasses import asdict
from functools import partial
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from greedyq.models.files import Arrays
from greedyq.prediction.bad_rows import read_columns
from greedyq.prediction.tables import Roles, Rows, read_rows
from greedyq.prediction.temporal.history import Clock, History
from greedyq.prediction.temporal.names import Names
from greedyq.prediction.temporal.times import TimeFormat
from greedyq.problems.errors import InputError
from greedyq.problems.kernels.arrays import Indices, Reals, indices, reals
from greedyq.problems.readers.table import Table

_TIME_NAMES = "time", "timestamp", "at", "datetime", "date", "ts", "day", "t"
_MIN_ROWS = 10


class Columns(NamedTuple):
    """A task's words for an event's parts, each with the other names that its column may have."""

    source: tuple[str, ...]
    relation: tuple[str, ...]  # empty if there is only one
    target: tuple[str, ...]

    @property
    def roles(self) -> Roles:
        return {**{role: names for role, names in self._asdict().items() if names}, "time": _TIME_NAMES}

    def read(self, data: Any, optional: Collection[str] = ()) -> Rows:
        return read_rows(data, self.roles, optional)


class Log:
    """Subjects and objects share their names. Users have the even numbers, and items the odd ones."""

    def __init__(self, columns: Columns, time_format: TimeFormat, clock: Clock, integers: list[bool]) -> None:
        self.columns, self.time_format, self.history = columns, time_format, History(clock, bool(columns.relation))
        self.relations = Names(integers[1])
        if self.history.relational:
            self.sources = self.targets = Names(integers[0] and integers[2])
        else:
            self.sources, self.targets = Names(integers[0], 0, 2), Names(integers[2], 1, 2)
            self.relations.add([""])
        self.names = self.sources, self.relations, self.targets

    @staticmethod
    def read(columns: Columns, data: Any, day_first: bool | None) -> "Log":
        rows = columns.read(data)
        if len(rows) < _MIN_ROWS:
            raise InputError(f"the table has {len(rows)} rows, and training needs at least {_MIN_ROWS}")
        time_format = TimeFormat.of(rows, day_first)
        texts, times = read_events(rows, time_format)
        if times.min() == times.max():
            raise InputError("all rows have the same time, so there is no next event to learn from")
        is_file = isinstance(data, str | PathLike | bytes | Table)
        integers = [role in rows and _holds_integers(rows, role, is_file) for role in Columns._fields]
        log = Log(columns, time_format, Clock.of(times), integers)
        log.add(*log.number(texts, times))
        rows.warn_of_unused()
        return log

    @property
    def last_time(self) -> float:
        return float(self.history.times[self.history.size - 1])

    def number(self, texts: list[np.ndarray], times: Reals) -> tuple[Indices, Reals]:
        """Return the rows as sorted (source, relation, target) numbers, and their times. New names get numbers."""
        order = _sort_order(texts, times)
        for names, column in zip(self.names, texts, strict=True):
            names.add(column[order])
        return np.column_stack(self.numbers_of(texts))[order], times[order]

    def numbers_of(self, texts: list[np.ndarray]) -> list[Indices]:
        return [names.numbers_of(column) for names, column in zip(self.names, texts, strict=True)]

    def add(self, events: Indices, times: Reals) -> int:
        """Add what `number` returned, and return the first record that changed.

        Records at or after the first new time are redone, so the history does not depend on the order of arrival.
        """
        start = int(self.history.count_before(times[0]))
        if start < self.history.size:
            later, later_times = self.history.events(start)
            events, times = np.concatenate([later, events]), np.concatenate([later_times, times])
            labels = (names.labels_of(column) for names, column in zip(self.names, events.T, strict=True))
            order = _sort_order([np.array(list(map(str, column)), object) for column in labels], times)
            events, times = events[order], times[order]
        self.history.replace_from(start, events, times)
        return start

    def export(self) -> tuple[Arrays, dict[str, Any]]:
        events, times = self.history.events()
        texts = np.frombuffer(json.dumps([names.texts for names in self.names]).encode(), np.uint8)
        settings = {
            "time_format": asdict(self.time_format),
            "clock": self.history.clock._asdict(),
            "integer_names": [names.integers for names in self.names],
        }
        return {"log.events": events, "log.times": times, "log.names": texts}, settings

    @staticmethod
    def restore(columns: Columns, arrays: Arrays, settings: dict[str, Any]) -> "Log":
        clock = Clock(float(settings["clock"]["tick"]), float(settings["clock"]["span"]))
        log = Log(columns, TimeFormat(**settings["time_format"]), clock, settings["integer_names"])
        events, times = indices(arrays["log.events"]), reals(arrays["log.times"])
        # The kernels check no index, so a file's log is checked before they see it.
        valid = times.ndim == 1 and events.shape == (len(times), 3) and len(times) > 0
        for names, texts, column in zip(log.names, json.loads(arrays["log.names"].tobytes()), events.T, strict=True):
            names.add(texts)
            valid = valid and bool(np.isin(column, names.numbers).all())
        if not (valid and np.isfinite(times).all() and (np.diff(times) >= 0).all()):
            raise ValueError("the log is not a list of events in time order")
        if not (0 < clock.tick < math.inf and 1 <= clock.span < math.inf):
            raise ValueError("the scale of time is invalid")
        log.history.replace_from(0, events, times)
        return log


def read_events(rows: Rows, time_format: TimeFormat) -> tuple[list[np.ndarray], Reals]:
    """Return the sources, relations and targets as text, and the times. A part that has no column is empty or NaN."""

    def texts(role: str) -> np.ndarray:
        return np.array(list(map(str, rows.labels(role).tolist())) if role in rows else [""] * len(rows), object)

    def times() -> Reals:
        return time_format.column(rows) if "time" in rows else np.full(len(rows), np.nan)

    *parts, found = read_columns(rows.table, *(partial(texts, role) for role in Columns._fields), times)
    return parts, found


def _holds_integers(rows: Rows, role: str, is_file: bool) -> bool:
    """In a file, 7 is an integer. From Python, "7" stays text."""
    as_given = rows.table.frame[rows.columns[role]].dtype != object or not isinstance(rows.objects(role)[0], str)
    return rows.labels(role).dtype != object and (is_file or as_given)


def _sort_order(texts: list[np.ndarray], times: Reals) -> np.ndarray:
    """Sort by time, and then by name."""
    if len(times) == 1:
        return np.zeros(1, np.intp)
    return np.lexsort([*(pd.factorize(column, sort=True)[0] for column in texts[::-1]), times])
