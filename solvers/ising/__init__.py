"""The solvers of the Ising model that are not max cut's. They are QUBO's."""

from greedyq.solvers.common.entries import QUADRATIC_ON_GPU, quadratic_solvers

NAME = "ising"
GPU_SEARCH = QUADRATIC_ON_GPU
SOLVERS = quadratic_solvers(NAME)
