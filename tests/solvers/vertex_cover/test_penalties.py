import networkx as nx
import numpy as np
import pytest

from greedyq.problems.graph import Graph
from greedyq.problems.kernels.rng import seeded_state
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.vertex_cover import penalties
from support.solvers import run_search


def left_out(shape, steps):
    graph = Graph.of(len(shape), list(shape.edges))
    cover = penalties.search(penalties.walk_on(graph), seeded_state(0), steps)
    assert cover[graph.edges].any(axis=1).all()
    return (~cover).sum()


@pytest.mark.parametrize("size", [2, 15, 16, 17, 40])
def test_it_finds_a_largest_independent_set(size):
    for seed in range(10):
        shape = nx.gnm_random_graph(size, 1 + size * size * seed // 25, seed)
        assert left_out(shape, 5000) == nx.max_weight_clique(nx.complement(shape), None)[1]


def test_a_set_too_large_for_the_keys_is_cut_short_but_valid():
    assert left_out(nx.complete_bipartite_graph(300, 300), 2000) == 120


@pytest.mark.parametrize("solver", ["learned_search", "greedy_search"])
def test_the_search_finds_a_set_that_is_hidden_among_nodes_of_high_degree(solver):
    chances = np.full((400, 400), 0.25)
    chances[:29] = 0.33
    chances[:29, :29] = 0
    rng = np.random.default_rng(0)
    graph = Graph.of(400, rng.permutation(400)[np.argwhere(np.triu(rng.random((400, 400)) < chances, 1))])
    assert run_search(PROBLEMS["vertex_cover"], graph, solver, 200_000).objective == 400 - 29
