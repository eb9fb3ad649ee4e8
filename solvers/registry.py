"""Every solver, by problem and name. A solver's module is imported only when it runs."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.solver import Answer, Task

Queue = Literal["policy", "baselines"]


@dataclass(frozen=True)
class Solver:
    problem: str
    name: str
    function: str  # module:function, within this package
    description: str
    queue: Queue = "baselines"
    default: bool = True

    def load(self) -> Callable[[Task[Any]], Answer]:
        return pkgutil.resolve_name(f"greedyq.solvers.{self.function}")


_UNLEARNED = "The hand-made rule that the policy corrects, on the same features: it shows what the learning adds."

SOLVERS = (
    *(
        Solver(problem, "learned", "learned:solve", "One greedy construction by the learned Q-function.", "policy")
        for problem in PROBLEMS
    ),
    Solver("vertex_cover", "greedy", "greedy:solve", "Leaves out a node of least degree, and takes its neighbours."),
    Solver("vertex_cover", "edge_greedy", "cover_classics:edge_greedy", "Takes both ends of the edge of most degree."),
    Solver("vertex_cover", "node_greedy", "cover_classics:node_greedy", "Takes the node of most degree per weight."),
    Solver("vertex_cover", "belief_greedy", "unlearned:solve", _UNLEARNED, default=False),
    Solver("vertex_cover", "ortools", "ortools_cover:solve", "CP-SAT with clique constraints, hinted by `greedy`."),
    Solver("max_cut", "greedy", "greedy:solve", "Places the node with the largest field."),
    Solver("max_cut", "single_flip", "cut_classics:single_flip", "`greedy`, then moves single nodes while that gains."),
    Solver("max_cut", "belief_greedy", "unlearned:solve", _UNLEARNED, default=False),
    Solver("max_cut", "ortools", "ortools_cut:solve", "CP-SAT, hinted by `single_flip`."),
    Solver("tsp", "greedy", "greedy:solve", "Greedy edge matching."),
    Solver("tsp", "nearest_neighbor", "tour_classics:nearest_neighbor", "Goes to the nearest city not yet visited."),
    Solver("tsp", "farthest_insertion", "tour_classics:farthest_insertion", "Inserts the farthest city cheapest."),
    Solver("tsp", "two_opt", "two_opt:solve", "`greedy`, then 2-opt moves among near cities while they gain."),
    Solver("tsp", "alpha_greedy", "unlearned:solve", _UNLEARNED, default=False),
    Solver("tsp", "ortools", "ortools_tour:solve", "CP-SAT on few cities, otherwise routing by guided local search."),
)


def solvers_for(problem: str) -> dict[str, Solver]:
    return {solver.name: solver for solver in SOLVERS if solver.problem == problem}
