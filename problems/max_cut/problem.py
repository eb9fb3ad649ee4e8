"""Max cut: split the nodes into two sides so that the edges between the sides have the greatest total weight."""

import math
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from greedyq.problems.answers import membership, toggled
from greedyq.problems.base import Layout, Moves, TimeEstimate
from greedyq.problems.common.drawing import of_graph
from greedyq.problems.common.edge_rules import simple_edges, summed_edges
from greedyq.problems.generators import GRAPHS, barabasi_albert, random_edges
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Indices, exact_sum, indices, reals
from greedyq.problems.limits import Limits
from greedyq.problems.max_cut import FORMATS
from greedyq.problems.max_cut.answer import cut_edges
from greedyq.problems.max_cut.environment import MaxCutEnvironment
from greedyq.problems.reduction import Fixed, Reduction, rounding_error
from greedyq.problems.source import Source
from greedyq.problems.trainable import TrainableProblem

# Time estimates. An edge counts as one item, and a node as two.
_SETUP_SECONDS_PER_ITEM = 6e-8
_CACHE_BOUND_ITEMS = 7e6  # setup time per item doubles by this size, as the arrays outgrow the CPU cache
_PASS_SECONDS_PER_ITEM = 2e-6
# The first pass costs most per edge just below 150,000 edges, where belief propagation switches to fewer sweeps.
_EXTRA_PASS_SECONDS_PER_EDGE = 3e-6
_EXTRA_PASS_FROM_EDGES = 50_000  # only edges beyond this count add the extra time
_MAX_EXTRA_PASS_EDGES = 100_000


class MaxCut(TrainableProblem[Graph]):
    name = "max_cut"
    question = "How should the nodes be split in two, so that the edges between the sides weigh most?"
    answer = "The nodes on one side."
    sense = "max"
    instance_type = Graph
    environment = MaxCutEnvironment
    families = (*GRAPHS, "sparse", "dense", "dense", "lattice")
    training: ClassVar = {
        "steps": 20_000,
        "rounds": 7,
        "share": 0.07,
        "sure": 0.02,
        "giants": 0.08,
        "teaching": 200,
        "training_share": 0.08,
        "learning_rate": 2e-3,
    }
    ignores_isolated_nodes = True
    formats = FORMATS
    example: ClassVar = {"graph": {"edges": [[0, 1, 2.5], [1, 2, 1], [0, 2, -1]]}, "solutions": "all"}

    def build_instance(self, source: Source, options: object, limits: Limits) -> Graph:
        loops_mean = "never count in a cut. If they are the diagonal of a QUBO's matrix, use the problem qubo"
        edges, weights = simple_edges(source, self.name, np.add, "add up their weights", loops_mean)
        return Graph.of(len(source.labels), edges, weights)

    def reduce(self, instance: Graph, fixed: Fixed | None) -> Reduction:
        """Merge the fixed nodes into the last of them, which leaves the others without edges.

        An edge to a node on the other side from that one is cut unless the merged edge is, so its weight is negated.
        """
        assert fixed is not None
        size, (listed, barred) = instance.size, fixed.masks(instance.size)
        is_fixed = listed | barred
        anchor = np.flatnonzero(is_fixed)[-1]
        opposite = (is_fixed & (listed != listed[anchor]))[instance.edges]
        negated = opposite[:, 0] != opposite[:, 1]
        ends = np.where(is_fixed[instance.edges], anchor, instance.edges)
        kept, signed = ends[:, 0] != ends[:, 1], np.where(negated, -instance.weights, instance.weights)

        def lift(solution: Indices) -> Indices:
            side = membership(size, solution)
            return indices(np.flatnonzero(np.where(is_fixed, listed, side ^ side[anchor] ^ listed[anchor])))

        merged = Graph.of(size, *summed_edges(size, ends[kept], signed[kept]))
        error = rounding_error(instance.weights, 2 + int(is_fixed.sum()))
        return Reduction(self.name, merged, lift, offset=math.fsum(instance.weights[negated]), error=error)

    def objective(self, instance: Graph, solution: Indices) -> float:
        return exact_sum(instance.weights * cut_edges(instance, solution))

    def moves(self, instance: Graph, solution: Indices) -> Moves:
        """Move one node that has an edge to the other side."""
        side, edges = membership(instance.size, solution), instance.edges
        by_edge = np.where(cut_edges(instance, solution), -instance.weights, instance.weights)
        by_node = np.bincount(edges.ravel(), np.repeat(by_edge, 2), instance.size)
        nodes = np.flatnonzero(np.bincount(edges.ravel()))
        return Moves(reals(by_node[nodes]), lambda move: toggled(side, nodes[move]))

    def samples(self, rng: Generator) -> list[Graph]:
        return [self.classic(rng, 8), self.classic(rng, 40), self.generate(rng, "planar", 300)]

    def classic(self, rng: Generator, size: int) -> Graph:
        edges = barabasi_albert(rng, size, 4)
        return Graph.of(size, edges, rng.random(len(edges)))

    def part(self, instance: Graph, rng: Generator, size: int) -> Graph:
        return instance.ball(rng, size)

    def layout(self, instance: Graph) -> Layout | None:
        return of_graph(instance)

    def time_estimate(self, instance: Graph) -> TimeEstimate:
        items = instance.edge_count + 2 * instance.size
        setup = _SETUP_SECONDS_PER_ITEM * items * min(2, 1 + items / _CACHE_BOUND_ITEMS)
        extra_edges = min(max(instance.edge_count - _EXTRA_PASS_FROM_EDGES, 0), _MAX_EXTRA_PASS_EDGES)
        return TimeEstimate(setup, _PASS_SECONDS_PER_ITEM * items + _EXTRA_PASS_SECONDS_PER_EDGE * extra_edges)

    def fallback(self, instance: Graph) -> Indices:
        return indices(np.arange(0, instance.size, 2))

    def generate(self, rng: Generator, family: str, size: int) -> Graph:
        size, edges = random_edges(rng, family, size)
        count = len(edges)
        magnitudes = np.ones(count), rng.random(count), rng.lognormal(0, 1, count)
        signs = rng.choice([-1, 1], count) if rng.random() < 0.4 else 1
        return Graph.of(size, edges, signs * magnitudes[rng.choice(3, p=[0.6, 0.33, 0.07])])
