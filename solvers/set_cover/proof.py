"""Proves a cover optimal by branch and bound, on the sets that the reductions and reduced costs do not rule out."""

import math
from collections.abc import Generator, Iterator

import numpy as np

from greedyq.problems.answers import membership
from greedyq.problems.kernels.arrays import Indices, Reals, indices
from greedyq.problems.libraries import sparse
from greedyq.problems.set_cover.sets import Sets
from greedyq.solvers.base import Effort, Proof
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.branch_and_cut.cutoff import Cutoff
from greedyq.solvers.common.branch_and_cut.lagrangian import Domain
from greedyq.solvers.common.branch_and_cut.linear_program import LinearProgram
from greedyq.solvers.common.branch_and_cut.rows import Rows
from greedyq.solvers.common.branch_and_cut.tree import Tree
from greedyq.solvers.common.fixed_point import fixed_point
from greedyq.solvers.set_cover.prices import Relaxation
from greedyq.solvers.set_cover.reductions import reduced
from greedyq.solvers.set_cover.subproblem import Incumbent, Subproblem

_MAX_ELEMENTS = 3000
_MAX_PAIRS = 1_000_000
_MAX_PAIRS_IN_TREE = 200_000
_REDUCTION_PASSES = 30  # the reductions get the work of this many passes over the graph
_MAX_ROUNDS = 40
_CONVERGED_SHARE = 0.05  # the relaxation has converged once it is uncertain by this share of the gap to the cover
_WORK_PER_NODE = 10_000
_NODES_PER_GAP = 3  # the tree grows by this factor or more, for each set of the cover that the gap would pay for


class SetCoverProof(Proof[Sets]):
    """The costs are whole numbers here, rounded down if need be."""

    method = "branch and bound"

    @staticmethod
    def effort(sets: Sets) -> Effort | None:
        if sets.element_count > _MAX_ELEMENTS or sets.edge_count > _MAX_PAIRS:
            return None
        return Effort(search=2000 + 60 * sets.element_count + 0.2 * sets.edge_count, proof=sets.element_count**2 / 2)

    def __init__(self, sets: Sets, start: Indices, seed: int, budget: Budget) -> None:
        self._budget = budget
        self._scale = fixed_point(sets.costs, np.floor)
        self._best = Incumbent(
            Subproblem.whole(sets.graph.adjacency, self._scale.integers), membership(sets.size, start)
        )

    def best(self) -> Indices:
        return self._best.solution()

    def steps(self) -> Iterator[bool]:
        whole, start = self._best.found
        problem, cover = yield from reduced(whole, start, self._budget, _REDUCTION_PASSES * whole.pass_work)
        improved = self._best.offer(problem, cover, problem.cost[cover].sum())
        self._publish(problem, 0.0)
        yield improved
        if not problem.cost[cover].any():
            return
        costs = problem.cost.astype(float)
        cutoff = Cutoff(costs, math.fsum(costs[cover]))
        domain = yield from self._fix_by_prices(problem, costs, cutoff, costs[cover].mean())
        if domain is None:
            return
        kept = indices(np.flatnonzero(domain.upper))
        offsets, neighbors, _ = problem.graph
        pairs = offsets[problem.size]
        by_set = np.ones(pairs), neighbors[:pairs] - problem.size, offsets[: problem.size + 1]
        matrix = sparse.csr_array(by_set, (problem.size, problem.element_count))[kept].T.tocsr()
        if matrix.nnz > _MAX_PAIRS_IN_TREE:
            return
        yield False
        program = LinearProgram(costs[kept], Rows(matrix, np.ones(problem.element_count)), 0, cutoff.cost, self._budget)
        tree = Tree(program, Domain(domain.lower[kept], domain.upper[kept]), cutoff, separate=None)
        for found in tree.steps():
            if found:
                cover = membership(problem.size, kept[tree.solution])
            self._publish(problem, tree.bound)
            yield found and self._best.offer(problem, cover, problem.cost[cover].sum())
        self._publish(problem, tree.bound)

    def _fix_by_prices(
        self, problem: Subproblem, costs: Reals, cutoff: Cutoff, usual_cost: float
    ) -> Generator[bool, None, Domain | None]:
        """Fix the sets that the first-order relaxation decides. Returns None if it leaves no gap."""
        relaxation = Relaxation(problem)
        domain = Domain.free(problem.size)
        best = 0.0
        for _ in range(_MAX_ROUNDS):
            self._budget.work += relaxation.improve() + 3 * problem.pass_work
            lagrangian = relaxation.lagrangian()
            best = max(best, lagrangian.bound(domain))
            self._publish(problem, cutoff.overall_bound(best))
            if best > cutoff.value:
                return None
            domain = lagrangian.narrowed(domain, cutoff.value)
            yield False
            if relaxation.gap * best < _CONVERGED_SHARE * (cutoff.value - best) and relaxation.gap < 0.01:
                break
        gap_in_sets = min((cutoff.value - best) / usual_cost, 100)
        self.expected_work = _WORK_PER_NODE * _NODES_PER_GAP**gap_in_sets
        return domain

    def _publish(self, problem: Subproblem, bound: float) -> None:
        self.bound = max(self.bound or 0.0, self._scale.real(problem.taken_cost + math.ceil(bound)))
