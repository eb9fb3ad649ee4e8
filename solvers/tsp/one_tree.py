"""The minimum 1-tree over all the edges of a circuit, under node penalties, without building a cost matrix.

Boruvka's algorithm finds each component's cheapest outgoing edge through a tree of bounding boxes. It skips a box that
lies entirely in the component or is too far away to improve on the best edge (March, Ram and Gray, 2010). For costs
with no geometric lower bound, such as a matrix, the time is quadratic.
"""

import math
from typing import NamedTuple

import numpy as np

from greedyq.problems.common.cities import EARTH_RADIUS_KM, Cities, Metric, cost_across
from greedyq.problems.kernels.arrays import Indices, Reals, indices, wide
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.jit import helper, inner, kernel
from greedyq.problems.tsp.circuit import Circuit
from greedyq.solvers.tsp.costs import Costs, between, distance

_NODES_PER_LEAF = 8  # a leaf box holds about 1 to 2 times this many nodes

# Generous time estimates for one minimum 1-tree.
_SECONDS_PER_2D_NODE = 8e-6
_SECONDS_PER_3D_NODE = 2e-5
_SECONDS_PER_PAIR = 2e-8  # for costs with no geometric lower bound

_UNBOUNDED_METRICS = Metric.MATRIX, Metric.XRAY1, Metric.XRAY2  # a box gives no lower bound on these costs
_GEO_RADIUS_KM = 6378.388
_ARC_MARGIN = 1e-7  # in radians; it covers the rounding errors of `cost`
_NODES_PER_CLOCK_CHECK = 256


class _Boxes(NamedTuple):
    """A binary tree of bounding boxes over ranges of consecutive nodes, leaving out node 0.

    Box 1 is the root, box b has children 2b and 2b + 1, and the second half of the boxes are the leaves.
    """

    points: Reals  # [nodes, 3]
    metric: int
    starts: Indices  # [leaves + 1]: each leaf's first node
    low: Reals  # [boxes, 4]: the minimum of each coordinate, then the minimum penalty
    high: Reals  # [boxes, 3]: the maximum of each coordinate
    first: Indices  # [boxes]: the box's first node
    component: Indices  # [boxes]: the component that contains all the box's nodes, or -1


def one_tree_seconds(cities: Cities) -> float:
    nodes = cities.size * (1 if cities.symmetric else 2)
    if cities.code in _UNBOUNDED_METRICS:
        return _SECONDS_PER_PAIR * nodes**2
    return (_SECONDS_PER_2D_NODE if cities.planar else _SECONDS_PER_3D_NODE) * nodes


class OneTrees:
    """Computes minimum 1-trees under the current penalties in `costs`. `seconds` estimates the time for one."""

    def __init__(self, circuit: Circuit, costs: Costs) -> None:
        self._costs, self._forced = costs, circuit.rank[circuit.forced]
        size, positions, points = circuit.size, circuit.shifted_cities.positions(), np.zeros((circuit.size, 3))
        metric = circuit.shifted_cities.code
        if positions is not None:
            axes = 2 if metric in (Metric.CEIL, Metric.ATT) else positions.shape[1]
            points[:, :axes] = positions[costs.city, :axes]
        leaves = 1 << max(0, (size // _NODES_PER_LEAF).bit_length() - 1)
        starts = indices(1 + np.arange(leaves + 1) * (size - 1) // leaves)
        first, component = np.empty((2, 2 * leaves), np.int32)
        tree = np.empty((2 * leaves, 4)), np.empty((2 * leaves, 3)), first, component
        self._boxes = _Boxes(points, metric, starts, *tree)
        self.seconds = one_tree_seconds(circuit.shifted_cities)

    def minimum(self, deadline: float = math.inf) -> tuple[Indices, Reals] | None:
        """Return the minimum 1-tree's edges and their penalized costs, or None if the deadline comes first.

        A forced edge costs only its penalties.
        """
        began, costs = now(), self._costs
        edges, weights = _one_tree(costs, self._boxes, self._forced, deadline)
        if len(edges) < len(costs.city):
            return None
        forced = weights == -np.inf
        weights[forced] = costs.nodes[edges[forced], 0].sum(axis=1)
        self.seconds = min(self.seconds, 2 * (now() - began))
        return edges, weights


@inner
def _lower_bound(costs: Costs, boxes: _Boxes, node: int, box: int) -> float:
    """A lower bound on the penalized cost from `node` to any node in the box.

    It is exact if the box is a single point. Otherwise every one of many tied nodes would have to be looked at.
    """
    dx, dy, dz = _gap(boxes, node, box, 0), _gap(boxes, node, box, 1), _gap(boxes, node, box, 2)
    if boxes.metric == Metric.HAVERSINE or boxes.metric == Metric.GEO:
        arc = max(0.0, 2 * np.arcsin(min(1.0, np.sqrt(dx * dx + dy * dy + dz * dz) / 2)) - _ARC_MARGIN)
        least = EARTH_RADIUS_KM * arc if boxes.metric == Metric.HAVERSINE else np.floor(_GEO_RADIUS_KM * arc + 1)
        low, high = boxes.low[box], boxes.high[box]
        if low[0] == high[0] and low[1] == high[1] and low[2] == high[2]:
            least = max(least, distance(costs, node, wide(boxes.first[box])))
    elif boxes.metric == Metric.MATRIX or boxes.metric >= Metric.XRAY1:
        least = 0.0
    else:
        least = cost_across(boxes.metric, dx, dy, dz)
    return costs.nodes[node, 0] + boxes.low[box, 3] + least


@inner
def _gap(boxes: _Boxes, node: int, box: int, axis: int) -> float:
    point = boxes.points[node, axis]
    return max(boxes.low[box, axis] - point, point - boxes.high[box, axis], 0.0)


@inner
def _nearness(boxes: _Boxes, node: int, box: int) -> float:
    """A quick stand-in for `_lower_bound`, which decides only the order of the search."""
    gap = np.sqrt(_gap(boxes, node, box, 0) ** 2 + _gap(boxes, node, box, 1) ** 2 + _gap(boxes, node, box, 2) ** 2)
    on_sphere = boxes.metric == Metric.HAVERSINE or boxes.metric == Metric.GEO
    return gap * (EARTH_RADIUS_KM if on_sphere else 1.0) + boxes.low[box, 3]


@helper
def _refit(costs: Costs, boxes: _Boxes, label: Indices) -> None:
    """Recompute each box's bounds, minimum penalty and component, from the leaves up. O(nodes)."""
    leaves = len(boxes.starts) - 1
    boxes.low[:], boxes.high[:] = np.inf, -np.inf
    for leaf in range(leaves):
        box = leaves + leaf
        boxes.first[box], boxes.component[box] = boxes.starts[leaf], label[boxes.starts[leaf]]
        for node in range(boxes.starts[leaf], boxes.starts[leaf + 1]):
            for axis in range(3):
                boxes.low[box, axis] = min(boxes.low[box, axis], boxes.points[node, axis])
                boxes.high[box, axis] = max(boxes.high[box, axis], boxes.points[node, axis])
            boxes.low[box, 3] = min(boxes.low[box, 3], costs.nodes[node, 0])
            boxes.component[box] = boxes.component[box] if label[node] == boxes.component[box] else -1
    for box in range(leaves - 1, 0, -1):
        boxes.first[box] = boxes.first[2 * box]
        for axis in range(4):
            boxes.low[box, axis] = min(boxes.low[2 * box, axis], boxes.low[2 * box + 1, axis])
        for axis in range(3):
            boxes.high[box, axis] = max(boxes.high[2 * box, axis], boxes.high[2 * box + 1, axis])
        boxes.component[box] = (
            boxes.component[2 * box] if boxes.component[2 * box] == boxes.component[2 * box + 1] else -1
        )


@inner
def _edge_weight(costs: Costs, one: int, other: int) -> float:
    """The cost that `between` gives, or infinity for two entries or two exits, which cannot be joined."""
    return np.inf if costs.asymmetric and costs.entry[one] == costs.entry[other] else between(costs, one, other)


@inner
def _nearest_outside(
    costs: Costs, boxes: _Boxes, label: Indices, stack: Indices, node: int, min_weight: float
) -> tuple[int, float]:
    """Find the cheapest edge from `node` to another component. Return its other node and its weight.

    If no edge is cheaper than `min_weight`, return -1 and `min_weight`.
    """
    leaves, nearest, height = len(boxes.starts) - 1, -1, 1
    stack[0] = 1
    while height:
        height -= 1
        box = wide(stack[height])
        if boxes.component[box] == label[node] or _lower_bound(costs, boxes, node, box) >= min_weight:
            continue
        if box < leaves:
            closer = 2 * box + (_nearness(boxes, node, 2 * box + 1) < _nearness(boxes, node, 2 * box))
            stack[height], stack[height + 1], height = closer ^ 1, closer, height + 2
            continue
        for other in range(wide(boxes.starts[box - leaves]), wide(boxes.starts[box - leaves + 1])):
            weight = np.inf if label[other] == label[node] else _edge_weight(costs, node, other)
            if weight < min_weight:
                nearest, min_weight = other, weight
    return nearest, min_weight


@inner
def _root(label: Indices, node: int) -> int:
    while label[node] != node:
        label[node] = label[label[node]]
        node = wide(label[node])
    return node


@kernel
def _one_tree(costs: Costs, boxes: _Boxes, forced: Indices, deadline: float) -> tuple[Indices, Reals]:
    """The [nodes, 2] edges of the minimum 1-tree and their weights. The first two edges are those at node 0.

    If the deadline comes first, there are fewer edges.
    """
    size = len(costs.city)
    edges, weights, count = np.zeros((size, 2), np.int32), np.full(size, np.inf), 2
    for other in range(1, size):
        heavier = int(weights[1] > weights[0])
        weight = _edge_weight(costs, 0, other)
        if weight < weights[heavier]:
            edges[heavier, 1], weights[heavier] = other, weight
    label, stack = np.arange(size, dtype=np.int32), np.empty(128, np.int32)
    cheapest, min_weight = np.empty((size, 2), np.int32), np.full(size, np.inf)
    for row in range(len(forced)):
        if min(forced[row, 0], forced[row, 1]) > 0:
            cheapest[row, 0], cheapest[row, 1], min_weight[row] = forced[row, 0], forced[row, 1], -np.inf
    # The weight of a node's cheapest outgoing edge never falls as components merge. Its last value is thus a lower
    # bound, which lets most nodes skip the search once their component has found a cheap edge.
    node_bound = np.full(size, -np.inf)
    while True:
        for slot in np.flatnonzero(min_weight < np.inf):
            one, other = _root(label, wide(cheapest[slot, 0])), _root(label, wide(cheapest[slot, 1]))
            if one != other:  # ties can close a cycle, whose edges then cost the same
                label[one] = other
                edges[count, 0], edges[count, 1], weights[count] = (
                    cheapest[slot, 0],
                    cheapest[slot, 1],
                    min_weight[slot],
                )
                count += 1
        if count == size:
            return edges, weights
        for node in range(size):
            label[node], min_weight[node] = _root(label, node), np.inf
        _refit(costs, boxes, label)
        for node in range(1, size):
            if node % _NODES_PER_CLOCK_CHECK == 0 and now() > deadline:
                return edges[:count], weights[:count]
            own = label[node]
            if node_bound[node] < min_weight[own]:
                other, node_bound[node] = _nearest_outside(costs, boxes, label, stack, node, min_weight[own])
                if other >= 0:
                    cheapest[own, 0], cheapest[own, 1], min_weight[own] = node, other, node_bound[node]
