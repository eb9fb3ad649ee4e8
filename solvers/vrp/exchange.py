"""Swaps the tails of two routes (2-opt*), which also splits a route, joins two, or changes a route's vehicle."""

from greedyq.problems.kernels.arrays import Unsigned, wide
from greedyq.problems.kernels.jit import inner
from greedyq.solvers.vrp.network import Legs, Network, start_of
from greedyq.solvers.vrp.routes import Routes, join, leave, link, node_at, retime, room_of, route_at, touch_route
from greedyq.solvers.vrp.settings import Settings

_DEAREST_LATENESS = 10  # that an exchange may cause, as a multiple of `Settings.unit`


@inner
def may_exchange(network: Network, plan: Routes, settings: Settings, one: int, other: int, reverse: bool) -> bool:
    """Whether `exchange` has a chance of keeping the first kind of load and the windows, or nearly. O(both routes)."""
    first = node_at(plan, one)
    second = node_at(plan, other)
    if first.route == second.route:
        return False
    # A route's `latest` times hold only for its own vehicle's shift.
    if network.timed and len(network.types) == 1:
        leeway = 0.0
        if settings.allows_lateness:
            leeway = _DEAREST_LATENESS * settings.unit / route_at(plan, wide(first.route)).lateness_price
        if first.departure > node_at(plan, wide(second.next)).latest + leeway:
            return False
        if second.departure > node_at(plan, wide(first.next)).latest + leeway:
            return False
    gained = _load_from(network, plan, other if reverse else wide(second.next), not reverse)
    gained -= _load_from(network, plan, wide(first.next), True)
    return -room_of(plan, wide(second.route)) <= gained <= room_of(plan, wide(first.route))


@inner
def exchange(network: Network, legs: Legs, plan: Routes, one: int, other: int, reverse: bool, moved: Unsigned) -> bool:
    """Swap the stops after two nodes of different routes. Returns False if a window is missed. O(both routes).

    With `reverse`, the stops after `one` are swapped with those up to `other`, and both parts are turned round.
    """
    route = wide(node_at(plan, one).route)
    other_route = wide(node_at(plan, other).route)
    after_other = wide(node_at(plan, other).next)
    end = start_of(network, route) + 1
    other_start = start_of(network, other_route)
    touch_route(plan, route)
    touch_route(plan, other_route)
    first = wide(node_at(plan, end).previous if reverse else node_at(plan, one).next)
    given = _detach(network, plan, first, not reverse, one, moved)
    taken = _detach(network, plan, other if reverse else after_other, not reverse, other_start, moved[given:])
    tail = other_start if reverse else other
    head = after_other if reverse else other_start + 1
    on_time = _attach(network, legs, plan, one, moved[given : given + taken], end)
    return _attach(network, legs, plan, tail, moved[:given], head) and on_time


@inner
def _load_from(network: Network, plan: Routes, node: int, forward: bool) -> float:
    """The load of the stops from `node` to one end of its route."""
    load = 0.0
    while node < network.stops:
        load += network.visits[node].demand
        plan.change[0].work += 1
        node = wide(node_at(plan, node).next if forward else node_at(plan, node).previous)
    return load


@inner
def _detach(network: Network, plan: Routes, node: int, forward: bool, until: int, stops: Unsigned) -> int:
    """Take off the stops from `node` to the route's end or to just before `until`. Lists them, and returns how many."""
    count = 0
    while node < network.stops and node != until:
        stops[count] = node
        count += 1
        leave(network, plan, node)
        node = wide(node_at(plan, node).next if forward else node_at(plan, node).previous)
    return count


@inner
def _attach(network: Network, legs: Legs, plan: Routes, tail: int, stops: Unsigned, head: int) -> bool:
    """Put the stops between two nodes of a route, and update its times. Returns False if a window is missed."""
    route = wide(node_at(plan, tail).route)
    last = tail
    for index in range(len(stops) + 1):
        node = head
        if index < len(stops):
            node = wide(stops[index])
            join(network, plan, node, route)
        link(network, legs, plan, last, node)
        last = node
    return not network.timed or retime(network, plan, tail, head)
