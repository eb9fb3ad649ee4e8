"""The solvers of QUBO that are not max cut's. Each is handed the cut's graph, whose last node is the anchor."""

from greedyq.solvers.base import Solver
from greedyq.solvers.common.entries import QUADRATIC_ON_GPU, quadratic_solvers

NAME = "qubo"
GPU_SEARCH = QUADRATIC_ON_GPU
SOLVERS = (
    *quadratic_solvers(NAME),
    Solver(
        NAME,
        "ortools",
        "qubo.or_tools:solve",
        "CP-SAT with a Boolean for each product, and the `single_flip` solution as a hint.",
        kind="library",
    ),
)
