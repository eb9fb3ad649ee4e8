"""A QUBO as a sparse matrix, and squared linear expressions that can be taken out of it."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Reals

_ROUNDING = 1e-14  # relative to the largest penalty; what is left of a coupling below this is rounding error


class Penalties(NamedTuple):
    """Constraint c adds `weights[c] * (coefficients[c] @ x - targets[c]) ** 2` to the energy."""

    coefficients: csr_array  # [constraints, variables]
    targets: Reals
    weights: Reals


class Terms(NamedTuple):
    """The energy is `linear @ x + x @ couplings @ x / 2`, where each x is 0 or 1."""

    linear: Reals
    couplings: csr_array  # symmetric, with an empty diagonal

    @classmethod
    def of_cut(cls, graph: Graph, anchor_value: bool) -> "Terms":
        """The terms of the negated cut. The anchor, which is the last node, has no term and is held at this value."""
        offsets, neighbors, edge_ids = graph.adjacency
        couplings = csr_array((graph.weights[edge_ids], neighbors.copy(), offsets.copy()), (graph.size, graph.size))
        others = np.ones(graph.size)
        others[-1] = -1 if anchor_value else 1
        linear = -(couplings @ others)[:-1]
        couplings.resize((graph.size - 1, graph.size - 1))
        couplings.data *= 2
        return cls(linear, couplings)

    @property
    def strength(self) -> float:
        """The sum of the squared couplings."""
        return float(np.einsum("i,i", self.couplings.data, self.couplings.data))

    def without(self, penalties: Penalties) -> "Terms":
        """What is left of the energy, up to a constant, once the penalties are subtracted."""
        coefficients, targets, weights = penalties
        products = csr_array(coefficients.T) @ (diags_array(2 * weights) @ coefficients)
        squares = products.diagonal()
        linear = self.linear - squares / 2 + coefficients.T @ (2 * weights * targets)
        couplings = csr_array(self.couplings + diags_array(squares, format="csr") - products)
        couplings.data[np.abs(couplings.data) <= _ROUNDING * squares.max(initial=0)] = 0
        couplings.eliminate_zeros()
        return Terms(linear, couplings)
