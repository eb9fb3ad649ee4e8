"""Every `Proof` against brute force, with odd weights and poor starts: no bound is false, and the optimum is proven."""

from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest

from greedyq.problems.common.cities import Cities
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.clock import now
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.set_cover.sets import Sets
from greedyq.solvers.base import load
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.branch_and_cut.linear_program import LinearProgram
from greedyq.solvers.registry import TOOLKITS
from greedyq.solvers.results import ties
from support.instances import random_numbers, uniform_cities
from support.problems import every_problem, optimum, tiny
from support.solvers import run_search

ROUNDING = 1e-15  # of the brute force's own sums


def odd_numbers(rng, shape):
    """As `random_numbers`, or thirds, tenths, near ties, or ordinary numbers among a few huge ones."""
    kinds = (
        random_numbers(rng, shape),
        random_numbers(rng, shape),
        rng.integers(1, 30, shape),
        rng.integers(1, 9, shape) / 3,
        rng.integers(1, 20, shape) / 10,
        rng.integers(1, 4, shape) + 1e-10 * rng.random(shape),
        np.where(rng.random(shape) < 0.15, 1e7, rng.random(shape)),
    )
    return kinds[rng.integers(len(kinds))].astype(float)


def all_subsets(size):
    return np.array(list(product((False, True), repeat=size)))


def tour(rng):
    """Returns an instance and its optimum, as the next three do."""
    size = int(rng.integers(9, 13))
    costs = odd_numbers(rng, (size, size)) * (1 - np.eye(size))
    if rng.random() < 0.6:
        costs = np.triu(costs) + np.triu(costs).T
    cities = Cities("matrix", costs)
    if rng.random() < 0.4:
        cities = replace(cities, closed=False, start=rng.choice([None, 3]), end=rng.choice([None, 1]))
    starts = [0] if cities.closed else range(size) if cities.start is None else [cities.start]
    cheapest = np.full((2**size, size), np.inf)  # by the cities visited, and the last of them
    cheapest[[1 << city for city in starts], starts] = 0
    bits = 1 << np.arange(size)
    for visited in range(1, 2**size):
        onward = np.flatnonzero(visited & bits == 0)
        reached = (cheapest[visited, :, None] + costs[:, onward]).min(axis=0)
        cheapest[visited | bits[onward], onward] = reached
    totals = cheapest[-1] + cities.closed * costs[:, 0]
    return cities, totals.min() if cities.end is None else totals[cities.end]


def cut(rng):
    size = int(rng.integers(10, 14))
    edges = np.array([pair for pair in combinations(range(size), 2) if rng.random() < 0.5])
    graph = Graph.of(size, edges, odd_numbers(rng, len(edges)) * rng.choice([1, 1, 1, -1], len(edges)))
    sides = all_subsets(size)
    values = (sides[:, graph.edges[:, 0]] != sides[:, graph.edges[:, 1]]) @ graph.weights.astype(np.longdouble)
    return graph, float(values.max())


def cover(rng):
    edges = np.array([pair for pair in combinations(range(14), 2) if rng.random() < 0.45])
    graph = Graph.of(14, edges, node_weights=odd_numbers(rng, 14))
    chosen = all_subsets(14)
    return graph, (chosen[chosen[:, edges].any(axis=2).all(axis=1)] @ graph.node_weights).min()


def sets(rng):
    holders = np.array([rng.choice(14, 3, replace=False) for _ in range(40)])
    instance = Sets.of(np.column_stack([holders.ravel(), np.arange(40).repeat(3)]), odd_numbers(rng, 14))
    chosen = all_subsets(14)
    return instance, (chosen[chosen[:, holders].any(axis=2).all(axis=1)] @ instance.costs).min()


LARGER = {"tsp": tour, "max_cut": cut, "vertex_cover": cover, "set_cover": sets}


def proves(problem, instance, best):
    """Check each bound of a proof from the poorest start. Returns whether it succeeds, or None if it need not."""
    proof_type = load(TOOLKITS[problem.name].proof)
    capped = problem.cap_costs(instance)
    if proof_type.effort(capped) is None:
        return None
    proof = proof_type(capped, problem.fallback(instance), 0, Budget(now() + 600))
    bounds = [*(proof.bound for _ in proof.steps()), proof.bound]
    assert all(problem.sign * (bound - best) <= ROUNDING * abs(best) for bound in bounds if bound is not None)
    if abs(best) > 1e15:  # no tolerance applies to so large a number
        return None
    return ties(proof.bound, problem.objective(instance, proof.best()))


@every_problem
def test_degenerate_instances(problem):
    rng = np.random.default_rng(0)
    instances = [tiny(problem.name, rng) for _ in range(120)]
    outcomes = [proves(problem, instance, optimum(problem.name, instance)) for instance in instances]
    assert True in outcomes
    assert outcomes.count(False) <= 3  # where the optimum is far smaller than the weights


@every_problem
def test_instances_that_need_branching(problem):
    rng = np.random.default_rng(1)
    outcomes = [proves(problem, *LARGER[problem.name](rng)) for _ in range(40)]
    assert outcomes.count(True) >= 20
    assert outcomes.count(False) <= 1


def test_branching_alone_proves_a_tour(monkeypatch):
    monkeypatch.setattr("greedyq.solvers.tsp.cuts._MERGE_CHANCES", ())
    rng = np.random.default_rng(2)
    assert [proves(PROBLEMS["tsp"], *tour(rng)) for _ in range(20)].count(True) >= 19


@pytest.mark.parametrize("name", ["tsp", "set_cover"])
def test_wrong_dual_values_give_no_false_bound(monkeypatch, name):
    rng = np.random.default_rng(3)
    run_solver = LinearProgram._run_solver

    def inexact(self, domain):
        values, duals = run_solver(self, domain)
        return values, duals * rng.normal(1, 0.003, len(duals))

    monkeypatch.setattr(LinearProgram, "_run_solver", inexact)
    outcomes = [proves(PROBLEMS[name], *LARGER[name](rng)) for _ in range(12)]
    assert set(outcomes) >= {True, False}


def test_a_proof_survives_forgetting_its_old_cuts(monkeypatch):
    cities = uniform_cities(100, 3)
    start = run_search(PROBLEMS["tsp"], cities, work=3000).solution
    bounds = []
    for most in (10**9, 0):
        monkeypatch.setattr("greedyq.solvers.common.branch_and_cut.linear_program._MAX_RESERVED_ENTRIES", most)
        proof = load(TOOLKITS["tsp"].proof)(cities, start, 0, Budget(now() + 600))
        list(proof.steps())
        assert ties(proof.bound, PROBLEMS["tsp"].objective(cities, proof.best()))
        bounds.append(proof.bound)
    assert ties(*bounds)
