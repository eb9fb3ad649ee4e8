"""A plan's routes, legs, loads and times, and its check, all from the instance alone.

A plan is one array. The entry `-1 - t` opens a route of vehicle type t, and the entries after it are its stops.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from greedyq.problems.answers import membership
from greedyq.problems.errors import InfeasibleError
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, exact_sum, indices
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.vrp.fleet import OPEN, Fleet, loosened

_CUT_SHARE = 0.1  # of a faulty route's stops, in each step of `without_faults`


def joined(routes: Iterable[tuple[int, Sequence[int] | Indices]]) -> Indices:
    """Return the plan of these (vehicle type, stops) pairs, without the empty routes."""
    return indices([entry for vehicle, stops in routes if len(stops) for entry in (-1 - vehicle, *stops)])


def routes_of(solution: Indices) -> list[tuple[int, Indices]]:
    """The inverse of `joined`."""
    parts = np.split(solution, np.flatnonzero(solution < 0))[1:]
    return [(-1 - int(part[0]), part[1:]) for part in parts if len(part) > 1]


class Schedule(NamedTuple):
    """A plan's times. A route starts early, to leave room for delays, but not so as to wait at its first stop."""

    arrivals: Reals  # [entries]; for the entry that opens a route, the route's start
    services: Reals  # [entries], when service begins
    finishes: Reals  # [routes]


class Plan:
    """A solution, with what follows from it. Each entry has one leg: the one that leaves it."""

    def __init__(self, fleet: Fleet, solution: Indices) -> None:
        if len(solution) and (solution[0] >= 0 or solution.min() < -len(fleet.counts)):
            raise InfeasibleError("a route has no vehicle")
        self.served = membership(fleet.size, solution[solution >= 0])
        self.fleet = fleet
        self.entries = solution[(solution >= 0) | (np.append(solution[1:], -1) >= 0)]  # without the empty routes
        self.firsts = indices(np.flatnonzero(self.entries < 0))  # [routes], the entry that opens each
        self.lasts = indices(np.append(self.firsts, len(self.entries))[1:] - 1)
        self.vehicles = -1 - self.entries[self.firsts]  # [routes], each one's type
        self.tails = self.entries.copy()
        self.tails[self.firsts] = fleet.starts[self.vehicles]
        self.heads = np.roll(self.tails, -1)
        self.heads[self.lasts] = fleet.ends[self.vehicles]

    @cached_property
    def leg_costs(self) -> Reals:
        return self.fleet.costs(self.tails, self.heads)

    @property
    def cost(self) -> float:
        return exact_sum(np.append(self.leg_costs, self.fleet.fixed_costs[self.vehicles]))

    @property
    def route_costs(self) -> Reals:
        return np.add.reduceat(self.leg_costs, self.firsts) + self.fleet.fixed_costs[self.vehicles]

    @property
    def loads(self) -> Reals:
        """[routes, kinds of load]"""
        return np.add.reduceat(self.fleet.demands[self.tails], self.firsts)

    @property
    def unserved(self) -> Indices:
        return self.fleet.stops[~self.served[self.fleet.stops]]

    @property
    def legs(self) -> Indices:
        """The [from, to] rows that the vehicles travel."""
        return indices(np.column_stack([self.tails, self.heads])[self.heads != OPEN])

    @cached_property
    def schedule(self) -> Schedule:
        fleet = self.fleet
        windows = fleet.windows[self.tails]
        windows[self.firsts] = fleet.shifts[self.vehicles]
        steps = fleet.service_times[self.tails] + fleet.travel_times(self.tails, self.heads)
        return Schedule(*_schedule(self.firsts, self.lasts, windows, steps, fleet.max_durations[self.vehicles]))

    @property
    def late(self) -> Flags:
        """A mask of the entries whose service begins after their window."""
        return (self.schedule.services > loosened(self.fleet.windows[self.tails, 1])) & (self.entries >= 0)

    def check(self) -> None:
        """Raise InfeasibleError unless the plan keeps every limit. It may leave stops unserved."""
        fleet = self.fleet
        if (visited := self.served[fleet.depots]).any():
            raise InfeasibleError("{} is a depot, and not a stop", int(fleet.depots[visited.argmax()]))
        if (np.bincount(self.vehicles, minlength=len(fleet.counts)) > fleet.counts).any():
            raise InfeasibleError("the plan has more routes than there are vehicles")
        for fault, routes in self.faults().items():
            if routes.any():
                first_stop = int(self.entries[self.firsts[routes.argmax()] + 1])
                raise InfeasibleError(f"the route that begins with {{}} {fault}", first_stop)

    def faults(self) -> dict[str, Flags]:
        """For each kind of limit, a mask of the routes that break it."""
        fleet = self.fleet
        overloaded = self.loads > loosened(fleet.capacities[self.vehicles])
        found = {"is over its vehicle's capacity": np.logical_or.reduce(overloaded, axis=1)}
        if fleet.timed:
            arrivals, _, finishes = self.schedule
            found["reaches a stop after its window"] = np.logical_or.reduceat(self.late, self.firsts)
            found["ends after its vehicle's shift"] = finishes > loosened(fleet.shifts[self.vehicles, 1])
            allowed = arrivals[self.firsts] + fleet.max_durations[self.vehicles]
            found["takes longer than max_duration"] = finishes > loosened(allowed)
        return found

    @property
    def feasible_routes(self) -> Flags:
        return ~np.logical_or.reduce(list(self.faults().values()))

    def without_faults(self) -> Indices:
        """Return a feasible part of the plan. A faulty route loses its late stops, or else some of its last ones."""
        plan = self
        while not (feasible := plan.feasible_routes).all():
            lengths = plan.lasts - plan.firsts
            cut = ~feasible & ~np.logical_or.reduceat(plan.late, plan.firsts)
            last_kept = plan.lasts - cut * np.ceil(_CUT_SHARE * lengths)
            kept = np.arange(len(plan.entries)) <= last_kept.repeat(lengths + 1)
            plan = Plan(self.fleet, plan.entries[kept & ~plan.late])
        return plan.entries


@kernel
def _schedule(
    firsts: Indices, lasts: Indices, windows: Reals, steps: Reals, max_durations: Reals
) -> tuple[Reals, Reals, Reals]:
    """`steps` are the times from the start of each entry's service to the arrival at the next.

    To keep its longest duration, a route's start is put off by up to its total waiting time, and at most by its forward
    time slack (Savelsbergh, 1992).
    """
    arrivals = np.zeros(len(steps))
    services = np.zeros(len(steps))
    finishes = np.zeros(len(firsts))
    for route in range(len(firsts)):
        first = firsts[route]
        time = windows[first, 0]
        waited = 0.0
        slack = math.inf
        for entry in range(first, lasts[route] + 1):
            begins = max(time, windows[entry, 0])
            waited += begins - time
            slack = min(slack, waited + max(windows[entry, 1] - begins, 0.0))
            time = begins + steps[entry]
        first_wait = windows[first + 1, 0] - windows[first, 0] - steps[first]
        excess = time - windows[first, 0] - max_durations[route]
        time = windows[first, 0] + min(max(first_wait, excess, 0.0), waited, slack)
        for entry in range(first, lasts[route] + 1):
            arrivals[entry] = time
            services[entry] = max(time, windows[entry, 0])
            time = services[entry] + steps[entry]
        finishes[route] = time
    return arrivals, services, finishes
