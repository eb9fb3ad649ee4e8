"""Why a stop cannot be served, whatever the rest of the plan is."""

from enum import IntEnum

import numpy as np

from greedyq.problems.kernels.arrays import Indices, Reals, indices
from greedyq.problems.vrp.fleet import MAX_MATRIX_NODES, OPEN, Fleet, loosened


class Obstacle(IntEnum):
    """What stops the vehicle that comes closest to serving a stop. A higher value is closer."""

    TOO_HEAVY = 0
    WINDOW = 1  # no vehicle that can carry it arrives before its window closes
    SHIFT = 2  # or can then finish within its shift and its longest duration
    NONE = 3


def obstacles(fleet: Fleet, types: Indices | None = None) -> Indices:
    """An `Obstacle` for each of `Fleet.stops`, if these types of vehicle are on offer. By default all are."""
    types = indices(np.arange(len(fleet.counts))) if types is None else types
    found = _obstacles(fleet, types, detours=False)
    # A way through other stops can be quicker than the direct leg, in a matrix or after rounding.
    matrix = fleet.has_matrix or fleet.size <= MAX_MATRIX_NODES
    if matrix and np.isin(found, (Obstacle.WINDOW, Obstacle.SHIFT)).any():
        return _obstacles(fleet, types, detours=True)
    return found


def _obstacles(fleet: Fleet, types: Indices, detours: bool) -> Indices:
    stops = fleet.stops
    opens, closes = fleet.windows[stops].T
    service = fleet.service_times[stops]
    outward = _times(fleet, fleet.starts, detours, towards=False)
    back = _times(fleet, fleet.ends, detours, towards=True)
    found = np.full(len(stops), Obstacle.TOO_HEAVY.value)
    for vehicle, start, end in zip(types, fleet.starts[types], fleet.ends[types], strict=True):
        earliest, latest = fleet.shifts[vehicle]
        there = fleet.service_times[start] + outward[start]
        begins = np.maximum(earliest + there, opens)
        too_long = there + service + back[end] > loosened(fleet.max_durations[vehicle])
        faults = {
            Obstacle.TOO_HEAVY: (fleet.demands[stops] > loosened(fleet.capacities[vehicle])).any(axis=1),
            Obstacle.WINDOW: begins > loosened(closes),
            Obstacle.SHIFT: too_long | (begins + service + back[end] > loosened(latest)),
        }
        found = np.maximum(found, np.select(list(faults.values()), list(faults), Obstacle.NONE))
    return indices(found)


def _times(fleet: Fleet, depots: Indices, detours: bool, towards: bool) -> dict[int, Reals]:
    """For each depot, the travel times from it to the stops, or `towards` it from them."""
    stops = fleet.stops
    found = {}
    for depot in np.unique(depots).tolist():
        ends = np.full(len(stops), depot, np.int32)
        found[depot] = fleet.travel_times(stops, ends) if towards else fleet.travel_times(ends, stops)
    if detours:
        between = fleet.time_matrix(stops)
        between = fleet.service_times[stops, None] + (between.T if towards else between)
        for depot in found.keys() - {OPEN}:
            found[depot] = shorten(found[depot], between)
    return found


def shorten(direct: Reals, between: Reals) -> Reals:
    """The lengths of the shortest ways from an origin, given its direct legs, by Dijkstra's algorithm on a matrix."""
    lengths = direct.copy()
    done = np.zeros(len(lengths))
    for _ in range(len(lengths)):
        nearest = (lengths + done).argmin()
        done[nearest] = np.inf
        np.minimum(lengths, lengths[nearest] + between[nearest], out=lengths)
    return lengths
