"""The times of a path of stops in three numbers, so that paths are joined and checked in constant time."""

import numpy as np

from greedyq.problems.kernels.arrays import Reals
from greedyq.problems.kernels.jit import inner
from greedyq.solvers.vrp.network import Legs, Network, Records, between, cost_of, start_of

# If a path is entered at a time t up to `latest`, it is left at max(t + `busy`, `earliest`).
PATH = np.dtype([("first", "i8"), ("last", "i8"), ("busy", "f8"), ("earliest", "f8"), ("latest", "f8")])


def single_paths(network: Network) -> Records:
    """A path for each stop, of that stop alone."""
    visits = network.visits[: network.stops]
    paths = np.zeros(network.stops, PATH)
    paths["first"] = paths["last"] = np.arange(network.stops)
    paths["busy"] = visits["service"]
    paths["earliest"] = visits["opens"] + visits["service"]
    paths["latest"] = visits["closes"]
    return paths


@inner
def concatenate(one: Records, travel: float, other: Records, joined: Records) -> bool:
    """Write the times of `one` and then `other` into `joined`. Returns False if a window must be missed."""
    joined.busy = one.busy + travel + other.busy
    joined.earliest = max(one.earliest + travel + other.busy, other.earliest)
    joined.latest = min(one.latest, other.latest - travel - one.busy)
    return one.earliest + travel <= other.latest


@inner
def carries(capacity: Reals, load: Reals) -> bool:
    fits = True
    for kind in range(len(load)):
        fits &= load[kind] <= capacity[kind]
    return fits


@inner
def vehicle_cost(network: Network, legs: Legs, vehicle: Records, path: Records) -> float:
    """What a vehicle of this type adds to the path's own cost, or infinity if the path does not fit in its shift."""
    shift = network.visits[start_of(network, vehicle.first)]
    outward = shift.service + between(legs, legs.time_out, vehicle.start, path.first)
    back = between(legs, legs.time_out, path.last, vehicle.end)
    busy = outward + path.busy + back
    earliest_end = max(shift.opens + busy, path.earliest + back)
    if shift.opens + outward > path.latest or earliest_end > shift.closes:
        return np.inf
    if max(busy, earliest_end - (path.latest - outward)) > vehicle.max_duration:
        return np.inf
    return vehicle.fixed_cost + cost_of(legs, vehicle.start, path.first) + cost_of(legs, path.last, vehicle.end)
