"""The undirected weighted graph that graph problems use as their instance, and its adjacency lists."""

from collections import deque
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from greedyq.problems.kernels.arrays import Flags, Indices, Reals, Unsigned, indices, reals
from greedyq.problems.kernels.jit import inner, kernel


class Adjacency(NamedTuple):
    """Adjacency lists in compressed sparse rows. Each edge gives two arcs, one each way. Self-loops are omitted."""

    offsets: Indices  # [nodes + 1]; node i has the arcs offsets[i]:offsets[i + 1]
    neighbors: Indices  # [arcs], the node at the other end
    edge_ids: Indices  # [arcs], the row of the edge list that an arc came from


@dataclass(frozen=True)
class Graph:
    """Nodes are 0..size-1, and no pair of them has more than one edge. Queued jobs store these field names."""

    edges: Indices  # [edges, 2]
    weights: Reals  # [edges]
    node_weights: Reals  # [nodes]

    @classmethod
    def of(cls, size: int, edges: object, weights: object = None, node_weights: object = None) -> "Graph":
        """Build a graph from array-likes. Omitted weights default to 1."""
        pairs = indices(edges).reshape(-1, 2)
        return cls(
            pairs,
            np.ones(len(pairs)) if weights is None else reals(weights),
            np.ones(size) if node_weights is None else reals(node_weights),
        )

    @property
    def size(self) -> int:
        return len(self.node_weights)

    @property
    def edge_count(self) -> int:
        return len(self.edges)

    def traits(self) -> dict[str, float]:
        return {"nodes": self.size, "mean_degree": 2 * self.edge_count / self.size}

    def reach(self, rng: Generator, size: int, among: int) -> Flags:
        """Return a [nodes] mask of the nodes that a randomized breadth-first search visits.

        Only the nodes below `among` can be roots or are counted, and the search stops once it has visited `size` of
        them. When it exhausts a component, it restarts from another random root.
        """
        inside, found = np.zeros(self.size, np.bool_), 0
        offsets, neighbors, _ = self.adjacency
        while found < size:
            queue = deque([int(rng.integers(among))])
            while queue and found < size:
                if not inside[node := queue.popleft()]:
                    inside[node], found = True, found + (node < among)
                    queue.extend(rng.permutation(neighbors[offsets[node] : offsets[node + 1]])[:size].tolist())
        return inside

    def ball(self, rng: Generator, size: int) -> "Graph":
        """Return the subgraph induced by `size` nodes that a breadth-first search finds, without self-loops."""
        keep = self.reach(rng, size, self.size)
        nodes, rest = induce(self.adjacency, keep)
        kept = np.unique(rest.edge_ids)
        return Graph.of(size, np.searchsorted(nodes, self.edges[kept]), self.weights[kept], self.node_weights[nodes])

    @cached_property
    def adjacency(self) -> Adjacency:
        return Adjacency(*adjacency_of(self.size, self.edges))


def by_degree(adjacency: Adjacency) -> Indices:
    """Return the nodes in order of rising degree."""
    return indices(np.argsort(np.diff(adjacency.offsets), kind="stable"))


def extent(adjacency: Adjacency, keep: Flags) -> tuple[int, int]:
    """Count the edges and the connected components of the subgraph induced by the mask `keep`."""
    nodes, rest = induce(adjacency, keep)
    arcs = np.column_stack([np.arange(len(nodes)).repeat(np.diff(rest.offsets)), rest.neighbors])
    return len(arcs) // 2, components(len(nodes), indices(arcs))[1]


@inner
def _root(parent: Unsigned, node: np.uint32) -> np.uint32:
    """Return the node's root in a union-find forest, and halve the path to it."""
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def components(size: int, edges: Indices) -> tuple[Indices, int]:
    """Return each node's connected component [nodes], and the number of components."""
    ends, parent = edges.view(np.uint32), np.arange(size).astype(np.uint32)
    for edge in range(len(ends)):
        one, other = parent[ends[edge, 0]], parent[ends[edge, 1]]
        if one != other:
            one, other = _root(parent, one), _root(parent, other)
            parent[max(one, other)] = parent[ends[edge, 0]] = parent[ends[edge, 1]] = min(one, other)
    component, count = np.empty(size, np.int32), 0
    for node in range(size):  # a node's parent comes before it
        component[node] = count if parent[node] == node else component[parent[node]]
        count += parent[node] == node
    return component, count


@kernel
def adjacency_of(size: int, edges: Indices) -> tuple[Indices, Indices, Indices]:
    """Build the fields of an `Adjacency` from an edge list, by counting sort. O(nodes + edges)."""
    offsets = np.zeros(size + 1, np.int32)
    for edge in range(len(edges)):
        if edges[edge, 0] != edges[edge, 1]:
            offsets[edges[edge, 0] + 1] += 1
            offsets[edges[edge, 1] + 1] += 1
    for node in range(size):
        offsets[node + 1] += offsets[node]
    cursor = offsets.copy()
    neighbors = np.empty(offsets[size], np.int32)
    edge_ids = np.empty(offsets[size], np.int32)
    for edge in range(len(edges)):
        if edges[edge, 0] != edges[edge, 1]:
            for end in range(2):
                node = edges[edge, end]
                neighbors[cursor[node]] = edges[edge, 1 - end]
                edge_ids[cursor[node]] = edge
                cursor[node] += 1
    return offsets, neighbors, edge_ids


@kernel
def induce(adjacency: Adjacency, keep: Flags) -> tuple[Indices, Adjacency]:
    """Return the nodes in the mask `keep`, and their induced subgraph with the nodes renumbered from 0.

    Edge ids still refer to the original edge list. O(nodes + the kept nodes' arcs).
    """
    nodes = np.flatnonzero(keep).astype(np.int32)
    position = np.full(len(keep), -1, np.int32)
    capacity = 0
    for row, node in enumerate(nodes):
        position[node] = row
        capacity += adjacency.offsets[node + 1] - adjacency.offsets[node]
    offsets = np.zeros(len(nodes) + 1, np.int32)
    neighbors = np.empty(capacity, np.int32)
    edge_ids = np.empty(capacity, np.int32)
    count = 0
    for row, node in enumerate(nodes):
        for arc in range(adjacency.offsets[node], adjacency.offsets[node + 1]):
            neighbors[count] = position[adjacency.neighbors[arc]]
            edge_ids[count] = adjacency.edge_ids[arc]
            count += neighbors[count] >= 0
        offsets[row + 1] = count
    return nodes, Adjacency(offsets, neighbors[:count], edge_ids[:count])


@kernel
def reverse_arcs(adjacency: Adjacency) -> Indices:
    """For each arc, the arc of the same edge in the other direction. O(arcs + the largest edge id)."""
    edge_ids = adjacency.edge_ids
    # The XOR of an edge's two arcs: XOR with either one gives the other.
    both = np.zeros(edge_ids.max() + 1 if len(edge_ids) else 0, np.int32)
    for arc in range(len(edge_ids)):
        both[edge_ids[arc]] ^= arc
    reverse = np.empty_like(edge_ids)
    for arc in range(len(edge_ids)):
        reverse[arc] = both[edge_ids[arc]] ^ arc
    return reverse


@kernel
def mirrored_arcs(offsets: Indices, neighbors: Indices) -> Indices:
    """For each arc, the arc in the other direction, like `reverse_arcs` but without edge ids.

    Every arc must have its reverse. Two counting sorts, O(nodes + arcs).
    """
    by_neighbor, owner, cursor = np.empty_like(neighbors), np.empty_like(neighbors), offsets.copy()
    for node in range(len(offsets) - 1):
        for arc in range(offsets[node], offsets[node + 1]):
            by_neighbor[cursor[neighbors[arc]]], owner[arc] = arc, node
            cursor[neighbors[arc]] += 1
    reverse, cursor = np.empty_like(neighbors), offsets.copy()
    for arc in by_neighbor:
        reverse[arc] = by_neighbor[cursor[owner[arc]]]
        cursor[owner[arc]] += 1
    return reverse
