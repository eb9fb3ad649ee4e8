"""Follows the waits that have ended lately, so that predictions keep up when waits grow or shrink."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from greedyq.prediction.temporal.history import History
from greedyq.problems.kernels.arrays import Indices, Reals, indices

_WINDOW = 300  # waits; the median of fewer is noisy, and that of more lags behind
_MIN_WAITS = 10
_BATCH = 50_000

# Gives the logarithm of the wait, in ticks, that was expected after each of these records.
Expected = Callable[[Indices], Reals]


class Drift:
    """How much longer than expected the latest waits in one kind of chain were, as a median of log ratios."""

    def __init__(self, history: History, kind: int, expected: Expected) -> None:
        self._history = history
        self._kind = kind
        self._expected = expected
        self._read = 0  # the records below this have been looked at
        self._ends = indices([])  # the records that end a wait
        self._log_ratios = np.zeros(0)  # for each of those, and NaN until it is needed

    def forget(self, start: int) -> None:
        """The records from `start` on have changed."""
        self._read = min(self._read, start)
        kept = np.searchsorted(self._ends, start)
        self._ends = self._ends[:kept]
        self._log_ratios = self._log_ratios[:kept]

    def at(self, times: Reals) -> Reals:
        """Each value uses only the waits that had ended by its time. It is 0 while there are too few."""
        self._catch_up()
        counts = np.searchsorted(self._ends, self._history.count_through(times))
        first = max(0, counts.min() - _WINDOW)
        log_ratios = self._log_ratios[first : counts.max()]
        missing = np.flatnonzero(np.isnan(log_ratios))
        for start in range(0, len(missing), _BATCH):
            batch = missing[start : start + _BATCH]
            previous, waits = self._history.returns(self._kind, self._ends[first + batch])
            log_ratios[batch] = np.log(waits / self._history.clock.tick) - self._expected(previous)
        medians = pd.Series(log_ratios).rolling(_WINDOW, min_periods=_MIN_WAITS).median()
        return np.append(0.0, np.nan_to_num(medians))[counts - first]

    def _catch_up(self) -> None:
        history = self._history
        if self._read < history.size:
            records = history.event_records(self._read, history.size)
            ends = records[history.ends_wait(self._kind, records)]
            self._ends = np.concatenate([self._ends, ends])
            self._log_ratios = np.concatenate([self._log_ratios, np.full(len(ends), np.nan)])
            self._read = history.size
