"""What one thread of the search keeps beside its routes: its totals, its best plan, and room to work."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from greedyq.problems.kernels.arrays import Flags, Indices, Reals, Unsigned, wide
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.kernels.rng import RngState, seeded_state
from greedyq.solvers.vrp.network import NEIGHBORS, Legs, Network, Records, start_of
from greedyq.solvers.vrp.routes import Routes, insert, retime, route_at, settle

MAX_REMOVED = 512  # stops in one iteration
TOTALS = np.dtype(
    [
        ("cost", "f8"),
        ("unserved", "i8"),  # the length of `Walk.unserved`
        ("faulty", "i8"),  # the routes that are overloaded or late
        ("best_cost", "f8"),
        ("best_unserved", "i8"),
        ("changed", "i8"),  # the length of `Walk.changed`
    ]
)
_LEAST_GAIN = 1e-12  # as a fraction of the cost; less may be rounding error


class Walk(NamedTuple):
    totals: Records  # [1]
    rng: RngState
    allowed: Indices  # [types], how many vehicles this walk may use
    spares: Indices  # [types], the first empty route, or -1
    unserved: Unsigned  # the stops that this walk should serve, but does not
    slots: Indices  # [stops], each one's index in `unserved`, or -1
    tries: Reals  # [stops], how often each was tried while it was unserved
    cheapest: Reals  # [stops], a running estimate of what each adds to a route at a good position
    best_next: Unsigned  # [nodes], the links of the best plan
    changed: Unsigned  # the nodes whose links may differ from those
    is_changed: Flags  # [nodes]
    # The rest hold values within one iteration.
    removed: Unsigned
    gaps: Unsigned  # the node before each hole that the ruin left
    order: NDArray[np.int64]  # a key for each removed stop
    positions: Unsigned
    keys: NDArray[np.int64]  # one for each position
    moved: Unsigned


def new_walk(network: Network, seed: int) -> Walk:
    nodes = len(network.visits)
    positions = nodes + 4 * MAX_REMOVED + 2 * NEIGHBORS
    return Walk(
        totals=np.zeros(1, TOTALS),
        rng=seeded_state(seed),
        allowed=np.zeros(len(network.types), np.int32),
        spares=np.zeros(len(network.types), np.int32),
        unserved=np.zeros(network.stops, np.uint32),
        slots=np.zeros(network.stops, np.int32),
        tries=np.zeros(network.stops),
        cheapest=np.zeros(network.stops),
        best_next=np.zeros(nodes, np.uint32),
        changed=np.zeros(nodes + 1, np.uint32),
        is_changed=np.zeros(nodes, np.bool_),
        removed=np.zeros(MAX_REMOVED, np.uint32),
        gaps=np.zeros(MAX_REMOVED, np.uint32),
        order=np.zeros(MAX_REMOVED, np.int64),
        positions=np.zeros(positions, np.uint32),
        keys=np.zeros(positions, np.int64),
        moved=np.zeros(network.stops, np.uint32),
    )


@inner
def commit(network: Network, plan: Routes, walk: Walk) -> None:
    """Keep the changes, and record the plan if it is the best feasible one so far. O(touched nodes), amortized."""
    totals = walk.totals[0]
    change = plan.change[0]
    totals.cost += change.cost
    for route in plan.touched_routes[: change.routes]:
        new = plan.routes[0, route]
        old = plan.routes[1, route]
        totals.faulty += wide((new.room < 0) | (new.late > 0)) - wide((old.room < 0) | (old.late > 0))
        if (new.size == 0) != (old.size == 0):
            _find_spare(network, plan, walk, wide(new.type))
    nowhere = plan.routes.shape[1] - 1
    for node in plan.touched_nodes[: change.nodes]:
        walk.changed[np.uint64(totals.changed)] = node
        totals.changed += not walk.is_changed[node]
        walk.is_changed[node] = True
        unserved = plan.nodes[0, node].route == nowhere
        if unserved != (plan.nodes[1, node].route == nowhere):
            _list(walk, wide(node), unserved)
    cheaper = totals.cost + _LEAST_GAIN * abs(totals.cost) < totals.best_cost
    better = totals.unserved < totals.best_unserved or (totals.unserved == totals.best_unserved and cheaper)
    if better and not totals.faulty:
        totals.best_unserved = totals.unserved
        totals.best_cost = totals.cost
        for node in walk.changed[: totals.changed]:
            walk.best_next[node] = plan.nodes[0, node].next
            walk.is_changed[node] = False
        totals.changed = 0
    settle(plan, True)


@inner
def _find_spare(network: Network, plan: Routes, walk: Walk, vehicle_type: int) -> None:
    first = network.types[vehicle_type].first
    walk.spares[vehicle_type] = -1
    for route in range(first, first + walk.allowed[vehicle_type]):
        if route_at(plan, route).size == 0:
            walk.spares[vehicle_type] = route
            return


@inner
def _list(walk: Walk, stop: int, unserved: bool) -> None:
    """Add a stop to `Walk.unserved`, or take it off."""
    totals = walk.totals[0]
    if unserved:
        walk.slots[stop] = totals.unserved
        walk.unserved[totals.unserved] = stop
        totals.unserved += 1
    elif walk.slots[stop] >= 0:
        totals.unserved -= 1
        last = walk.unserved[totals.unserved]
        walk.unserved[walk.slots[stop]] = last
        walk.slots[last] = walk.slots[stop]
        walk.slots[stop] = -1


@kernel
def load(network: Network, legs: Legs, plan: Routes, walk: Walk, solution: Indices) -> None:
    """Put a plan on empty routes."""
    used = np.zeros(len(network.types), np.int64)
    start = tail = wide(0)
    for index in range(len(solution)):
        entry = wide(solution[index])
        if entry < 0:
            start = tail = start_of(network, network.types[-1 - entry].first + used[-1 - entry])
            used[-1 - entry] += 1
            continue
        insert(network, legs, plan, entry, tail)
        tail = entry
        if network.timed and (index + 1 == len(solution) or solution[index + 1] < 0):
            retime(network, plan, start, start + 1)
    commit(network, plan, walk)


@kernel
def read(network: Network, following: Unsigned) -> Indices:
    """Return the plan whose nodes are linked as in `following`."""
    solution = np.empty(2 * network.stops, np.int32)
    count = 0
    for index in range(len(network.types)):
        vehicles = network.types[index]
        for route in range(vehicles.first, vehicles.first + vehicles.count):
            node = wide(following[start_of(network, route)])
            if node < network.stops:
                solution[count] = -1 - index
                count += 1
            while node < network.stops:
                solution[count] = node
                count += 1
                node = wide(following[node])
    return solution[:count]
