"""An instance in the form that the search's kernels read. Nothing here changes during a search, except a cache.

A *place* is a row of the cost matrix. The stops come first, with nearby ones close together in memory. Then come the
depots, and last a place that is free to reach, where open routes end.

A *node* is a member of a route. A stop's node has the number of its place. After the stops, each vehicle has a node for
its start and one for its end.
"""

from typing import Any, NamedTuple

import numpy as np

from greedyq.problems.common.cities import Metric, cost
from greedyq.problems.kernels.arrays import Reals, Unsigned
from greedyq.problems.kernels.jit import inner

Records = Any  # a structured array, whose fields a kernel reads as attributes

NEIGHBORS = 64  # for each stop
_CACHED_ROWS = 512  # the cache of computed costs has this many rows and columns. Both are powers of 2.
_CACHED_COLUMNS = 256

VISIT = np.dtype([("demand", "f8"), ("opens", "f8"), ("closes", "f8"), ("service", "f8")])
# `start` and `end` are places.
VEHICLE_TYPE = np.dtype(
    [("first", "i8"), ("count", "i8"), ("start", "i8"), ("end", "i8"), ("fixed_cost", "f8"), ("max_duration", "f8")]
)
_CACHED = np.dtype([("pair", "i8"), ("cost", "f8")])


class Legs(NamedTuple):
    """The costs and the travel times between places."""

    # [layers, places, places], or without rows if costs are computed. Layer 0 is the cost from the row's place to the
    # column's. The three numbers below name the other layers. Equal layers are stored once.
    matrices: Reals
    cost_in: int  # the cost to the row's place from the column's
    time_out: int
    time_in: int
    metric: int
    points: Reals  # [places - 1, 2 or 3]
    cache: Records


class Network(NamedTuple):
    stops: int
    timed: bool
    reversible: bool  # whether part of a route can be reversed without any effect on its cost or feasibility
    limited: bool  # whether there is a second kind of load or a longest duration
    visits: Records  # [nodes] of `VISIT`. The demand is of the scarcest kind of load, and times are in units of cost.
    demands: Reals  # [stops, further kinds of load]
    types: Records  # [types] of `VEHICLE_TYPE`. A type's vehicles have consecutive numbers, from `first`.
    neighbors: Unsigned  # [stops, up to NEIGHBORS], the nearest first


def empty_cache(slots: int = _CACHED_ROWS * _CACHED_COLUMNS) -> Records:
    cache = np.zeros(slots, _CACHED)
    cache["pair"] = -1
    return cache


@inner
def between(legs: Legs, layer: int, row: int, column: int) -> float:
    """One entry of `Legs.matrices`, whether it is stored or computed. O(1)."""
    if legs.metric == Metric.MATRIX:
        return legs.matrices[np.uint64(layer), np.uint64(row), np.uint64(column)]
    slot = legs.cache[np.uint64((row & _CACHED_ROWS - 1) * _CACHED_COLUMNS + (column & _CACHED_COLUMNS - 1))]
    pair = (row << 32) + column
    if slot.pair != pair:
        slot.pair = pair
        slot.cost = 0.0
        if row != column and max(row, column) < len(legs.points):
            slot.cost = cost(legs.metric, legs.points, row, column)
    return slot.cost


@inner
def cost_of(legs: Legs, tail: int, head: int) -> float:
    return between(legs, 0, tail, head)


@inner
def start_of(network: Network, route: int) -> int:
    """The node at which a vehicle's route starts. The next number is the node at which it ends."""
    return network.stops + 2 * route
