"""What is left of an instance once some sets are taken and others are ruled out, and the best cover of the whole."""

import math
from threading import Lock
from typing import NamedTuple

import numpy as np

from greedyq.problems.graph import Adjacency
from greedyq.problems.kernels.arrays import Flags, Indices, indices
from greedyq.problems.kernels.jit import kernel
from greedyq.solvers.common.fixed_point import IntWeights

_ARCS_PER_WORK = 500  # arcs that a simple pass over a graph visits in one work unit
_CALL_WORK = 20  # the Python around such a pass
_CACHED_NODES = 20_000  # the arrays of a larger graph do not fit in a core's cache


class Subproblem(NamedTuple):
    """A set cover instance. Any cover of it, together with `taken`, covers the whole instance."""

    graph: Adjacency  # the nodes are the sets, followed by the elements
    cost: IntWeights  # [sets]
    nodes: Indices  # [nodes], increasing: each node's number in the graph of the whole instance
    taken: Indices  # sets of the whole instance
    taken_cost: int

    @classmethod
    def whole(cls, graph: Adjacency, cost: IntWeights) -> "Subproblem":
        return cls(graph, cost, indices(np.arange(len(graph.offsets) - 1)), indices([]), 0)

    @property
    def size(self) -> int:
        return len(self.cost)

    @property
    def element_count(self) -> int:
        return len(self.nodes) - self.size

    @property
    def slowdown(self) -> float:
        """How many times as long a random access takes as in a small graph. Work is counted with this factor."""
        return max(1.0, math.sqrt(len(self.nodes) / _CACHED_NODES))

    @property
    def pass_work(self) -> float:
        """The work of one pass over the graph."""
        return _CALL_WORK + (len(self.graph.neighbors) + 4 * len(self.nodes)) / _ARCS_PER_WORK

    def restricted(self, keep: Flags, take: Flags | None = None) -> tuple[Indices, "Subproblem"]:
        """Take the sets `take` [sets], and keep only those of the nodes `keep` [nodes] that still matter.

        Every element that remains must have a set in `keep`. Also returns the nodes that remain.
        """
        chosen = indices([] if take is None else np.flatnonzero(take))
        rows, graph = _remaining(self.graph, self.size, keep, chosen)
        taken, spent = np.concatenate([self.taken, self.nodes[chosen]]), self.taken_cost + int(self.cost[chosen].sum())
        return rows, Subproblem(graph, self.cost[rows[rows < self.size]], self.nodes[rows], taken, spent)

    def lift(self, cover: Flags) -> Indices:
        """The cover of the whole instance that `cover` [sets] stands for."""
        return np.sort(np.concatenate([self.taken, self.nodes[: self.size][cover]]))

    def project(self, solution: Indices) -> Flags:
        """Flag the sets that are in `solution`, a list of sets of the whole instance. They may not be a cover."""
        return np.isin(self.nodes[: self.size], solution, kind="table")


@kernel
def _remaining(graph: Adjacency, sets: int, keep: Flags, chosen: Indices) -> tuple[Indices, Adjacency]:
    """The subgraph on `keep`, without the elements of the `chosen` sets and without the sets that then have none.

    Unlike `induce`, it reads no arc of an element, most of which lead to sets that are left out. The result has no
    `edge_ids`. O(nodes + the arcs of the kept sets).
    """
    offsets, neighbors, left = graph.offsets, graph.neighbors, keep.copy()
    for node in chosen:
        for arc in range(offsets[node], offsets[node + 1]):
            left[neighbors[arc]] = False
    degree = np.zeros(len(keep), np.int32)
    for node in range(sets):
        if left[node]:
            for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
                degree[node] += left[np.uint32(neighbors[arc])]
                degree[np.uint32(neighbors[arc])] += 1
            left[node] = degree[node] > 0
    rows, row_of = np.flatnonzero(left).astype(np.int32), np.empty(len(keep), np.int32)
    new_offsets = np.zeros(len(rows) + 1, np.int32)
    for row, node in enumerate(rows):
        row_of[node], new_offsets[row + 1] = row, new_offsets[row] + degree[node]
    new_neighbors, cursor = np.empty(new_offsets[-1], np.int32), new_offsets.copy()
    for row, node in enumerate(rows):
        if node >= sets:
            break
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            if left[np.uint32(neighbors[arc])]:
                other = np.uint32(row_of[np.uint32(neighbors[arc])])
                new_neighbors[np.uint32(cursor[row])], new_neighbors[np.uint32(cursor[other])] = other, row
                cursor[row] += 1
                cursor[other] += 1
    return rows, Adjacency(new_offsets, new_neighbors, np.empty(0, np.int32))


class Incumbent:
    """The best cover so far. All the threads of a search share it."""

    def __init__(self, problem: Subproblem, cover: Flags) -> None:
        self._lock = Lock()
        self.found = problem, cover.copy()  # the subproblem that it was found in, and its sets there
        self.cost = problem.taken_cost + int(problem.cost[cover].sum())
        self.bound = 0  # a proven lower bound on the cost of any cover

    @property
    def proven(self) -> bool:
        return self.cost <= self.bound

    def offer(self, problem: Subproblem, cover: Flags, cost: int) -> bool:
        """Keep a copy of `cover`, whose sets cost `cost`, if it is no worse than the best. Returns if it is better."""
        total = problem.taken_cost + int(cost)
        with self._lock:
            better = total < self.cost
            if total <= self.cost:
                self.found, self.cost = (problem, cover.copy()), total
        return better

    def solution(self) -> Indices:
        problem, cover = self.found
        return problem.lift(cover)
