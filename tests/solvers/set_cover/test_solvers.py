import numpy as np
import pytest
from scipy.optimize import linprog

from greedyq.problems.registry import PROBLEMS
from greedyq.problems.set_cover.generators import scattered
from greedyq.problems.set_cover.sets import Sets
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare
from support.solvers import bounds

SETS = PROBLEMS["set_cover"]


def objectives(sets, *solvers, **options):
    return [result.objective for result in compare(SETS, sets, solvers, Options(600, prove=False, **options)).results]


def test_greedy_falls_into_the_textbook_trap_and_the_policy_does_not():
    rows = [(row, 30 * row + column) for row in range(2) for column in range(30)]
    blocks = [(1 + int(np.log2(column + 2)), element) for _, element in rows for column in [element % 30]]
    assert objectives(Sets.of(rows + blocks, np.ones(6)), "greedy", "learned") == [4, 2]


def test_pruning_drops_redundant_sets():
    members = [(0, 1), (0, 2), (1, 0), (1, 1), (2, 2), (2, 3)]
    assert objectives(Sets.of(members, [1, 2, 2]), "greedy", "pruned_greedy") == [5, 4]


def test_with_many_sets_the_bound_nears_the_linear_program_and_the_search_the_optimum():
    rng = np.random.default_rng(0)
    sets = Sets.of(scattered(rng, 1000, 100, 5000), rng.uniform(1, 100, 1000))
    rows = np.zeros((100, 1000))
    rows[sets.members[:, 1], sets.members[:, 0]] = -1
    relaxed, exact = (linprog(sets.costs, rows, -np.ones(100), integrality=integral).fun for integral in (0, 1))
    assert 0.995 * relaxed < max(bounds(SETS, sets)["linear relaxation"]) <= relaxed * (1 + 1e-9)
    assert objectives(sets, "greedy_search", work_limit=200_000) == pytest.approx([exact], rel=1e-4)
