"""The one form in which the searches see communities, cuts and partitions, and how it is contracted.

They all minimize the weight between groups, plus `crowding` times the sum of the groups' squared loads. A group's load
is the sum of its nodes' sizes. A maximum cut has its weights negated.
"""

import math
from typing import NamedTuple

import numpy as np

from greedyq.problems.kernels.arrays import Flags, Indices, Reals, Unsigned, indices, wide
from greedyq.problems.kernels.jit import kernel


class Network(NamedTuple):
    """Adjacency lists with their weights. Contracting it changes neither the cost of a division nor its loads."""

    offsets: Unsigned  # [nodes + 1]
    neighbors: Unsigned  # [arcs]
    weights: Reals  # [arcs]
    sizes: Reals  # [nodes]
    pinned: int  # each node below this number stays in the group of its own number


class Goal(NamedTuple):
    groups: int  # the most groups, or 0 for any number
    exactly: bool = False  # whether every one of `groups` must have a node
    capacity: float = math.inf  # the largest load
    crowding: float = 0.0


class Score(NamedTuple):
    cost: float
    overload: float  # the sum of the squares of each load's excess over the capacity
    cut: Flags  # [arcs], whether each joins two groups


def singletons(network: Network) -> Indices:
    return np.arange(len(network.sizes), dtype=np.int32)


def coarse_labels(labels: Indices, clusters: Indices) -> Indices:
    """Each cluster's label. The nodes of a cluster must share one."""
    coarse = np.empty(clusters.max() + 1, np.int32)
    coarse[clusters] = labels
    return coarse


def overlay(one: Indices, other: Indices) -> Indices:
    """Labels that two nodes share only if they share both of these."""
    return indices(np.unique(one.astype(np.int64) * (other.max() + 1) + other, return_inverse=True)[1])


@kernel
def renumbered(labels: Indices) -> Indices:
    """Number the groups in the order of their first nodes. That gives each pinned node its own number."""
    numbers = np.full(labels.max() + 1, -1, np.int32)
    result = np.empty_like(labels)
    count = 0
    for node in range(len(labels)):
        if numbers[labels[node]] < 0:
            numbers[labels[node]] = count
            count += 1
        result[node] = numbers[labels[node]]
    return result


@kernel
def connected_parts(network: Network, labels: Indices) -> Indices:
    """Split each group into its connected parts, numbered as by `renumbered`. O(nodes + arcs)."""
    parts = np.full(len(labels), -1, np.int32)
    stack = np.empty_like(labels)
    count = 0
    for root in range(len(labels)):
        if parts[root] >= 0:
            continue
        parts[root] = count
        stack[0] = root
        height = 1
        while height:
            height -= 1
            node = stack[height]
            for arc in range(network.offsets[node], network.offsets[node + 1]):
                other = network.neighbors[arc]
                if parts[other] < 0 and labels[other] == labels[root]:
                    parts[other] = count
                    stack[height] = other
                    height += 1
        count += 1
    return parts


@kernel
def score(network: Network, goal: Goal, labels: Indices) -> Score:
    groups = labels.view(np.uint32)
    loads = np.zeros(labels.max() + 1)
    cut = np.empty(len(network.neighbors), np.bool_)
    cost = 0.0
    for node in range(len(labels)):
        loads[groups[node]] += network.sizes[node]
        across = 0.0
        for arc in range(network.offsets[node], network.offsets[node + 1]):
            cut[arc] = groups[network.neighbors[arc]] != groups[node]
            across += cut[arc] * network.weights[arc]
        cost += across / 2
    overload = 0.0
    for load in loads:
        cost += goal.crowding * load * load
        overload += max(load - goal.capacity, 0.0) ** 2
    return Score(cost, overload, cut)


@kernel
def contract(network: Network, clusters: Indices) -> Network:
    """Make one node of each cluster. They are numbered from 0, with pinned nodes unchanged. O(nodes + arcs)."""
    count = clusters.max() + 1
    sizes = np.zeros(count)
    first_member = np.full(count, -1, np.int32)
    next_member = np.empty_like(clusters)
    for node in range(len(clusters) - 1, -1, -1):
        sizes[clusters[node]] += network.sizes[node]
        next_member[node] = first_member[clusters[node]]
        first_member[clusters[node]] = node
    offsets = np.zeros(count + 1, np.uint32)
    neighbors = np.empty_like(network.neighbors)
    weights = np.empty_like(network.weights)
    latest_arc = np.full(count, -1, np.int32)  # the last arc that was made to each cluster
    arcs = 0
    for cluster in range(count):
        node = wide(first_member[cluster])
        first_arc = arcs
        while node >= 0:
            for arc in range(network.offsets[node], network.offsets[node + 1]):
                other = np.uint32(clusters[network.neighbors[arc]])
                if other == cluster:
                    continue
                if latest_arc[other] >= first_arc:
                    weights[np.uint32(latest_arc[other])] += network.weights[arc]
                else:
                    latest_arc[other] = arcs
                    neighbors[arcs] = other
                    weights[arcs] = network.weights[arc]
                    arcs += 1
            node = wide(next_member[node])
        offsets[cluster + 1] = arcs
    return Network(offsets, neighbors[:arcs], weights[:arcs], sizes, network.pinned)
