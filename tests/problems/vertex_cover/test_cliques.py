"""The partition into cliques, and belief propagation between them."""

from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest

from greedyq.problems.common.belief_propagation import schedule
from greedyq.problems.graph import Graph, reverse_arcs
from greedyq.problems.kernels.arrays import indices
from greedyq.problems.kernels.simd import SIMD_WIDTH
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.vertex_cover.belief_propagation import fugacities, sweep
from greedyq.problems.vertex_cover.cliques import Wiring, partition, wire
from support.instances import model_rb

COVER = PROBLEMS["vertex_cover"]


@pytest.mark.parametrize("family", dict.fromkeys(COVER.families))
def test_every_part_is_one_node_or_a_clique_of_three_or_more(family):
    graph = COVER.generate(np.random.default_rng(0), family, 300)
    clique, edges = partition(graph.adjacency), set(map(tuple, graph.edges.tolist()))
    for name in np.unique(clique):
        members = np.flatnonzero(clique == name).tolist()
        assert name in members
        assert len(members) != 2
        assert set(combinations(members, 2)) <= edges


def test_the_partition_finds_cliques_hidden_among_many_other_edges():
    graph, nodes = model_rb(np.random.default_rng(0), 45, 21)
    clique = partition(graph.adjacency)
    assert np.mean([len(set(clique[row])) == 1 for row in nodes]) >= 0.9


@pytest.mark.parametrize("seed", range(20))
def test_beliefs_are_exact_where_the_cliques_form_a_tree(seed):
    rng = np.random.default_rng(seed)
    clique = indices(rng.permutation(np.repeat(np.arange(5), [1, 1, 3, 3, 4])))
    near = nx.random_labeled_tree(5, seed=seed)
    edges = [
        (a, b)
        for a, b in combinations(range(12), 2)
        if clique[a] == clique[b] or (near.has_edge(clique[a], clique[b]) and rng.random() < 0.6)
    ]
    graph = Graph.of(12, edges, node_weights=rng.uniform(0.2, 2, 12))
    settings = schedule([(2, 0, 0.1, 1)], (0, 0), (0, 0)).settings
    fugacity, reverse = fugacities(graph.node_weights, settings), reverse_arcs(graph.adjacency)
    wiring, messages = Wiring(*wire(graph.adjacency, reverse, clique)), np.zeros((len(reverse), SIMD_WIDTH), np.float32)
    out, taken = sweep(graph.adjacency, reverse, wiring, fugacity, messages, settings, 30)

    states = np.array(list(product([False, True], repeat=12)))
    states = states[~states[:, graph.edges].all(axis=2).any(axis=1)]
    weights = np.where(states, fugacity[:, 0].astype(float), 1).prod(axis=1)
    exact = np.tile((weights @ states / weights.sum())[:, None], SIMD_WIDTH)
    np.testing.assert_allclose(out, exact, atol=1e-3)
    np.testing.assert_allclose(taken, 1 - exact, atol=1e-3)
