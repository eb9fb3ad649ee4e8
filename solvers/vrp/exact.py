"""Solves a tiny instance by dynamic programming over sets of stops, each of which is a bit mask."""

import numpy as np

from greedyq.problems.kernels.arrays import Flags, Indices, Reals, wide
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.vrp.plan import joined
from greedyq.solvers.vrp.encoding import Encoding
from greedyq.solvers.vrp.network import Legs, Network, Records, between, cost_of, start_of
from greedyq.solvers.vrp.paths import PATH, concatenate, single_paths

MAX_STOPS = 15
_MAX_LABELS = 400_000  # for one type of vehicle
# Estimates in seconds.
_SECONDS_PER_SPLIT = 1e-9
_SECONDS_PER_EXTENSION = 5e-9
_TIMED_FACTOR = 4  # with windows, a set and its last stop have several labels
# A label is a path from a vehicle's start. `parent` is the label without its last stop, and `next` is another label of
# the same set and last stop. The cost includes the leg from the start. The path's fields come last, because numba
# would otherwise pass a label to code that it compiled for a path, and warn that this is experimental.
_LABEL = np.dtype([("cost", "f8"), ("parent", "i4"), ("next", "i4"), *PATH.descr])


def seconds_needed(encoding: Encoding) -> float:
    network = encoding.network
    size = network.stops
    if size > MAX_STOPS:
        return np.inf
    rounds = np.where(encoding.counts < size, encoding.counts, 1).sum()
    extensions = len(encoding.counts) * size**2 * 2**size * (_TIMED_FACTOR if network.timed else 1)
    return _SECONDS_PER_SPLIT * rounds * 3**size + _SECONDS_PER_EXTENSION * extensions


def optimum(encoding: Encoding) -> Indices | None:
    """The cheapest of the plans that serve the most stops, or None if it would need too many labels."""
    network = encoding.network
    members = np.arange(2**network.stops)[:, None] >> np.arange(network.stops) & 1
    loads = members @ encoding.demands
    least = np.full(len(members), np.inf)  # for each set, the cost of serving it with the vehicles so far
    least[0] = 0
    rounds = []
    room = np.empty(_MAX_LABELS, _LABEL)
    for index, count in enumerate(encoding.counts.tolist()):
        fits = (loads <= encoding.capacities[index]).all(axis=1)
        costs, last_labels = _best_routes(network, encoding.legs, index, fits, single_paths(network), room)
        if not len(costs):
            return None
        labels = room[: last_labels.max() + 1].copy()
        repeats = count == network.stops
        for _ in range(1 if repeats else count):
            rounds.append((index, repeats, labels, last_labels, _add_vehicle(least, costs, repeats)))
    served = np.where(np.isfinite(least), members.sum(axis=1), -1)
    left = int(np.lexsort((least, -served))[0])
    routes = []
    for index, repeats, labels, last_labels, taken in reversed(rounds):
        while taken[left]:
            routes.append((index, _stops_of(labels, last_labels[taken[left]])))
            left ^= taken[left]
            if not repeats:
                break
    return encoding.outward(joined(routes))


def _stops_of(labels: Records, label: int) -> list[int]:
    stops = []
    while label >= 0:
        stops.append(labels["last"][label])
        label = labels["parent"][label]
    return stops[::-1]


@kernel
def _best_routes(
    network: Network, legs: Legs, index: int, fits: Flags, singles: Records, labels: Records
) -> tuple[Reals, Indices]:
    """For each set, the cost and the label of its best route with this type of vehicle. Empty if labels run out.

    A label's times begin at the vehicle's start, so labels with different first stops can be compared.
    """
    size = network.stops
    vehicle = network.types[index]
    shift = network.visits[start_of(network, vehicle.first)]
    costs = np.full(len(fits), np.inf)
    best = np.full(len(fits), -1, np.int32)
    heads = np.full((len(fits), size), -1, np.int32)
    root = labels[0]
    root.last = vehicle.start
    root.busy = shift.service
    root.earliest = shift.opens + shift.service
    root.latest = shift.closes
    root.cost = vehicle.fixed_cost
    root.next = -1
    heads[0, 0] = 0
    count = 1
    for mask in range(len(fits)):
        for last in range(size):
            number = wide(heads[mask, last])
            while number >= 0:
                label = labels[number]
                total = label.cost + cost_of(legs, label.last, vehicle.end)
                back = between(legs, legs.time_out, label.last, vehicle.end)
                duration = max(label.busy, label.earliest - label.latest) + back
                in_shift = label.earliest + back <= shift.closes and duration <= vehicle.max_duration
                if mask and in_shift and total < costs[mask]:
                    costs[mask] = total
                    best[mask] = number
                if count + size > len(labels):
                    return costs[:0], best
                for stop in range(size):
                    new = labels[count]
                    if mask >> stop & 1 or not fits[mask | 1 << stop]:
                        continue
                    if concatenate(label, between(legs, legs.time_out, label.last, stop), singles[stop], new):
                        new.last = stop
                        new.cost = label.cost + cost_of(legs, label.last, stop)
                        new.parent = number if mask else -1
                        count += _keep(network, vehicle, labels, count, heads[mask | 1 << stop])
                number = wide(label.next)
    return costs, best


@inner
def _keep(network: Network, vehicle: Records, labels: Records, number: int, heads: Indices) -> bool:
    """List a new label unless another is as good, and unlist those that it is as good as. Returns whether it stays."""
    new = labels[number]
    previous = -1
    other = wide(heads[new.last])
    while other >= 0:
        old = labels[other]
        if _dominates(network, vehicle, old, new):
            return False
        if not _dominates(network, vehicle, new, old):
            previous = other
        elif previous < 0:
            heads[new.last] = old.next
        else:
            labels[previous].next = old.next
        other = wide(old.next)
    new.next = heads[new.last]
    heads[new.last] = number
    return True


@inner
def _dominates(network: Network, vehicle: Records, one: Records, other: Records) -> bool:
    if one.cost > other.cost or (network.timed and one.earliest > other.earliest):
        return False
    return vehicle.max_duration == np.inf or (one.busy <= other.busy and one.latest >= other.latest)


@kernel
def _add_vehicle(least: Reals, route_costs: Reals, repeats: bool) -> Indices:
    """Lower `least` by one more route, or with `repeats` by any number. Returns the route that each set takes, or 0."""
    taken = np.zeros(len(least), np.int32)
    for step in range(1, len(least)):
        mask = step if repeats else len(least) - step
        route = mask
        while route:
            total = least[mask ^ route] + route_costs[route]
            if total < least[mask]:
                least[mask] = total
                taken[mask] = route
            route = (route - 1) & mask
    return taken
