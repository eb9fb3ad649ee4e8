import math

import numpy as np
import pytest

from greedyq.problems.set_cover.sets import Sets
from greedyq.solvers.budget import Budget
from greedyq.solvers.set_cover import reductions
from greedyq.solvers.set_cover.subproblem import Subproblem
from support.problems import optimum, score


def whole(sets):
    return Subproblem.whole(sets.graph.adjacency, sets.costs.astype(np.int64))


def reduce(sets, cover=None, work=1e9):
    cover = np.ones(sets.size, np.bool_) if cover is None else cover
    steps = reductions.reduced(whole(sets), cover, Budget(math.inf), work)
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


def lists(problem):
    """The neighbours of each set, and those of each element."""
    offsets, neighbors, _ = problem.graph
    nodes = [set(neighbors[offsets[node] : offsets[node + 1]].tolist()) for node in range(len(problem.nodes))]
    return nodes[: problem.size], nodes[problem.size :]


def small(rng):
    size, elements = rng.integers(3, 10), rng.integers(3, 14)
    holds = rng.random((size, elements)).argsort(axis=0) < rng.choice([1, 2, 3], elements, p=[0.03, 0.5, 0.47])
    return Sets.of(np.argwhere(holds), rng.choice([0, 1, 2, 3], size, p=[0.03, 0.67, 0.2, 0.1]))


@pytest.mark.parametrize("cut_short", [False, True])
def test_the_rules_keep_the_optimum_and_never_make_a_cover_worse(monkeypatch, cut_short):
    rng, outcomes = np.random.default_rng(0), set()
    if cut_short:
        monkeypatch.setattr(reductions, "_STEPS_PER_CALL", 40)
    for _ in range(300):
        sets = small(rng)
        cover = rng.random(sets.size) < 0.5
        cover[sets.members[sets.times_covered(cover)[sets.members[:, 1]] == 0, 0]] = True
        problem, projected = reduce(sets, cover, rng.uniform(0, 3) if cut_short else 1e9)
        assert score("set_cover", sets, problem.lift(projected).tolist()) <= sets.costs[cover].sum()
        members = [(node, element) for node, elements in enumerate(lists(problem)[0]) for element in elements]
        rest = optimum("set_cover", Sets.of(members, problem.cost)) if members else 0
        assert problem.taken_cost + rest == optimum("set_cover", sets)
        outcomes.add("solved" if not members else "smaller" if len(members) < sets.edge_count else "same")
    assert {"solved", "smaller"} <= outcomes


def test_no_rule_applies_to_what_is_left():
    rng = np.random.default_rng(1)
    for _ in range(300):
        problem, _ = reduce(small(rng))
        sets, elements = lists(problem)
        assert problem.cost.all()
        assert all(len(holders) > 1 for holders in elements)
        assert not any(one <= other for one in elements for other in elements if one is not other)
        priced = list(zip(sets, problem.cost, strict=True))
        assert not any(
            one <= other and cost >= less for one, cost in priced for other, less in priced if one is not other
        )


def test_a_restriction_keeps_the_arcs_among_the_nodes_that_still_matter():
    sets = Sets.of([(0, 0), (0, 1), (1, 1), (2, 1), (2, 2), (3, 2), (3, 3), (4, 3)], [1, 2, 3, 4, 5])
    rows, part = whole(sets).restricted(np.arange(9) != 4, np.arange(5) == 0)
    assert (rows.tolist(), part.cost.tolist(), part.taken_cost) == ([2, 3, 7, 8], [3, 4], 1)
    assert lists(part) == ([{2}, {2, 3}], [{0, 1}, {1}])
    assert part.lift(np.array([False, True])).tolist() == [0, 3]
