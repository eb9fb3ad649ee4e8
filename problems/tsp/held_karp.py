"""Held-Karp node penalties and alpha-nearness on a sparse graph.

A 1-tree is a spanning tree of all nodes but node 0, the special node, plus two edges at node 0. Every tour is a 1-tree.
Subgradient ascent on node penalties moves the minimum 1-tree towards a tour (Held and Karp, 1971). An edge's
alpha-nearness is how much the minimum 1-tree's cost rises if it must contain that edge (Helsgaun, 2000). On candidate
edges alone, the 1-tree's value is an estimate, not a proven lower bound.
"""

from typing import NamedTuple

import numpy as np

from greedyq.problems.kernels.arrays import Indices, Reals, wide
from greedyq.problems.kernels.jit import helper, kernel

FORCED = -1e30  # the cost of an edge that every 1-tree must contain
MOAT_STEP = 0.5  # a cluster's step per unit of moat width, relative to a node's step per unit of scale


class Relaxation(NamedTuple):
    value: float  # the Lagrangian value of the last 1-tree, without the costs of forced edges
    usage: Reals  # [edges]: the fraction of the 1-trees that contained the edge, where the k-th tree has weight k
    alpha: Reals  # [edges]: alpha-nearness under the final penalties
    excess: Reals  # [nodes]: the degree in the last 1-tree minus 2, which is the subgradient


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
    """Run subgradient ascent with momentum on `penalty`, in place. O(steps * edges * log nodes).

    The edges at node 0 must come first in `edges`. The step size falls geometrically from `first_step` towards
    `last_step`, and each node's step is proportional to its `scale`. The penalties of each single-linkage cluster also
    move together, in proportion to the width of its moat (see `_clusters`). Moving them that far node by node would
    take thousands of steps.
    """
    size = len(penalty)
    special_edges = wide(0)
    while special_edges < len(edges) and edges[special_edges, 0] == 0:
        special_edges += 1
    usage, weights = np.zeros(len(edges)), np.empty(len(edges))
    excess, momentum = np.zeros(size), np.zeros(size)
    tree = minimum_one_tree(size, edges, costs, special_edges)
    parent_cluster, moat = _clusters(size, edges, costs, tree[1:])
    cluster_step = np.empty(len(parent_cluster))
    value = total_tree_weight = 0.0
    for step in range(steps):
        step_size = first_step * (last_step / first_step) ** (step / steps)
        cluster_step[size:] = 0.0
        for node in range(size):
            cluster_step[node] = momentum[node] = 0.7 * excess[node] + 0.3 * momentum[node]
        # Sum the momentum up the hierarchy, then add each cluster's step to everything below it.
        for cluster in range(len(parent_cluster) - 1):
            cluster_step[parent_cluster[cluster]] += cluster_step[cluster]
        cluster_step[-1] = 0.0
        for cluster in range(len(parent_cluster) - 2, size - 1, -1):
            cluster_step[cluster] = (
                cluster_step[parent_cluster[cluster]] + moat_step * moat[cluster] * cluster_step[cluster]
            )
        for node in range(size):
            penalty[node] += step_size * (scale[node] * momentum[node] + cluster_step[parent_cluster[node]])
        for edge in range(len(edges)):
            weights[edge] = costs[edge] + penalty[edges[edge, 0]] + penalty[edges[edge, 1]]
        tree = minimum_one_tree(size, edges, weights, special_edges)
        tree_weight = step + 1.0
        total_tree_weight += tree_weight
        excess[:] = -2.0
        value = 0.0
        for tree_edge in tree:
            usage[tree_edge] += tree_weight
            excess[edges[tree_edge, 0]] += 1.0
            excess[edges[tree_edge, 1]] += 1.0
            value += 0.0 if costs[tree_edge] == FORCED else costs[tree_edge]
    value += (penalty * excess).sum()
    return Relaxation(
        value, usage / total_tree_weight, alpha_nearness(size, edges, weights, special_edges, tree), excess
    )


@helper
def _lightest_first(edge_ids: Indices, weights: Reals) -> Indices:
    keys, ordered = np.empty(len(edge_ids)), edge_ids.copy()
    for place, edge in enumerate(edge_ids):
        keys[place] = weights[edge]
    for rank, place in enumerate(np.argsort(keys)):
        ordered[rank] = edge_ids[place]
    return ordered


@helper
def _clusters(size: int, edges: Indices, costs: Reals, tree: Indices) -> tuple[Indices, Reals]:
    """Build the single-linkage hierarchy of a spanning tree. Return each cluster's parent and moat width.

    The clusters are numbered: first the single nodes, then each cluster as it forms, then a root. A moat's width is the
    cost of the edge that merges the cluster into its parent, minus the cost of the edge that formed it. O(nodes * log
    nodes).
    """
    root = 2 * size - 1
    parent_cluster, top = np.full(root + 1, root, np.int32), np.arange(root)
    height, moat, formed = np.zeros(root), np.zeros(root), size
    for edge in _lightest_first(tree, costs):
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
                parent_cluster[part], top[part], moat[part] = formed, formed, height[formed] - height[part]
            formed += 1
    return parent_cluster, moat


@kernel
def minimum_one_tree(size: int, edges: Indices, weights: Reals, special_edges: int) -> Indices:
    """The edge numbers of the minimum 1-tree, those at node 0 first, by Boruvka's algorithm. O(edges * log nodes).

    The first `special_edges` edges are those at node 0. Each round joins every component to its nearest one and drops
    the edges inside components. Ties go to the earlier edge, so that no cycle forms. A disconnected graph gives a
    forest.
    """
    tree = np.empty(size, np.int32)
    count = min(2, special_edges)
    first, second = 0, 0
    for edge in range(1, special_edges):
        if weights[edge] < weights[first]:
            first, second = edge, first
        elif second == first or weights[edge] < weights[second]:
            second = edge
    if count > 0:
        tree[0] = first
    if count > 1:
        tree[1] = second

    live = len(edges) - special_edges
    ids = np.empty(live, np.uint32)
    tails, heads = np.empty(live, np.uint32), np.empty(live, np.uint32)
    for slot in range(live):
        ids[slot], tails[slot], heads[slot] = (
            special_edges + slot,
            edges[special_edges + slot, 0],
            edges[special_edges + slot, 1],
        )
    cheapest, min_weight = np.empty(size, np.uint32), np.empty(size)
    parent, label = np.empty(size, np.uint32), np.empty(size, np.uint32)
    components = size
    while live:
        min_weight[:components] = np.inf
        for slot in range(live):
            weight, tail, head = weights[ids[slot]], tails[slot], heads[slot]
            cheapest[tail] = slot if weight < min_weight[tail] else cheapest[tail]
            cheapest[head] = slot if weight < min_weight[head] else cheapest[head]
            min_weight[tail], min_weight[head] = min(min_weight[tail], weight), min(min_weight[head], weight)
        roots = 0
        for component in range(components):
            parent[component] = component
            if min_weight[component] == np.inf:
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
def alpha_nearness(size: int, edges: Indices, weights: Reals, special_edges: int, tree: Indices) -> Reals:
    """Each edge's alpha-nearness: its weight minus the heaviest weight on the tree path between its ends.

    An edge at node 0 is compared with the heavier of the 1-tree's two edges there. The other tree edges enter a
    union-find structure lightest first, with union by size and no path compression. Climbing from two nodes until they
    meet then ends on the link that the heaviest edge between them created. O(edges * log nodes).
    """
    parent, members, joined_at = np.arange(size), np.ones(size, np.int32), np.full(size, np.inf)
    special_in_tree = min(2, special_edges)
    for edge in _lightest_first(tree[special_in_tree:], weights):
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
    for edge in range(special_edges):
        alpha[edge] = max(0.0, weights[edge] - weights[tree[special_in_tree - 1]])
    for edge in range(special_edges, len(edges)):
        one, other, heaviest = np.int64(edges[edge, 0]), np.int64(edges[edge, 1]), -np.inf
        while one != other:
            if joined_at[one] > joined_at[other]:
                one, other = other, one
            heaviest, one = joined_at[one], parent[one]
        alpha[edge] = weights[edge] - heaviest
    return alpha
