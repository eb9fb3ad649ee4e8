"""Finds the cheapest division of a tiny network, by Russian doll search (Verfaillie, Lemaitre and Schiex, 1996).

Up to a constant, a division costs the sum of a number for each pair of nodes that share a group. The last node is
solved, then the last two, and so on. Each optimum then bounds what the nodes that are not yet placed cost each other.
"""

import math
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.groups.network import Goal, Network, renumbered

MAX_NODES = 60
_STEPS_PER_CALL = 1_000_000
_STEPS_PER_WORK = 1000


class _Tree(NamedTuple):
    """A depth-first search that can be resumed. Node i is placed at depth i."""

    together: Reals  # [nodes, nodes], what a pair costs in one group
    sizes: Reals  # [nodes]
    optima: Reals  # [nodes + 1], the least cost of the nodes from each on; for the first, the least so far
    best: Indices  # [nodes]
    labels: Indices  # [nodes]
    tried: Flags  # [depth, groups]
    joining: Reals  # [depth, nodes, groups], what a later node would pay to join a group
    loads: Reals  # [depth, groups]
    costs: Reals  # [depth], of the nodes before it
    opened: Indices  # [depth], the groups that those nodes are in


def cheapest(
    network: Network, goal: Goal, known: Indices | None, budget: Budget
) -> Generator[bool, None, Indices | None]:
    """Return the best division, given a feasible one. It yields False between its steps.

    With `known` as None, every weight must be -1 or less, and it returns a division that cuts every edge, or None.
    """
    size = len(network.sizes)
    groups = min(goal.groups or size, size)
    together = 2 * goal.crowding * np.outer(network.sizes, network.sizes)
    together[np.arange(size).repeat(np.diff(network.offsets)), network.neighbors] -= network.weights
    np.fill_diagonal(together, 0)
    order = _heaviest_first(together)
    together[: network.pinned, : network.pinned] = math.inf
    together = np.ascontiguousarray(together[np.ix_(order, order)])
    tree = _Tree(
        together=together,
        sizes=network.sizes[order],
        optima=np.zeros(size + 1),
        best=np.full(size, -1, np.int32) if known is None else known[order],
        labels=np.zeros(size, np.int32),
        tried=np.zeros((size + 1, groups), np.bool_),
        joining=np.zeros((size + 1, size, groups)),
        loads=np.zeros((size + 1, groups)),
        costs=np.zeros(size + 1),
        opened=np.zeros(size + 1, np.int32),
    )
    for first in reversed(range(size)):
        tree.optima[first] = 0.5
        if known is not None:
            labels = tree.best[first:]
            labels[:] = known[order[first:]]
            tree.optima[first] = together[first:, first:][np.triu(labels[:, None] == labels, 1)].sum()
        fewest_groups = groups if goal.exactly and first == 0 else 0
        depth = first
        while depth >= first:
            depth, steps = _branch(tree, goal.capacity, fewest_groups, first, depth)
            budget.work += 20 + steps / _STEPS_PER_WORK
            yield False
        if known is None and tree.optima[first] > 0:
            return None
    return renumbered(indices(tree.best[np.argsort(order)]))


def _heaviest_first(together: Reals) -> Indices:
    """Order the nodes so that each is tied as strongly as can be to those before it."""
    strengths = np.abs(together)
    ties = strengths.sum(axis=1) / (len(together) + 1) ** 2
    order = []
    for _ in together:
        order.append(node := int(ties.argmax()))
        ties += strengths[node]
        ties[node] = -math.inf
    return indices(order)


@inner
def _place(tree: _Tree, node: int, group: int) -> float:
    """Fill in the next depth, with the node in the group. Returns a bound on what follows from that."""
    size, groups = len(tree.sizes), tree.loads.shape[1]
    after = node + 1
    tree.labels[node] = group
    tree.costs[after] = tree.costs[node] + tree.joining[node, node, group]
    tree.opened[after] = max(tree.opened[node], group + 1)
    reachable = min(tree.opened[after] + 1, groups)
    for other in range(groups):
        tree.tried[after, other] = False
        tree.loads[after, other] = tree.loads[node, other]
    tree.loads[after, group] += tree.sizes[node]
    bound = tree.costs[after] + tree.optima[after]
    for later in range(after, size):
        least = math.inf
        for other in range(reachable):
            cost = tree.joining[node, later, other] if other < tree.opened[node] else 0.0
            if other == group:
                cost += tree.together[node, later]
            tree.joining[after, later, other] = cost
            least = min(least, cost)
        bound += least
    return bound


@kernel
def _branch(tree: _Tree, capacity: float, fewest_groups: int, first: int, depth: int) -> tuple[int, int]:
    """Go on with the nodes from `first` on. Returns the depth, which ends below `first`, and the steps taken."""
    size, groups = len(tree.sizes), tree.loads.shape[1]
    steps = 0
    while depth >= first and steps < _STEPS_PER_CALL:
        chosen = -1
        for group in range(min(tree.opened[depth] + 1, groups)):
            if tree.tried[depth, group] or tree.loads[depth, group] + tree.sizes[depth] > capacity:
                continue
            if chosen < 0 or tree.joining[depth, depth, group] < tree.joining[depth, depth, chosen]:
                chosen = group
        if chosen < 0:
            depth -= 1
            continue
        tree.tried[depth, chosen] = True
        bound = _place(tree, depth, chosen)
        steps += 20 + (size - depth) * (tree.opened[depth] + 3)
        if bound >= tree.optima[first] or tree.opened[depth + 1] + size - depth - 1 < fewest_groups:
            continue
        if depth + 1 < size:
            depth += 1
            continue
        tree.optima[first] = bound
        for node in range(first, size):
            tree.best[node] = tree.labels[node]
    return depth, steps
