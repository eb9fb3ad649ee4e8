"""Proves a cover optimal where the reductions leave only small components.

The nodes outside a cover are a clique of the complement graph, so each component goes to clique's branch and bound.
"""

import math
from collections.abc import Iterator

import numpy as np

from greedyq.problems.answers import membership
from greedyq.problems.graph import Graph, components
from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.solvers.base import Effort, Proof, load
from greedyq.solvers.budget import Budget
from greedyq.solvers.vertex_cover.reductions import Reduction

_MAX_EDGES = 50_000
_MAX_COMPONENT_NODES = 400
_SETUP_WORK = 500  # for each component


class VertexCoverProof(Proof[Graph]):
    method = "reductions and branch and bound"

    @staticmethod
    def effort(graph: Graph) -> Effort | None:
        if graph.edge_count > _MAX_EDGES or not len((core := Reduction(graph, math.inf)).edges):
            return None
        component, count = components(len(core.weight), core.edges)
        sizes = np.bincount(component, minlength=count)
        if sizes.max() > _MAX_COMPONENT_NODES:
            return None
        degrees = 2 * np.bincount(component[core.edges[:, 0]], minlength=count) / sizes
        proof = _SETUP_WORK * count + _branching_work(sizes, degrees).sum()
        return Effort(search=2000 + 50 * len(core.weight) + graph.edge_count, proof=float(proof))

    def __init__(self, graph: Graph, start: Indices, seed: int, budget: Budget) -> None:
        self._budget = budget
        self._core = Reduction(graph, math.inf)
        self._cover = self._core.project(membership(graph.size, start))
        budget.work += graph.edge_count / 5

    def best(self) -> Indices:
        return indices(np.flatnonzero(self._core.lift(self._cover)))

    def steps(self) -> Iterator[bool]:
        core = self._core
        component, count = components(len(core.weight), core.edges)
        least = core.offset
        for number in range(count):
            nodes = np.flatnonzero(component == number)
            complement = _complement(core, nodes)
            branching = load("clique.branching:Branching")(complement, indices(np.flatnonzero(~self._cover[nodes])))
            before = self._budget.work + _SETUP_WORK
            for improved in branching.steps():
                self._budget.work = before + branching.work
                if improved:
                    self._cover[nodes] = ~membership(len(nodes), branching.best())
                yield improved
            least += int(core.weight[nodes].sum()) - math.floor(branching.exact_bound)
        self.bound = core.scale.real(least)


def _complement(core: Reduction, nodes: np.ndarray) -> Graph:
    """The complement graph of a component, with its weights rounded up to floats."""
    ends = np.searchsorted(nodes, core.edges[np.isin(core.edges[:, 0], nodes)])
    apart = ~np.tri(len(nodes), dtype=np.bool_)
    apart[ends.min(axis=1), ends.max(axis=1)] = False
    weights = core.weight[nodes].astype(float)
    weights = np.where(weights.astype(np.int64) < core.weight[nodes], np.nextafter(weights, np.inf), weights)
    return Graph.of(len(nodes), np.argwhere(apart), node_weights=weights)


def _branching_work(sizes: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """A fit to random graphs. The work grows exponentially with the number of nodes that can stay out of the cover."""
    left_out = sizes * np.log1p(degrees) / degrees
    return sizes * (1 + degrees) ** (left_out / 10)
