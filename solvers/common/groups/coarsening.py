"""Chooses the clusters of nodes to contract, and a first division of the contracted network."""

import numpy as np

from greedyq.problems.kernels.arrays import Indices, wide
from greedyq.problems.kernels.heap import ABSENT, heap_of, pop, update
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.kernels.rng import RngState, randint
from greedyq.solvers.common.groups.network import Goal, Network

_WINDOW = 1024  # nodes are shuffled only this far, so that a large network is still read nearly in order
_NOISE_LEVELS = 1024


@kernel
def clusters_within(network: Network, goal: Goal, labels: Indices, largest: float, rng_state: RngState) -> Indices:
    """Let each node that is still alone join a neighbouring cluster of its own label, and return each node's cluster.

    This is the refinement of the Leiden algorithm (Traag, Waltman and van Eck, 2019). A node prefers a cluster that
    is small and heavily tied to it. No cluster's size grows past `largest`, and none has two pinned nodes.
    With a set number of groups, the nodes that one full cluster turns away form clusters with each other.
    """
    size = len(labels)
    clusters = np.empty(size, np.int32)
    order = np.empty(size, np.int32)
    for node in range(size):
        clusters[node] = node
        place = node - randint(rng_state, min(node + 1, _WINDOW))
        order[node] = order[place]
        order[place] = node
    loads = network.sizes.copy()
    alone = np.ones(size, np.bool_)
    ties = np.zeros(size)
    touched = np.empty(size + 1, np.uint32)
    overflow = np.full(size + 1, -1, np.int32)  # for each cluster, where those that it turns away go
    for at in range(size):
        node = wide(order[at])
        if not alone[node] or node < network.pinned:
            continue
        count = 0
        for arc in range(network.offsets[node], network.offsets[node + 1]):
            other = network.neighbors[arc]
            if labels[other] == labels[node] and network.weights[arc] > 0:
                cluster = np.uint32(clusters[other])
                touched[count] = cluster
                count += ties[cluster] == 0
                ties[cluster] += network.weights[arc]
        own = network.sizes[node]
        chosen = -1
        best_rating = 0.0
        for index in range(count):
            cluster = touched[index]
            gain = ties[cluster] - 2 * goal.crowding * own * loads[cluster]
            ties[cluster] = 0
            rating = gain * (_NOISE_LEVELS + randint(rng_state, _NOISE_LEVELS)) / (loads[cluster] + own + 1e-300)
            if rating > best_rating and loads[cluster] + own <= largest:
                chosen = wide(cluster)
                best_rating = rating
        if chosen < 0 and goal.groups:
            full = wide(touched[0]) if count else size
            chosen = wide(overflow[full])
            if (
                chosen < 0
                or labels[chosen] != labels[node]
                or loads[chosen] + own > largest
                or clusters[chosen] != chosen
            ):
                overflow[full] = node
                chosen = -1
        if chosen >= 0:
            clusters[node] = chosen
            loads[chosen] += own
            alone[chosen] = False
    return clusters


@kernel
def grown(network: Network, groups: int, rng_state: RngState) -> Indices:
    """Grow one group after another to an equal share of the load, each time by the node that cuts the least.

    This is greedy graph growing (Karypis and Kumar, 1998). No group is left empty, but one may be too full.
    """
    size = len(network.sizes)
    labels = np.full(size, -1, np.int32)
    loose = np.zeros(size)  # each node's weight to the nodes without a group
    inward = np.zeros(size)  # and to the growing group
    left = 0.0
    for node in range(size):
        left += network.sizes[node]
        for arc in range(network.offsets[node], network.offsets[node + 1]):
            loose[node] += network.weights[arc]
    frontier = heap_of(np.full(size, ABSENT))
    cursor = randint(rng_state, size)
    seed = -1
    free = size - network.pinned
    for group in range(groups):
        share = left / (groups - group)
        load = 0.0
        reserved = groups - max(group + 1, network.pinned)  # a node for each later group
        node = group if group < network.pinned else seed
        while node >= 0 or free:
            if node < 0:
                while labels[cursor] >= 0 or cursor < network.pinned:
                    cursor = (cursor + 1) % size
                node = cursor
            labels[node] = group
            free -= node >= network.pinned
            load += network.sizes[node]
            for arc in range(network.offsets[node], network.offsets[node + 1]):
                other = wide(network.neighbors[arc])
                if labels[other] < 0 and other >= network.pinned:
                    loose[other] -= network.weights[arc]
                    inward[other] += network.weights[arc]
                    update(frontier, other, loose[other] - inward[other])
            node = pop(frontier) if frontier.keys[1] < ABSENT else -1
            coming = network.sizes[node] if node >= 0 else 0.0
            if group < groups - 1 and (load + coming / 2 >= share or free <= reserved):
                break
        left -= load
        if node >= 0 or group >= network.pinned or (seed >= 0 and labels[seed] >= 0):
            seed = node
        while node >= 0:
            inward[node] = 0
            node = pop(frontier) if frontier.keys[1] < ABSENT else -1
    return labels
