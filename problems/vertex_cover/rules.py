"""Vertex cover: the lightest set of nodes that touches every edge."""

import math

import numpy as np
from numpy.random import Generator

from greedyq.problems.arrays import Indices
from greedyq.problems.errors import InfeasibleError
from greedyq.problems.generators import GRAPHS, random_edges
from greedyq.problems.graph import Graph
from greedyq.problems.problem import Problem, membership
from greedyq.problems.vertex_cover.process import CoverProcess


class VertexCover(Problem[Graph]):
    name = "vertex_cover"
    sense = "min"
    process = CoverProcess
    families = (*GRAPHS, "sparse", "dense", "dense", "preferential")

    def objective(self, instance: Graph, solution: Indices) -> float:
        chosen = membership(instance.size, solution)
        if not (chosen[instance.edges[:, 0]] | chosen[instance.edges[:, 1]]).all():
            raise InfeasibleError("an edge is not covered")
        return math.fsum(instance.node_weights[chosen])

    def generate(self, rng: Generator, family: str, size: int) -> Graph:
        size, edges = random_edges(rng, family, size)
        weights = np.ones(size), rng.uniform(rng.uniform(0, 0.5), 1, size), rng.lognormal(0, 1, size)
        return Graph.of(size, edges, node_weights=weights[rng.choice(3, p=[0.75, 0.17, 0.08])])
