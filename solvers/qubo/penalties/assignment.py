"""Solves a model exactly if it is a linear assignment, whose long cycles no short chain of flips can find."""

import numpy as np
from scipy.sparse import csr_array, eye_array, hstack
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from greedyq.problems.kernels.arrays import Flags
from greedyq.solvers.qubo.penalties.model import PenaltyModel

_MAX_VARIABLES = 100_000  # the matching cannot be interrupted
_COST_STEPS = 2**40  # the matching can cycle for ever on rounding errors, so it gets whole numbers


def cheapest_assignment(model: PenaltyModel) -> Flags | None:
    """The best solution by the linear terms that has at most one variable in each row and column, if there are both."""
    cells = model.grid.cells
    if model.slacks or not cells.size or len(model.nodes) > _MAX_VARIABLES:
        return None
    coefficients, targets, weights = model.penalties
    alone = model.objective.linear + (weights * (1 - 2 * targets)) @ coefficients
    gains = np.where(cells >= 0, -alone[cells], 0.0).clip(0)
    # Each row has a further column to itself, which stands for leaving it empty.
    costs = 1 + _COST_STEPS - np.rint(gains / (gains.max() or 1.0) * _COST_STEPS)
    choices = hstack([csr_array(costs * (gains > 0)), (1.0 + _COST_STEPS) * eye_array(len(cells))], format="csr")
    rows, columns = min_weight_full_bipartite_matching(choices)
    filled = columns < cells.shape[1]
    state = np.zeros(len(model.nodes), np.bool_)
    state[cells[rows[filled], columns[filled]]] = True
    return state
