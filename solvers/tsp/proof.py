"""Proves a tour optimal by branch and cut, on the edges that reduced costs do not rule out."""

import math
import sys
from collections.abc import Generator, Iterator

import numpy as np

from greedyq.problems.common.cities import Cities, legs_of
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.kernels.rng import seeded_state
from greedyq.problems.libraries import csgraph, sparse
from greedyq.problems.reduction import rounding_error
from greedyq.problems.tsp.circuit import Circuit
from greedyq.solvers.base import Effort, Proof
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.branch_and_cut.cutoff import Cutoff
from greedyq.solvers.common.branch_and_cut.lagrangian import Domain, Lagrangian
from greedyq.solvers.common.branch_and_cut.linear_program import LinearProgram, Relaxed, UnsolvedError
from greedyq.solvers.common.branch_and_cut.rows import Rows
from greedyq.solvers.common.branch_and_cut.tree import LEAST_VIOLATION, Tree
from greedyq.solvers.tsp.cuts import Cuts, violated_cuts

_MAX_NODES = 1500  # the proof holds a few numbers for every pair of nodes
_PRICED_PER_NODE = 2  # the most edges that one round of pricing adds
_MAX_EDGES_PER_NODE = 40  # in the tree. With more, the gap is too wide to close.
_LEAST_PROGRESS = 0.01  # a round of cuts stalls if it closes less than this share of the gap
_STALLS = 4
_LAST_PRICING = 0.85  # only pricing gives a bound, so the cuts end once this share of the budget is spent
_PAIRS_PER_WORK = 30


class TourProof(Proof[Cities]):
    """The variables are the edges of the `Circuit`, at its shifted costs."""

    method = "branch and cut"

    @staticmethod
    def effort(cities: Cities) -> Effort | None:
        nodes = cities.size if cities.size > _MAX_NODES or cities.symmetric else 2 * cities.size
        if cities.size < 4 or nodes > _MAX_NODES:
            return None
        return Effort(search=2000 + 15 * nodes**1.5, proof=500 * nodes * 2 ** (nodes / 120))

    def __init__(self, cities: Cities, start: Indices, seed: int, budget: Budget) -> None:
        self._budget = budget
        self._rng_state = seeded_state(seed)
        self._best = start
        self._circuit = circuit = Circuit(cities)
        self._shifts_are_exact = not len(circuit.shifts) or not rounding_error(cities.table)
        matrix, forced = _edge_costs(circuit)
        self._edges = indices(np.argwhere(np.triu(np.isfinite(matrix), 1)))
        ends = tuple(self._edges.T)
        self._costs = matrix[ends]
        self._domain = Domain(forced[ends], np.ones(len(self._edges), np.bool_))
        in_tour = _flagged(circuit.size, legs_of(circuit.encode(start)))
        self._cutoff = Cutoff(self._costs, math.fsum(self._costs[in_tour[ends]]))
        near = circuit.order[circuit.candidates(circuit.order)]
        self._in_program = (in_tour | _flagged(circuit.size, near))[ends]
        # The cuts found so far: those that had a dual value when pricing last began, and the others.
        self._cuts = self._slack_cuts = Cuts(np.zeros((0, circuit.size), np.bool_), indices([]))
        budget.work += 2 * circuit.size**2 / _PAIRS_PER_WORK

    def best(self) -> Indices:
        return self._best

    def steps(self) -> Iterator[bool]:
        if not self._cutoff.cost:
            self._publish(0.0)
            return
        try:
            if not (yield from self._price_and_cut()):
                return
        except UnsolvedError:
            return
        kept = self._domain.upper
        if kept.sum() > _MAX_EDGES_PER_NODE * self._circuit.size:
            return
        edges = self._edges[kept]

        def separate(values: Reals) -> Rows | None:
            cuts = violated_cuts(self._circuit.size, edges, values, self._rng_state, self._budget)
            return None if cuts is None else cuts.rows(edges)

        tree = Tree(self._program(kept), Domain(self._domain.lower[kept], kept[kept]), self._cutoff, separate)
        for improved in tree.steps():
            if improved:
                self._best = self._tour_of(edges[tree.solution])
            self._publish(tree.bound)
            yield improved
        self._publish(tree.bound)

    def _price_and_cut(self) -> Generator[bool, None, bool]:
        """Solve the relaxation on a few edges, and add those of negative reduced cost until that gains little.

        Fixes the edges that reduced costs decide. Returns whether a gap is left.
        """
        cutoff = self._cutoff
        while True:
            relaxed = yield from self._cut(self._program(self._in_program))
            lagrangian = self._lagrangian(relaxed.duals)
            bound = lagrangian.bound(self._domain)
            self._publish(cutoff.overall_bound(bound))
            if bound > cutoff.value:
                return False
            self._domain = lagrangian.narrowed(self._domain, cutoff.value)
            yield False
            wanted = np.flatnonzero(self._domain.upper & ~self._in_program & (lagrangian.reduced < 0))
            if not len(wanted) or relaxed.bound - bound < 0.1 * (cutoff.value - relaxed.bound):
                return True
            if self._domain.upper.sum() < 2 * self._in_program.sum():
                return True
            order = np.argsort(lagrangian.reduced[wanted], kind="stable")
            self._in_program[wanted[order[: _PRICED_PER_NODE * self._circuit.size]]] = True
            self._in_program &= self._domain.upper

    def _cut(self, program: LinearProgram) -> Generator[bool, None, Relaxed]:
        """Add cuts until they stall. The result has the dual values of the nodes, and then those of `_cuts`."""
        size = self._circuit.size
        edges = self._edges[self._in_program]
        domain = Domain(*(side[self._in_program] for side in self._domain))
        known = self._cuts.then(self._slack_cuts)
        stalls = _STALLS
        before = -math.inf
        while True:
            relaxed = program.solve(domain)
            yield False
            if relaxed.bound > self._cutoff.value or self._budget.used > _LAST_PRICING:
                break
            if program.restore_violated(relaxed.values, LEAST_VIOLATION):
                continue
            cuts = violated_cuts(size, edges, relaxed.values, self._rng_state, self._budget)
            if cuts is None:
                break
            if cuts.sizes[0] > 1:  # a subtour is always worth cutting off
                stalls -= relaxed.bound - before < _LEAST_PROGRESS * (self._cutoff.value - relaxed.bound)
                if not stalls:
                    break
            before = relaxed.bound
            known = known.then(cuts)
            program.add(cuts.rows(edges))
        priced = relaxed.duals > 0
        priced[:size] = True
        self._cuts = known.take(priced[size:])
        self._slack_cuts = known.take(~priced[size:])
        return relaxed._replace(duals=relaxed.duals[priced])

    def _program(self, chosen: Flags) -> LinearProgram:
        """The relaxation on the chosen edges: each node has two of them, and the cuts hold."""
        size = self._circuit.size
        edges = self._edges[chosen]
        incidence = np.ones(edges.size), (edges.ravel(), np.arange(len(edges)).repeat(2))
        rows = Rows(sparse.csr_array(incidence, (size, len(edges))), np.full(size, 2.0)).then(self._cuts.rows(edges))
        program = LinearProgram(self._costs[chosen], rows, size, self._cutoff.cost, self._budget)
        program.reserve(self._slack_cuts.rows(edges))
        return program

    def _lagrangian(self, duals: Reals) -> Lagrangian:
        """Extend the dual values of the nodes and the cuts to every edge."""
        size = self._circuit.size
        crossed, terms = _crossed_duals(self._cuts.members, duals[size:].repeat(self._cuts.sizes))
        ends = tuple(self._edges.T)
        crossed = crossed[ends]
        one, other = (duals[end] for end in ends)
        paid = duals * np.concatenate([np.full(size, 2.0), self._cuts.least])
        self._budget.work += 3 * size**2 / _PAIRS_PER_WORK
        magnitude = crossed + np.abs(one) + np.abs(other)
        return Lagrangian.of(self._costs, crossed + one + other, magnitude, terms[ends] + 3, paid)

    def _tour_of(self, edges: Indices) -> Indices:
        size = self._circuit.size
        cycle, _ = csgraph.depth_first_order(
            sparse.csr_array((np.ones(size), edges.T), (size, size)), 0, directed=False
        )
        return self._circuit.decode(indices(cycle))

    def _publish(self, shifted: float) -> None:
        """Set `bound` from a bound at the shifted costs, each of which may have been rounded twice."""
        shifts = self._circuit.shifts
        error = 0.0 if self._shifts_are_exact else 4 * sys.float_info.epsilon * (shifted + np.abs(shifts).sum())
        bound = math.fsum([shifted, *shifts.tolist(), -error])
        self.bound = bound if self.bound is None else max(self.bound, bound)


def _edge_costs(circuit: Circuit) -> tuple[Reals, Flags]:
    """The shifted cost between each two nodes, or infinity if no edge joins them, and whether the edge is forced."""
    real = circuit.real_node_count
    matrix = np.zeros((circuit.size, circuit.size))
    matrix[:real, :real] = circuit.matrix(indices(np.arange(real)))
    if circuit.nodes_per_city == 2:
        matrix[::2, ::2] = matrix[1::2, 1::2] = np.inf
    forced = _flagged(circuit.size, circuit.forced)
    matrix[forced] = 0
    np.fill_diagonal(matrix, np.inf)
    return matrix, forced


def _flagged(size: int, edges: Indices) -> Flags:
    """The symmetric adjacency matrix of the edges."""
    flags = np.zeros((size, size), np.bool_)
    flags[tuple(edges.T)] = True
    return flags | flags.T


@kernel
def _crossed_duals(members: Flags, duals: Reals) -> tuple[Reals, Indices]:
    """For each two nodes, the sum of the dual values of the sets that hold just one of them, and their number."""
    size = members.shape[1]
    sums = np.zeros((size, size))
    terms = np.zeros((size, size), np.int32)
    for row in range(len(members)):
        smaller_side = 2 * members[row].sum() < size
        for one in range(size):
            if members[row, one] == smaller_side:
                for other in range(size):
                    crosses = members[row, other] != smaller_side
                    sums[one, other] += duals[row] * crosses
                    terms[one, other] += crosses
    for one in range(size):
        for other in range(one):
            sums[other, one] += sums[one, other]
            terms[other, one] += terms[one, other]
    return sums, terms
