import math
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.sparse import coo_array

from greedyq.problems.kernels.rng import seeded_state
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.set_cover.generators import scattered
from greedyq.problems.set_cover.sets import Sets
from greedyq.solvers.base import Options, SolverContext
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.local_search import from_earlier
from greedyq.solvers.results import Result
from greedyq.solvers.set_cover.annealing import anneal
from greedyq.solvers.set_cover.cores import CoreSearch
from greedyq.solvers.set_cover.crossover import crossover
from greedyq.solvers.set_cover.subproblem import Incumbent, Subproblem
from greedyq.solvers.set_cover.turns import take_turns
from support.problems import optimum, score
from support.solvers import run_search

SETS = PROBLEMS["set_cover"]


def dominating(graph):
    graph = nx.convert_node_labels_to_integers(graph)
    return Sets.of([(node, other) for node in graph for other in (node, *graph[node])], np.ones(len(graph)))


def many_sets(seed, costs=None):
    rng = np.random.default_rng(seed)
    return Sets.of(scattered(rng, 300, 40, 800), rng.integers(10, 30, 300) if costs is None else costs)


def exact_optimum(sets):
    rows = coo_array((-np.ones(sets.edge_count), sets.members.T[::-1]), (sets.element_count, sets.size))
    return round(linprog(sets.costs, rows, -np.ones(sets.element_count), integrality=1).fun)


def cores(problem, _, best, rng_state, budget):
    return CoreSearch(problem, best, rng_state, budget).run()


@pytest.mark.parametrize("method", [take_turns, cores])
@pytest.mark.parametrize("costs", [[1], [0, 1, 2], [3, 4, 5, 900]])
def test_each_method_finds_the_optimum_of_unreduced_instances_and_no_false_bound(method, costs):
    rng = np.random.default_rng(0)
    for seed in range(15):
        size = int(rng.integers(1, 11))
        sets = Sets.of(scattered(rng, size, int(rng.integers(1, 14)), 10), rng.choice(costs, size))
        problem, start = Subproblem.whole(sets.graph.adjacency, sets.costs.astype(np.int64)), np.ones(size, np.bool_)
        best, budget = Incumbent(problem, start), Budget(math.inf, 8000)
        for _ in method(problem, start, best, seeded_state(seed), budget):
            if budget.used >= 1 or best.proven:
                break
        assert best.bound <= best.cost == score("set_cover", sets, best.solution().tolist())
        assert best.cost == optimum("set_cover", sets)


@pytest.mark.parametrize("seed", range(4))
def test_with_many_sets_the_search_matches_an_exact_solver(seed):
    sets = many_sets(seed, None if seed else np.ones(300))
    result = run_search(SETS, sets, work=100_000)
    assert result.objective == exact_optimum(sets)
    assert result.bound in (None, result.objective)


def test_known_optima_with_equal_costs_are_found():
    # A torus whose sides are multiples of 5 has a perfect dominating set.
    assert run_search(SETS, dominating(nx.grid_2d_graph(20, 20, True)), work=100_000).objective == 80
    # The lines of the affine space of dimension 4 over 3 elements: the largest cap has 20 of the 81 points.
    points = list(product(range(3), repeat=4))
    lines = {
        frozenset(map(points.index, (one, other, tuple(-np.add(one, other) % 3))))
        for one, other in combinations(points, 2)
    }
    members = [(point, number) for number, line in enumerate(lines) for point in line]
    assert run_search(SETS, Sets.of(members, np.ones(81)), work=200_000).objective == 61


def test_annealing_alone_beats_greedy_and_leaves_little_uncovered():
    sets = dominating(nx.random_regular_graph(4, 1000, seed=0))
    problem, budget = Subproblem.whole(sets.graph.adjacency, np.ones(1000, np.int64)), Budget(math.inf)
    steps = anneal(problem, np.ones(1000, np.bool_), (0.2, 0.1), 30_000, seeded_state(0), budget)
    with pytest.raises(StopIteration) as end:  # noqa: PT012
        while True:
            next(steps)
    uncovered = np.count_nonzero(sets.times_covered(end.value.value) == 0)
    assert uncovered < 100
    assert end.value.value.sum() + uncovered < 0.95 * run_search(SETS, sets, "greedy").objective


def test_crossover_takes_the_cheaper_cover_in_each_component():
    # Set 0 is in both covers. It covers element 0, which would otherwise join the two components.
    members = [(0, 0), (0, 3), (1, 1), (2, 1), (2, 0), (3, 2), (3, 0), (4, 2)]
    problem = Subproblem.whole(Sets.of(members, np.ones(5)).graph.adjacency, np.array([1, 2, 3, 4, 5]))
    one, other = np.isin(range(5), [0, 1, 4]), np.isin(range(5), [0, 2, 3])
    assert np.flatnonzero(crossover(problem, one, other)).tolist() == [0, 1, 3]
    assert (crossover(problem, one, one) == one).all()


def test_with_unequal_costs_a_large_sparse_instance_ends_near_its_optimum():
    members = dominating(nx.watts_strogatz_graph(1500, 4, 0.1, seed=0)).members
    sets = Sets.of(members, np.random.default_rng(0).integers(1, 101, 1500))
    assert run_search(SETS, sets, work=100_000).objective <= 1.001 * exact_optimum(sets)


def test_the_reductions_prove_a_tree_optimal_at_once():
    result = run_search(SETS, dominating(nx.path_graph(3000)), work=10**7)
    assert (result.status, result.objective, result.bound) == ("optimal", 1000, 1000)
    assert result.settings["work"] < 10**5


def test_the_relaxation_proves_intervals_optimal():
    rng = np.random.default_rng(0)
    lengths = rng.integers(2, 12, 1500)
    members = [(node, node % 100 + step) for node, length in enumerate(lengths) for step in range(length)]
    result = run_search(SETS, Sets.of(members, 10 * lengths + rng.integers(5, 10, 1500)), work=10**7)
    assert result.status == "optimal"
    assert result.settings["work"] < 10**6


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("sets", [many_sets(1), dominating(nx.random_regular_graph(4, 300, seed=0))])
def test_no_budget_gives_a_worse_answer_than_greedy_or_than_the_users_own(sets, threads):
    greedy, good = run_search(SETS, sets, "greedy"), run_search(SETS, sets, work=30_000, threads=threads)
    assert (good.threads, good.objective < greedy.objective) == (threads, True)
    for work in (1, 300, 6000):
        assert run_search(SETS, sets, "learned_search", work, threads=threads).objective <= greedy.objective
        warm = run_search(SETS, sets, "learned_search", work, threads=threads, initial_solution=good.solution)
        assert warm.objective <= good.objective


def test_learned_search_continues_from_an_earlier_step():
    sets = many_sets(1)
    good = run_search(SETS, sets)
    earlier = Result("@start", "ok", 0.0, good.objective, good.solution, learned=True)
    answer = from_earlier(SolverContext(SETS, sets, Options(600, work_limit=1), start=earlier))
    assert answer.settings["start"] == "learned"
    assert SETS.objective(sets, answer.solution) == good.objective
