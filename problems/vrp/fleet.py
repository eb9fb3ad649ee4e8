"""A fleet of vehicles, and the stops that it is to serve."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from greedyq.problems.common.cities import Cities, Metric
from greedyq.problems.kernels.arrays import Indices, Reals, indices

OPEN = -1  # in place of a vehicle's end: its route ends at its last stop
# A load or a time may pass its limit by this fraction of the limit, so that 0.1 + 0.2 fits in 0.3.
TOLERANCE = 1e-11
MAX_MATRIX_NODES = 1500  # between more points than this, no matrix is built


def loosened(limits: Reals, share: float = 1.0) -> Reals:
    """The upper limits plus this share of the tolerance. A solver takes less than all, to allow for its rounding."""
    return limits + share * TOLERANCE * np.abs(limits)


@dataclass(frozen=True)
class Fleet:
    """Each node is a depot or a stop. Vehicles that are alike in everything form a type. No limit is infinity."""

    metric: str  # this and `table` give the costs, as in `Cities`
    table: Reals
    demands: Reals  # [nodes, kinds of load], 0 at a depot
    windows: Reals  # [nodes, 2], the earliest and the latest start of service
    service_times: Reals  # [nodes]; at a depot, the time to load a vehicle that starts there
    depots: Indices  # the nodes that are not stops
    counts: Indices  # [types], the most vehicles of each type
    capacities: Reals  # [types, kinds of load]
    starts: Indices  # [types]
    ends: Indices  # [types], a depot or `OPEN`
    shifts: Reals  # [types, 2], the earliest start and the latest end, within the depots' windows
    max_durations: Reals  # [types], from start to end, with any waiting on the way
    fixed_costs: Reals  # [types]
    durations: Reals | None = None  # [from, to] travel times
    time_per_cost: float = 1.0  # gives the travel times if there are no `durations`
    names: list[str | None] | None = None  # [types]
    clock: bool = False  # whether times are minutes after midnight, to be shown as 09:30
    via: Indices | None = None  # this and `paths` give the shortest paths on roads, as in `Cities`
    paths: Indices | None = None

    @property
    def size(self) -> int:
        return len(self.table)

    @property
    def edge_count(self) -> int:
        return self.cities.edge_count

    def traits(self) -> dict[str, float]:
        return {"nodes": self.size}

    @cached_property
    def cities(self) -> Cities:
        return Cities(self.metric, self.table, via=self.via, paths=self.paths)

    @cached_property
    def stops(self) -> Indices:
        return indices(np.delete(np.arange(self.size), self.depots))

    @property
    def has_matrix(self) -> bool:
        """Whether the instance itself takes quadratic memory."""
        return self.metric == "matrix" or self.durations is not None

    @cached_property
    def timed(self) -> bool:
        """Whether time can make a route infeasible."""
        limits = self.windows[self.stops, 1], self.shifts[:, 1], self.max_durations
        return any(np.isfinite(limit).any() for limit in limits)

    @cached_property
    def longest_leg(self) -> float:
        """At least the largest cost of any leg."""
        if self.metric == "matrix":
            return float(self.table.max())
        from_first = self.costs(np.zeros(self.size, np.int32), indices(np.arange(self.size)))
        return 3 * float(from_first.max()) + 2.0 * (self.cities.code >= Metric.EUC)  # these metrics round

    def costs(self, tails: Indices, heads: Indices) -> Reals:
        """The cost of each leg. One whose head is `OPEN` is free."""
        return self.cities.costs(indices(np.column_stack([tails, np.where(heads == OPEN, tails, heads)])))

    def depot_costs(self, stops: Indices, towards: bool) -> Reals:
        """For each stop, the cheapest leg from any vehicle's start, or `towards` any vehicle's end."""
        least = np.full(len(stops), np.inf)
        for depot in np.unique(self.ends if towards else self.starts):
            depots = np.full(len(stops), depot)
            np.minimum(least, self.costs(stops, depots) if towards else self.costs(depots, stops), out=least)
        return least

    def travel_times(self, tails: Indices, heads: Indices) -> Reals:
        """As `costs`, for the time that each leg takes."""
        if self.durations is None:
            return self.time_per_cost * self.costs(tails, heads)
        return self.durations[tails, np.where(heads == OPEN, tails, heads)]

    def time_matrix(self, nodes: Indices) -> Reals:
        """The travel times between these nodes. It takes quadratic memory."""
        if self.durations is None:
            return self.time_per_cost * self.cities.matrix(nodes)
        return self.durations[np.ix_(nodes, nodes)]
