"""CP-SAT models with a Boolean for each node and group."""

import numpy as np
from ortools.sat.python import cp_model

from greedyq.problems.common.grouping import Grouping
from greedyq.problems.kernels.arrays import Flags, Indices, Reals
from greedyq.solvers.base import Answer, SkippedError, SolverContext
from greedyq.solvers.common import cp_sat
from greedyq.solvers.common.groups.model import Model
from greedyq.solvers.common.groups.network import Network
from greedyq.solvers.common.groups.search import greedy

_MAX_DECIMALS = 6  # of node weights under a limit
_MAX_LOAD = 2**53


class Assignment:
    """Variable `node * groups + group` says that the node is in the group. `extra` more Booleans follow."""

    def __init__(self, model: Model, groups: int, extra: int) -> None:
        network = model.network
        self._model = model
        self.of = np.arange(len(network.sizes) * groups).reshape(-1, groups)  # [nodes, groups], the variables
        self.extra = self.of.size + np.arange(extra)
        self.cp_model: cp_model.CpModel = cp_sat.new_model(self.of.size + extra)
        for node, variables in enumerate(self.of.tolist()):
            # The groups can be numbered in the order of their first nodes.
            allowed = variables[node : node + 1] if node < network.pinned else variables[: node + 1]
            self.cp_model.proto.constraints.add().exactly_one.literals.extend(allowed)
            if barred := [~variable for variable in variables if not allowed[0] <= variable <= allowed[-1]]:
                self.cp_model.proto.constraints.add().bool_and.literals.extend(barred)
        if model.goal.capacity < network.sizes.sum():
            self._limit_loads(network.sizes, model.goal.capacity)

    def _limit_loads(self, sizes: Reals, capacity: float) -> None:
        scales = (10**digits for digits in range(_MAX_DECIMALS + 1))
        scale = next((one for one in scales if np.allclose(one * sizes, np.rint(one * sizes), 1e-13, 0)), None)
        if scale is None or scale * sizes.sum() > _MAX_LOAD:
            raise SkippedError("the node weights have too many digits for CP-SAT's whole numbers")
        for variables in self.of.T.tolist():
            load = self.cp_model.proto.constraints.add().linear
            load.vars.extend(variables)
            load.coeffs.extend(np.rint(scale * sizes).astype(np.int64).tolist())
            load.domain.extend((0, int(scale * capacity)))

    def add_clauses(self, *literals: np.ndarray) -> None:
        """Add a clause for each entry of the arrays, which are broadcast together."""
        rows = np.stack(np.broadcast_arrays(*literals), axis=-1).reshape(-1, len(literals))
        cp_sat.add_clauses(self.cp_model, rows.tolist())

    def optimize(self, context: SolverContext[Grouping], hint: Indices, costs: Reals, extra_hint: Flags) -> Answer:
        """`costs` and `extra_hint` are for the extra variables."""
        assigned = hint[:, None] == np.arange(self.of.shape[1])
        weights = np.append(np.zeros(self.of.size), costs)
        return cp_sat.optimize(context, self.cp_model, weights, np.append(assigned, extra_hint), self._decode)

    def _decode(self, values: Flags) -> Indices:
        return self._model.lift(values[self.of].argmax(axis=1).astype(np.int32))


def edges_of(network: Network) -> tuple[Indices, Indices, Reals]:
    """Each edge's two ends and its weight."""
    owners = np.arange(len(network.sizes), dtype=np.int32).repeat(np.diff(network.offsets))
    once = owners < network.neighbors
    return owners[once], network.neighbors[once].astype(np.int32), network.weights[once]


def solve_cut(context: SolverContext[Grouping]) -> Answer:
    """An extra Boolean says that an edge is cut. It is bound only on the side that the objective pushes it to."""
    instance, sign = context.instance, context.problem.sign
    cp_sat.require_room(context, (instance.edge_count + instance.size) * min(instance.groups or 1, instance.size))
    model = Model.of_cut(instance, sign)
    hint = model.project(context.better(greedy(context).solution))
    one, other, weights = edges_of(model.network)
    assignment = Assignment(model, model.goal.groups, len(weights))
    first, second, is_cut = assignment.of[one], assignment.of[other], assignment.extra[:, None]
    pulls = weights > 0
    assignment.add_clauses(~first[pulls], second[pulls], is_cut[pulls])
    assignment.add_clauses(first[pulls], ~second[pulls], is_cut[pulls])
    assignment.add_clauses(~first[~pulls], ~second[~pulls], ~is_cut[~pulls])
    return assignment.optimize(context, hint, sign * weights, hint[one] != hint[other])
