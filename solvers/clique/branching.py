"""Branch and bound for the heaviest clique, one neighbourhood at a time.

The nodes are ranked by reversed degeneracy order. Each clique then lies among one node, its *root*, and that node's
neighbours of lower rank. In a sparse graph those are few, even at a hub (Eppstein, Loeffler and Strash, 2010). The
bound is a greedy colouring on bit sets, since a clique has at most one node of each colour (San Segundo et al., 2011).
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray
from scipy.sparse import csr_array

from greedyq.problems.graph import Adjacency, Graph
from greedyq.problems.kernels.arrays import Indices, Reals, indices, reals, wide
from greedyq.problems.kernels.heap import heap_of, pop, update
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.solvers.common.fixed_point import IntWeights, fixed_point

Bits = NDArray[np.uint64]

_ONE = np.uint64(1)
_STEPS_PER_WORK = 300  # a step is an operation on one word, or a visit to one arc
_STEPS_PER_CALL = 200_000
# A pass leaves a root after this many dead ends, and each pass allows more, so no one root holds up the others.
_FIRST_DEAD_ENDS, _DEAD_ENDS_GROWTH = 300, 30
_ROOT, _DEPTH, _DEAD_ENDS, _BEST, _BEST_SIZE = range(5)  # the entries of `_Tree.state`


class _Ranked(NamedTuple):
    """The graph with its nodes renumbered by rank."""

    offsets: Indices
    lower: Indices  # each node's neighbours of lower rank, in order
    weights: IntWeights


class _Tree(NamedTuple):
    """A depth-first search that can be resumed. Bit i stands for the root's i-th neighbour of lower rank."""

    state: IntWeights  # the depth is -1 between two roots
    limits: IntWeights  # [nodes]: no clique with this root weighs more than this, unless the best one found does
    rows: Bits  # [bits, words], the adjacency matrix
    candidates: Bits  # [depth, words]
    scratch: Bits  # [2, words]
    path: Indices  # [depth], the clique so far, with the root first
    path_weights: IntWeights  # [depth], the weight of the path up to each depth
    best: Indices
    bit_of: Indices  # [nodes], -1 except while a root's matrix is built


class Branching:
    """`work` counts the work done, in the units of a `Budget`."""

    def __init__(self, graph: Graph, start: Indices) -> None:
        self._scale, size = fixed_point(graph.node_weights, np.ceil), graph.size
        self._nodes = indices(degeneracy_order(graph)[::-1])
        self._rank = indices(np.argsort(self._nodes))
        ends = self._rank.take(graph.edges).T
        rows = csr_array((np.ones(graph.edge_count, np.bool_), (np.maximum(*ends), np.minimum(*ends))), (size, size))
        self._ranked = _Ranked(indices(rows.indptr), indices(rows.indices), self._scale.integers[self._nodes])
        most = int(np.diff(rows.indptr).max()) + 1
        matrix, candidates, scratch = (np.zeros((count, most // 64 + 1), np.uint64) for count in (most, most, 2))
        paths = np.zeros(most, np.int32), np.zeros(most, np.int64), np.zeros(most, np.int32)
        state, limits = np.array([0, -1, 0, 0, 0]), _coloring_limits(self._ranked)
        self._tree = _Tree(state, limits, matrix, candidates, scratch, *paths, np.full(size, -1, np.int32))
        self._dead_ends, self.work = _FIRST_DEAD_ENDS, 0.0
        self.offer(start)

    def offer(self, clique: Indices) -> None:
        """Take a clique that was found elsewhere, if it is the best."""
        state = self._tree.state
        if (weight := self._scale.integers[clique].sum()) > state[_BEST]:
            state[_BEST], state[_BEST_SIZE], self._tree.best[: len(clique)] = weight, len(clique), self._rank[clique]

    def best(self) -> Indices:
        return indices(np.sort(self._nodes[self._tree.best[: self._tree.state[_BEST_SIZE]]]))

    @property
    def bound(self) -> float:
        return float(self.exact_bound)

    @property
    def exact_bound(self) -> Fraction:
        return int(max(self._tree.state[_BEST], self._tree.limits.max())) * self._scale.unit

    @property
    def proven(self) -> bool:
        return bool(self._tree.limits.max() <= self._tree.state[_BEST])

    def steps(self) -> Iterator[bool]:
        """Yield whether the best clique changed, until it is proven. A new iterator goes on where the last stopped."""
        state = self._tree.state
        while True:
            if state[_ROOT] == len(self._nodes):
                if self.proven:
                    return
                state[_ROOT], self._dead_ends = 0, self._dead_ends * _DEAD_ENDS_GROWTH
            before = state[_BEST]
            self.work += _advance(self._ranked, self._tree, self._dead_ends, _STEPS_PER_CALL) / _STEPS_PER_WORK
            yield bool(state[_BEST] > before)

    def undecided(self) -> tuple[Indices, Reals]:
        """Return the nodes that a better clique could have, by rank, and the number of edges in each prefix."""
        offsets, lower, _ = self._ranked
        kept, owners = self._tree.limits > self._tree.state[_BEST], np.arange(len(self._nodes)).repeat(np.diff(offsets))
        kept[lower[kept[owners]]] = True
        return self._nodes[kept], np.bincount(owners, kept[lower], len(kept))[kept].cumsum()


def degeneracy_order(graph: Graph) -> Indices:
    """Repeatedly remove a node of lowest degree, and return the nodes in that order."""
    return _peel(graph.adjacency, reals(np.diff(graph.adjacency.offsets)))


@kernel
def _peel(adjacency: Adjacency, degrees: Reals) -> Indices:
    queue, order = heap_of(degrees), np.empty(len(degrees), np.int32)
    for position in range(len(order)):
        node = pop(queue)
        order[position], degrees[node] = node, -1
        for arc in range(adjacency.offsets[node], adjacency.offsets[node + 1]):
            other = wide(adjacency.neighbors[arc])
            if degrees[other] > 0:
                degrees[other] -= 1
                update(queue, other, degrees[other])
    return order


@kernel
def _coloring_limits(ranked: _Ranked) -> IntWeights:
    """Colour the graph greedily. A root's limit is its weight, plus its heaviest lower neighbour's in each colour."""
    offsets, lower, weights = ranked
    size = len(weights)
    color, seen_from = np.zeros(size, np.int32), np.full(size + 1, -1, np.int32)
    limits, heaviest = np.zeros(size, np.int64), np.zeros(size, np.int64)
    for node in range(size):
        limits[node] = weights[node]
        for arc in range(offsets[node], offsets[node + 1]):
            other = color[lower[arc]]
            counted = heaviest[other] if seen_from[other] == node else 0
            heaviest[other], seen_from[other] = max(counted, weights[lower[arc]]), node
            limits[node] += heaviest[other] - counted
        while seen_from[color[node]] == node:
            color[node] += 1
    return limits


@kernel
def _advance(ranked: _Ranked, tree: _Tree, max_dead_ends: int, max_steps: int) -> int:
    """Go on with the pass for about `max_steps` steps, or until its last root is done. Returns the steps taken."""
    state, candidates, path, path_weights = tree.state, tree.candidates, tree.path, tree.path_weights
    root, depth, steps = state[_ROOT], state[_DEPTH], 0
    while root < len(ranked.weights) and steps < max_steps:
        if tree.limits[root] <= state[_BEST] or (depth >= 0 and state[_DEAD_ENDS] > max_dead_ends):
            root, depth, steps = root + 1, -1, steps + 1
            continue
        first = wide(ranked.offsets[root])
        words = (ranked.offsets[root + 1] - first + 63) // 64
        if depth < 0:
            steps += _open(ranked, tree, root, words)
            depth, state[_DEAD_ENDS], path[0], path_weights[0] = 0, 0, root, ranked.weights[root]
        if path_weights[depth] > state[_BEST]:
            state[_BEST], state[_BEST_SIZE] = path_weights[depth], depth + 1
            for level in range(depth + 1):
                tree.best[level] = path[level]
        bit, extra, colored = _color(ranked, tree, first, depth, words)
        steps += 10 + colored * (2 + words)
        if depth == 0:  # the candidates that it has lost were searched in full
            tree.limits[root] = min(tree.limits[root], path_weights[0] + extra)
        if path_weights[depth] + extra <= state[_BEST]:
            depth, state[_DEAD_ENDS] = depth - 1, state[_DEAD_ENDS] + 1
            continue
        candidates[depth, bit >> 6] ^= _ONE << np.uint64(bit & 63)
        for word in range(words):
            candidates[depth + 1, word] = candidates[depth, word] & tree.rows[bit, word]
        path[depth + 1] = ranked.lower[first + bit]
        path_weights[depth + 1] = path_weights[depth] + ranked.weights[path[depth + 1]]
        depth += 1
    state[_ROOT], state[_DEPTH] = root, depth
    return steps


@inner
def _open(ranked: _Ranked, tree: _Tree, root: int, words: int) -> int:
    """Fill in the matrix and the first candidates of a root. Returns the steps taken."""
    offsets, lower, _ = ranked
    first, count, steps = wide(offsets[root]), wide(offsets[root + 1] - offsets[root]), 0
    for word in range(words):
        tree.candidates[0, word] = 0
    for bit in range(count):
        node, mask = lower[first + bit], _ONE << np.uint64(bit & 63)
        tree.bit_of[node], steps = bit, steps + 10 + offsets[node + 1] - offsets[node]
        tree.candidates[0, bit >> 6] |= mask
        for word in range(words):
            tree.rows[bit, word] = 0
        for arc in range(offsets[node], offsets[node + 1]):
            other = tree.bit_of[lower[arc]]
            if other >= 0:
                tree.rows[bit, other >> 6] |= _ONE << np.uint64(other & 63)
                tree.rows[other, bit >> 6] |= mask
    for bit in range(count):
        tree.bit_of[lower[first + bit]] = -1
    return steps


@inner
def _color(ranked: _Ranked, tree: _Tree, first: int, depth: int, words: int) -> tuple[int, int, int]:
    """Colour the candidates. Returns the last one coloured, the sum of each colour's top weight, and their number."""
    uncolored, allowed = tree.scratch[0], tree.scratch[1]
    for word in range(words):
        uncolored[word] = tree.candidates[depth, word]
    last, total, count, before = -1, 0, 0, -1
    while count > before:
        heaviest, before = 0, count
        for word in range(words):
            allowed[word] = uncolored[word]
        for word in range(words):
            while allowed[word]:
                lowest = allowed[word] & (~allowed[word] + _ONE)
                last, count = 64 * word + wide(trailing_zeros(lowest)), count + 1
                heaviest = max(heaviest, ranked.weights[ranked.lower[first + last]])
                uncolored[word] ^= lowest
                allowed[word] ^= lowest
                for later in range(word, words):
                    allowed[later] &= ~tree.rows[last, later]
        total += heaviest
    return last, total, count
