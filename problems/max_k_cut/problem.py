"""Max k-cut: divide the nodes into at most k groups, so that the edges between groups weigh most."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.random import Generator

from greedyq.problems.common.group_problem import CutProblem
from greedyq.problems.common.grouping import Grouping
from greedyq.problems.generators import random_edges
from greedyq.problems.graph import Graph
from greedyq.problems.limits import Limits
from greedyq.problems.max_k_cut import FORMATS
from greedyq.problems.source import Source
from greedyq.problems.trainable import GeneratedProblem

if TYPE_CHECKING:
    from greedyq.problems.max_k_cut.schema import CutOptions

_GENERATED_GROUPS = 2, 3, 3, 3, 3, 3, 4, 4, 5, 6, 8


class MaxKCut(CutProblem, GeneratedProblem[Grouping]):
    name = "max_k_cut"
    question = "How should the nodes be divided into a few groups, so that the edges between groups weigh most?"
    sense = "max"
    formats = FORMATS
    example: ClassVar = {"graph": {"edges": [[0, 1, 2], [1, 2, 1], [0, 2, 3], [2, 3, 1], [0, 3, -1]]}, "groups": 3}

    def build_instance(self, source: Source, options: "CutOptions", limits: Limits) -> Grouping:
        graph = self.weighted_graph(source, "never count in a cut")
        return self.grouping(graph, source, options, groups=options.groups, max_size=options.max_size)

    def generate(self, rng: Generator, family: str, size: int) -> Grouping:
        """The groups are too few to cut every edge: a random graph has k colours up to a degree near 2k ln k."""
        size, edges = random_edges(rng, family, size)
        degree = 2 * len(edges) / size
        groups = rng.choice([k for k in _GENERATED_GROUPS if k == 2 or (2 * k - 1) * math.log(k) - 0.7 < degree])
        kinds = np.ones(len(edges)), rng.random(len(edges)), rng.choice([-1.0, 1.0], len(edges))
        weights = kinds[rng.choice(len(kinds), p=[0.7, 0.15, 0.15])]
        return Grouping.on(Graph.of(size, edges, weights), groups=int(groups))

    def part(self, instance: Grouping, rng: Generator, size: int) -> Grouping:
        return Grouping.on(instance.ball(rng, size), groups=instance.groups)

    def samples(self, rng: Generator) -> list[Grouping]:
        """The larger ones are past the reach of the exact search, which would take seconds."""
        tiny, larger = (Grouping.on(Graph.of(*random_edges(rng, "dense", size)), groups=3) for size in (8, 64))
        return [tiny, larger, replace(larger, max_size=22.0)]
