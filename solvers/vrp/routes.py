"""Routes as doubly linked lists, whose changes can be undone. Each operation is O(1) unless it says otherwise."""

from typing import NamedTuple

import numpy as np

from greedyq.problems.kernels.arrays import Reals, Unsigned, wide
from greedyq.problems.kernels.jit import inner
from greedyq.solvers.vrp.encoding import Encoding
from greedyq.solvers.vrp.network import Legs, Network, Records, cost_of, start_of

NODE = np.dtype(
    [
        ("next", "u4"),
        ("previous", "u4"),
        ("route", "u4"),  # a stop on no route has the last one, which no vehicle drives and in which nothing fits
        ("place", "u4"),
        ("cost", "f8"),  # of the leg to `next`. On an empty route it is minus the fixed cost, which a first stop adds.
        ("travel", "f8"),  # the time of that leg
        ("departure", "f8"),  # the earliest
        ("latest", "f8"),  # the latest arrival that keeps this node's window and all later ones
        ("lateness", "f8"),  # of the arrival. The route goes on as if it had been just in time.
        ("touched", "i8"),
    ]
)
ROUTE = np.dtype(
    [
        ("room", "f8"),  # for the first kind of load
        ("busy", "f8"),  # the time spent travelling and serving
        ("leeway", "f8"),  # the most overload that an insertion may leave
        ("overload_price", "f8"),  # see `prices`
        ("lateness_price", "f8"),
        ("late", "i8"),  # how many of its nodes are
        ("size", "i4"),
        ("type", "i4"),
        ("touched", "i8"),
    ]
)
# What has changed since `settle` last ran: the counts of touched nodes and routes, and the changes in the cost and
# in the price of the broken limits. `work` counts elementary steps, and is not reset.
CHANGE = np.dtype([("nodes", "i8"), ("routes", "i8"), ("cost", "f8"), ("penalty", "f8"), ("work", "i8")])


class Routes(NamedTuple):
    """The first three arrays hold two copies each: row 0 is being changed, and row 1 is as it was last committed."""

    nodes: Records  # [2, nodes]
    routes: Records  # [2, vehicles + 1]
    rooms: Reals  # [2, vehicles + 1, further kinds of load]
    touched_nodes: Unsigned
    touched_routes: Unsigned
    change: Records  # [1]


def empty_routes(encoding: Encoding) -> Routes:
    fleet = encoding.fleet
    stops = encoding.network.stops
    vehicles = len(encoding.type_of)
    nodes = np.zeros(stops + 2 * vehicles, NODE)
    nodes["route"] = np.append(np.full(stops, vehicles), np.arange(vehicles).repeat(2))
    ends = np.column_stack([fleet.starts, fleet.ends])[encoding.type_of]
    nodes["place"] = np.append(np.arange(stops), encoding.places[ends])
    starts = np.arange(stops, len(nodes), 2)
    nodes["next"][starts] = starts + 1
    nodes["previous"][starts + 1] = starts
    nodes["cost"][starts] = -fleet.fixed_costs[encoding.type_of]
    nodes["departure"] = encoding.network.visits["opens"] + encoding.network.visits["service"]
    nodes["latest"] = encoding.network.visits["closes"]
    routes = np.zeros(vehicles + 1, ROUTE)
    routes["room"] = np.append(encoding.capacities[encoding.type_of, 0], -np.inf)
    routes["busy"][:-1] = encoding.network.visits["service"][starts]
    routes["type"][:-1] = encoding.type_of
    rooms = np.pad(encoding.capacities[encoding.type_of, 1:], ((0, 1), (0, 0)))
    return Routes(
        nodes=np.stack([nodes, nodes]),
        routes=np.stack([routes, routes]),
        rooms=np.array([rooms, rooms], order="C"),
        touched_nodes=np.zeros(len(nodes) + 1, np.uint32),
        touched_routes=np.zeros(len(routes) + 1, np.uint32),
        change=np.zeros(1, CHANGE),
    )


@inner
def node_at(plan: Routes, node: int) -> Records:
    return plan.nodes[0, np.uint64(node)]


@inner
def route_at(plan: Routes, route: int) -> Records:
    return plan.routes[0, np.uint64(route)]


@inner
def room_of(plan: Routes, route: int) -> float:
    """The largest demand that may be inserted."""
    record = route_at(plan, route)
    return record.room + record.leeway


@inner
def touch_node(plan: Routes, node: int) -> Records:
    """Return a node's record, to be changed."""
    record = node_at(plan, node)
    change = plan.change[0]
    plan.touched_nodes[np.uint64(change.nodes)] = node
    change.nodes += 1 - record.touched
    record.touched = 1
    return record


@inner
def touch_route(plan: Routes, route: int) -> Records:
    record = route_at(plan, route)
    change = plan.change[0]
    plan.touched_routes[np.uint64(change.routes)] = route
    change.routes += 1 - record.touched
    record.touched = 1
    return record


@inner
def settle(plan: Routes, keep: bool) -> None:
    """Commit the changes or undo them. O(touched nodes)."""
    change = plan.change[0]
    source = np.uint64(not keep)
    target = np.uint64(keep)
    for index in range(change.nodes):
        node = plan.touched_nodes[index]
        plan.nodes[target, node] = plan.nodes[source, node]
        plan.nodes[0, node].touched = 0
        plan.nodes[1, node].touched = 0
    for index in range(change.routes):
        route = plan.touched_routes[index]
        plan.routes[target, route] = plan.routes[source, route]
        plan.routes[0, route].touched = 0
        plan.routes[1, route].touched = 0
        for kind in range(plan.rooms.shape[2]):
            plan.rooms[target, route, kind] = plan.rooms[source, route, kind]
    change.work += 2 * change.nodes
    change.nodes = 0
    change.routes = 0
    change.cost = 0.0
    change.penalty = 0.0


@inner
def link(network: Network, legs: Legs, plan: Routes, tail: int, head: int) -> None:
    """Make `head` follow `tail`, whose route must have been touched."""
    before = touch_node(plan, tail)
    after = touch_node(plan, head)
    before.next = head
    after.previous = tail
    cost = cost_of(legs, wide(before.place), wide(after.place))
    travel = cost
    if legs.time_out:
        travel = legs.matrices[legs.time_out, before.place, after.place]
    route = route_at(plan, wide(before.route))
    if min(tail, head) >= network.stops:
        cost = -network.types[route.type].fixed_cost
        travel = 0.0
    plan.change[0].cost += cost - before.cost
    route.busy += travel - before.travel
    before.cost = cost
    before.travel = travel


@inner
def _carry(network: Network, plan: Routes, route: int, stop: int, sign: int) -> None:
    """Add a stop's load and time to a route's totals, or take them off if `sign` is -1."""
    record = route_at(plan, route)
    visit = network.visits[np.uint64(stop)]
    record.size += sign
    room = record.room - sign * visit.demand
    plan.change[0].penalty += record.overload_price * (min(record.room, 0.0) - min(room, 0.0))
    record.room = room
    record.busy += sign * (visit.service + node_at(plan, stop).travel)
    for kind in range(plan.rooms.shape[2]):
        plan.rooms[0, route, kind] -= sign * network.demands[stop, kind]


@inner
def _set_lateness(plan: Routes, node: Records, lateness: float) -> None:
    if lateness != node.lateness:
        route = route_at(plan, wide(node.route))
        plan.change[0].penalty += route.lateness_price * (lateness - node.lateness)
        route.late += wide(lateness > 0) - wide(node.lateness > 0)
        node.lateness = lateness


@inner
def leave(network: Network, plan: Routes, stop: int) -> None:
    """Take a stop and the leg after it off its route, which must have been touched. The caller mends the links."""
    node = touch_node(plan, stop)
    _carry(network, plan, wide(node.route), stop, -1)
    plan.change[0].cost -= node.cost
    if network.timed:
        _set_lateness(plan, node, 0.0)
    node.route = plan.routes.shape[1] - 1


@inner
def join(network: Network, plan: Routes, stop: int, route: int) -> None:
    """The inverse of `leave`."""
    node = touch_node(plan, stop)
    _carry(network, plan, route, stop, 1)
    plan.change[0].cost += node.cost
    node.route = route


@inner
def insert(network: Network, legs: Legs, plan: Routes, stop: int, tail: int) -> None:
    before = node_at(plan, tail)
    head = wide(before.next)
    touch_route(plan, wide(before.route))
    join(network, plan, stop, wide(before.route))
    link(network, legs, plan, tail, stop)
    link(network, legs, plan, stop, head)


@inner
def retime(network: Network, plan: Routes, first: int, last: int) -> bool:
    """Update a route's times after its legs from the node `first` to the node `last` have changed.

    Returns False if a window is missed. It stops in each direction where a time stays as it was, so O(route) at worst.
    """
    node = node_at(plan, first)
    on_time = True
    within = True
    while True:
        number = wide(node.next)
        visit = network.visits[np.uint64(number)]
        arrival = node.departure + node.travel
        lateness = max(arrival - visit.closes, 0.0)
        on_time &= lateness == 0
        departure = min(max(arrival, visit.opens), visit.closes) + visit.service
        node = touch_node(plan, number)
        _set_lateness(plan, node, lateness)
        within &= number != last
        if number >= network.stops or (not within and departure == node.departure):
            break
        node.departure = departure
    node = node_at(plan, last)
    within = True
    while node.previous < network.stops:
        number = wide(node.previous)
        visit = network.visits[np.uint64(number)]
        latest = max(min(node.latest - node_at(plan, number).travel - visit.service, visit.closes), visit.opens)
        within &= number != first
        if not within and latest == node_at(plan, number).latest:
            break
        node = touch_node(plan, number)
        node.latest = latest
    return on_time


@inner
def within_limits(network: Network, plan: Routes, route: int) -> bool:
    """Whether a route keeps its further kinds of load and its longest duration. O(route) if it has the latter."""
    for kind in range(plan.rooms.shape[2]):
        if plan.rooms[0, route, kind] < 0:
            return False
    record = route_at(plan, route)
    longest = network.types[record.type].max_duration
    if longest == np.inf or record.size == 0:
        return True
    if record.busy > longest:
        return False
    # The earliest end less the latest start is the duration of a route that has to wait.
    start = start_of(network, route)
    first = node_at(plan, start)
    last = node_at(plan, wide(node_at(plan, start + 1).previous))
    latest_start = node_at(plan, wide(first.next)).latest - first.travel - network.visits[start].service
    return last.departure + last.travel - latest_start <= longest
