"""Builds a `Fleet` from what was read and from a request's options."""

import math
import re
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np

from greedyq.problems.common import travel
from greedyq.problems.common.building import known_nodes
from greedyq.problems.common.cities import Cities
from greedyq.problems.common.roads import Route
from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import Indices, Reals, indices, reals
from greedyq.problems.limits import Limits
from greedyq.problems.orders import Orders
from greedyq.problems.source import Source
from greedyq.problems.vrp.fleet import OPEN, Fleet
from greedyq.problems.vrp.timing import with_travel_times
from greedyq.problems.vrp.vehicles import vehicle_types

if TYPE_CHECKING:
    from greedyq.problems.vrp.schema import FleetOptions

_MAX_STOPS_AND_VEHICLES = 2_000_000
_DEPOT_NAMES = {"depot", "warehouse"}
_LIKE_A_DEPOT = re.compile(r"(?i)d[eé]p[oô]t|warehouse|\b(?:hub|dc|hq)\b")


def fleet_of(source: Source, options: "FleetOptions", limits: Limits) -> Fleet:
    orders = source.orders or Orders()
    named_depots = orders.depots or _called_depots(source)
    if options.depot is not None:
        named_depots = [*known_nodes(source, "depot", [options.depot]).tolist(), *orders.depots]
    elif len(named_depots) > 1 and not isinstance(options.vehicles, list):
        raise InputError("the input has several depots: choose one with `depot`, or give each of `vehicles` a start")
    types = vehicle_types(source, options, named_depots[0] if named_depots else 0)
    depots = np.setdiff1d([*named_depots, *types.starts, *types.ends], [OPEN])
    if not named_depots and not _has_own_starts(options):
        _warn_of_likelier_depot(source)
    size = len(source.labels)
    nodes = None if options.visit is None else travel.visited(source, options.visit, depots.tolist())
    cities = travel.cities_of(source, nodes, Route(None, None, True), replace(limits, build_seconds=math.inf))
    cities = cast(Cities, cities)
    if cities.metric == "matrix" and len(negative := np.argwhere(cities.table < 0)):
        tail, head = (quoted(source.label(node)) for node in negative[0])
        raise InputError(f"the cost from {tail} to {head} is negative")
    nodes = indices(np.arange(size)) if nodes is None else nodes
    position = np.full(size + 1, OPEN)
    position[nodes] = np.arange(len(nodes))

    windows = np.tile([0, np.inf], (size, 1)) if orders.windows is None else orders.windows
    home = np.where(types.ends == OPEN, types.starts, types.ends)
    earliest = np.maximum(types.shifts[:, 0], windows[types.starts, 0])
    latest = np.minimum(types.shifts[:, 1], windows[home, 1])
    if (idle := latest < earliest).any():
        start = quoted((source.whole or source).label(types.starts[idle.argmax()]))
        raise InputError(f"vehicles: the shift of one that starts at {start} lies outside its depots' windows")
    demands = np.zeros((size, types.capacities.shape[1])) if orders.demands is None else orders.demands
    fleet = Fleet(
        metric=cities.metric,
        table=cities.table,
        demands=_without_depots(reals(demands[nodes]), indices(position[depots]), source),
        windows=reals(windows[nodes]),
        service_times=np.zeros(len(nodes)) if orders.service_times is None else reals(orders.service_times[nodes]),
        depots=indices(position[depots]),
        counts=types.counts,
        capacities=types.capacities,
        starts=indices(position[types.starts]),
        ends=indices(position[types.ends]),
        shifts=np.column_stack([earliest, latest]),
        max_durations=types.max_durations,
        fixed_costs=types.fixed_costs,
        durations=None if orders.durations is None else reals(orders.durations[np.ix_(nodes, nodes)]),
        names=types.names,
        clock=orders.clock or types.clock,
        via=cities.via,
        paths=cities.paths,
    )
    if (total := fleet.size + np.minimum(fleet.counts, fleet.size).sum()) > _MAX_STOPS_AND_VEHICLES:
        raise InputError(f"{total:,} stops and vehicles are over the limit of {_MAX_STOPS_AND_VEHICLES:,}")
    return with_travel_times(fleet, source, options.speed)


def _called_depots(source: Source) -> list[int]:
    if source.labels.dtype != object:
        return []
    return [node for node, label in enumerate(source.labels) if str(label).casefold() in _DEPOT_NAMES][:1]


def _has_own_starts(options: "FleetOptions") -> bool:
    return isinstance(options.vehicles, list) and all(one.start is not None for one in options.vehicles)


def _warn_of_likelier_depot(source: Source) -> None:
    """A name such as Main depot is not taken for the depot, because Home Depot could be a customer."""
    labels = source.labels.tolist() if source.labels.dtype == object else []
    node = next((node for node, label in enumerate(labels) if _LIKE_A_DEPOT.search(str(label))), 0)
    if node:
        first = quoted(labels[0])
        source.warnings.append(f"The depot is the first node, {first}. If it is {quoted(labels[node])}, set `depot`.")


def _without_depots(demands: Reals, depots: Indices, source: Source) -> Reals:
    if (loaded := demands[depots].any(axis=1)).any():
        source.warnings.append(
            f"{quoted(source.label(depots[loaded.argmax()]))} is a depot, so its demand is not delivered. If it is a "
            "stop, add a row for the depot, and name that in `depot`."
        )
    demands[depots] = 0
    return demands
