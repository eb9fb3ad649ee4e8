"""A plan's details, in the user's labels: each route with its times, and each unserved stop with the reason."""

from collections import Counter
from typing import Any

import numpy as np

from greedyq.problems.answers import Names
from greedyq.problems.common import travel
from greedyq.problems.kernels.arrays import Indices, Reals, indices
from greedyq.problems.orders import time_of_day
from greedyq.problems.vrp.fleet import OPEN, Fleet
from greedyq.problems.vrp.obstacles import Obstacle, obstacles
from greedyq.problems.vrp.plan import Plan

_REASONS = {
    "too_heavy": "too heavy for every vehicle",
    "window": "its window cannot be reached",
    "shift": "no vehicle can serve it and end within its shift",
    "no_vehicle": "no vehicle is free",
    "not_planned": "it is not in this plan, although a vehicle is free",
}
_MINUTE_DECIMALS = 1


def routes(plan: Plan, names: Names) -> list[dict[str, Any]]:
    fleet = plan.fleet
    arrivals, services, finishes = plan.schedule
    visits = {
        "stop": names.of(plan.tails),
        "arrival": _times(fleet, arrivals),
        "wait": _lengths(fleet, services - arrivals),
        "departure": _times(fleet, services + fleet.service_times[plan.tails]),
    }
    rows = [dict(zip(visits, values, strict=True)) for values in zip(*visits.values(), strict=True)]
    loads = plan.loads
    totals = {
        "vehicle": _vehicle_names(plan),
        "cost": plan.route_costs.tolist(),
        "fixed_cost": fleet.fixed_costs[plan.vehicles].tolist(),
        "load": (loads[:, 0] if loads.shape[1] == 1 else loads).tolist(),
        "duration": _lengths(fleet, finishes - arrivals[plan.firsts]),
        "departure": _times(fleet, arrivals[plan.firsts]),
        "arrival": _times(fleet, finishes),
    }
    found = []
    for number, (first, last) in enumerate(zip(plan.firsts.tolist(), plan.lasts.tolist(), strict=True)):
        is_open = plan.heads[last] == OPEN
        places = indices(np.append(plan.tails[first : last + 1], [] if is_open else plan.heads[last]))
        route = {name: values[number] for name, values in totals.items()}
        route["start"] = rows[first]["stop"]
        route["end"] = None if is_open else names.of(places[-1:])[0]
        route["stops"] = rows[first + 1 : last + 1]
        if fleet.via is not None:
            route["walk"] = names.of(travel.walk(fleet.cities, np.column_stack([places[:-1], places[1:]]), places[0]))
        if fleet.metric != "matrix":
            route["points"] = _points(fleet, places)
        found.append(route)
    return found


def unserved(plan: Plan, names: Names) -> list[dict[str, Any]]:
    fleet = plan.fleet
    left = ~plan.served[fleet.stops]
    if not left.any():
        return []
    found = obstacles(fleet)[left]
    free = np.flatnonzero(np.bincount(plan.vehicles, minlength=len(fleet.counts)) < fleet.counts)
    could_be_served = obstacles(fleet, indices(free))[left] == Obstacle.NONE
    conditions = [found == Obstacle.TOO_HEAVY, found == Obstacle.WINDOW, found == Obstacle.SHIFT, ~could_be_served]
    *causes, last_cause = _REASONS
    chosen = np.select(conditions, causes, last_cause).tolist()
    rows = [
        {"stop": label, "cause": cause, "reason": _REASONS[cause]}
        for label, cause in zip(names.of(plan.unserved), chosen, strict=True)
    ]
    if fleet.metric != "matrix":
        for row, point in zip(rows, _points(fleet, plan.unserved), strict=True):
            row["point"] = point
    return rows


def _vehicle_names(plan: Plan) -> list[str]:
    """A name gets a number if several vehicles share it. Vehicles without one are numbered in the list's order."""
    fleet = plan.fleet
    names = fleet.names or [None] * len(fleet.counts)
    totals = Counter[str | None]()
    numbers = []  # for each type, that of its next vehicle
    for name, count in zip(names, fleet.counts.tolist(), strict=True):
        numbers.append(totals[name] + 1)
        totals[name] += count
    found = []
    for index in plan.vehicles.tolist():
        name = names[index]
        found.append(name if name and totals[name] == 1 else f"{name or 'Vehicle'} {numbers[index]}")
        numbers[index] += 1
    return found


def _times(fleet: Fleet, times: Reals) -> list[Any]:
    return list(map(time_of_day, times.tolist())) if fleet.clock else times.tolist()


def _lengths(fleet: Fleet, lengths: Reals) -> list[float]:
    return (lengths.round(_MINUTE_DECIMALS) if fleet.clock else lengths).tolist()


def _points(fleet: Fleet, nodes: Indices) -> list[list[float]]:
    points = fleet.table[nodes]
    return (points[:, ::-1] if fleet.metric in ("haversine", "geo") else points).tolist()
