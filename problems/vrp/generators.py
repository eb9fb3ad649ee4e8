"""Random fleets, for tuning, benchmarks and tests."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from greedyq.problems.generators import POINTS, spread
from greedyq.problems.kernels.arrays import Reals, indices, reals
from greedyq.problems.vrp.fleet import OPEN, Fleet

_SIDE = 1000  # of the square that holds the nodes


def with_capacities(rng: Generator, size: int, route_length: float | None = None) -> Fleet:
    """One depot and any number of vehicles, varied as in Uchoa et al. (2017). `route_length` stops fill one."""
    clustered = rng.random((size, 1)) < rng.choice([0, 0.5, 1])
    points = np.where(clustered, POINTS["clustered"](rng, size), rng.random((size, 2)))
    points[0] = [(0.5, 0.5), (0, 0), rng.random(2)][rng.integers(3)]
    demands = _demands(rng, size)
    capacity = max(np.ceil((route_length or rng.triangular(3, 6, 25)) * demands.mean()), demands.max())
    return Fleet(
        metric="euc",
        table=reals(np.rint(_SIDE * points)),
        demands=demands,
        windows=np.tile([0, np.inf], (size, 1)),
        service_times=np.zeros(size),
        depots=indices([0]),
        counts=indices([size]),
        capacities=reals([[capacity]]),
        starts=indices([0]),
        ends=indices([0]),
        shifts=reals([[0, np.inf]]),
        max_durations=reals([np.inf]),
        fixed_costs=np.zeros(1),
    )


def with_windows(rng: Generator, size: int, route_length: float | None = None) -> Fleet:
    """Also a working day, service times, and windows within which each stop can be served alone."""
    route_length = route_length or spread(rng, 6, 40)
    fleet = with_capacities(rng, size, route_length * rng.uniform(1, 2))
    away = fleet.costs(np.zeros(size, np.int32), indices(np.arange(size)))
    usual_leg = _SIDE / np.sqrt(size)
    service = np.rint(usual_leg * spread(rng, 0.3, 4))
    day = np.ceil(2 * away.max() + route_length * (service + usual_leg))
    middles = rng.uniform(away, day - away - service)
    widths = day * spread(rng, 0.01, 0.3) * rng.uniform(0.5, 1.5, size)
    windows = np.column_stack([np.floor(middles - widths / 2), np.ceil(middles + widths / 2)]).clip(0, day)
    windows[rng.random(size) >= rng.choice([0.25, 0.5, 0.75, 1, 1])] = 0, day
    windows[0] = 0, day
    return replace(fleet, windows=windows, service_times=service * (np.arange(size) > 0), shifts=reals([[0, day]]))


def mixed(rng: Generator, size: int, route_length: float | None = None) -> Fleet:
    """Two depots, two kinds of load, and three limited types of vehicle with their own shifts and fixed costs."""
    fleet = with_windows(rng, size, route_length)
    demands = np.column_stack([fleet.demands, _demands(rng, size)])
    demands[1] = 0
    windows = fleet.windows.copy()
    windows[1] = windows[0]
    stops_per_vehicle = fleet.capacities[0, 0] / fleet.demands.mean()
    sizes = np.array([0.6, 1.0, 1.6])
    day = fleet.shifts[0, 1]
    return replace(
        fleet,
        demands=demands,
        windows=windows,
        service_times=fleet.service_times * (np.arange(size) > 1),
        depots=indices([0, 1]),
        counts=indices(np.ceil(rng.uniform(0.7, 1.5, 3) * size / stops_per_vehicle)),
        capacities=np.ceil(stops_per_vehicle * np.outer(sizes, demands.mean(axis=0))),
        starts=indices([rng.integers(2), 0, 1]),
        ends=indices([rng.choice([OPEN, 0, 1]), 0, 1]),
        shifts=np.rint(day * np.array([[rng.choice([0, 0.3]), 1], [0, 1], [0, rng.choice([0.7, 1])]])),
        max_durations=np.rint(day * np.array([rng.choice([0.5, np.inf]), np.inf, rng.choice([0.6, np.inf])])),
        fixed_costs=np.rint(rng.choice([0, 0.3, 1]) * _SIDE * sizes**0.8),
    )


def _demands(rng: Generator, size: int) -> Reals:
    """[nodes, 1]: all equal, in a narrow or a wide range, or mostly small with a few large."""
    low, high = [(1, 1), (1, 10), (5, 10), (1, 100), (50, 100), (1, 10)][style := rng.integers(6)]
    demands = rng.integers(low, high + 1, size)
    if style == 5:
        demands = np.where(rng.random(size) < rng.uniform(0.05, 0.3), rng.integers(50, 101, size), demands)
    demands[0] = 0
    return reals(demands[:, None])


FAMILIES = {"capacities": with_capacities, "windows": with_windows, "mixed": mixed}
