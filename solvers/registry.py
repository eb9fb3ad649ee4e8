"""Every solver, by problem and name. A solver's module is imported only when it runs."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Any, Literal, NamedTuple

from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Answer, SolverContext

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

    def load(self) -> Callable[[SolverContext[Any]], Answer]:
        return load(self.function)


class Toolkit(NamedTuple):
    search: str
    bounds: str
    rules: tuple[tuple[str, str], ...] = ()  # by name, those whose moves are shown beside the policy's


TOOLKITS = {
    "vertex_cover": Toolkit(
        "vertex_cover.search:VertexCoverSearch",
        "vertex_cover.bound:bounds",
        (("node_greedy", "vertex_cover.classics:node_steps"), ("edge_greedy", "vertex_cover.classics:edge_steps")),
    ),
    "max_cut": Toolkit("max_cut.search:MaxCutSearch", "max_cut.bound:bounds"),
    "tsp": Toolkit("tsp.search:TspSearch", "tsp.bound:bounds"),
    "set_cover": Toolkit(
        "set_cover.search:SetCoverSearch", "set_cover.bound:bounds", (("greedy", "set_cover.classics:greedy_steps"),)
    ),
}

_UNLEARNED = "The hand-made rule that the policy corrects, on the same features: it shows what the learning adds."

_SHARED: tuple[tuple[Any, ...], ...] = (
    ("learned", "common.learned:solve", "One greedy construction by the learned Q-function.", "policy"),
    (
        "learned_search",
        "common.local_search:from_learned",
        "`learned`, then local search until the limit or a proof.",
        "search",
    ),
    ("greedy_search", "common.local_search:from_greedy", "The same search from `greedy`.", "search", False),
)
_OWN: dict[str, tuple[tuple[Any, ...], ...]] = {
    "vertex_cover": (
        ("greedy", "common.greedy:solve", "Leaves out a node of least degree, and takes its neighbours."),
        ("edge_greedy", "vertex_cover.classics:edge_greedy", "Takes both ends of the edge of most degree."),
        ("node_greedy", "vertex_cover.classics:node_greedy", "Takes the node of most degree per weight."),
        ("belief_greedy", "common.prior_greedy:solve", _UNLEARNED, "rule", False),
        ("ortools", "vertex_cover.or_tools:solve", "CP-SAT with clique constraints, hinted by `greedy`.", "library"),
    ),
    "max_cut": (
        ("greedy", "common.greedy:solve", "Places the node with the largest field."),
        ("single_flip", "max_cut.classics:single_flip", "`greedy`, then moves single nodes while that gains."),
        ("belief_greedy", "common.prior_greedy:solve", _UNLEARNED, "rule", False),
        ("ortools", "max_cut.or_tools:solve", "CP-SAT, hinted by `single_flip`.", "library"),
    ),
    "tsp": (
        ("greedy", "common.greedy:solve", "Greedy edge matching."),
        ("nearest_neighbor", "tsp.classics:nearest_neighbor", "Goes to the nearest city not yet visited."),
        ("farthest_insertion", "tsp.classics:farthest_insertion", "Inserts the farthest city cheapest."),
        ("two_opt", "tsp.two_opt:solve", "`greedy`, then 2-opt moves among near cities while they gain."),
        ("alpha_greedy", "common.prior_greedy:solve", _UNLEARNED, "rule", False),
        ("ortools", "tsp.or_tools:solve", "CP-SAT on few cities, else routing by guided local search.", "library"),
        ("lin_kernighan", "tsp.lin_kernighan:solve", "The fast-tsp library, on symmetric round trips.", "library"),
    ),
    "set_cover": (
        ("greedy", "common.greedy:solve", "Takes the set that costs least for each element that it newly covers."),
        ("pruned_greedy", "set_cover.classics:pruned_greedy", "`greedy`, then drops the sets that became needless."),
        ("relaxed_greedy", "common.prior_greedy:solve", _UNLEARNED, "rule", False),
        ("ortools", "set_cover.or_tools:solve", "CP-SAT, hinted by `pruned_greedy`.", "library"),
    ),
}
_PEERS = tuple(
    Solver(problem, "dwave", f"common.dwave:{function}", "The simulated annealing of dwave-samplers.", "library", False)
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
