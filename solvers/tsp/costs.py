"""A circuit's penalized costs in the form that kernels read, and the subgradient ascent that sets the penalties."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from greedyq.problems.common.cities import Metric, cost
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices, wide
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.tsp.candidates import distinct
from greedyq.problems.tsp.circuit import Circuit
from greedyq.problems.tsp.features import local_scale
from greedyq.problems.tsp.held_karp import FORCED, MOAT_STEP, Relaxation, relax

STEP_WORK = 0.06  # work units per edge in one step of subgradient ascent
_CACHE_SLOTS = 2**16  # entries in the cache of costs for the slower metrics; must be a power of 2
_PLANE, _ROUNDED_PLANE, _CEILED_PLANE = -1, -2, -3  # codes for three metrics in 2D, which `distance` computes inline
_INLINE: dict[int, int] = {Metric.EUCLIDEAN: _PLANE, Metric.EUC: _ROUNDED_PLANE, Metric.CEIL: _CEILED_PLANE}


class Costs(NamedTuple):
    """Edge costs and Held-Karp penalties. Nodes are numbered by `Circuit.rank`, so nearby ones share cache lines."""

    nodes: Reals  # [nodes, 3]: the penalty, then x and y for the inline metrics
    cities_only: bool  # whether every node is a city, with no forced edges
    asymmetric: bool  # whether each city is an entry node and an exit node
    forced_to: Indices  # [nodes]: the head of the forced edge whose tail is this node, or -1
    entry: Flags  # [nodes]: whether the node is a city's entry; all False with symmetric costs
    city: Indices  # [nodes]: the node's row of `table`, or -1 for a virtual node
    metric: int  # a `Metric`, or a value of `_INLINE`
    table: Reals  # as `Cities.table`, with shifted costs
    cached_pair: NDArray[np.int64]  # [slots]: two city numbers packed into one key, or -1
    cached_cost: Reals  # [slots]


def costs_of(circuit: Circuit) -> Costs:
    cities, order = circuit.shifted_cities, circuit.order
    city = indices(np.where(order < circuit.real_node_count, order // circuit.nodes_per_city, -1))
    forced_to, (tails, heads) = np.full(circuit.size, -1, np.int32), circuit.rank[circuit.forced].T
    forced_to[tails] = heads
    nodes, metric = np.zeros((circuit.size, 3)), cities.code
    if metric in _INLINE and cities.table.shape[1] == 2 and circuit.unit > 1e-100:
        nodes[:, 1:], metric = cities.table[city], _INLINE[metric]
    entry, slots = (order % 2 == 0) & (circuit.nodes_per_city == 2), _CACHE_SLOTS if metric > Metric.MATRIX else 1
    cities_only = circuit.size == cities.size
    return Costs(
        nodes,
        cities_only,
        circuit.nodes_per_city == 2,
        forced_to,
        entry,
        city,
        metric,
        cities.table,
        np.full(slots, -1),
        np.zeros(slots),
    )


def for_another_thread(costs: Costs) -> Costs:
    """The same costs and penalties, with a cache of their own."""
    return costs._replace(cached_pair=costs.cached_pair.copy(), cached_cost=costs.cached_cost.copy())


@inner
def between(costs: Costs, one: int, other: int) -> float:
    """The cost of the edge between two nodes plus both penalties, or minus infinity for a forced edge. O(1)."""
    return costs.nodes[np.uint32(one), 0] + costs.nodes[np.uint32(other), 0] + distance(costs, one, other)


@inner
def distance(costs: Costs, one: int, other: int) -> float:
    """As `between`, without the penalties."""
    a, b = np.uint32(one), np.uint32(other)
    if not costs.cities_only:
        if costs.forced_to[a] == other or costs.forced_to[b] == one:
            return -np.inf
        if costs.city[a] < 0 or costs.city[b] < 0:
            return 0.0
        if costs.entry[a]:
            a, b = b, a
    if costs.metric < 0:
        dx, dy = costs.nodes[a, 1] - costs.nodes[b, 1], costs.nodes[a, 2] - costs.nodes[b, 2]
        length = np.sqrt(dx * dx + dy * dy)
        if costs.metric == _PLANE:
            return length
        return np.floor(length + 0.5) if costs.metric == _ROUNDED_PLANE else np.ceil(length)
    if costs.metric == Metric.MATRIX:
        return costs.table[np.uint32(costs.city[a]), np.uint32(costs.city[b])]
    return _cached(costs.metric, costs.table, costs.cached_pair, costs.cached_cost, costs.city[a], costs.city[b])


@kernel
def tour_length(costs: Costs, tour: Indices) -> float:
    """The total of the shifted costs, without the forced edges or the penalties."""
    length = 0.0
    for place in range(len(tour)):
        length += max(distance(costs, wide(tour[place - 1]), wide(tour[place])), 0.0)
    return length


@inner
def _cached(metric: int, table: Reals, pairs: NDArray[np.int64], values: Reals, one: int, other: int) -> float:
    """The symmetric cost between two cities, through a direct-mapped cache."""
    low, high = wide(min(one, other)), wide(max(one, other))
    pair, slot = (low << 32) + high, (low * 40503 + high) & (_CACHE_SLOTS - 1)
    if pairs[slot] != pair:
        pairs[slot], values[slot] = pair, cost(metric, table, low, high)
    return values[slot]


class Ascent:
    """Subgradient ascent on a growing set of candidate edges. `run` writes the penalties into `costs`."""

    def __init__(self, circuit: Circuit, costs: Costs, edges: Indices) -> None:
        self._circuit, self._costs = circuit, costs
        self.edges = circuit.rank[circuit.forced]
        self.add(edges)
        self.scale = local_scale(self.edges, self.lengths, costs.city < 0)
        self.penalty = np.zeros(circuit.size)

    def add(self, edges: Indices) -> None:
        circuit, forced_to = self._circuit, self._costs.forced_to
        self.edges = distinct(circuit.size, indices(np.concatenate([self.edges, edges])))
        one, other = self.edges.T
        self.forced = (forced_to[one] == other) | (forced_to[other] == one)
        self.lengths = np.where(self.forced, FORCED, circuit.costs(circuit.order[self.edges]))

    def run(self, steps: int, first_step: float, last_step: float) -> Relaxation:
        relaxed = relax(self.edges, self.lengths, self.scale, self.penalty, steps, first_step, last_step, MOAT_STEP)
        self._costs.nodes[:, 0] = self.penalty * self._circuit.unit
        return relaxed
