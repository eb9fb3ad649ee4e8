"""Random instances, and the parts that they are made from."""

from itertools import combinations, product

import networkx as nx
import numpy as np

from greedyq.problems.common.cities import Cities
from greedyq.problems.graph import Graph


def random_numbers(rng, shape):
    """Non-negative numbers of one kind, chosen at random: equal, whole, tiny, huge, widely spread or nearly equal."""
    kinds = (
        np.ones(shape),
        rng.integers(0, 4, shape),
        rng.random(shape),
        rng.random(shape) * 1e-200,
        rng.random(shape) * 1e90,
        10.0 ** rng.integers(-4, 5, shape),
        10**12 + rng.integers(0, 4, shape),
    )
    return kinds[rng.integers(len(kinds))].astype(float)


def random_edges(rng, size):
    """Each pair of `size` nodes, with probability one half."""
    return [pair for pair in combinations(range(size), 2) if rng.random() < 0.5]


def subsets(instance):
    """Every subset of the instance's nodes."""
    return (np.flatnonzero(flags).tolist() for flags in product((0, 1), repeat=instance.size))


def from_networkx(graph):
    graph = nx.convert_node_labels_to_integers(graph)
    return Graph.of(len(graph), list(graph.edges))


def uniform_cities(size, seed=0):
    return Cities("euclidean", np.random.default_rng(seed).random((size, 2)))


def unseen(problem, size, each=1):
    """Instances of each family that the problem trains on, from a fixed seed."""
    rng = np.random.default_rng(987)
    return [problem.generate(rng, family, size) for family in dict.fromkeys(problem.families) for _ in range(each)]


def model_rb(rng, variables, values):
    """A Model RB graph with shuffled nodes, and its cliques as an array of shape (variables, values).

    Each variable is a clique of its values. No edge joins the first values of two variables, so those nodes are a
    maximum independent set.
    """
    nodes = rng.permutation(variables * values).reshape(variables, values)
    edges = [pair for row in nodes for pair in combinations(row, 2)]
    for _ in range(int(2.78 * variables * np.log(variables))):
        pairs = np.array(list(product(*nodes[rng.choice(variables, 2, replace=False)])))
        edges += rng.choice(pairs[1:], values**2 // 4, replace=False).tolist()
    return Graph.of(nodes.size, np.unique(np.sort(edges), axis=0)), nodes
