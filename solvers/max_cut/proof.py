"""Proves a small cut optimal by Russian doll search (Verfaillie, Lemaitre and Schiex, 1996).

Each node has a spin of 1 or -1, and the *score* is the sum over the edges of minus the weight times both spins. That is
twice the cut, less all the weights. The search finds the best score of the last node alone, then of the last two, and
so on. It fixes spins in order, and bounds a branch by the score of the fixed nodes, the most that their edges to the
others can add, and the best score of those others, which it knows by then.
"""

import math
from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np

from greedyq.problems.answers import membership
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.reduction import rounding_error
from greedyq.solvers.base import Effort, Proof
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.fixed_point import IntWeights, fixed_point
from greedyq.solvers.max_cut.reductions import Reduction

_MAX_EDGES = 5000
_MAX_CORE_NODES = 80
_BRANCHES_PER_CALL = 50_000
_BRANCHES_PER_WORK = 50
_GROWTH_PER_NODE = 1.2  # each node makes the search at least this many times as long


class _Dolls(NamedTuple):
    """A depth-first search that can be resumed. A node's number is also its depth."""

    couplings: IntWeights  # [nodes, nodes]: minus the weights
    best_score: IntWeights  # [nodes + 1]: of the nodes from this one on
    best_spins: IntWeights  # [nodes]
    fields: IntWeights  # [nodes + 1, nodes]: at each depth, what each later node gains from a spin of 1
    score: IntWeights  # [nodes + 1]: of the nodes before this one
    spins: IntWeights  # [nodes]
    tried: IntWeights  # [nodes + 1]: how many of the node's two spins


class CutProof(Proof[Graph]):
    method = "branch and bound"

    @staticmethod
    def effort(graph: Graph) -> Effort | None:
        if graph.edge_count > _MAX_EDGES:
            return None
        reduction = _exact_reduction(graph)
        core = reduction.core if reduction else graph
        if core.size > _MAX_CORE_NODES:
            return None
        return Effort(search=2000 + 100 * core.size, proof=_GROWTH_PER_NODE ** (core.size + 8))

    def __init__(self, graph: Graph, start: Indices, seed: int, budget: Budget) -> None:
        self._graph = graph
        self._budget = budget
        self._best = start
        self._reduction = _exact_reduction(graph)

    def best(self) -> Indices:
        return self._best

    def steps(self) -> Iterator[bool]:
        graph, reduction = self._graph, self._reduction
        core = reduction.core if reduction else graph
        scale = fixed_point(core.weights, np.ceil)
        couplings = np.zeros((core.size, core.size), np.int64)
        np.add.at(couplings, tuple(core.edges.T), -scale.integers)
        couplings += couplings.T
        order = _branching_order(np.abs(couplings))
        spins = yield from self._best_spins(np.ascontiguousarray(couplings[np.ix_(order, order)]))
        side = membership(core.size, order[spins > 0])
        if reduction:
            side = reduction.lift(side)
            scale = fixed_point(graph.weights, np.ceil)
        is_cut = np.not_equal(*side[graph.edges.T])
        was_cut = np.not_equal(*membership(graph.size, self._best)[graph.edges.T])
        self.bound = scale.real(scale.integers[is_cut].sum())
        if math.fsum(graph.weights[is_cut]) > math.fsum(graph.weights[was_cut]):
            self._best = indices(np.flatnonzero(side))
            yield True

    def _best_spins(self, couplings: IntWeights) -> Generator[bool, None, IntWeights]:
        size = len(couplings)
        shapes = size + 1, size, (size + 1, size), size + 1, size, size + 1
        dolls = _Dolls(couplings, *(np.zeros(shape, np.int64) for shape in shapes))
        for first in reversed(range(size)):
            # The first guess is the last doll's best, with the new node on its better side.
            field = int(couplings[first] @ dolls.best_spins)
            dolls.best_spins[first] = 1 if field >= 0 else -1
            dolls.best_score[first] = dolls.best_score[first + 1] + abs(field)
            dolls.fields[first] = dolls.score[first] = 0
            dolls.tried[first] = 1  # flipping every spin changes nothing, so the first node needs only one
            depth = first
            began = self._budget.work
            while depth >= first:
                depth, branches = _advance(dolls, first, depth, _BRANCHES_PER_CALL)
                self._budget.work += 5 + branches / _BRANCHES_PER_WORK
                yield False
            self.expected_work = (self._budget.work - began - 5) * _GROWTH_PER_NODE**first
        return dolls.best_spins


def _exact_reduction(graph: Graph) -> Reduction | None:
    """The reductions add and compare weights as floats, so a proof can use them only if no sum is rounded."""
    return None if rounding_error(graph.weights) else Reduction(graph, math.inf)


def _branching_order(magnitudes: IntWeights) -> Indices:
    """Repeatedly put last the node whose edges to the remaining nodes weigh least."""
    totals = magnitudes.sum(axis=1).astype(float)
    order = np.empty(len(totals), np.int32)
    for place in reversed(range(len(order))):
        order[place] = node = totals.argmin()
        totals -= magnitudes[node]
        totals[node] = np.inf
    return order


@kernel
def _advance(dolls: _Dolls, first: int, depth: int, max_branches: int) -> tuple[int, int]:
    """Search the nodes from `first` on. Returns the depth, below `first` at the end, and the branches."""
    couplings, best_score, best_spins, fields, score, spins, tried = dolls
    size = len(spins)
    branches = 0
    while depth >= first and branches < max_branches:
        if tried[depth] == 2:
            depth -= 1
            continue
        branches += 1
        spin = 1 if (fields[depth, depth] >= 0) == (tried[depth] == 0) else -1
        tried[depth] += 1
        spins[depth] = spin
        fixed = score[depth] + spin * fields[depth, depth]
        reach = 0
        for node in range(np.uint64(depth + 1), np.uint64(size)):
            field = fields[depth, node] + (couplings[depth, node] if spin > 0 else -couplings[depth, node])
            fields[depth + 1, node] = field
            reach += abs(field)
        if fixed + reach + best_score[depth + 1] <= best_score[first]:
            continue
        if depth + 1 == size:
            best_score[first] = fixed
            for node in range(first, size):
                best_spins[node] = spins[node]
        else:
            depth += 1
            score[depth] = fixed
            tried[depth] = 0
    return depth, branches
