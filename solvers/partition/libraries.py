"""Recursive bisection by the Kernighan-Lin algorithm of NetworkX, and METIS."""

import math
from contextlib import suppress

import numpy as np

from greedyq.problems.common.grouping import Grouping
from greedyq.problems.errors import InfeasibleError
from greedyq.problems.kernels.arrays import Indices, Reals, indices
from greedyq.problems.libraries import imported, nx
from greedyq.solvers.base import Answer, SkippedError, SolverContext

# Pessimistic, for each edge and node, and for each halving. Neither library can be interrupted.
_KERNIGHAN_LIN_SECONDS = 5e-5
_METIS_SECONDS = 4e-7
_METIS_TOTAL = 2**30  # of the weights, since its integers may have 32 bits
_METIS_TRIES = 2  # of each method


def _groups(context: SolverContext[Grouping], seconds_per_item: float) -> int:
    """The number of groups to ask a library for. Raises SkippedError if it cannot take the instance."""
    instance = context.instance
    if instance.names or instance.weights.min(initial=0) < 0:
        raise SkippedError("it takes neither `fixed` nor negative weights")
    groups = min(instance.groups or 1, instance.size)
    items = (instance.edge_count + instance.size) * math.log2(groups + 1)
    context.require(seconds_per_item * items, "a graph of this size")
    return groups


def _best_feasible(context: SolverContext[Grouping], *divisions: Indices) -> Answer:
    for labels in sorted(divisions, key=context.instance.cut):
        with suppress(InfeasibleError):
            context.score(labels)
            return Answer(labels, settings={"seed": context.options.seed})
    raise SkippedError("its answer had a group that was too heavy")


def kernighan_lin(context: SolverContext[Grouping]) -> Answer:
    """It swaps nodes, so it balances their number and not their weight."""
    instance = context.instance
    groups = _groups(context, _KERNIGHAN_LIN_SECONDS)
    graph = nx.empty_graph(instance.size)
    graph.add_weighted_edges_from(zip(*instance.edges.T.tolist(), instance.weights.tolist(), strict=True))
    rng = np.random.default_rng(context.options.seed)
    labels = np.zeros(instance.size, np.int32)
    parts = [(list(graph), 0, groups)]  # each with the first of its groups, and their number
    while parts:
        nodes, first, count = parts.pop()
        labels[nodes] = first
        if count > 1:
            part = graph.subgraph(nodes).copy()
            order = [node for piece in _breadth_first(part, rng) for node in piece]
            split = len(nodes) * (count // 2) // count
            sides = nx.community.kernighan_lin_bisection(part, (set(order[:split]), set(order[split:])))
            smaller, larger = sorted(map(sorted, sides), key=len)
            parts += [(smaller, first, count // 2), (larger, first + count // 2, count - count // 2)]
    return _best_feasible(context, labels)


def _breadth_first(graph: "nx.Graph", rng: np.random.Generator) -> list[list[int]]:
    """Each component's nodes by their distance from a random one. That is a far better start than a random split."""
    roots = (int(rng.choice(sorted(component))) for component in nx.connected_components(graph))
    return [list(nx.single_source_shortest_path_length(graph, root)) for root in roots]


def metis(context: SolverContext[Grouping]) -> Answer:
    """Its k-way method is usually the better, but can fail badly on a small graph, where bisection does not."""
    instance = context.instance
    groups = _groups(context, 2 * _METIS_TRIES * _METIS_SECONDS)
    total = instance.node_weights.sum()
    if groups == 1 or not total or not instance.edge_count:
        raise SkippedError("there is nothing for it to divide")
    pymetis = imported("pymetis")
    offsets, neighbors, edge_ids = instance.adjacency
    adjacency = pymetis.CSRAdjacency(offsets.astype(np.int64), neighbors.astype(np.int64))
    weights = {"vweights": _whole(instance.node_weights), "eweights": _whole(instance.weights[edge_ids])}
    excess = min(instance.capacity * groups / total, groups) - 1

    def run(recursive: bool) -> Indices:
        halvings = math.ceil(math.log2(groups)) if recursive else 1  # each may add the whole imbalance
        thousandths = max(1, int(1000 * excess / halvings))
        options = pymetis.Options(seed=context.options.seed % 2**31, ufactor=thousandths, ncuts=_METIS_TRIES)
        return indices(pymetis.part_graph(groups, adjacency, **weights, options=options, recursive=recursive)[1])

    return _best_feasible(context, run(recursive=False), run(recursive=True))


def _whole(weights: Reals) -> np.ndarray:
    """Positive whole numbers in about the same proportions."""
    if (weights % 1).any() or weights.sum() > _METIS_TOTAL:
        weights = weights * (_METIS_TOTAL / weights.sum())
    return np.maximum(weights, 1).astype(np.int64)
