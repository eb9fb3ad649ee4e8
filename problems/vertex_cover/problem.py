"""Vertex cover: find the set of nodes of least total weight that touches every edge."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from greedyq.problems.base import Layout, Moves, Problem, Route, TimeEstimate, membership, toggled
from greedyq.problems.common.cost_caps import capped
from greedyq.problems.common.drawing import of_graph
from greedyq.problems.common.edge_rules import simple_edges
from greedyq.problems.errors import InfeasibleError, InputError, quoted
from greedyq.problems.generators import GRAPHS, barabasi_albert, random_edges
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Indices, exact_sum, indices
from greedyq.problems.limits import Limits
from greedyq.problems.source import Source
from greedyq.problems.vertex_cover import FORMATS
from greedyq.problems.vertex_cover.environment import VertexCoverEnvironment

# Time estimates. An edge counts as one item, and a node as two.
_SETUP_SECONDS_PER_ITEM = 6e-8
_PASS_SECONDS_PER_ITEM = 2e-6


class VertexCover(Problem[Graph]):
    name = "vertex_cover"
    sense = "min"
    instance_type = Graph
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
    formats = FORMATS
    example: ClassVar = {"graph": {"edges": [["a", "b"], ["b", "c"], ["c", "a"], ["c", "d"]]}}

    def build_instance(self, source: Source, route: Route, limits: Limits) -> Graph:
        route.refuse(self.name)
        edges, _ = simple_edges(
            source, self.name, np.minimum, "count once", "force their nodes into the cover", keep_loops=True
        )
        if source.weights is not None and (source.weights != 1).any():
            source.warnings.append("Edge weights were ignored: a cover must touch every edge.")
        if source.node_weights is not None and source.node_weights.min() < 0:
            raise InputError(f"node {quoted(source.label(int(source.node_weights.argmin())))} has a negative weight")
        return Graph.of(len(source.labels), edges, node_weights=source.node_weights)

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

    def layout(self, instance: Graph) -> Layout | None:
        return of_graph(instance)

    def time_estimate(self, instance: Graph) -> TimeEstimate:
        items = instance.edge_count + 2 * instance.size
        return TimeEstimate(_SETUP_SECONDS_PER_ITEM * items, _PASS_SECONDS_PER_ITEM * items)

    def fallback(self, instance: Graph) -> Indices:
        return indices(np.arange(instance.size))

    def generate(self, rng: Generator, family: str, size: int) -> Graph:
        size, edges = random_edges(rng, family, size)
        weights = np.ones(size), rng.uniform(rng.uniform(0, 0.5), 1, size), rng.lognormal(0, 1, size)
        return Graph.of(size, edges, node_weights=weights[rng.choice(3, p=[0.75, 0.17, 0.08])])
