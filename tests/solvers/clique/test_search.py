import networkx as nx
import numpy as np
import pytest

from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import indices
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.clique import branching, classics
from support.solvers import bounds, run_search, run_timed

CLIQUE = PROBLEMS["clique"]


def random_edges(rng, size, density):
    return np.argwhere(np.triu(rng.random((size, size)) < density, 1))


@pytest.mark.parametrize(("size", "density"), [(40, 0.8), (90, 0.4), (90, 0.02)])
@pytest.mark.parametrize("heaviest", [1, 50])
def test_branching_agrees_with_networkx_however_often_it_is_interrupted(size, density, heaviest, monkeypatch):
    monkeypatch.setattr(branching, "_STEPS_PER_CALL", 500)
    monkeypatch.setattr(branching, "_FIRST_DEAD_ENDS", 2)
    rng = np.random.default_rng(size)
    graph = Graph.of(size, random_edges(rng, size, density), node_weights=rng.integers(1, heaviest + 1, size))
    reference = nx.Graph(graph.edges.tolist())
    reference.add_nodes_from((node, {"weight": int(weight)}) for node, weight in enumerate(graph.node_weights))
    best, search = nx.max_weight_clique(reference)[1], branching.Branching(graph, indices([]))
    assert min(search.bound for _ in search.steps()) == best == CLIQUE.objective(graph, search.best())


def test_neighbourhoods_of_several_words():
    """All pairs but those within groups of three: a best clique has the heaviest node of each group."""
    weights, pairs = np.random.default_rng(0).integers(1, 9, 210), np.argwhere(np.triu(np.ones((210, 210)), 1))
    graph = Graph.of(210, pairs[pairs[:, 0] // 3 != pairs[:, 1] // 3], node_weights=weights)
    result = run_search(CLIQUE, graph, work=200_000)
    assert (result.objective, result.status) == (weights.reshape(-1, 3).max(axis=1).sum(), "optimal")


def test_cp_sats_model_for_sparse_graphs_agrees_with_the_search(monkeypatch):
    monkeypatch.setattr(classics, "_STARTS", 0)  # so that the hint is poor, and prunes few nodes
    rng = np.random.default_rng(0)
    graph = Graph.of(80, random_edges(rng, 80, 0.08), node_weights=rng.integers(1, 9, 80))
    exact = run_timed(CLIQUE, graph, "ortools")
    assert (exact.status, exact.objective) == ("optimal", run_search(CLIQUE, graph).objective)


def sparse_graph_with(part, size=40_000):
    """Its complement would have 800 million edges."""
    rng = np.random.default_rng(0)
    ends = np.concatenate([(rng.random((3 * size, 2)) ** 2 * size).astype(int), rng.permutation(size)[part]])
    return Graph.of(size, np.unique(np.sort(ends[ends[:, 0] != ends[:, 1]]), axis=0))


def test_a_hidden_clique_in_a_sparse_graph_is_found_and_proven():
    graph = sparse_graph_with(random_edges(np.random.default_rng(0), 12, 1))
    assert run_search(CLIQUE, graph, work=500_000).objective == bounds(CLIQUE, graph)["branch and bound"][-1] == 12


def test_a_dense_part_is_searched_as_well_as_if_it_stood_alone():
    part = random_edges(np.random.default_rng(0), 250, 0.9)
    alone, within = (run_search(CLIQUE, one, work=200_000) for one in (Graph.of(250, part), sparse_graph_with(part)))
    assert within.objective == alone.objective > run_search(CLIQUE, Graph.of(250, part), "greedy").objective
