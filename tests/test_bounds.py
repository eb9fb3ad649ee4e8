"""Our own bounds: none cuts off the optimum, and each is as strong as its method allows."""

from dataclasses import replace
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from instances import optimum, tiny
from scipy.optimize import linprog
from scipy.sparse.csgraph import minimum_spanning_tree

from greedyq.problems.graph import Graph
from greedyq.problems.kernels.clock import now
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.tsp.circuit import Circuit
from greedyq.problems.tsp.cities import Cities, Metric
from greedyq.solvers.base import Options, SolverContext, load
from greedyq.solvers.budget import Budget
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.max_cut import bound as cut_bound
from greedyq.solvers.registry import TOOLKITS
from greedyq.solvers.tsp import bound as tour_bound
from greedyq.solvers.tsp.costs import costs_of
from greedyq.solvers.tsp.one_tree import OneTrees
from greedyq.solvers.vertex_cover.reductions import Reduction

COVER, CUT, TSP, SETS = PROBLEMS.values()


def bounds(problem, instance):
    """Every bound on the way, by method."""
    found = {}
    for value, method in load(TOOLKITS[problem.name].bounds)(
        SolverContext(problem, instance, Options(600)), Budget(now() + 600)
    ):
        found.setdefault(method, []).append(value)
    return found


def of(graph):
    graph = nx.convert_node_labels_to_integers(graph)
    return Graph.of(len(graph), list(graph.edges))


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("problem", PROBLEMS.values(), ids=list(PROBLEMS))
def test_no_bound_cuts_off_the_optimum(monkeypatch, problem, exact):
    if not exact:
        monkeypatch.setattr(cut_bound, "_MOST_ENUMERATED", 0)
        monkeypatch.setattr(tour_bound, "_ALWAYS_PROGRAMMED", 2)
        monkeypatch.setattr(tour_bound, "_MOST_PROGRAMMED", 2)
    rng, met = np.random.default_rng(int(exact)), 0
    for _ in range(250):
        instance = tiny(problem.name, rng)
        best = optimum(problem.name, instance)
        values = problem.sign * np.concatenate(list(bounds(problem, instance).values()))
        assert values.max() <= problem.sign * best + 4e-16 * abs(best) * (problem is TSP)
        met += problem.sign * values.max() == pytest.approx(best, rel=1e-12, abs=0)
    assert met > (235 if exact and problem is not SETS else 170)


@pytest.mark.parametrize("problem", PROBLEMS.values(), ids=list(PROBLEMS))
def test_optimal_is_never_false(problem):
    rng, proven = np.random.default_rng(2), 0
    for _ in range(100):
        instance = tiny(problem.name, rng)
        verdict = compare(problem, instance, ["greedy"], Options(60)).verdict
        assert not verdict.optimal or verdict.objective == pytest.approx(
            optimum(problem.name, instance), rel=1e-12, abs=0
        )
        proven += verdict.optimal
    assert 40 < proven < 100


@pytest.mark.parametrize("problem", PROBLEMS.values(), ids=list(PROBLEMS))
def test_bounds_hold_against_cp_sat_on_larger_instances(problem):
    rng = np.random.default_rng(3)
    for family in dict.fromkeys(problem.families):
        instance = problem.generate(rng, family, {COVER: 50, CUT: 26, TSP: 20, SETS: 40}[problem])
        (proof,) = compare(problem, instance, ["ortools"], Options(2, prove=False)).results
        values = problem.sign * np.concatenate(list(bounds(problem, instance).values()))
        assert -0.35 < (values.max() - problem.sign * proof.objective) / proof.objective <= 1e-12


def test_reductions_keep_the_optimum_and_map_covers_both_ways():
    rng, folded = np.random.default_rng(0), 0
    for _ in range(150):
        size = int(rng.integers(6, 13))
        edges = [pair for pair in combinations(range(size), 2) if rng.random() < 3.3 / size]
        graph = Graph.of(size, edges, node_weights=rng.integers(rng.integers(1, 4), 4, size))
        core, best = Reduction(graph, now() + 600), optimum("vertex_cover", graph)
        rest = (
            optimum("vertex_cover", Graph.of(len(core.weight), core.edges, None, core.weight)) if len(core.edges) else 0
        )
        assert core.scale.real(core.paid + rest) == best
        start = rng.random(size) < 0.3
        start[graph.edges[~start[graph.edges].any(axis=1), 0]] = True
        lifted = np.flatnonzero(core.lift(core.project(start)))
        assert best <= COVER.objective(graph, lifted) == core.scale.real(core.paid + core.weight @ core.project(start))
        folded += not len(core.edges)
    assert folded > 75


def test_the_cover_bound_is_the_lp_where_nothing_reduces():
    rng = np.random.default_rng(0)
    for seed in range(10):
        graph = replace(of(nx.random_regular_graph(6, 60, seed)), node_weights=rng.uniform(1, 4, 60))
        rows = np.zeros((graph.edge_count, 60))
        np.put_along_axis(rows, graph.edges, -1, axis=1)
        relaxed = linprog(graph.node_weights, rows, -np.ones(len(rows))).fun
        assert max(bounds(COVER, graph)["reductions and the LP"]) == pytest.approx(relaxed)


def test_cut_bounds_reach_their_known_values():
    assert bounds(CUT, of(nx.complete_graph(30)))["the semidefinite dual"] == [225]
    assert min(bounds(CUT, of(nx.cycle_graph(101)))["frustrated cycles"]) == 100
    assert min(bounds(CUT, of(nx.grid_2d_graph(9, 9)))["frustrated cycles"]) == 144


@pytest.mark.parametrize("metric", [metric.name.lower() for metric in Metric])
def test_the_one_tree_is_the_cheapest_among_all_edges(metric):
    rng = np.random.default_rng(0)
    table = rng.normal(0, 4, (300, 2 if metric in ("geo", "haversine") else 3)) + rng.choice([-40, 0, 40], (300, 1))
    if metric == "matrix":
        table = (matrix := rng.random((300, 300))) + matrix.T
    circuit = Circuit(Cities(metric, table))
    costs = costs_of(circuit)
    costs.nodes[:, 0] = penalty = rng.normal(0, 0.02 * circuit.unit, 300)
    full = circuit.costed.matrix(circuit.order) + penalty + penalty[:, None]
    lift = 1 - full.min()
    spanning = minimum_spanning_tree(np.triu(full[1:, 1:] + lift, 1)).sum() - 298 * lift
    assert OneTrees(circuit, costs).least()[1].sum() == pytest.approx(spanning + np.sort(full[0, 1:])[:2].sum())


def test_held_karp_comes_close_to_a_good_tour():
    cities = TSP.classic(np.random.default_rng(0), 300)
    (tour,) = compare(TSP, cities, ["greedy_search"], Options(600, work_limit=200_000, prove=False)).results
    assert 0.98 * tour.objective < max(bounds(TSP, cities)["Held-Karp"]) < tour.objective
