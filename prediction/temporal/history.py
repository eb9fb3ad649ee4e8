"""A log of events in time order, which can be asked how things stood at any time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from greedyq.prediction.temporal import chains
from greedyq.prediction.temporal.chains import NODE, NODE_RELATION, PAIR, RELATION, SOURCE, TARGET, TRIPLE
from greedyq.problems.kernels.arrays import Indices, Reals, indices, reals

_DECAY_EXPONENTS = np.array([0.15, 0.4, 0.65, 0.9])  # a count falls by e in span ** exponent ticks


class Clock(NamedTuple):
    """A log's scale of time. The networks see only ticks, so the unit of the user's times makes no difference."""

    tick: float  # a short gap between events, in the user's unit
    span: float  # the length of the training log, in ticks

    @staticmethod
    def of(times: Reals) -> "Clock":
        distinct = np.unique(times)
        tick = float(np.quantile(np.diff(distinct), 0.1, method="lower"))
        return Clock(tick, float(distinct[-1] - distinct[0]) / tick)

    @property
    def decay_rates(self) -> Reals:
        return self.span**-_DECAY_EXPONENTS


class Queries(NamedTuple):
    """Each asks for the target of (source, relation, ?) at a time. An unknown source or relation is negative."""

    sources: Indices
    relations: Indices
    times: Reals
    ends: Indices  # a query sees only the records below its end


class History:
    """Event number e is record 2e, and its reverse is record 2e + 1, so a node is the source of all its own events.

    Relation number r is 2r in the first record, and 2r + 1 in the reverse.
    """

    def __init__(self, clock: Clock, relational: bool) -> None:
        self.clock, self.relational, self.size = clock, relational, 0
        kinds = TRIPLE + 1 if relational else NODE_RELATION
        self.heads = chains.new_heads()
        self.records = np.full((1, 5), -1, np.int32)
        self.times, self.ticks = np.zeros(1), np.zeros(1)
        self.links = np.tile(indices([-1, -1, 0, 0]), (1, kinds, 1))
        self.statistics = np.zeros((1, kinds, chains.TYPICAL_GAP + 1), np.float32)

    @property
    def repeat_kind(self) -> int:
        """The kind of chain whose records are the same event at different times."""
        return TRIPLE if self.relational else PAIR

    def events(self, start: int = 0) -> tuple[Indices, Reals]:
        """Return the (source, relation, target) rows from record `start` on, and their times."""
        return self.records[start : self.size : 2, :3] // indices([1, 2, 1]), self.times[start : self.size : 2].copy()

    def replace_from(self, start: int, events: Indices, times: Reals) -> None:
        """Drop the records from `start` on, and append sorted events that are later than all that remain."""
        chains.unlink(self.heads, self.records, self.links, start, self.size)
        self.size = end = start + 2 * len(events)
        self.records, self.times, self.ticks, self.links, self.statistics = (
            with_room(array, end) for array in (self.records, self.times, self.ticks, self.links, self.statistics)
        )
        self.records[start:end:2, :3] = events * [1, 2, 1]
        self.records[start + 1 : end : 2, :3] = events[:, ::-1] * [1, 2, 1] + [0, 1, 0]
        self.times[start:end] = np.repeat(times, 2)
        self.ticks[start:end] = self.in_ticks(self.times[start:end])
        rates = self.clock.decay_rates
        chains.link(self.heads, self.records, self.ticks, self.links, self.statistics, rates, start, end)

    def in_ticks(self, times: Reals) -> Reals:
        return (times - self.times[0]) / self.clock.tick

    def count_before(self, times: Any) -> Indices:
        return indices(np.searchsorted(self.times[: self.size], times))

    def count_through(self, times: Any) -> Indices:
        return indices(np.searchsorted(self.times[: self.size], times, "right"))

    def queries(self, sources: Any, relations: Any, times: Any) -> Queries:
        """Return queries that see nothing of their own time or later."""
        return Queries(indices(sources), indices(relations), reals(times), self.count_before(times))

    def queries_of(self, records: Indices) -> tuple[Queries, Indices]:
        """Return the query that each record answers, and its answer."""
        rows = self.records[records]
        return self.queries(rows[:, SOURCE], rows[:, RELATION], self.times[records]), indices(rows[:, TARGET])

    def event_records(self, start: int, end: int) -> Indices:
        """Return one record for each event, without its reverse."""
        return np.arange(start, end, 2, dtype=np.int32)

    def asked_records(self, start: int, end: int) -> Indices:
        """A fact is asked both ways, and an event only for its item."""
        return np.arange(start, end, 1 if self.relational else 2, dtype=np.int32)

    def find(self, queries: Queries, targets: Indices) -> tuple[Indices, Indices]:
        """See `chains.find`."""
        sources, relations, _, ends = queries
        return chains.find(self.heads, self.records, self.links, sources, relations, ends, indices(targets))

    def counts(self, records: Indices, kind: int = NODE) -> Indices:
        return self.links[records, kind, chains.COUNT]

    def last_records(self, kind: int, sources: Indices, relations: Indices, targets: Indices, end: int) -> Indices:
        """Return the last record below `end` in each event's chain of this kind."""
        return chains.find_last(self.heads, self.links, kind, sources, relations, targets, end)

    def targets_between(self, source: int, relation: int, start: int, end: int) -> list[int]:
        """Return the targets of a source and a relation in the records from `start` to `end`."""
        asked = indices([source]), indices([relation]), indices([0])
        targets, record = [], self.last_records(NODE_RELATION, *asked, end)[0]
        while record >= start:
            targets.append(self.records[record, TARGET])
            record = self.links[record, NODE_RELATION, chains.PREVIOUS]
        return targets

    def ends_wait(self, kind: int, records: Indices) -> NDArray[np.bool_]:
        """A chain's first record ends no wait, and its records at one time count once, so every wait is above 0."""
        previous = self.links[records, kind, chains.PREVIOUS]
        return (previous >= 0) & (self.times[records] > self.times[previous])

    def returns(self, kind: int, records: Indices) -> tuple[Indices, Reals]:
        """For each of the records that ends a wait, return the one before it in its chain and the wait since."""
        ends = records[self.ends_wait(kind, records)]
        previous = self.links[ends, kind, chains.PREVIOUS]
        return previous, self.times[ends] - self.times[previous]


def with_room(array: NDArray[Any], rows: int) -> NDArray[Any]:
    """Return the array, or a longer copy, with space for `rows` before its last row, which stands for no record."""
    if rows < len(array):
        return array
    longer = np.zeros((rows + rows // 4 + 1, *array.shape[1:]), array.dtype)
    longer[: len(array) - 1], longer[-1] = array[:-1], array[-1]
    return longer
