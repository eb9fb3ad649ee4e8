"""Lower bounds on the cost of a plan that serves every stop. Only a tiny instance's takes windows into account."""

import math
from collections.abc import Iterator

import numpy as np

from greedyq.problems.kernels.arrays import Indices, Reals
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.vrp.fleet import MAX_MATRIX_NODES, Fleet, loosened
from greedyq.problems.vrp.obstacles import shorten
from greedyq.problems.vrp.plan import Plan
from greedyq.solvers.base import Bounds, SolverContext
from greedyq.solvers.budget import Budget
from greedyq.solvers.vrp import exact
from greedyq.solvers.vrp.encoding import Encoding

_TRUE_METRICS = "euclidean", "manhattan", "haversine"  # no detour is cheaper than the direct leg
_ROUNDING = 1e-9  # a bound is lowered by this fraction of its terms
_ASCENT_STEPS = 300
_STEP_DECAY = 0.975
_SECONDS_PER_ENTRY = 2e-8  # to prepare the matrix


def bounds(context: SolverContext[Fleet], budget: Budget) -> Bounds:
    fleet = context.instance
    stops = fleet.stops
    if not len(stops):
        yield 0.0, "no stops"
        return
    if (optimum := _optimum(fleet, budget)) is not None:
        if not len(optimum.unserved):
            yield optimum.cost, "dynamic programming"
        return
    largest = loosened(fleet.capacities.max(axis=0))
    if (fleet.demands > largest).any():
        return
    shares = fleet.demands[stops] / (largest + np.finfo(float).tiny)
    routes = max(1, math.ceil(shares.sum(axis=0).max() - _ROUNDING))
    if routes > min(fleet.counts.sum(), len(stops)):
        return
    fixed = np.sort(fleet.fixed_costs.repeat(np.minimum(fleet.counts, routes)))[:routes].sum()
    outward = fleet.depot_costs(stops, towards=False)
    back = fleet.depot_costs(stops, towards=True)
    small = fleet.has_matrix or fleet.size <= MAX_MATRIX_NODES
    if fleet.metric in _TRUE_METRICS:
        yield fixed + _radial(shares, outward, back), "round trips weighted by load"
    if not small or not budget.fits(_SECONDS_PER_ENTRY * len(stops) ** 2):
        return
    costs = fleet.cities.matrix(stops)
    if fleet.metric not in _TRUE_METRICS:
        yield fixed + _radial(shares, shorten(outward, costs), shorten(back, costs.T)), "round trips weighted by load"
    for value in _forest_bounds(np.minimum(costs, costs.T), outward, back, routes):
        yield fixed + value, "spanning forests"


def _optimum(fleet: Fleet, budget: Budget) -> Plan | None:
    if len(fleet.stops) > exact.MAX_STOPS:
        return None
    encoding = Encoding(fleet)
    solution = exact.optimum(encoding) if budget.fits(exact.seconds_needed(encoding)) else None
    return None if solution is None else Plan(fleet, solution)


def _radial(shares: Reals, outward: Reals, back: Reals) -> float:
    """A route costs at least the trip to any of its stops, and so at least their mean weighted by load.

    `shares` has each stop's share of the largest capacity, for each kind of load. See Haimovich and Rinnooy Kan (1985).
    """
    return float(((outward + back) @ shares).max()) * (1 - _ROUNDING)


def _forest_bounds(costs: Reals, outward: Reals, back: Reals, routes: int) -> Iterator[float]:
    """Bounds by subgradient ascent on prices for each stop's having two legs (after Fisher, 1994).

    The legs between stops form a forest with a tree for each route. The cheapest forest of k trees is a minimum
    spanning tree without its k - 1 dearest edges. To it come the k cheapest legs out and the k cheapest legs back.
    """
    size = len(costs)
    prices = np.zeros(size)
    step = float(np.median(np.partition(costs, min(1, size - 1))[:, min(1, size - 1)])) + outward.mean() / size
    for _ in range(_ASCENT_STEPS):
        parents, lengths = _spanning_tree(costs, prices)
        edges = np.argsort(lengths[1:]) + 1
        firsts = np.argsort(outward + prices)
        lasts = np.argsort(back + prices)
        forests = np.append(0, lengths[edges].cumsum())[::-1]
        totals = forests + (outward + prices)[firsts].cumsum() + (back + prices)[lasts].cumsum()
        count = routes + int(totals[routes - 1 :].argmin())
        rounding = _ROUNDING * (abs(totals[count - 1]) + 4 * np.abs(prices).sum())
        yield float(totals[count - 1] - 2 * prices.sum() - rounding)
        kept = edges[: size - count]
        ends = np.concatenate([kept, parents[kept], firsts[:count], lasts[:count]])
        prices += step * (np.bincount(ends, minlength=size) - 2)
        step *= _STEP_DECAY


@kernel
def _spanning_tree(costs: Reals, prices: Reals) -> tuple[Indices, Reals]:
    """Each node's parent and the priced cost of the edge to it, by Prim's algorithm from node 0. O(nodes^2)."""
    size = len(costs)
    parents = np.zeros(size, np.int32)
    lengths = np.full(size, np.inf)
    outside = np.ones(size, np.bool_)
    newest = 0
    for _ in range(size - 1):
        outside[newest] = False
        nearest = -1
        for node in range(size):
            if outside[node]:
                length = costs[newest, node] + prices[newest] + prices[node]
                if length < lengths[node]:
                    lengths[node] = length
                    parents[node] = newest
                if nearest < 0 or lengths[node] < lengths[nearest]:
                    nearest = node
        newest = nearest
    return parents, lengths
