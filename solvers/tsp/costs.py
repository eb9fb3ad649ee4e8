"""A circuit's costs in the form that kernels read, with Held-Karp penalties, and the ascent that sets those."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices, wide
from greedyq.problems.kernels.jit import inner
from greedyq.problems.tsp.candidates import distinct
from greedyq.problems.tsp.circuit import Circuit
from greedyq.problems.tsp.cities import Metric, cost
from greedyq.problems.tsp.features import local_scale
from greedyq.problems.tsp.held_karp import FORCED, MOAT_STEP, Relaxation, relax

STEP_WORK = 0.06  # of the ascent, for each edge
_CACHE_SLOTS = 2**16
_PLANE, _ROUNDED_PLANE = -1, -2  # the two commonest metrics, which `between` computes in line


class Costs(NamedTuple):
    """Nodes are numbered by their place in the circuit's `order`, so that near ones share cache lines."""

    nodes: Reals  # [nodes, 3]: the penalty, and in the plane x and y
    plain: bool  # whether every node is a city, with no forced edges
    two_ports: bool
    tied: Indices  # the node that a forced edge leads to, or -1
    entry: Flags  # whether the node is a city's entry, where costs are asymmetric
    city: Indices  # its row of `table`, or -1 for a virtual node
    metric: int
    table: Reals
    cached_pair: NDArray[np.int64]
    cached_cost: Reals


def costs_of(circuit: Circuit) -> Costs:
    cities, order = circuit.costed, circuit.order
    city = indices(np.where(order < circuit.real, order // circuit.ports, -1))
    tied, (tails, heads) = np.full(circuit.size, -1, np.int32), circuit.rank[circuit.forced].T
    tied[tails] = heads
    nodes, metric = np.zeros((circuit.size, 3)), cities.code
    if metric in (Metric.EUCLIDEAN, Metric.EUC) and cities.table.shape[1] == 2 and circuit.unit > 1e-100:
        nodes[:, 1:], metric = cities.table[city], _PLANE if metric == Metric.EUCLIDEAN else _ROUNDED_PLANE
    entry, slots = (order % 2 == 0) & (circuit.ports == 2), _CACHE_SLOTS if metric > Metric.MATRIX else 1
    plain = circuit.size == cities.size
    return Costs(
        nodes, plain, circuit.ports == 2, tied, entry, city, metric, cities.table, np.full(slots, -1), np.zeros(slots)
    )


@inner
def between(costs: Costs, one: int, other: int) -> float:
    """The cost of joining two nodes plus their penalties. A forced edge's is minus infinity."""
    a, b = np.uint32(one), np.uint32(other)
    penalties = costs.nodes[a, 0] + costs.nodes[b, 0]
    if not costs.plain:
        if costs.tied[a] == other or costs.tied[b] == one:
            return -np.inf
        if costs.city[a] < 0 or costs.city[b] < 0:
            return penalties
        if costs.entry[a]:
            a, b = b, a
    if costs.metric < 0:
        dx, dy = costs.nodes[a, 1] - costs.nodes[b, 1], costs.nodes[a, 2] - costs.nodes[b, 2]
        length = np.sqrt(dx * dx + dy * dy)
        return penalties + (length if costs.metric == _PLANE else np.floor(length + 0.5))
    if costs.metric == Metric.MATRIX:
        return penalties + costs.table[np.uint32(costs.city[a]), np.uint32(costs.city[b])]
    return penalties + _cached(
        costs.metric, costs.table, costs.cached_pair, costs.cached_cost, costs.city[a], costs.city[b]
    )


@inner
def _cached(metric: int, table: Reals, pairs: NDArray[np.int64], values: Reals, one: int, other: int) -> float:
    low, high = wide(min(one, other)), wide(max(one, other))
    pair, slot = (low << 32) + high, (low * 40503 + high) & (_CACHE_SLOTS - 1)
    if pairs[slot] != pair:
        pairs[slot], values[slot] = pair, cost(metric, table, low, high)
    return values[slot]


class Ascent:
    """Subgradient ascent on a sparse graph, which writes its penalties into `costs`."""

    def __init__(self, circuit: Circuit, costs: Costs, edges: Indices) -> None:
        self._circuit, self._costs = circuit, costs
        self.edges = circuit.rank[circuit.forced]
        self.add(edges)
        self._scale = local_scale(self.edges, self._lengths, costs.city < 0)
        self._penalty = np.zeros(circuit.size)

    def add(self, edges: Indices) -> None:
        circuit, tied = self._circuit, self._costs.tied
        self.edges = distinct(circuit.size, indices(np.concatenate([self.edges, edges])))
        one, other = self.edges.T
        self.forced = (tied[one] == other) | (tied[other] == one)
        self._lengths = np.where(self.forced, FORCED, circuit.costs(circuit.order[self.edges]))

    def climb(self, steps: int, first_step: float, last_step: float) -> Relaxation:
        relaxed = relax(self.edges, self._lengths, self._scale, self._penalty, steps, first_step, last_step, MOAT_STEP)
        self._costs.nodes[:, 0] = self._penalty * self._circuit.unit
        return relaxed
