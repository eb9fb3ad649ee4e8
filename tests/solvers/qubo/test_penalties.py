"""Models that hold constraints as penalties, with their variables shuffled."""

from itertools import permutations, product

import dimod
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import greedyq
from greedyq.problems.common.quadratic import QuadraticModel
from greedyq.problems.kernels.arrays import indices, reals
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.budget import Budget
from greedyq.solvers.qubo.penalties.model import penalty_model
from greedyq.solvers.qubo.penalties.search import ChainAnnealing

QUBO = PROBLEMS["qubo"]


def penalized(costs, rows, totals, penalty):
    """The matrix and the offset of x'(costs)x + penalty |rows x - totals|^2."""
    matrix = costs + penalty * (rows.T @ rows - 2 * np.diag(rows.T @ totals))
    order = np.random.default_rng(0).permutation(len(matrix))
    return matrix[order][:, order], float(penalty * totals @ totals)


def one_each(groups, size):
    return np.kron(np.eye(groups), np.ones((1, size)))


def permutation(size):
    return np.vstack([one_each(size, size), np.kron(np.ones((1, size)), np.eye(size))]), np.ones(2 * size)


def assignment(rng, size=30):
    costs = 100 * rng.random((size, size))
    return np.diag(costs.ravel()), *permutation(size), costs[linear_sum_assignment(costs)].sum()


def quadratic_assignment(rng, size=8):
    flows, distances = rng.integers(0, 10, (2, size, size)) * (1 - np.eye(size))
    orders = np.array(list(permutations(range(size))))
    best = (flows * distances[orders[:, :, None], orders[:, None]]).sum(axis=(1, 2)).min()
    return np.kron(flows, distances), *permutation(size), best


def planted_coloring(rng, size=60):
    color = np.arange(size) % 3
    conflicts = rng.random((size, size)) * (rng.random((size, size)) < 0.15) * (color[:, None] != color)
    return np.kron(conflicts, np.eye(3)), one_each(size, 3), np.ones(size), 0


def ring_bisection(rng, size=40):
    steps = np.eye(size) - np.roll(np.eye(size), 1, axis=1)
    return steps.T @ steps, np.ones((1, size)), np.array([size // 2]), 2


def knapsack(rng, size=25, capacity=100):
    weights = rng.integers(1, 30, size)
    values = weights + 20 * rng.random(size)
    best = np.zeros(capacity + 1)
    for weight, value in zip(weights, values, strict=True):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + value)
    slack = [1, 2, 4, 8, 16, 32, 37]
    return -np.diag(np.pad(values, (0, len(slack)))), np.array([[*weights, *slack]]), np.array([capacity]), -best[-1]


def solve(matrix, offset, **options):
    options = {"solvers": ["learned_search"], "work_limit": 40_000, "time_limit": 60} | options
    return greedyq.solve(matrix, "qubo", offset=offset, **options)


@pytest.mark.parametrize("penalty", [1000, 1e6])
@pytest.mark.parametrize("kind", [assignment, quadratic_assignment, planted_coloring, ring_bisection, knapsack])
def test_the_optimum_is_found_whatever_the_penalty(kind, penalty):
    *parts, best = kind(np.random.default_rng(1))
    job = solve(*penalized(*parts, penalty))
    assert job.objective == pytest.approx(best, abs=1e-3)
    assert not job.results[0].learned


@pytest.mark.parametrize("up", [1, -1])
def test_an_ising_model_is_solved_whichever_spin_stands_for_one(up):
    *parts, best = quadratic_assignment(np.random.default_rng(2))
    matrix, offset = penalized(*parts, 1e4)
    fields, couplings, offset = dimod.BQM(matrix, "BINARY", offset=offset).to_ising()
    model = {spin: up * field for spin, field in fields.items()}, couplings, offset
    assert greedyq.solve(model, "ising", solvers=["greedy_search"], work_limit=40_000).objective == best


def test_fixed_variables_leave_the_rest_of_a_permutation():
    *parts, best = quadratic_assignment(np.random.default_rng(3))
    model = penalized(*parts, 1e4)
    chosen = solve(*model).solution
    barred = sorted(set(range(64)) - set(chosen))[::5]
    assert solve(*model, include=chosen[:1], exclude=barred).objective == best


def test_the_next_best_answers_keep_the_constraints():
    *parts, best = quadratic_assignment(np.random.default_rng(4))
    found = [answer.objective for answer in solve(*penalized(*parts, 1e6), keep=3).alternatives]
    assert best == found[0] <= found[2] < 1.2 * best


@pytest.mark.parametrize("work_limit", [1, 100, 3000])
def test_the_search_is_never_behind_single_flip(work_limit):
    model = penalized(*quadratic_assignment(np.random.default_rng(5))[:3], 300)
    job = solve(*model, solvers=["single_flip", "learned_search", "greedy_search"], work_limit=work_limit)
    single_flip, *searches = (result.objective for result in job.results)
    assert max(searches) <= single_flip


def tiny_constraints(rng):
    """Several kinds for twelve variables. In the last two, the last variables are slack bits."""
    yield one_each(4, 3), np.ones(4), 0
    yield one_each(2, 6), np.array([2, 5]), 0
    yield np.pad(permutation(3)[0], ((0, 0), (0, 3))), np.ones(6), 0
    yield np.vstack([one_each(3, 4), np.ones(12)]), np.array([1, 1, 1, 2]), 0
    yield np.array([[*rng.uniform(-2, 5, 9), 1, 2, 3]]), np.array([6]), 3
    weights = rng.integers(1, 4, (2, 8))
    yield np.array([[*weights[0], 1, 2, 0, 0], [*weights[1], 0, 0, -1, -2]]), np.array([6, 5]), 4


def test_chains_find_the_lowest_energy_even_if_the_penalty_does_not_bind():
    rng = np.random.default_rng(6)
    states = np.array(list(product((0, 1), repeat=12)))
    split = broken = 0
    for penalty in (0.7, 2, 5, 50):
        for rows, totals, bits in tiny_constraints(rng):
            costs = np.pad(rng.normal(size=(12 - bits,) * 2) / 3 + np.diag(rng.normal(0, 4, 12 - bits)), (0, bits))
            matrix, offset = penalized(costs, rows, totals, penalty)
            pairs = np.nonzero(np.triu(matrix, 1))
            instance = QuadraticModel(indices(pairs).T.copy(), (matrix + matrix.T)[pairs], reals(matrix.diagonal()))
            reduction = QUBO.reduce(instance, None)
            if (model := penalty_model(reduction.instance, indices([]))) is None:
                continue
            budget = Budget(np.inf, 5000)
            search = ChainAnnealing(model, indices([]), 0, budget)
            next(None for _ in search.steps() if budget.used >= 1)
            lowest = ((states @ matrix) * states).sum(axis=1).min()
            assert QUBO.objective(instance, reduction.lift(search.best())) == pytest.approx(lowest)
            split += 1
            broken += lowest + offset < solve(*penalized(costs, rows, totals, 1e3), work_limit=3000).objective - 1e-6
    assert split >= 20
    assert broken >= 5


@pytest.mark.parametrize("problem", ["qubo", "ising"])
def test_the_policy_runs_only_when_it_is_named(problem):
    terms = {(0, 1): 1, (1, 2): -2}
    assert "learned" not in [result.solver for result in greedyq.solve(terms, problem).results]
    assert greedyq.solve(terms, problem, solvers=["learned"]).results[0].objective is not None
