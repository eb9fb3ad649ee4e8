"""The solvers of the problem beside this folder, also with the import paths and names of release 8d37491."""

from itertools import pairwise

import numpy as np

from greedyq.problems.arrays import indices, kernel, wide
from greedyq.problems.guards.process import unguarded
from greedyq.problems.problem import membership
from greedyq.solvers import cp_sat, greedy
from greedyq.solvers.bound import Bounds
from greedyq.solvers.chance import Dice, below, dice_for
from greedyq.solvers.fixed_point import fixed_point
from greedyq.solvers.solver import Answer, Search, Task


@kernel
def _random_node(dice: Dice, size):
    return below(dice, wide(size))


class GuardSearch(Search):
    method = "random removals"

    def __init__(self, graph, start, seed, budget):
        self._graph, self._dice, self._budget = graph, dice_for(seed), budget
        self._taken = membership(graph.size, start)

    def steps(self):
        while True:
            trial = self._taken.copy()
            trial[_random_node(self._dice, self._graph.size)] = False
            self._budget.work += 100
            if improved := trial.sum() < self._taken.sum() and not unguarded(self._graph, trial).any():
                self._taken = trial
            yield improved

    def best(self):
        return indices(np.flatnonzero(self._taken))


def bounds(task: Task, budget) -> Bounds:
    scale = fixed_point(task.instance.node_weights, np.floor)
    yield scale.real(scale.wholes.min()), "one guard"


def or_tools(task: Task) -> Answer:
    graph = task.posed or task.instance
    if task.watch.stopped():
        return Answer(task.problem.fallback(graph), cut_short=True)
    task.require(task.problem.pace(graph).setup, "a model")
    hint, model = membership(graph.size, task.better(greedy.solve(task).solution)), cp_sat.new_model(graph.size)
    spans = enumerate(pairwise(graph.adjacency.offsets))
    cp_sat.add_clauses(model, ([node, *graph.adjacency.neighbors[a:b].tolist()] for node, (a, b) in spans))
    return cp_sat.optimize(task, model, graph.node_weights, hint, lambda values: indices(np.flatnonzero(values)))
