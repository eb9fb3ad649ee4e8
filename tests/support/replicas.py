"""Update rules, spin systems and brute force, for the tests of the replica search."""

from itertools import product

import numpy as np
import pytest

from greedyq.models.backends.compiled.replicas import Replicas
from greedyq.models.rule_checkpoint import shipped_rule, write_rule
from greedyq.models.update_rule import UpdateRule
from greedyq.problems.common.spins import cut_system, independent_set_system
from greedyq.problems.kernels.rng import seeded_state
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import load
from greedyq.solvers.registry import TOOLKITS
from support.problems import tiny

NAMES = "max_cut", "vertex_cover"
every_replica_problem = pytest.mark.parametrize("problem", [PROBLEMS[name] for name in NAMES], ids=NAMES)


def search_class(problem):
    return load(TOOLKITS[problem.name].search)


def rules(problem):
    return {"learned": shipped_rule(problem.name).rule, "annealing": search_class(problem).annealing}


def system_of(problem, graph):
    """The spin system of the whole graph, without reductions."""
    if problem.name == "max_cut":
        return cut_system(graph.adjacency, graph.weights)
    return independent_set_system(graph.adjacency, graph.node_weights)


def tiny_graphs(problem, count):
    """Tiny graphs that have a spin system: they have no loop, and some edge and some node have weight."""
    rng, graphs = np.random.default_rng(0), []
    while len(graphs) < count:
        graph = tiny(problem.name, rng)
        if graph.weights.any() and graph.node_weights.any() and np.ptp(graph.edges, axis=1).all():
            graphs.append(graph)
    return graphs


def all_masks(size):
    """Every mask of this size, as an array [masks, size]."""
    return np.array(list(product((False, True), repeat=size)), np.bool_).reshape(2**size, size)


def spin_values(system, ups):
    """The system's objective for each row of `ups`, which flags the spins at 1 in the system's own numbering."""
    spins = np.where(ups, 1.0, 0.0 if system.binary else -1.0)
    tails = np.repeat(np.arange(system.size), np.diff(system.offsets))
    return spins @ system.biases + (spins[:, tails] * spins[:, system.neighbors]) @ system.couplings / 2


def annealed(system, rule, count, sweeps, seed=0):
    """`count` replicas after one whole run."""
    replicas = Replicas(system, rule, count)
    replicas.begin(sweeps)
    replicas.sweep(0.0, 1.0, sweeps, seeded_state(seed))
    return replicas


def write_bad_rule(path, problem="max_cut"):
    """Writes a valid update rule that follows only its noise, and returns `path`."""
    model = shipped_rule(problem)
    write_rule(path, UpdateRule.soft({"noise": (1,)}, np.zeros_like(model.rule.node_weights)), model.card)
    return path
