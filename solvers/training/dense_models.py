"""What the dense rule is trained on."""

import numpy as np
from numpy.random import Generator

from greedyq.models.training.search.config import SearchConfig
from greedyq.problems.common.spins import SpinSystem, cut_system
from greedyq.problems.generators import spread
from greedyq.problems.graph import Graph


def dense_systems(config: SearchConfig) -> list[SpinSystem]:
    rng = np.random.default_rng([config.seed, *b"dense"])
    graphs = (dense_model(rng, round(spread(rng, config.smallest, config.largest))) for _ in range(config.graphs))
    return [cut_system(graph.adjacency, graph.weights) for graph in graphs]


def dense_model(rng: Generator, size: int) -> Graph:
    """The cut of a random spin glass or of a random QUBO, in which a tenth or more of all pairs interact."""
    pairs = np.argwhere(np.triu(rng.random((size, size)) < min(spread(rng, 0.1, 2), 1), 1))
    magnitudes = np.ones(len(pairs)), rng.random(len(pairs)), np.abs(rng.normal(size=len(pairs)))
    weights = rng.choice([-1, 1], len(pairs)) * magnitudes[rng.integers(3)]
    if rng.random() < 0.6:
        return Graph.of(size, pairs, weights)
    # A QUBO's cut has one more node, whose edge to each variable weighs minus the sum of that variable's other edges.
    to_last = np.column_stack([np.arange(size), np.full(size, size)])
    sums = np.bincount(pairs.ravel(), weights.repeat(2), size)
    return Graph.of(size + 1, np.vstack([pairs, to_last]), np.append(weights, rng.normal(size=size) - sums))
