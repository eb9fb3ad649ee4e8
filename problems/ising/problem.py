"""The Ising model: minimize sum(h s) + sum(J s s) over spins that are -1 or +1."""

from typing import Any, ClassVar

import numpy as np

from greedyq.problems.common.quadratic import QuadraticModel, QuadraticProblem
from greedyq.problems.errors import quoted
from greedyq.problems.graph import Graph
from greedyq.problems.ising import FORMATS
from greedyq.problems.kernels.arrays import exact_sum
from greedyq.problems.libraries import sparse
from greedyq.problems.limits import Limits
from greedyq.problems.reduction import Fixed, Reduction, rounding_error
from greedyq.problems.source import Source


class Ising(QuadraticProblem):
    name = "ising"
    question = "Which spins should be +1, and which -1, to minimize the energy sum(h s) + sum(J s s)?"
    answer = "The spins at +1."
    low = -1
    ignores_isolated_nodes = True
    formats = FORMATS
    example: ClassVar = {
        "graph": {"nodes": ["a", "b", "c"], "node_weights": [-1, 0, 0.5], "edges": [["a", "b", 1], ["b", "c", -2]]}
    }

    def build_instance(self, source: Source, options: Any, limits: Limits) -> QuadraticModel:
        """Warn wherever another convention would read the same input as another model."""
        model, edges = super().build_instance(source, options, limits), source.edges
        assert edges is not None
        if (loops := edges[:, 0] == edges[:, 1]).any():
            at = quoted(source.label(edges[loops.argmax(), 0]))
            source.warnings.append(
                f"Terms of a spin with itself ({loops.sum():,}, such as {at}) were read as fields h."
            )
        listed = sparse.csr_array((np.ones(len(edges)), edges.T), (model.size,) * 2)
        if model.edge_count and not (listed != listed.T).nnz:
            source.warnings.append(
                "Every coupling is given in both directions, and both count. To count a pair once, give one triangle."
            )
        return model

    def reduce(self, instance: QuadraticModel, fixed: Fixed | None) -> Reduction:
        """The anchor is a spin at -1. A product of two spins is 1, less 2 if the edge between them is cut."""
        graph = Graph(instance.edges, instance.weights, -instance.node_weights)
        terms = np.concatenate([[instance.offset], graph.weights, graph.node_weights])
        return self.as_cut(graph, fixed, exact_sum(terms), -2, rounding_error(terms))
