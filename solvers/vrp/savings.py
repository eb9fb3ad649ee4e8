"""The savings heuristic (Clarke and Wright, 1964), between neighbouring stops."""

import numpy as np

from greedyq.problems.kernels.arrays import Indices, Reals, indices, reals, wide
from greedyq.problems.kernels.jit import kernel
from greedyq.solvers.vrp.encoding import Encoding
from greedyq.solvers.vrp.network import Legs, Network, Records, between, cost_of
from greedyq.solvers.vrp.paths import carries, concatenate, single_paths, vehicle_cost

_MOST_PAIRS = 400_000  # each stop has fewer neighbours if there would be more pairs than this
_FEWEST_NEIGHBORS = 10
_WAIT_WEIGHT = 0.4  # an idle time between two windows counts against the saving, since it uses up the vehicle's day


def savings(encoding: Encoding) -> Indices:
    """Join routes while some type of vehicle could drive them, then give out the vehicles. Stops are places.

    With a limited fleet, the routes that get no vehicle are left out.
    """
    network = encoding.network
    legs = encoding.legs
    heads = indices(network.neighbors[:, : max(_FEWEST_NEIGHBORS, _MOST_PAIRS // network.stops)])
    saved = encoding.return_costs[:, None] + encoding.outward_costs[heads] - _leg_costs(legs, heads)
    pairs = np.flatnonzero(saved + encoding.fleet.fixed_costs.min() > 0)
    paths = single_paths(network)
    if network.timed:
        earliest_starts = (paths["earliest"] - paths["busy"])[heads]
        saved -= _WAIT_WEIGHT * np.maximum(earliest_starts - (paths["latest"] + paths["busy"])[:, None], 0)
    pairs = pairs[np.argsort(-saved.ravel()[pairs])]
    tails = indices(np.arange(network.stops).repeat(heads.shape[1])[pairs])
    loads = reals(encoding.demands)
    links = np.full((network.stops, 2), -1, np.int32)
    _join(network, legs, encoding.capacities, tails, heads.ravel()[pairs], paths, loads, links)
    firsts = np.flatnonzero(paths["first"] == np.arange(network.stops))
    trips = encoding.outward_costs[firsts] + encoding.return_costs[paths["last"][firsts]]
    heaviest_first = indices(firsts[np.lexsort((trips, -loads[firsts, 0]))])
    return _assign(network, legs, encoding.capacities, heaviest_first, paths, loads, links)


@kernel
def _leg_costs(legs: Legs, heads: Indices) -> Reals:
    costs = np.empty(heads.shape)
    for stop in range(len(heads)):
        for rank in range(heads.shape[1]):
            costs[stop, rank] = cost_of(legs, stop, wide(heads[stop, rank]))
    return costs


@kernel
def _join(
    network: Network,
    legs: Legs,
    capacities: Reals,
    tails: Indices,
    heads: Indices,
    paths: Records,
    loads: Reals,
    links: Indices,
) -> None:
    """Join the path that ends at each tail to the one that begins at its head, where possible.

    A path's rows of `paths` and `loads` are those of both its end stops. `links` has the stops on either side of
    each, in no order, so a path can be turned round at no cost.
    """
    trial = paths[:1].copy()
    path = trial[0]
    load = np.empty(loads.shape[1])
    for pair in range(len(tails)):
        tail = wide(tails[pair])
        head = wide(heads[pair])
        one = paths[tail]
        other = paths[head]
        if links[tail, 1] >= 0 or links[head, 1] >= 0 or one.first == other.first:
            continue
        if not network.reversible and (one.last != tail or other.first != head):
            continue
        if not concatenate(one, between(legs, legs.time_out, tail, head), other, path):
            continue
        path.first = one.first + one.last - tail
        path.last = other.first + other.last - head
        for kind in range(len(load)):
            load[kind] = loads[tail, kind] + loads[head, kind]
        for index in range(len(network.types)):
            if carries(capacities[index], load) and vehicle_cost(network, legs, network.types[index], path) < np.inf:
                links[tail, wide(links[tail, 0] >= 0)] = head
                links[head, wide(links[head, 0] >= 0)] = tail
                one.first = other.first = -1
                for end in (path.first, path.last):
                    paths[end] = trial[0]
                    for kind in range(len(load)):
                        loads[end, kind] = load[kind]
                break


@kernel
def _assign(
    network: Network, legs: Legs, capacities: Reals, firsts: Indices, paths: Records, loads: Reals, links: Indices
) -> Indices:
    """Give each path, named by its first stop, the cheapest free vehicle that can drive it."""
    solution = np.empty(2 * network.stops, np.int32)
    used = np.zeros(len(network.types), np.int64)
    count = 0
    for first in firsts:
        least = np.inf
        chosen = -1
        for index in range(len(used)):
            if used[index] < network.types[index].count and carries(capacities[index], loads[first]):
                cost = vehicle_cost(network, legs, network.types[index], paths[first])
                if cost < least:
                    least = cost
                    chosen = index
        if chosen < 0:
            continue
        used[chosen] += 1
        solution[count] = -1 - chosen
        count += 1
        previous = -1
        stop = wide(first)
        while stop >= 0:
            solution[count] = stop
            count += 1
            previous, stop = stop, links[stop, 0] + links[stop, 1] - previous
    return solution[:count]
