"""The cheapest 1-tree among all the edges of a circuit, with penalties, and without a matrix.

Boruvka's algorithm looks for each component's cheapest edge through a hierarchy of boxes, and passes over a box that
is all its own or too far to matter (March, Ram and Gray, 2010). Costs without geometry make it quadratic.
"""

from typing import NamedTuple

import numpy as np

from greedyq.problems.kernels.arrays import Indices, Reals, indices, wide
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.tsp.circuit import Circuit
from greedyq.problems.tsp.cities import EARTH_RADIUS_KM, Metric
from greedyq.solvers.tsp.costs import Costs, between

_LEAF = 8
# No cost is less than the first number times the straight line between two `positions`, less the second.
_FLOORS = {
    Metric.EUCLIDEAN: (1.0, 0.0),
    Metric.MANHATTAN: (1.0, 0.0),
    Metric.HAVERSINE: (EARTH_RADIUS_KM, 1e-6),
    Metric.EUC: (1.0, 0.5),
    Metric.MAN: (1.0, 0.5),
    Metric.CEIL: (1.0, 0.0),
    Metric.ATT: (0.1**0.5, 0.0),
    Metric.MAX: (3**-0.5, 0.5),
    Metric.GEO: (6378.388, 0.01),
}


class _Boxes(NamedTuple):
    """A binary tree over the nodes in their order. Box b has children 2b and 2b + 1, and the last half are leaves."""

    points: Reals  # [nodes, 3]
    stretch: float
    slack: float
    starts: Indices  # [leaves + 1]
    low: Reals  # [boxes, 4]: the least of each coordinate, and of the penalties
    high: Reals  # [boxes, 3]
    component: Indices  # the one that all a box's nodes are in, or -1


class OneTrees:
    def __init__(self, circuit: Circuit, costs: Costs) -> None:
        self._costs, self._forced = costs, circuit.rank[circuit.forced]
        size, positions, points = circuit.size, circuit.costed.positions(), np.zeros((circuit.size, 3))
        stretch, slack = _FLOORS.get(Metric(circuit.costed.code), (0.0, 0.0))
        if positions is not None:
            axes = 2 if circuit.costed.code in (Metric.CEIL, Metric.ATT) else positions.shape[1]
            points[:, :axes] = positions[costs.city, :axes]
        leaves = 1 << max(0, (size // _LEAF).bit_length() - 1)
        starts = indices(1 + np.arange(leaves + 1) * (size - 1) // leaves)
        tree = np.empty((2 * leaves, 4)), np.empty((2 * leaves, 3)), np.empty(2 * leaves, np.int32)
        self._boxes = _Boxes(points, stretch * (1 - 1e-9), slack, starts, *tree)
        self.seconds = (8e-6 if circuit.costed.planar else 2e-5) * size if stretch else 2e-8 * size**2

    def least(self) -> tuple[Indices, Reals]:
        """Its edges, and the penalised cost of each. A forced edge costs its penalties alone."""
        began, costs = now(), self._costs
        edges, weights = _one_tree(costs, self._boxes, self._forced)
        forced = weights == -np.inf
        weights[forced] = costs.nodes[edges[forced], 0].sum(axis=1)
        self.seconds = min(self.seconds, 2 * (now() - began))
        return edges, weights


@inner
def _floor(boxes: _Boxes, node: int, box: int) -> float:
    """No node of the box costs less from this node, with its own penalty."""
    squared = 0.0
    for axis in range(3):
        point = boxes.points[node, axis]
        squared += max(boxes.low[box, axis] - point, point - boxes.high[box, axis], 0.0) ** 2
    return max(0.0, boxes.stretch * np.sqrt(squared) - boxes.slack) + boxes.low[box, 3]


@kernel
def _refit(costs: Costs, boxes: _Boxes, label: Indices) -> None:
    leaves = len(boxes.starts) - 1
    boxes.low[:], boxes.high[:] = np.inf, -np.inf
    for leaf in range(leaves):
        box = leaves + leaf
        boxes.component[box] = label[boxes.starts[leaf]]
        for node in range(boxes.starts[leaf], boxes.starts[leaf + 1]):
            for axis in range(3):
                boxes.low[box, axis] = min(boxes.low[box, axis], boxes.points[node, axis])
                boxes.high[box, axis] = max(boxes.high[box, axis], boxes.points[node, axis])
            boxes.low[box, 3] = min(boxes.low[box, 3], costs.nodes[node, 0])
            boxes.component[box] = boxes.component[box] if label[node] == boxes.component[box] else -1
    for box in range(leaves - 1, 0, -1):
        for axis in range(4):
            boxes.low[box, axis] = min(boxes.low[2 * box, axis], boxes.low[2 * box + 1, axis])
        for axis in range(3):
            boxes.high[box, axis] = max(boxes.high[2 * box, axis], boxes.high[2 * box + 1, axis])
        boxes.component[box] = (
            boxes.component[2 * box] if boxes.component[2 * box] == boxes.component[2 * box + 1] else -1
        )


@inner
def _joining(costs: Costs, one: int, other: int) -> float:
    """As `between`, but infinite for two entries or two exits."""
    return np.inf if costs.two_ports and costs.entry[one] == costs.entry[other] else between(costs, one, other)


@inner
def _nearest_outside(
    costs: Costs, boxes: _Boxes, label: Indices, stack: Indices, node: int, least: float
) -> tuple[int, float]:
    """The node of another component that is cheapest to join, if it costs less than `least`; or -1."""
    leaves, nearest, height = len(boxes.starts) - 1, -1, 1
    stack[0] = 1
    while height:
        height -= 1
        box = wide(stack[height])
        if boxes.component[box] == label[node] or _floor(boxes, node, box) + costs.nodes[node, 0] >= least:
            continue
        if box < leaves:
            closer = 2 * box + (_floor(boxes, node, 2 * box + 1) < _floor(boxes, node, 2 * box))
            stack[height], stack[height + 1], height = closer ^ 1, closer, height + 2
            continue
        for other in range(wide(boxes.starts[box - leaves]), wide(boxes.starts[box - leaves + 1])):
            weight = np.inf if label[other] == label[node] else _joining(costs, node, other)
            if weight < least:
                nearest, least = other, weight
    return nearest, least


@inner
def _root(label: Indices, node: int) -> int:
    while label[node] != node:
        label[node] = label[label[node]]
        node = wide(label[node])
    return node


@kernel
def _one_tree(costs: Costs, boxes: _Boxes, forced: Indices) -> tuple[Indices, Reals]:
    size = len(costs.city)
    edges, weights, count = np.zeros((size, 2), np.int32), np.full(size, np.inf), 2
    for other in range(1, size):
        dearer = int(weights[1] > weights[0])
        weight = _joining(costs, 0, other)
        if weight < weights[dearer]:
            edges[dearer, 1], weights[dearer] = other, weight
    label, stack = np.arange(size, dtype=np.int32), np.empty(128, np.int32)
    cheapest, least = np.empty((size, 2), np.int32), np.full(size, np.inf)
    for row in range(len(forced)):
        if min(forced[row, 0], forced[row, 1]) > 0:
            cheapest[row, 0], cheapest[row, 1], least[row] = forced[row, 0], forced[row, 1], -np.inf
    # A node's cheapest way out only grows dearer, so most are passed over once their component has found a good one.
    at_least = np.full(size, -np.inf)
    while True:
        for slot in np.flatnonzero(least < np.inf):
            one, other = _root(label, wide(cheapest[slot, 0])), _root(label, wide(cheapest[slot, 1]))
            if one != other:  # ties can close a cycle, whose edges then cost the same
                label[one] = other
                edges[count, 0], edges[count, 1], weights[count] = cheapest[slot, 0], cheapest[slot, 1], least[slot]
                count += 1
        if count == size:
            return edges, weights
        for node in range(size):
            label[node], least[node] = _root(label, node), np.inf
        _refit(costs, boxes, label)
        for node in range(1, size):
            own = label[node]
            if at_least[node] < least[own]:
                other, at_least[node] = _nearest_outside(costs, boxes, label, stack, node, least[own])
                if other >= 0:
                    cheapest[own, 0], cheapest[own, 1], least[own] = node, other, at_least[node]
