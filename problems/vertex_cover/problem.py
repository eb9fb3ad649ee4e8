"""Vertex cover: find the set of nodes of least total weight that touches every edge."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from greedyq.problems.answers import membership, toggled
from greedyq.problems.base import Moves
from greedyq.problems.common.cost_caps import capped, warn_of_prohibitive
from greedyq.problems.common.node_weights import NodeWeightProblem
from greedyq.problems.errors import InfeasibleError
from greedyq.problems.generators import GRAPHS, barabasi_albert, random_edges
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Indices, exact_sum, indices
from greedyq.problems.limits import Limits
from greedyq.problems.reduction import Fixed, Reduction, restriction
from greedyq.problems.source import Source
from greedyq.problems.trainable import TrainableProblem
from greedyq.problems.vertex_cover import FORMATS
from greedyq.problems.vertex_cover.environment import VertexCoverEnvironment


class VertexCover(NodeWeightProblem, TrainableProblem[Graph]):
    name = "vertex_cover"
    question = "Which nodes, of least total weight, touch every edge?"
    answer = "The nodes of the cover."
    sense = "min"
    environment = VertexCoverEnvironment
    families = (*GRAPHS, "choices", "sparse", "dense", "dense", "preferential")
    training: ClassVar = {
        "steps": 20_000,
        "rounds": 3,
        "share": 0.1,
        "sure": 0.003,
        "giants": 0.08,
        "teaching": 200,
        "training_share": 0.08,
        "learning_rate": 2e-3,
    }
    ignores_isolated_nodes = True
    formats = FORMATS
    example: ClassVar = {"graph": {"edges": [["a", "b"], ["b", "c"], ["c", "a"], ["c", "d"]]}}

    def build_instance(self, source: Source, options: object, limits: Limits) -> Graph:
        graph = self.graph_of(source, "force their nodes into the cover", True, "a cover must touch every edge")
        warn_of_prohibitive(source)
        return graph

    def reduce(self, instance: Graph, fixed: Fixed | None) -> Reduction:
        """Take the included nodes and the neighbours of the excluded ones, and drop the edges that they cover."""
        assert fixed is not None
        taken, barred = fixed.masks(instance.size)
        taken[instance.edges[barred[instance.edges[:, ::-1]]]] = True
        left = Graph.of(instance.size, instance.edges[~taken[instance.edges].any(axis=1)], None, instance.node_weights)
        return restriction(self.name, left, taken, ~taken & ~barred, instance.node_weights[taken])

    def samples(self, rng: Generator) -> list[Graph]:
        sizes = {"sparse": 60, "hard_choices": 80, "regular": 300}
        return [Graph.of(*random_edges(rng, family, size)) for family, size in sizes.items()]

    def objective(self, instance: Graph, solution: Indices) -> float:
        chosen = membership(instance.size, solution)
        ends = chosen.take(instance.edges)
        covered = ends[:, 0] | ends[:, 1]
        if not covered.all():
            raise InfeasibleError("the edge from {} to {} is not covered", *instance.edges[covered.argmin()].tolist())
        return exact_sum(instance.node_weights * chosen)

    def moves(self, instance: Graph, solution: Indices) -> Moves:
        """Add a node to the cover, or drop one and add those of its neighbours that the cover lacks."""
        chosen, weights = membership(instance.size, solution), instance.node_weights
        tails, heads = np.concatenate([instance.edges, instance.edges[:, ::-1]]).T
        nodes = np.flatnonzero(np.bincount(tails[tails == heads], minlength=instance.size) == 0)  # those without loops
        tails, heads = tails[~chosen[heads]], heads[~chosen[heads]]
        changes = np.where(chosen, np.bincount(tails, weights[heads], instance.size) - weights, weights)
        return Moves(changes[nodes], lambda move: toggled(chosen, [nodes[move], *heads[tails == nodes[move]]]))

    def cap_costs(self, instance: Graph) -> Graph:
        weights = capped(instance.node_weights, lambda: instance.node_weights[instance.edges].min(axis=1).sum())
        return instance if weights is instance.node_weights else replace(instance, node_weights=weights)

    def classic(self, rng: Generator, size: int) -> Graph:
        return Graph.of(size, barabasi_albert(rng, size, 4))

    def part(self, instance: Graph, rng: Generator, size: int) -> Graph:
        return instance.ball(rng, size)

    def fallback(self, instance: Graph) -> Indices:
        return indices(np.flatnonzero(np.bincount(instance.edges[:, 0])))  # one end of each edge

    def generate(self, rng: Generator, family: str, size: int) -> Graph:
        size, edges = random_edges(rng, family, size)
        weights = np.ones(size), rng.uniform(rng.uniform(0, 0.5), 1, size), rng.lognormal(0, 1, size)
        return Graph.of(size, edges, node_weights=weights[rng.choice(3, p=[0.75, 0.17, 0.08])])
