"""Every problem, by name."""

from typing import Any

from greedyq.problems.base import Problem
from greedyq.problems.formats import resolve
from greedyq.problems.trainable import TrainableProblem

# One line for each problem, as `module:class` within this package. The API and the page list them in this order.
_CLASSES = (
    "vertex_cover.problem:VertexCover",
    "max_cut.problem:MaxCut",
    "tsp.problem:Tsp",
    "vrp.problem:Vrp",
    "set_cover.problem:SetCover",
    "independent_set.problem:IndependentSet",
    "clique.problem:Clique",
    "dominating_set.problem:DominatingSet",
    "qubo.problem:Qubo",
    "ising.problem:Ising",
    "max_coverage.problem:MaxCoverage",
    "influence.problem:Influence",
    "communities.problem:Communities",
    "coloring.problem:Coloring",
    "max_k_cut.problem:MaxKCut",
    "partition.problem:Partition",
)

PROBLEMS: dict[str, Problem[Any]] = {problem.name: problem for problem in (resolve(path)() for path in _CLASSES)}
# Those that have a policy of their own, and so a checkpoint.
TRAINED = {name: problem for name, problem in PROBLEMS.items() if isinstance(problem, TrainableProblem)}
