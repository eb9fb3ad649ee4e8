"""The solvers of the Ising model that are not max cut's. They are QUBO's."""

from greedyq.solvers.common.entries import quadratic_solvers

NAME = "ising"
SOLVERS = quadratic_solvers(NAME)
