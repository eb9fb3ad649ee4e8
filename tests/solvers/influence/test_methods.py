from itertools import combinations
from random import Random

import networkx as nx
import numpy as np
import pytest

import greedyq
from greedyq.problems.answers import membership
from greedyq.problems.kernels.arrays import indices
from greedyq.solvers.influence.sampling import sample
from support.questions import spread
from support.reading import read_as_library


def random_arcs(seed):
    random = Random(seed)
    pairs = random.sample([(u, v) for u in range(6) for v in range(6) if u != v], 8)
    return [(u, v, random.choice([0.1, 0.35, 0.8, 1])) for u, v in pairs]


@pytest.mark.parametrize("seed", range(3))
def test_both_estimates_agree_with_the_exact_spread(seed):
    arcs = random_arcs(seed)
    network = read_as_library({"nodes": range(6), "edges": arcs, "directed": True}, "influence", budget=2).instance
    coverage, count = sample(network, 10**6, 0, np.inf)
    for seeds in map(indices, ([0], [1, 2], [3, 4, 5])):
        exact, simulated = spread(arcs, seeds.tolist()), network.spread(seeds)
        assert abs(simulated.mean - exact) <= 4 * simulated.standard_error + 1e-9 < 0.1
        met = coverage.values[coverage.times_covered(membership(6, seeds)) > 0].sum()
        assert 6 * met / count == pytest.approx(exact, abs=0.03)


def test_the_seeds_are_the_best_pair_that_includes_the_given_one():
    arcs = random_arcs(3)
    graph = {"nodes": range(6), "edges": arcs, "directed": True}
    job = greedyq.solve(graph, "influence", budget=2, include=[5], work_limit=50_000)
    best = max(spread(arcs, pair) for pair in combinations(range(6), 2) if 5 in pair)
    assert spread(arcs, job.solution) == pytest.approx(best)
    assert (5 in job.solution, job.bound, job.optimal) == (True, None, False)


@pytest.mark.parametrize("seed", range(3))
def test_the_search_is_never_behind_the_heuristics_and_reports_gains(seed):
    solvers, graph = ["learned_search", "greedy", "top_degree"], nx.powerlaw_cluster_graph(200, 2, 0.5, seed)
    job = greedyq.solve(graph, "influence", budget=8, solvers=solvers, work_limit=30_000, seed=seed, keep=2)
    assert job.best.solver == "learned_search"
    assert "found by our search" in job.summary
    assert not job.results[0].learned
    assert len(job.solution) == len(job.alternatives[1].solution) == 8
    assert job.best.gains == sorted(job.best.gains, reverse=True)
    assert sum(job.best.gains) == pytest.approx(job.objective)
    assert 0 < job.best.standard_error < 0.01 * job.objective
