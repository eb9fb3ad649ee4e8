"""Inserts a stop where it costs least, among a few likely positions. A position is named by the node before it.

The loops over positions have no branch that depends on a position, since it would often be mispredicted. A list grows
by writing an entry and then adding 0 or 1 to its length.
"""

import numpy as np

from greedyq.problems.kernels.arrays import wide
from greedyq.problems.kernels.jit import inner
from greedyq.problems.kernels.rng import randint
from greedyq.solvers.vrp.keys import INDEX_MASK, NO_KEY, key_of, next_key
from greedyq.solvers.vrp.network import Legs, Network, between, cost_of, start_of
from greedyq.solvers.vrp.routes import Routes, insert, leave, link, node_at, retime, room_of, route_at, within_limits
from greedyq.solvers.vrp.settings import Settings, uniform
from greedyq.solvers.vrp.walk import Walk

_BLOCK = 8  # neighbours are looked at this many at a time
_MOST_SPARES = 6  # of more types of vehicle than this, only a sample is tried


@inner
def place(
    network: Network, legs: Legs, plan: Routes, walk: Walk, settings: Settings, stop: int, gaps: int, further: int
) -> bool:
    """Insert a stop at the best of the likely positions, and return whether it fitted anywhere.

    If it fits at none of them, up to about `further` others are tried. Each position is passed over at the blink rate.
    """
    count = _likely_positions(network, plan, walk, stop, gaps, int(settings.neighbors))
    while True:
        key = _rate(network, legs, plan, walk, settings, stop, count)
        while key < NO_KEY:
            if uniform(walk.rng) >= settings.blink_rate and _try_insert(
                network, legs, plan, settings, stop, key & INDEX_MASK
            ):
                return True
            key = next_key(walk.keys[:count], key)
            plan.change[0].work += 4
        if not further:
            return False
        count = _further_positions(network, plan, walk, stop, further)
        further = 0


@inner
def _likely_positions(network: Network, plan: Routes, walk: Walk, stop: int, gaps: int, wanted: int) -> int:
    """List positions on routes that have room for the stop, and return their number.

    They are the ruin's gaps, empty routes, the ends of the changed routes, and both sides of `wanted` neighbours.
    """
    positions = walk.positions
    demand = network.visits[np.uint64(stop)].demand
    count = 0
    for gap in walk.gaps[:gaps]:
        positions[np.uint64(count)] = gap
        count += room_of(plan, wide(node_at(plan, wide(gap)).route)) >= demand
    types = len(walk.spares)
    for index in range(min(types, _MOST_SPARES)):
        spare = wide(walk.spares[index if types <= _MOST_SPARES else randint(walk.rng, types)])
        if spare >= 0:
            positions[np.uint64(count)] = start_of(network, spare)
            count += route_at(plan, spare).room >= demand
    for route in plan.touched_routes[: plan.change[0].routes]:
        start = start_of(network, wide(route))
        positions[np.uint64(count)] = start
        positions[np.uint64(count + 1)] = node_at(plan, start + 1).previous
        count += 2 * (room_of(plan, wide(route)) >= demand)
    neighbors = network.neighbors[np.uint64(stop)]
    enough = count + 2 * wanted
    for first in range(0, len(neighbors), _BLOCK):
        for rank in range(first, min(first + _BLOCK, len(neighbors))):
            neighbor = neighbors[np.uint64(rank)]
            node = node_at(plan, wide(neighbor))
            positions[np.uint64(count)] = neighbor
            positions[np.uint64(count + 1)] = node.previous
            count += 2 * (room_of(plan, wide(node.route)) >= demand)
        plan.change[0].work += 3
        if count >= enough:
            return enough
    return count


@inner
def _further_positions(network: Network, plan: Routes, walk: Walk, stop: int, most: int) -> int:
    """List every position of the routes that have room, from a random route on, until `most` have been looked at."""
    demand = network.visits[stop].demand
    first_type = randint(walk.rng, len(walk.spares))
    count = 0
    for turn in range(len(walk.spares)):
        index = (first_type + turn) % len(walk.spares)
        first = network.types[index].first
        # Routes are filled in order, so most of those after the spare one are empty too.
        routes = wide(walk.allowed[index]) if walk.spares[index] < 0 else walk.spares[index] - first + 1
        shift = randint(walk.rng, routes)
        for step in range(routes):
            route = first + (shift + step) % routes
            most -= 1
            node = start_of(network, route)
            end = node + 1
            while node != end and route_at(plan, route).room >= demand:
                walk.positions[count] = node
                count += 1
                node = wide(node_at(plan, node).next)
            plan.change[0].work += 1
            if count >= most:
                return count
    return count


@inner
def _rate(network: Network, legs: Legs, plan: Routes, walk: Walk, settings: Settings, stop: int, count: int) -> int:
    """Give each position a key for what the stop adds there, or `NO_KEY` if it is too late. Returns the least."""
    visit = network.visits[np.uint64(stop)]
    opens = visit.opens
    closes = visit.closes
    service = visit.service
    demand = visit.demand
    most_lateness = np.inf if settings.allows_lateness else 0.0
    least = NO_KEY
    for index in range(count):
        tail = wide(walk.positions[np.uint64(index)])
        before = node_at(plan, tail)
        after = node_at(plan, wide(before.next))
        inward = between(legs, legs.cost_in, stop, wide(before.place))
        onward = cost_of(legs, stop, wide(after.place))
        route = route_at(plan, wide(before.route))
        overload = min(max(demand - route.room, 0.0), demand)
        added = inward + onward - before.cost + route.overload_price * overload
        late = False
        if network.timed:
            if legs.time_out:
                inward = legs.matrices[np.uint64(legs.time_in), np.uint64(stop), before.place]
                onward = legs.matrices[np.uint64(legs.time_out), np.uint64(stop), after.place]
            begins = max(before.departure + inward, opens)
            lateness = max(begins - min(closes, after.latest - service - onward), 0.0)
            late = lateness > most_lateness
            added += route.lateness_price * (lateness - max(before.departure + before.travel - after.latest, 0.0))
        key = max(key_of(added, tail), NO_KEY ^ (wide(late) - 1))  # with `NO_KEY` if late, or else the lowest integer
        walk.keys[np.uint64(index)] = key
        least = min(least, key)
    plan.change[0].work += 12 + count * (1 + network.timed)
    return least


@inner
def _try_insert(network: Network, legs: Legs, plan: Routes, settings: Settings, stop: int, tail: int) -> bool:
    """Insert the stop after `tail`, unless that breaks a limit that has not been checked yet."""
    before = node_at(plan, tail)
    route = wide(before.route)
    head = wide(before.next)
    if network.limited:
        for kind in range(plan.rooms.shape[2]):
            if plan.rooms[0, route, kind] < network.demands[stop, kind]:
                return False
        record = route_at(plan, route)
        added = between(legs, legs.time_in, stop, wide(before.place)) + network.visits[stop].service - before.travel
        added += between(legs, legs.time_out, stop, wide(node_at(plan, head).place))
        if record.busy + added > network.types[record.type].max_duration:
            return False
    insert(network, legs, plan, stop, tail)
    if not network.timed:
        return True
    on_time = retime(network, plan, tail, head) or settings.allows_lateness
    if on_time and (not network.limited or within_limits(network, plan, route)):
        return True
    leave(network, plan, stop)
    link(network, legs, plan, tail, head)
    retime(network, plan, tail, head)
    return False
