"""A QUBO split into an objective and penalties, and laid out for the search.

The split is exact, whatever was found: the parts add up to the model's own energy. So a group that is no constraint,
or a penalty that is too small to bind, costs time at most.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from greedyq.problems.answers import membership
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, Unsigned, indices, reals
from greedyq.solvers.qubo.penalties.groups import COLUMN, MAX_CELLS_PER_VARIABLE, MIN_SHARE, ROW, find_groups
from greedyq.solvers.qubo.penalties.slack import Slack, inequalities
from greedyq.solvers.qubo.penalties.terms import Penalties, Terms

_BINDING = 8  # a penalty of this many times the temperature is paid by one flip in 3,000


class Rows(NamedTuple):
    """A matrix in compressed sparse rows, with each row's columns in order."""

    offsets: Unsigned
    columns: Unsigned
    values: Reals

    @classmethod
    def of(cls, matrix: csr_array) -> "Rows":
        matrix.sort_indices()
        return cls(matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), reals(matrix.data))


class Grid(NamedTuple):
    """The lines along which variables are swapped: rows, and columns that cross them. Every variable has a row."""

    line_of: Indices  # [2, variables]: each variable's row and column. The rows come first, and -1 is no column.
    offsets: Indices  # [lines + 1]: line i has offsets[i + 1] - offsets[i] members
    cells: Indices  # [rows, columns]: a variable at each crossing, or -1. It is empty if crossings are rare.


class Energy(NamedTuple):
    """A `PenaltyModel` as a kernel reads it."""

    couplings: Rows  # the objective's
    lowest: Reals  # [variables]: no coupling of the variable is lower, and nor is 0
    highest: Reals  # [variables]: no coupling within the variable's row or column is higher, and nor is 0
    coefficients: Rows  # [variables, constraints]
    weights: Reals  # [constraints]
    slack_ranges: Reals  # [constraints]


@dataclass(frozen=True)
class PenaltyModel:
    """The slack bits are not among its variables: each slack is taken to have its best value."""

    objective: Terms
    penalties: Penalties  # the inequalities come first, in the order of `slacks`
    slacks: list[Slack]
    grid: Grid
    nodes: Indices  # [variables]: each variable's node in the cut's graph
    anchor: int  # the anchor's node
    anchor_value: bool

    @cached_property
    def energy(self) -> Energy:
        couplings = Rows.of(self.objective.couplings)
        owners = np.arange(len(self.nodes)).repeat(np.diff(couplings.offsets))
        in_line = np.zeros(len(owners), np.bool_)
        for lines in self.grid.line_of:
            own = lines.take(owners)
            in_line |= (own == lines.take(couplings.columns)) & (own >= 0)
        lowest, highest = np.zeros((2, len(self.nodes)))
        np.minimum.at(lowest, owners, couplings.values)
        np.maximum.at(highest, owners, couplings.values * in_line)
        slack_ranges = np.zeros(len(self.penalties.targets))
        slack_ranges[: len(self.slacks)] = [slack.weights.sum() for slack in self.slacks]
        coefficients = Rows.of(csr_array(self.penalties.coefficients.T))
        return Energy(couplings, lowest, highest, coefficients, reals(self.penalties.weights), slack_ranges)

    def binds(self, temperature: float) -> bool:
        """Whether single flips are of no use at this temperature, and no large penalty is left in the objective."""
        flip_penalty = np.median(self.penalties.weights @ self.penalties.coefficients.power(2))
        largest = np.abs(self.objective.couplings.data).max(initial=0)
        return bool(flip_penalty > _BINDING * temperature and flip_penalty >= 2 * largest)

    def project(self, side: Indices) -> Flags:
        """The variables' values in a cut."""
        sides = membership(self.anchor + 1, side)
        return sides[self.nodes] ^ sides[self.anchor] ^ self.anchor_value

    def lift(self, state: Flags) -> Indices:
        """One side of the cut in which the variables have these values."""
        sides = np.full(self.anchor + 1, self.anchor_value)
        sides[self.nodes] = state
        shortfalls = self.penalties.targets - self.penalties.coefficients @ state.astype(np.float64)
        for slack, shortfall in zip(self.slacks, shortfalls.tolist(), strict=False):
            slack.write(shortfall, sides)
        return indices(np.flatnonzero(sides != self.anchor_value))


def penalty_model(graph: Graph, start: Indices) -> PenaltyModel | None:
    """Split the QUBO of a cut's graph, or return None if it has no penalties to speak of. `start` is a local optimum.

    If most variables are 1 there, 0 and 1 change places. That restores a one-hot model whose spin +1 stands for 0.
    """
    sides = membership(graph.size, start)
    state = sides[:-1] != sides[-1]
    anchor_value = bool(2 * state.sum() > len(state))
    terms = Terms.of_cut(graph, anchor_value)
    nodes = indices(np.arange(len(state)))
    bounded, slacks = inequalities(terms)
    if slacks:
        rest = terms.without(bounded)
        if rest.strength > (1 - MIN_SHARE) * terms.strength:
            slacks = []
        else:
            nodes = np.delete(nodes, np.concatenate([slack.bits for slack in slacks]))
            terms = Terms(rest.linear[nodes], rest.couplings[nodes][:, nodes])
    coefficients = bounded.coefficients[: len(slacks)][:, nodes]
    groups = find_groups(terms)
    if not len(nodes) or (not slacks and not len(groups.weights)):
        return None
    counted = groups.penalties(state[nodes] ^ anchor_value)
    penalties = Penalties(
        vstack([coefficients, counted.coefficients], format="csr"),
        np.concatenate([bounded.targets[: len(slacks)], counted.targets]),
        np.concatenate([bounded.weights[: len(slacks)], counted.weights]),
    )
    grid = _grid(groups.of, coefficients)
    return PenaltyModel(terms.without(counted), penalties, slacks, grid, nodes, graph.size - 1, anchor_value)


def _grid(group_of: Indices, inequalities: csr_array) -> Grid:
    """A variable's first inequality takes the place of a row or a column that it lacks. The rest share one row."""
    size = group_of.shape[1]
    first = np.full(size, inequalities.shape[0])
    entries = inequalities.tocoo()
    np.minimum.at(first, entries.col, entries.row)
    names = np.where(group_of >= 0, group_of, group_of.max() + 1 + first)
    rows = np.unique(names[ROW], return_inverse=True)[1]
    has_column = (group_of[COLUMN] >= 0) | (first < inequalities.shape[0])
    columns = np.unique(names[COLUMN, has_column], return_inverse=True)[1]
    shape = rows.max() + 1, columns.max(initial=-1) + 1
    line_of = np.full((2, size), -1, np.int32)
    line_of[ROW] = rows
    line_of[COLUMN, has_column] = shape[0] + columns
    cells = np.empty((0, 0), np.int32)
    if shape[0] * shape[1] <= MAX_CELLS_PER_VARIABLE * size:
        cells = np.full(shape, -1, np.int32)
        cells[rows[has_column], columns] = np.flatnonzero(has_column)
    return Grid(line_of, indices(np.cumsum(np.bincount(line_of[line_of >= 0] + 1))), cells)
