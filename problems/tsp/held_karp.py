"""Held-Karp node penalties and alpha-nearness on a sparse graph.

A 1-tree is a spanning tree of the nodes from 1 on, plus two edges at node 0. Every tour is one. Penalties on
the nodes push the cheapest 1-tree towards a tour (Held and Karp, 1971). An edge's alpha is what forcing it in
would add (Helsgaun, 2000). On a candidate graph the value is an estimate, not a proven bound.
"""

from typing import NamedTuple

import numpy as np

from greedyq.problems.kernels.arrays import Indices, Reals
from greedyq.problems.kernels.jit import kernel

FORCED = -1e30  # the cost of an edge that every 1-tree must hold
MOAT_STEP = 0.5


class Relaxation(NamedTuple):
    value: float  # of the edges that are not forced
    usage: Reals  # [edges], the share of the later 1-trees that held the edge
    alpha: Reals  # [edges]
    excess: Reals  # [nodes], degree minus 2 in the last 1-tree


@kernel
def relax(
    edges: Indices,
    costs: Reals,
    scale: Reals,
    penalty: Reals,
    steps: int,
    first_step: float,
    last_step: float,
    moat_step: float,
) -> Relaxation:
    """Subgradient ascent on `penalty`, in place. O(steps * edges * log nodes).

    Edges come with those at node 0 first. A node's step is in proportion to its `scale`. Each cluster of nodes
    also steps as one, in proportion to the moat around it: node by node, that would take thousands of steps.
    """
    size = len(penalty)
    special = int(np.searchsorted(edges[:, 0], 1))
    usage, weights = np.zeros(len(edges)), np.empty(len(edges))
    excess, momentum = np.zeros(size), np.zeros(size)
    tree = _one_tree(size, edges, costs, special)
    above, moat = _clusters(size, edges, costs, tree[1:])
    pull = np.empty(len(above))
    value = total_say = 0.0
    for step in range(steps):
        length = first_step * (last_step / first_step) ** (step / steps)
        for node in range(size):
            momentum[node] = 0.7 * excess[node] + 0.3 * momentum[node]
        pull[:size], pull[size:] = momentum, 0.0
        for cluster in range(len(above) - 1):
            pull[above[cluster]] += pull[cluster]
        pull[-1] = 0.0
        for cluster in range(len(above) - 2, size - 1, -1):
            pull[cluster] = pull[above[cluster]] + moat_step * moat[cluster] * pull[cluster]
        for node in range(size):
            penalty[node] += length * (scale[node] * momentum[node] + pull[above[node]])
        for edge in range(len(edges)):
            weights[edge] = costs[edge] + penalty[edges[edge, 0]] + penalty[edges[edge, 1]]
        tree = _one_tree(size, edges, weights, special)
        say = step + 1.0
        total_say += say
        excess[:] = -2.0
        value = 0.0
        for held in tree:
            usage[held] += say
            excess[edges[held, 0]] += 1.0
            excess[edges[held, 1]] += 1.0
            value += 0.0 if costs[held] == FORCED else costs[held]
    value += (penalty * excess).sum()
    return Relaxation(value, usage / total_say, _alpha(size, edges, weights, special, tree), excess)


@kernel
def _clusters(size: int, edges: Indices, costs: Reals, tree: Indices) -> tuple[Indices, Reals]:
    """The single-linkage hierarchy: the nodes, then each cluster as it forms, then a root.

    Returns the one above each, and how much costlier the edge that ends a cluster is than the one that made it.
    """
    root = 2 * size - 1
    above, top = np.full(root + 1, root, np.int32), np.arange(root)
    height, moat, formed = np.zeros(root), np.zeros(root), size
    for edge in tree[np.argsort(costs[tree])]:
        one, other = np.int64(edges[edge, 0]), np.int64(edges[edge, 1])
        while top[one] != one:
            top[one] = top[top[one]]
            one = top[one]
        while top[other] != other:
            top[other] = top[top[other]]
            other = top[other]
        if one != other:
            height[formed] = max(costs[edge], 0.0)
            for part in (one, other):
                above[part], top[part], moat[part] = formed, formed, height[formed] - height[part]
            formed += 1
    return above, moat


@kernel
def _one_tree(size: int, edges: Indices, weights: Reals, special: int) -> Indices:
    """The cheapest 1-tree's edges, those at node 0 first, by Boruvka's algorithm.

    Each round joins every component to its nearest and drops the edges inside components. Ties go to the
    earlier edge, so that no cycle forms. A graph in pieces gives a forest.
    """
    tree = np.empty(size, np.int32)
    count = min(2, special)
    first, second = 0, 0
    for edge in range(1, special):
        if weights[edge] < weights[first]:
            first, second = edge, first
        elif second == first or weights[edge] < weights[second]:
            second = edge
    tree[0], tree[1] = first, second

    live = len(edges) - special
    ids = np.empty(live, np.uint32)
    tails, heads = np.empty(live, np.uint32), np.empty(live, np.uint32)
    for slot in range(live):
        ids[slot], tails[slot], heads[slot] = special + slot, edges[special + slot, 0], edges[special + slot, 1]
    cheapest, least = np.empty(size, np.uint32), np.empty(size)
    parent, label = np.empty(size, np.uint32), np.empty(size, np.uint32)
    components = size
    while live:
        least[:components] = np.inf
        for slot in range(live):
            weight, tail, head = weights[ids[slot]], tails[slot], heads[slot]
            cheapest[tail] = slot if weight < least[tail] else cheapest[tail]
            cheapest[head] = slot if weight < least[head] else cheapest[head]
            least[tail], least[head] = min(least[tail], weight), min(least[head], weight)
        roots = 0
        for component in range(components):
            parent[component] = component
            if least[component] == np.inf:
                continue
            slot = cheapest[component]
            other = tails[slot] + heads[slot] - np.uint32(component)
            if cheapest[other] == slot and component < other:
                label[component] = roots
                roots += 1
            else:
                parent[component] = other
                tree[count] = ids[slot]
                count += 1
        for component in range(components):
            root = parent[component]
            while parent[root] != root:
                parent[root] = parent[parent[root]]
                root = parent[root]
            label[component] = label[root]
        kept = 0
        for slot in range(live):
            tail, head = label[tails[slot]], label[heads[slot]]
            ids[kept], tails[kept], heads[kept] = ids[slot], tail, head
            kept += tail != head
        live, components = kept, roots
    return tree[:count]


@kernel
def _alpha(size: int, edges: Indices, weights: Reals, special: int, tree: Indices) -> Reals:
    """Each edge's weight less the heaviest on the tree path between its ends. O(edges * log nodes).

    The tree's edges are united lightest first, by size and without compression. Two nodes then meet at the
    link that the heaviest edge between them made.
    """
    parent, members, joined_at = np.arange(size), np.ones(size, np.int32), np.full(size, np.inf)
    spanning = tree[min(2, special) :]
    for edge in spanning[np.argsort(weights[spanning])]:
        small, large = np.int64(edges[edge, 0]), np.int64(edges[edge, 1])
        while parent[small] != small:
            small = parent[small]
        while parent[large] != large:
            large = parent[large]
        if members[small] > members[large]:
            small, large = large, small
        parent[small], joined_at[small] = large, weights[edge]
        members[large] += members[small]
    alpha = np.empty(len(edges))
    for edge in range(special):
        alpha[edge] = max(0.0, weights[edge] - weights[tree[1]])
    for edge in range(special, len(edges)):
        one, other, heaviest = np.int64(edges[edge, 0]), np.int64(edges[edge, 1]), -np.inf
        while one != other:
            if joined_at[one] > joined_at[other]:
                one, other = other, one
            heaviest, one = joined_at[one], parent[one]
        alpha[edge] = weights[edge] - heaviest
    return alpha
