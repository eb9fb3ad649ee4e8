"""Max cut: two sides with the greatest weight of edges between them."""

import math

import numpy as np
from numpy.random import Generator

from greedyq.problems.arrays import Indices
from greedyq.problems.generators import GRAPHS, random_edges
from greedyq.problems.graph import Graph
from greedyq.problems.max_cut.process import CutProcess
from greedyq.problems.problem import Problem, membership


class MaxCut(Problem[Graph]):
    name = "max_cut"
    sense = "max"
    process = CutProcess
    families = (*GRAPHS, "sparse", "dense", "dense", "lattice")

    def objective(self, instance: Graph, solution: Indices) -> float:
        side = membership(instance.size, solution)
        return math.fsum(instance.weights[side[instance.edges[:, 0]] != side[instance.edges[:, 1]]])

    def generate(self, rng: Generator, family: str, size: int) -> Graph:
        size, edges = random_edges(rng, family, size)
        count = len(edges)
        magnitudes = np.ones(count), rng.random(count), rng.lognormal(0, 1, count)
        signs = rng.choice([-1, 1], count) if rng.random() < 0.4 else 1
        return Graph.of(size, edges, signs * magnitudes[rng.choice(3, p=[0.6, 0.33, 0.07])])
