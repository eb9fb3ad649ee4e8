"""A linear relaxation that OR-Tools' GLOP solves again and again, each time from the last basis."""

import math
from typing import Any, NamedTuple

import numpy as np

from greedyq.problems.kernels.arrays import Reals, reals
from greedyq.problems.kernels.clock import now
from greedyq.problems.libraries import imported, sparse
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.branch_and_cut.lagrangian import Domain, Lagrangian
from greedyq.solvers.common.branch_and_cut.rows import Rows, sparser

_SCALED_COST_BITS = 24  # GLOP sees a good solution cost about 2**24, so that its absolute tolerances are small
_SHORTFALL_COST = 2.0**26  # of missing a row by 1. No variable is dearer, since one that is would never be used.
_IDLE_SOLVES = 8  # a new row takes the place of one that has been slack for this many solves
_SLACK = 1e-6
_MAX_RESERVED_ENTRIES = 1_000_000
# Presolving would discard the basis. The coefficients need no scaling, and the caller checks the result.
_PARAMETERS = "use_preprocessing:false use_dual_simplex:true use_scaling:false change_status_to_imprecise:false"

# The terms of the work done. An entry is a coefficient in the solver, and a row or a column counts as 10.
_CALL_WORK = 250
_ENTRIES_PER_WORK = 20  # in each solve
_PIVOT_ENTRIES_PER_WORK = 400  # in each iteration


class Relaxed(NamedTuple):
    """A solution of the relaxation."""

    values: Reals
    duals: Reals  # for each of `LinearProgram.rows`
    lagrangian: Lagrangian
    bound: float


class UnsolvedError(Exception):
    """The solver ran out of time, or into numerical trouble."""


class LinearProgram:
    """Minimizes `costs @ x` subject to `rows`, of which the first `equations` must hold exactly.

    The solver holds only some of the rows, each in a *slot*. It may miss any row at a high cost, so it always finds the
    program feasible, and dual values rule out a domain that is not.
    """

    def __init__(self, costs: Reals, rows: Rows, equations: int, good_cost: float, budget: Budget) -> None:
        messages = imported("ortools.linear_solver.linear_solver_pb2")
        self.costs = costs
        self.rows = rows
        self._equations = rows.take(np.arange(equations))
        self._budget = budget
        self._exponent = _SCALED_COST_BITS - math.frexp(good_cost)[1]
        self._domain = Domain.free(len(costs))
        self._response = messages.MPSolutionResponse()

        model = messages.MPModelProto()
        dearest = math.ldexp(_SHORTFALL_COST, -self._exponent)
        for cost in np.ldexp(np.minimum(costs, dearest), self._exponent).tolist():
            model.variable.add(lower_bound=0, upper_bound=1, objective_coefficient=cost)
        # Each equation has a variable for its shortfall. The last variable is the excess of every equation, and the
        # shortfall of every other row.
        shared = len(costs) + equations
        for _ in range(equations + 1):
            model.variable.add(lower_bound=0, objective_coefficient=_SHORTFALL_COST)
        for own, (least, columns, coefficients) in enumerate(_listed(self._equations), len(costs)):
            model.constraint.add(
                lower_bound=least,
                upper_bound=least,
                var_index=[*columns, own, shared],
                coefficient=[*coefficients, 1, -1],
            )
        others, multiples = self._for_solver(rows.take(np.arange(equations, len(rows.least))))
        for least, columns, coefficients in others:
            model.constraint.add(lower_bound=least, var_index=[*columns, shared], coefficient=[*coefficients, 1])
        self._solver = imported("ortools.linear_solver.pywraplp").Solver.CreateSolver("GLOP")
        self._solver.LoadModelFromProto(model)
        self._solver.SetSolverSpecificParametersAsString(_PARAMETERS)
        self._variables = self._solver.variables()
        budget.work += 3 * len(costs) + rows.matrix.nnz / 5

        # For each slot: its row, the solves since that was tight, its entries, and the equations subtracted from it.
        self._row_of = np.arange(len(rows.least))
        self._idle = np.zeros(len(rows.least), np.int64)
        self._entries = np.array([len(constraint.var_index) for constraint in model.constraint])
        self._multiples = np.concatenate([np.zeros((equations, equations), np.float32), multiples])
        self._index_slots()

    def add(self, rows: Rows) -> None:
        first = len(self.rows.least)
        self.rows = self.rows.then(rows)
        self._load(np.arange(first, len(self.rows.least)), rows)

    def reserve(self, rows: Rows) -> None:
        """Add rows without giving them slots."""
        self.rows = self.rows.then(rows)

    def restore_violated(self, values: Reals, least_violation: float) -> bool:
        """Load the rows that have no slot and that these values violate. Returns whether there were any."""
        self._budget.work += self.rows.matrix.nnz / 1000
        violated = self.rows.matrix @ values < self.rows.least - least_violation
        violated[self._row_of] = False
        numbers = np.flatnonzero(violated)
        if len(numbers):
            self._load(numbers, self.rows.take(numbers))
        return len(numbers) > 0

    def forget_old_rows(self) -> None:
        """If the rows without a slot are many, drop the older half of them. That renumbers the rows."""
        if self.rows.matrix.nnz - self._loaded.matrix.nnz > _MAX_RESERVED_ENTRIES:
            kept = np.union1d(self._row_of, np.arange(len(self.rows.least) // 2, len(self.rows.least)))
            self.rows = self.rows.take(kept)
            self._row_of = np.searchsorted(kept, self._row_of)

    def solve(self, domain: Domain) -> Relaxed:
        """Raises UnsolvedError if the solver gives no values."""
        values, duals = self._run_solver(domain)
        equations = len(self._equations.least)
        duals[equations:] = np.maximum(duals[equations:], 0)
        priced = np.flatnonzero(duals)
        duals[:equations] -= np.einsum("s,se->e", duals[priced], self._multiples[priced])
        matrix, least = self._loaded
        self._idle = np.where(matrix @ values > least + _SLACK, self._idle + 1, 0)
        self._idle[:equations] = 0
        charged = self._transposed @ duals
        magnitude = self._transposed @ np.abs(duals) if equations else charged
        lagrangian = Lagrangian.of(self.costs, charged, magnitude, self._terms, least * duals)
        by_row = reals(np.bincount(self._row_of, duals, len(self.rows.least)))
        return Relaxed(values, by_row, lagrangian, lagrangian.bound(domain))

    def _run_solver(self, domain: Domain) -> tuple[Reals, Reals]:
        """Returns the value of each variable, and the dual value of each slot."""
        changed = np.flatnonzero((domain.lower != self._domain.lower) | (domain.upper != self._domain.upper))
        for column, *bounds in zip(changed.tolist(), *(side[changed].tolist() for side in domain), strict=True):
            self._variables[column].SetBounds(*bounds)
        self._domain = domain
        solver = self._solver
        solver.SetTimeLimit(max(1, int(1000 * (self._budget.deadline - now()))))
        if solver.Solve() != solver.OPTIMAL:
            raise UnsolvedError
        entries = self._entries.sum() + 10 * (len(self.costs) + len(self._entries))
        pivots = solver.iterations() / _PIVOT_ENTRIES_PER_WORK
        self._budget.work += _CALL_WORK + len(changed) + float(entries * (1 / _ENTRIES_PER_WORK + pivots))
        solver.FillSolutionResponseProto(self._response)
        values = np.array(self._response.variable_value)[: len(self.costs)]
        duals = np.ldexp(np.array(self._response.dual_value), -self._exponent)
        if not (np.isfinite(values).all() and np.isfinite(duals).all()):
            raise UnsolvedError
        return values, duals

    def _load(self, numbers: np.ndarray, rows: Rows) -> None:
        """Put these rows in the slots of idle ones, or in new slots. OR-Tools cannot delete a row."""
        idle = np.argsort(-self._idle, kind="stable")[: min(len(numbers), (self._idle >= _IDLE_SOLVES).sum())]
        new = np.arange(len(self._idle), len(self._idle) + len(numbers) - len(idle))
        slots = np.concatenate([idle, new])
        for _ in new:
            self._solver.Constraint()
        listed, multiples = self._for_solver(rows)
        variables = self._variables
        for slot, (least, columns, coefficients) in zip(slots.tolist(), listed, strict=True):
            constraint = self._solver.constraint(slot)
            constraint.Clear()
            constraint.SetLb(least)
            constraint.SetCoefficient(variables[-1], 1)
            for column, coefficient in zip(columns, coefficients, strict=True):
                constraint.SetCoefficient(variables[column], coefficient)
        self._row_of = _with_entries(self._row_of, slots, numbers)
        self._idle = _with_entries(self._idle, slots, 0)
        self._entries = _with_entries(self._entries, slots, [len(columns) for _, columns, _ in listed])
        self._multiples = _with_entries(self._multiples, slots, multiples)
        self._budget.work += 2 * _CALL_WORK + float(self._entries[slots].sum())
        self._index_slots()

    def _for_solver(self, rows: Rows) -> tuple[list[tuple[float, list[int], list[float]]], Reals]:
        """The rows as `_listed` gives them, less multiples of the equations, and those multiples."""
        if not len(self._equations.least):
            return _listed(rows), np.zeros((len(rows.least), 0))
        coefficients, least, multiples = sparser(rows, self._equations)
        self._budget.work += coefficients.size / 100
        return _listed(Rows(sparse.csr_array(coefficients), least)), multiples

    def _index_slots(self) -> None:
        self._loaded = self.rows.take(self._row_of)
        self._transposed = self._loaded.matrix.T
        self._terms = np.bincount(self._loaded.matrix.indices, minlength=len(self.costs))


def _listed(rows: Rows) -> list[tuple[float, list[int], list[float]]]:
    """Each row's right-hand side, its columns, and their coefficients."""
    columns = rows.matrix.indices.tolist()
    coefficients = rows.matrix.data.tolist()
    spans = map(slice, rows.matrix.indptr[:-1].tolist(), rows.matrix.indptr[1:].tolist())
    return [(least, columns[span], coefficients[span]) for least, span in zip(rows.least.tolist(), spans, strict=True)]


def _with_entries(array: np.ndarray, slots: np.ndarray, entries: Any) -> np.ndarray:
    """Set these entries of the array, which grows if it must."""
    missing = slots.max() + 1 - len(array)
    if missing > 0:
        array = np.concatenate([array, np.zeros((missing, *array.shape[1:]), array.dtype)])
    array[slots] = entries
    return array
