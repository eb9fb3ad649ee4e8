import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

from greedyq.problems.kernels.arrays import indices
from greedyq.problems.tsp.held_karp import alpha_nearness, minimum_one_tree, relax


def test_the_one_tree_and_alpha_agree_with_scipy():
    rng, size = np.random.default_rng(5), 12
    edges = indices(np.column_stack(np.triu_indices(size, 1)))
    costs = rng.random(len(edges)) + 1

    def one_tree(costs):
        inner = edges[:, 0] > 0
        tree = minimum_spanning_tree(csr_array((costs[inner], tuple(edges[inner].T)), (size, size)))
        return tree.sum() + np.sort(costs[~inner])[:2].sum()

    relaxed = relax(edges, costs, np.ones(size), np.zeros(size), 1, 0.1, 0.1, 0.0)
    assert relaxed.value == pytest.approx(one_tree(costs))
    for edge in range(len(edges)):
        forced = np.where(np.arange(len(edges)) == edge, 0.5, costs)
        assert relaxed.alpha[edge] == pytest.approx(one_tree(forced) - 0.5 + costs[edge] - relaxed.value, abs=1e-9)


@pytest.mark.parametrize(("size", "pairs"), [(1, []), (2, [[0, 1]]), (3, [[0, 1], [1, 2]])])
def test_with_fewer_than_two_edges_at_the_special_node_every_index_is_in_bounds(size, pairs):
    """`py_func` runs as plain Python, which checks each index."""
    edges, weights, special_edges = indices(pairs).reshape(-1, 2), np.arange(len(pairs), 0.0, -1), min(len(pairs), 1)
    tree = minimum_one_tree.py_func(size, edges, weights, special_edges)
    assert tree.tolist() == list(range(len(pairs)))
    assert not alpha_nearness.py_func(size, edges, weights, special_edges, tree).any()
