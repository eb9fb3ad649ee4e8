"""Ruin and recreate under annealing. A plan on the way may leave stops unserved, or break a limit at a price."""

import numpy as np

from greedyq.problems.kernels.arrays import Reals, Unsigned, wide
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.kernels.rng import exponential, next_state, randint
from greedyq.solvers.vrp import prices
from greedyq.solvers.vrp.exchange import exchange, may_exchange
from greedyq.solvers.vrp.keys import INDEX_MASK, NO_KEY, key_of, next_key
from greedyq.solvers.vrp.network import Legs, Network, start_of
from greedyq.solvers.vrp.recreate import place
from greedyq.solvers.vrp.routes import Routes, node_at, retime, settle, within_limits
from greedyq.solvers.vrp.ruin import ruin
from greedyq.solvers.vrp.settings import Settings, uniform
from greedyq.solvers.vrp.walk import Walk, commit

_ITERATION_STEPS = 60  # the work of an iteration, apart from what its parts count
_MOST_RETRIED = 3  # unserved stops in one iteration
_NEARBY_RATE = 0.6  # that the ruin is around them, and not anywhere
_REPLACING_RATE = 0.2  # that a ruin elsewhere takes a whole route
_UNSERVED_FIRST = 100.0  # added to the priority of an unserved stop
_FURTHER_POSITIONS = 100  # for an unserved stop that fits nowhere nearby
_FALL = 0.05  # how fast `Walk.cheapest` follows a lower value, and a higher one
_RISE = 0.01


@kernel
def anneal(
    network: Network,
    legs: Legs,
    plan: Routes,
    walk: Walk,
    settings: Settings,
    traits: Reals,
    seeds: Unsigned,
    steps: int,
) -> int:
    """Make iterations around random stops of `seeds` for about this many elementary steps. Returns how many it took."""
    rng = walk.rng
    totals = walk.totals[0]
    change = plan.change[0]
    change.work = 0
    while change.work < steps:
        change.work += _ITERATION_STEPS
        seed = wide(seeds[randint(rng, len(seeds))])
        retrying = totals.unserved > 0 and uniform(rng) < settings.retry_rate
        retried = seed
        replacing = False  # whether a whole route makes way for unserved stops
        if retrying:
            retried = wide(walk.unserved[randint(rng, totals.unserved)])
            if uniform(rng) < _NEARBY_RATE:
                seed = retried
            else:
                replacing = uniform(rng) < _REPLACING_RATE and totals.unserved > _MOST_RETRIED
        removed, gaps = ruin(network, legs, plan, walk, settings, seed, replacing)
        feasible = True
        if network.timed:
            for gap in walk.gaps[:gaps]:
                feasible &= retime(network, plan, wide(gap), wide(node_at(plan, wide(gap)).next))
        feasible |= settings.allows_lateness
        if feasible and gaps and uniform(rng) < settings.exchange_rate:
            feasible, gaps = _reconnect(network, legs, plan, walk, settings, gaps)
            feasible |= settings.allows_lateness
        if network.limited:
            for route in plan.touched_routes[: change.routes]:
                feasible &= within_limits(network, plan, wide(route))
        # The most that the cost may rise is drawn first, so that recreating can stop once it is passed.
        rng[0] = next_state(rng[0])
        threshold = settings.temperature * exponential(rng[0])
        count = removed
        if retrying:
            wanted = removed if replacing else 1 + randint(rng, _MOST_RETRIED)
            count = _add_unserved(network, walk, retried, removed, removed + wanted)
            for stop in walk.removed[removed:count]:
                walk.tries[stop] += 1
                threshold += _price(network, walk, settings, wide(stop))
        ruined = change.routes
        if feasible and _recreate(network, legs, plan, walk, settings, traits, count, gaps, threshold):
            commit(network, plan, walk)
        else:
            settle(plan, False)
        if settings.price_rate:
            prices.adjust(plan, settings, ruined)
    return change.work


@inner
def _price(network: Network, walk: Walk, settings: Settings, stop: int) -> float:
    rebate = settings.rebate_per_load * network.visits[stop].demand
    return settings.penalty + settings.penalty_per_try * walk.tries[stop] - rebate


@inner
def _reconnect(
    network: Network, legs: Legs, plan: Routes, walk: Walk, settings: Settings, gaps: int
) -> tuple[bool, int]:
    """Swap the tails after two gaps, if they fit. The second route may be an empty one, and the tails whole routes.

    Returns False if a window is missed, and the new number of gaps.
    """
    rng = walk.rng
    one = wide(walk.gaps[0])
    other = wide(walk.gaps[randint(rng, gaps)])
    whole = uniform(rng) < settings.vehicle_rate
    if whole:
        one = start_of(network, wide(node_at(plan, one).route))
        other = start_of(network, wide(node_at(plan, other).route))
    if uniform(rng) < (0.5 if whole else settings.spare_rate):
        spare = wide(walk.spares[randint(rng, len(walk.spares))])
        if spare >= 0:
            other = start_of(network, spare)
    reverse = network.reversible and randint(rng, 2) == 0
    if not may_exchange(network, plan, settings, one, other, reverse):
        return True, gaps
    walk.gaps[gaps] = node_at(plan, one).next if reverse and node_at(plan, one).next < network.stops else other
    return exchange(network, legs, plan, one, other, reverse, walk.moved), gaps + 1


@inner
def _add_unserved(network: Network, walk: Walk, stop: int, count: int, most: int) -> int:
    """Append an unserved stop and its unserved neighbours to `Walk.removed`, up to `most`. Returns the length."""
    walk.removed[count] = stop
    count += 1
    for neighbor in network.neighbors[stop]:
        if count < most and walk.slots[neighbor] >= 0 and neighbor != stop:
            walk.removed[count] = neighbor
            count += 1
    return count


@inner
def _recreate(
    network: Network,
    legs: Legs,
    plan: Routes,
    walk: Walk,
    settings: Settings,
    traits: Reals,
    count: int,
    gaps: int,
    threshold: float,
) -> bool:
    """Insert the first `count` of `Walk.removed`. Returns whether the rise in cost stays within `threshold`.

    It gives up as soon as the stops that are left seem unlikely to fit within it.
    """
    rng = walk.rng
    by_demand = settings.by_demand + settings.spread * (2 * uniform(rng) - 1)
    by_distance = settings.by_distance + settings.spread * (2 * uniform(rng) - 1)
    by_width = settings.by_width + settings.spread * (2 * uniform(rng) - 1)
    by_absence = 0.0
    # Where some stops must be left out, the farthest are often the best ones to leave.
    if walk.totals[0].unserved and randint(rng, 2):
        by_absence = _UNSERVED_FIRST
        by_distance *= 2 * uniform(rng) - 1
    to_come = 0.0
    for index in range(count):
        stop = walk.removed[index]
        priority = by_demand * traits[stop, 0] + by_distance * traits[stop, 1] + by_width * traits[stop, 2]
        priority += by_absence * (walk.slots[stop] >= 0)
        walk.order[index] = key_of(uniform(rng) - priority, wide(stop))
        to_come += walk.cheapest[stop]
    change = plan.change[0]
    further = _FURTHER_POSITIONS if walk.totals[0].unserved else 0
    key = -NO_KEY
    for _ in range(count):
        key = next_key(walk.order[:count], key)
        stop = np.uint32(key & INDEX_MASK)
        to_come -= walk.cheapest[stop]
        before = change.cost
        if place(network, legs, plan, walk, settings, wide(stop), gaps, further):
            surprise = change.cost - before - walk.cheapest[stop]
            walk.cheapest[stop] += min(_FALL * surprise, _RISE * min(max(surprise, 0.0), settings.unit))
        else:
            threshold -= _price(network, walk, settings, wide(stop))
        if change.cost + change.penalty + settings.foresight * to_come > threshold:
            return False
    return True


@kernel
def fill(
    network: Network, legs: Legs, plan: Routes, walk: Walk, settings: Settings, stops: Unsigned, further: int
) -> None:
    """Insert these unserved stops in order, each where it costs least."""
    for stop in stops:
        if place(network, legs, plan, walk, settings, wide(stop), 0, further):
            commit(network, plan, walk)
        else:
            settle(plan, False)
