"""Each problem's moves and canonical form, against brute force."""

import numpy as np
import pytest

from greedyq.problems.common.cities import Cities
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import indices
from greedyq.problems.registry import PROBLEMS
from support.problems import every_problem, profile, score, tiny


def feasible(problem, instance):
    candidates = profile(problem.name).candidates(instance)
    return [indices(list(one)) for one in candidates if score(problem.name, instance, one) is not None]


def count_distinct(name, instance):
    problem = PROBLEMS[name]
    return len({problem.answer_kind.canonical(instance, one).tobytes() for one in feasible(problem, instance)})


@every_problem
def test_every_move_is_feasible_and_changes_the_objective_as_it_says(problem):
    rng, checked = np.random.default_rng(0), 0
    for _ in range(80):
        instance = tiny(problem.name, rng)
        solutions = feasible(problem, instance)
        solution = solutions[rng.integers(len(solutions))]
        before = score(problem.name, instance, solution.tolist())
        scale = np.abs(getattr(instance, profile(problem.name).cost_field)).sum()
        changes, apply = problem.moves(instance, solution)
        for move, change in enumerate(changes):
            after = score(problem.name, instance, apply(move).tolist())
            assert after == pytest.approx(before + change, rel=0, abs=1e-12 * scale)
            checked += 1
    assert checked > 200


def test_mirroring_a_component_or_an_isolated_node_gives_the_same_cut():
    triangle_edge_and_isolated_node = Graph.of(6, [[0, 1], [1, 2], [0, 2], [3, 4]])
    assert count_distinct("max_cut", triangle_edge_and_isolated_node) == 4 * 2


@pytest.mark.parametrize(
    ("route", "symmetric", "one_way"),
    [({}, 12, 24), ({"start": 2}, 12, 24), ({"closed": False}, 60, 120), ({"closed": False, "start": 2}, 24, 24)],
)
def test_rotations_and_symmetric_reversals_give_the_same_tour(route, symmetric, one_way):
    costs = np.random.default_rng(0).random((5, 5)) * (1 - np.eye(5))
    assert count_distinct("tsp", Cities("matrix", costs + costs.T, **route)) == symmetric
    assert count_distinct("tsp", Cities("matrix", costs, **route)) == one_way
