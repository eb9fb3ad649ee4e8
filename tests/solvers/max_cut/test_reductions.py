import math
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

from greedyq.problems.graph import Graph
from greedyq.solvers.max_cut.core import CutCore
from support.instances import random_numbers
from support.replicas import all_masks


def cuts(graph, sides):
    """The exact weight of each cut, in which a light edge beside a huge one still counts."""
    weights = np.array([Fraction(weight) for weight in graph.weights.tolist()], object)
    return [sum(weights[side[graph.edges[:, 0]] != side[graph.edges[:, 1]]]) for side in sides]


def signed(rng, shape, weights):
    return Graph.of(len(shape), list(shape.edges), weights * rng.choice([1, -1], len(weights)))


@pytest.mark.parametrize("deadline", [math.inf, -math.inf], ids=["in time", "late"])
def test_an_optimal_cut_of_the_core_lifts_to_an_optimal_cut(deadline):
    rng, partly_reduced = np.random.default_rng(0), 0
    for number in range(500):
        shape = nx.gnp_random_graph(int(rng.integers(1, 9)), rng.uniform(0.1, 0.9), seed=number)
        count = shape.number_of_edges()
        extreme = rng.choice([0, 1e-90, 1, 1, 3, 1e90], count)
        graph = signed(rng, shape, random_numbers(rng, count) if number % 4 else extreme)
        core = CutCore(graph, deadline)
        sides = all_masks(core.graph.size)
        lifted = [core.lift(side) for side in sides]
        found = cuts(graph, [lifted[np.argmax(cuts(core.graph, sides))]])[0]
        # Merging parallel edges adds their weights in floating point.
        assert max(cuts(graph, all_masks(graph.size))) - found <= 1e-15 * np.abs(graph.weights).sum()
        assert all((core.project(whole) == side).all() for whole, side in zip(lifted, sides, strict=True))
        partly_reduced += 0 < core.graph.edge_count < count
    assert partly_reduced > 20


@pytest.mark.parametrize(
    "shape",
    [nx.empty_graph(5), nx.path_graph(500), nx.balanced_tree(3, 5), nx.cycle_graph(101)],
    ids=["isolated nodes", "path", "tree", "cycle"],
)
def test_trees_and_cycles_are_solved_outright(shape):
    rng = np.random.default_rng(1)
    graph = signed(rng, shape, rng.integers(1, 100, shape.number_of_edges()))
    core = CutCore(graph, math.inf)
    assert core.graph.edge_count == 0
    # A cycle with an odd number of positive edges must give up its lightest edge.
    frustrated = graph.edge_count == graph.size and (graph.weights > 0).sum() % 2
    best = graph.weights.clip(0).sum() - (np.abs(graph.weights).min() if frustrated else 0)
    assert cuts(graph, [core.lift(np.zeros(core.graph.size, np.bool_))]) == [best]
