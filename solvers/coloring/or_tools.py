"""The `ortools` solver for colouring."""

import numpy as np

from greedyq.problems.common.grouping import Grouping
from greedyq.solvers.base import Answer, SolverContext
from greedyq.solvers.coloring.search import greedy, model_of
from greedyq.solvers.common import cp_sat
from greedyq.solvers.common.groups.or_tools import Assignment, edges_of


def solve(context: SolverContext[Grouping]) -> Answer:
    """An extra Boolean says that a colour is used. The used colours come first."""
    instance = context.instance
    items = instance.edge_count + len(instance.names) ** 2 // 2 + 2 * instance.size
    cp_sat.require_room(context, 2 * items)
    model = model_of(instance)
    hint = model.project(context.better(greedy(context).solution))
    colors = int(hint.max()) + 1
    cp_sat.require_room(context, colors * items)
    assignment = Assignment(model, colors, colors)
    one, other, _ = edges_of(model.network)
    used = assignment.extra
    assignment.add_clauses(~assignment.of[one], ~assignment.of[other])
    assignment.add_clauses(~assignment.of, used)
    assignment.add_clauses(used[:-1], ~used[1:])
    return assignment.optimize(context, hint, np.ones(colors), np.ones(colors, np.bool_))
