"""Removes strings of stops from nearby routes (Christiaens and Vanden Berghe, 2020)."""

from greedyq.problems.kernels.arrays import wide
from greedyq.problems.kernels.jit import inner
from greedyq.problems.kernels.rng import randint
from greedyq.solvers.vrp.network import Legs, Network
from greedyq.solvers.vrp.routes import Routes, leave, link, node_at, route_at, touch_route
from greedyq.solvers.vrp.settings import Settings, uniform
from greedyq.solvers.vrp.walk import Walk

_MAX_STRINGS = 12
_MAX_STRING = 30  # stops


@inner
def ruin(
    network: Network, legs: Legs, plan: Routes, walk: Walk, settings: Settings, seed: int, whole: bool
) -> tuple[int, int]:
    """Take one string from each of the routes that pass nearest to `seed`. A string may spare its middle.

    With `whole`, empty the seed's route instead, as far as one string can.
    Fills `Walk.removed` and `Walk.gaps`, and returns their lengths. The caller updates the routes' times.
    """
    rng = walk.rng
    strings = min(int(settings.fewest_strings + uniform(rng) * settings.more_strings), _MAX_STRINGS)
    removed = 0
    gaps = 0
    for rank in range(-1, network.neighbors.shape[1]):
        stop = seed if rank < 0 else wide(network.neighbors[seed, rank])
        number = wide(node_at(plan, stop).route)
        if route_at(plan, number).touched or number == plan.routes.shape[1] - 1:
            continue
        size = touch_route(plan, number).size
        length = min(int(1 + uniform(rng) * min(size, settings.string_length)), _MAX_STRING)
        if whole:
            length = min(size, _MAX_STRING)
        kept = 0
        if 1 < length < size and uniform(rng) < settings.split_rate:
            kept = 1 + int(uniform(rng) * min(size - length, settings.kept_length))
        first = _first_of_string(network, plan, stop, length + kept, randint(rng, length + kept))
        part = 1 + randint(rng, length - 1) if kept else length
        while length:
            tail = wide(node_at(plan, first).previous)
            for _ in range(part):
                walk.removed[removed] = first
                removed += 1
                leave(network, plan, first)
                first = wide(node_at(plan, first).next)
            link(network, legs, plan, tail, first)
            walk.gaps[gaps] = tail
            gaps += 1
            length -= part
            part = length
            for _ in range(kept if length else 0):
                first = wide(node_at(plan, first).next)
        if whole or plan.change[0].routes >= strings:
            break
    return removed, gaps


@inner
def _first_of_string(network: Network, plan: Routes, stop: int, length: int, after: int) -> int:
    """The first of `length` consecutive stops that include `stop`, of which up to `after` come after it."""
    last = stop
    before = length - 1
    for _ in range(after):
        if node_at(plan, last).next >= network.stops:
            break
        last = wide(node_at(plan, last).next)
        before -= 1
    for _ in range(before):
        if node_at(plan, stop).previous >= network.stops:
            break
        stop = wide(node_at(plan, stop).previous)
    return stop
