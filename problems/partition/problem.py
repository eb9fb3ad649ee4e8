"""Partition: divide the nodes into groups of nearly equal weight, so that the edges between groups weigh least."""

import math
from fractions import Fraction
from typing import TYPE_CHECKING, ClassVar

from numpy.random import Generator

from greedyq.problems.common.group_problem import CutProblem
from greedyq.problems.common.grouping import Grouping
from greedyq.problems.errors import InputError
from greedyq.problems.generators import random_edges
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import exact_sum
from greedyq.problems.limits import Limits
from greedyq.problems.partition import FORMATS
from greedyq.problems.source import Source

if TYPE_CHECKING:
    from greedyq.problems.partition.schema import PartitionOptions

_IMBALANCE = 0.03


class Partition(CutProblem):
    name = "partition"
    question = "How should the nodes be divided into groups of nearly equal size, with the least weight between them?"
    sense = "min"
    formats = FORMATS
    example: ClassVar = {"graph": {"edges": [[0, 1], [1, 2], [0, 2], [2, 3], [3, 4], [4, 5], [3, 5]]}, "groups": 2}

    def build_instance(self, source: Source, options: "PartitionOptions", limits: Limits) -> Grouping:
        if options.max_size is not None and options.imbalance is not None:
            raise InputError("give `imbalance` or `max_size`, not both")
        graph = self.weighted_graph(source, "never count in a cut")
        max_size = options.max_size
        if max_size is None:
            imbalance = _IMBALANCE if options.imbalance is None else options.imbalance
            share = exact_sum(graph.node_weights) / options.groups
            max_size = float((1 + Fraction(str(imbalance))) * math.ceil(share))
            if imbalance >= 1:
                source.warnings.append(
                    f"An imbalance of {imbalance:g} lets a group weigh {1 + imbalance:g} equal shares. "
                    f"For {imbalance:g}%, write {imbalance / 100:g}."
                )
            if (graph.node_weights % 1).any() and math.ceil(share) > (1 + _IMBALANCE) * share:
                source.warnings.append(
                    f"An equal share of {share:.6g} was rounded up, so a group may weigh {max_size:.6g}. "
                    "Set max_size for a tighter limit."
                )
        return self.grouping(graph, source, options, groups=options.groups, max_size=max_size)

    def samples(self, rng: Generator) -> list[Grouping]:
        graphs = (Graph.of(*random_edges(rng, "planar", size)) for size in (8, 100))
        return [Grouping.on(graph, groups=2, max_size=0.6 * graph.size) for graph in graphs]
