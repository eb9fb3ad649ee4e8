"""The solvers of the Ising model that are not max cut's. They are QUBO's."""

from dataclasses import replace

from greedyq.solvers.common.entries import dwave_annealing, quadratic_searches

NAME = "ising"
SOLVERS = *quadratic_searches(NAME), replace(dwave_annealing("qubo"), problem=NAME)
