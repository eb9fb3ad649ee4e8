"""Every solver, by problem and name. A solver's module is imported only when it runs."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Any, Literal, NamedTuple

from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.solver import Answer, Task

Queue = Literal["policy", "baselines"]
QUEUES: tuple[Queue, ...] = ("policy", "baselines")


@dataclass(frozen=True)
class Solver:
    problem: str
    name: str
    function: str
    description: str
    # A policy or a rule ends by itself. A search of ours, or a library's, goes on until it is stopped.
    kind: Literal["policy", "rule", "search", "library"] = "rule"
    default: bool = True

    def load(self) -> Callable[[Task[Any]], Answer]:
        return load(self.function)


class Toolkit(NamedTuple):
    search: str
    bounds: str
    rules: tuple[tuple[str, str], ...] = ()  # by name, those whose moves are shown beside the policy's


TOOLKITS = {
    "vertex_cover": Toolkit(
        "cover.search:CoverSearch",
        "cover.bound:bounds",
        (("node_greedy", "cover.classics:node_steps"), ("edge_greedy", "cover.classics:edge_steps")),
    ),
    "max_cut": Toolkit("cut.search:CutSearch", "cut.bound:bounds"),
    "tsp": Toolkit("tour.search:TourSearch", "tour.bound:bounds"),
    "set_cover": Toolkit("sets.search:SetSearch", "sets.bound:bounds", (("greedy", "sets.classics:greedy_steps"),)),
}

_UNLEARNED = "The hand-made rule that the policy corrects, on the same features: it shows what the learning adds."

_SHARED: tuple[tuple[Any, ...], ...] = (
    ("learned", "learned:solve", "One greedy construction by the learned Q-function.", "policy"),
    ("learned_search", "search:from_learned", "`learned`, then local search until the limit or a proof.", "search"),
    ("greedy_search", "search:from_greedy", "The same search from `greedy`.", "search", False),
)
_OWN: dict[str, tuple[tuple[Any, ...], ...]] = {
    "vertex_cover": (
        ("greedy", "greedy:solve", "Leaves out a node of least degree, and takes its neighbours."),
        ("edge_greedy", "cover.classics:edge_greedy", "Takes both ends of the edge of most degree."),
        ("node_greedy", "cover.classics:node_greedy", "Takes the node of most degree per weight."),
        ("belief_greedy", "unlearned:solve", _UNLEARNED, "rule", False),
        ("ortools", "cover.or_tools:solve", "CP-SAT with clique constraints, hinted by `greedy`.", "library"),
    ),
    "max_cut": (
        ("greedy", "greedy:solve", "Places the node with the largest field."),
        ("single_flip", "cut.classics:single_flip", "`greedy`, then moves single nodes while that gains."),
        ("belief_greedy", "unlearned:solve", _UNLEARNED, "rule", False),
        ("ortools", "cut.or_tools:solve", "CP-SAT, hinted by `single_flip`.", "library"),
    ),
    "tsp": (
        ("greedy", "greedy:solve", "Greedy edge matching."),
        ("nearest_neighbor", "tour.classics:nearest_neighbor", "Goes to the nearest city not yet visited."),
        ("farthest_insertion", "tour.classics:farthest_insertion", "Inserts the farthest city cheapest."),
        ("two_opt", "tour.two_opt:solve", "`greedy`, then 2-opt moves among near cities while they gain."),
        ("alpha_greedy", "unlearned:solve", _UNLEARNED, "rule", False),
        ("ortools", "tour.or_tools:solve", "CP-SAT on few cities, else routing by guided local search.", "library"),
        ("lin_kernighan", "tour.lin_kernighan:solve", "The fast-tsp library, on symmetric round trips.", "library"),
    ),
    "set_cover": (
        ("greedy", "greedy:solve", "Takes the set that costs least for each element that it newly covers."),
        ("pruned_greedy", "sets.classics:pruned_greedy", "`greedy`, then drops the sets that became needless."),
        ("relaxed_greedy", "unlearned:solve", _UNLEARNED, "rule", False),
        ("ortools", "sets.or_tools:solve", "CP-SAT, hinted by `pruned_greedy`.", "library"),
    ),
}
_PEERS = tuple(
    Solver(problem, "dwave", f"dwave:{function}", "The simulated annealing of dwave-samplers.", "library", False)
    for problem, function in (("vertex_cover", "cover"), ("max_cut", "cut"))
    if find_spec("dwave") and find_spec("dwave.samplers")
)
SOLVERS = (*(Solver(problem, *row) for problem in PROBLEMS for row in (*_SHARED, *_OWN[problem])), *_PEERS)


@cache
def solvers_for(problem: str) -> dict[str, Solver]:
    return {solver.name: solver for solver in SOLVERS if solver.problem == problem}


@cache
def load(name: str) -> Any:
    """What `module:name` stands for, within this package."""
    return pkgutil.resolve_name(f"greedyq.solvers.{name}")
