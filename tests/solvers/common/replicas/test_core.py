"""What the replica search relies on in every problem's `Core`."""

import math

import numpy as np
import pytest

from greedyq.problems.kernels.arrays import indices
from support.instances import unseen
from support.problems import optimum, score, tiny
from support.replicas import all_masks, every_replica_problem, search_class, spin_values


def cores(problem, size):
    """Pairs of a graph and its core, for the generated graphs that the reductions do not solve."""
    pairs = [(graph, search_class(problem).core_type(graph, math.inf)) for graph in unseen(problem, size, 3)]
    pairs = [(graph, core) for graph, core in pairs if core.graph.edge_count]
    assert len(pairs) > 5
    return pairs


def random_solution(core, rng, like=None):
    """A random solution. Given another, it differs from that in about a tenth of the nodes."""
    if like is None:
        return core.solution_of(rng.random(core.graph.size) < 0.5)
    spins = ~like if core.spin_system().binary else like
    return core.solution_of(spins ^ (rng.random(core.graph.size) < 0.1))


def merit(problem, graph, solution):
    """The objective, signed so that higher is better. Raises InfeasibleError if the solution is not feasible."""
    return -problem.sign * problem.objective(graph, indices(np.flatnonzero(solution)))


@every_replica_problem
def test_the_best_spins_lift_to_an_optimum(problem):
    rng, searched = np.random.default_rng(0), 0
    for _ in range(500):
        graph = problem.cap_costs(tiny(problem.name, rng))
        core = search_class(problem).core_type(graph, math.inf)
        solution = np.zeros(core.graph.size, np.bool_)
        if core.graph.edge_count:
            system, masks, searched = core.spin_system(), all_masks(core.graph.size), searched + 1
            solution = core.solution_of(masks[spin_values(system, masks).argmax()][system.position])
        found = score(problem.name, graph, np.flatnonzero(core.lift(solution)))
        assert found == pytest.approx(optimum(problem.name, graph), rel=1e-6, abs=0)
    assert searched > 10


@every_replica_problem
def test_values_rank_solutions_as_the_objective_does(problem):
    rng = np.random.default_rng(1)
    for graph, core in cores(problem, 80):
        solutions = sorted((random_solution(core, rng) for _ in range(8)), key=core.value)
        assert (np.diff([merit(problem, graph, core.lift(solution)) for solution in solutions]) > -1e-9).all()


@every_replica_problem
def test_crossover_is_never_worse_than_either_parent_and_often_beats_both(problem):
    rng, gains = np.random.default_rng(2), 0
    for graph, core in cores(problem, 80):
        for near in (False, True) * 5:
            first = random_solution(core, rng)
            other = random_solution(core, rng, first if near else None)
            child, untouched = first.copy(), other.copy()
            assert core.crossover(child, other) == (child != first).any()
            assert (other == untouched).all()
            merits = [merit(problem, graph, core.lift(solution)) for solution in (child, first, other)]
            assert merits[0] >= max(merits[1:]) - 1e-9
            gains += merits[0] > max(merits[1:]) + 1e-9
            assert not core.crossover(first.copy(), first)
    assert gains > 20


@every_replica_problem
@pytest.mark.parametrize("count", [1, 2, 5, 17])
def test_the_disagreement_holds_every_parent_and_keeps_differences_in_the_objective(problem, count):
    rng, enumerated = np.random.default_rng(3), 0
    for _, core in cores(problem, 12):
        first = random_solution(core, rng)
        parents = np.array([first, *(random_solution(core, rng, first) for _ in range(count - 1))])
        smaller, expand = core.disagreement(parents)
        assert smaller.edge_count == 0 or count > 1
        if smaller.size > 10:
            continue
        masks = [
            mask for mask in all_masks(smaller.size) if score(problem.name, smaller, mask.nonzero()[0]) is not None
        ]
        expanded, enumerated = [expand(mask) for mask in masks], enumerated + 1
        assert {parent.tobytes() for parent in parents} <= {whole.tobytes() for whole in expanded}
        wholes = np.array([merit(problem, core.graph, whole) for whole in expanded])
        parts = np.array([merit(problem, smaller, mask) for mask in masks])
        assert wholes - wholes[0] == pytest.approx(parts - parts[0], abs=1e-12 * np.abs(wholes).max())
    assert enumerated > 2
