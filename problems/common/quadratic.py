"""What QUBO and the Ising model share. Both are a maximum cut of a graph with one more node, the *anchor*.

The variables that a solution lists are those on the other side from the anchor, which is the graph's last node.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.random import Generator

from greedyq.problems.answers import membership, toggled
from greedyq.problems.base import Layout, Moves, Problem, TimeEstimate
from greedyq.problems.common.drawing import of_graph
from greedyq.problems.common.edge_rules import summed_edges
from greedyq.problems.errors import InputError
from greedyq.problems.formats import wrong_problem
from greedyq.problems.generators import barabasi_albert
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Indices, Reals, exact_sum, indices, reals
from greedyq.problems.limits import Limits
from greedyq.problems.reduction import Fixed, Reduction
from greedyq.problems.source import Source

if TYPE_CHECKING:
    from greedyq.problems.common.schema import QuadraticOptions

# Time estimates. A quadratic term counts as one item, and a variable as three.
_SETUP_SECONDS_PER_ITEM = 6e-8
_PASS_SECONDS_PER_ITEM = 3e-6
_MEMORY_BOUND_ITEMS = 8_000_000  # beyond this, allocating memory makes each item take up to twice as long


@dataclass(frozen=True)
class QuadraticModel(Graph):
    """The energy is `offset`, plus a linear term for each of `node_weights` and a product for each of `weights`."""

    offset: float = 0.0


class QuadraticProblem(Problem[QuadraticModel]):
    """Minimize a `QuadraticModel`. A listed variable is 1, and any other is `low`."""

    low: ClassVar[float]
    target: ClassVar[str] = "max_cut"
    sense = "min"
    instance_type = QuadraticModel

    def build_instance(self, source: Source, options: "QuadraticOptions", limits: Limits) -> QuadraticModel:
        if source.edges is None:
            raise InputError(wrong_problem(self.name, self.formats, source.kind))
        size, edges, weights = len(source.labels), source.edges, source.weights
        if weights is None:
            weights = np.ones(len(edges))
            source.warnings += ["The edges have no weights, so each term's coefficient is 1."] * bool(len(edges))
        loops = edges[:, 0] == edges[:, 1]
        linear = reals(np.bincount(edges[loops, 0], weights[loops], size))
        if source.node_weights is not None:
            linear += source.node_weights
        offset = source.offset + (options.offset or 0.0)
        return QuadraticModel(*summed_edges(size, edges.compress(~loops, axis=0), weights[~loops]), linear, offset)

    def objective(self, instance: QuadraticModel, solution: Indices) -> float:
        state = self._state(instance, solution).astype(np.int8)
        tails, heads = instance.edges.T
        terms = np.concatenate([[instance.offset], instance.node_weights * state, instance.weights])
        terms[1 + instance.size :] *= state[tails] * state[heads]
        return exact_sum(terms)

    def moves(self, instance: QuadraticModel, solution: Indices) -> Moves:
        """Flip one variable."""
        state = self._state(instance, solution)
        pulls = instance.weights[:, None] * state[instance.edges[:, ::-1]]
        fields = instance.node_weights + np.bincount(instance.edges.ravel(), pulls.ravel(), instance.size)
        return Moves(fields * (1 + self.low - 2 * state), lambda variable: toggled(state == 1, [variable]))

    def _state(self, instance: QuadraticModel, solution: Indices) -> Reals:
        return np.where(membership(instance.size, solution), 1.0, self.low)

    @abstractmethod
    def reduce(self, instance: QuadraticModel, fixed: Fixed | None) -> Reduction:
        """Return the result of `as_cut`."""

    def as_cut(self, graph: Graph, fixed: Fixed | None, offset: float, slope: float, error: float) -> Reduction:
        """The reduction onto `graph` with an anchor. Each of its `node_weights` becomes an edge to the anchor."""
        size, tied = graph.size, np.flatnonzero(graph.node_weights)
        edges = np.concatenate([graph.edges, np.column_stack([tied, np.full(len(tied), size)])])
        cut = Graph.of(size + 1, edges, np.concatenate([graph.weights, graph.node_weights[tied]]))

        def lift(solution: Indices) -> Indices:
            side = membership(size + 1, solution)
            return indices(np.flatnonzero(side != side[size]))

        sides = fixed and Fixed(fixed.include, indices([*fixed.exclude, size]))
        return Reduction(self.target, cut, lift, offset=offset, slope=slope, error=error, fixed=sides)

    def samples(self, rng: Generator) -> list[QuadraticModel]:
        """A sparse model, and one with a penalty on the number of its listed variables."""
        edges = indices(barabasi_albert(rng, 40, 4))
        pairs = indices(np.column_stack(np.triu_indices(30, 1)))
        return [
            QuadraticModel(edges, rng.normal(size=len(edges)), rng.normal(size=40)),
            QuadraticModel(pairs, 100 + rng.normal(size=len(pairs)), rng.normal(size=30) - 950),
        ]

    def layout(self, instance: QuadraticModel) -> Layout | None:
        return of_graph(instance)

    def time_estimate(self, instance: QuadraticModel) -> TimeEstimate:
        items = instance.edge_count + 3 * instance.size
        setup = _SETUP_SECONDS_PER_ITEM * items * min(max(items / _MEMORY_BOUND_ITEMS, 1), 2)
        return TimeEstimate(setup, _PASS_SECONDS_PER_ITEM * items)

    def fallback(self, instance: QuadraticModel) -> Indices:
        return indices([])
