"""The Louvain algorithm of NetworkX, and the Leiden algorithm of igraph."""

import random

import numpy as np

from greedyq.problems.common.grouping import Grouping
from greedyq.problems.communities.problem import connected, strengths
from greedyq.problems.kernels.arrays import indices
from greedyq.problems.kernels.clock import now
from greedyq.problems.libraries import imported, nx
from greedyq.solvers.base import Answer, SkippedError, SolverContext

# Pessimistic, for each edge and node. Neither library can be interrupted within a pass.
_LOUVAIN_SECONDS = 6e-5
_LEIDEN_SECONDS = 3e-6


def _require_plain(context: SolverContext[Grouping], seconds_per_item: float) -> None:
    instance = context.instance
    if instance.names or instance.groups or not instance.weights.any():
        raise SkippedError("it needs edges of some weight, and takes neither `fixed` nor `groups`")
    context.require(seconds_per_item * (instance.edge_count + instance.size), "a graph of this size")


def louvain(context: SolverContext[Grouping]) -> Answer:
    instance = context.instance
    seed = context.options.seed
    _require_plain(context, _LOUVAIN_SECONDS)
    graph = nx.empty_graph(instance.size)
    graph.add_weighted_edges_from(zip(*instance.edges.T.tolist(), instance.weights.tolist(), strict=True))
    labels = np.empty(instance.size, np.int32)
    for number, members in enumerate(
        nx.community.louvain_communities(graph, resolution=instance.resolution, seed=seed)
    ):
        labels[list(members)] = number
    return Answer(connected(instance, labels), settings={"seed": seed})


def leiden(context: SolverContext[Grouping]) -> Answer:
    """Make passes until one gains nothing."""
    instance = context.instance
    seed = context.options.seed
    _require_plain(context, _LEIDEN_SECONDS)
    igraph = imported("igraph")
    graph = igraph.Graph(instance.size, instance.edges.tolist())
    settings = {
        "weights": instance.weights.tolist(),
        "node_weights": strengths(instance).tolist(),
        "resolution": instance.resolution / (2 * instance.weights.sum()),
        "n_iterations": 1,
    }
    labels = instance.units
    modularity = context.score(labels)
    igraph.set_random_number_generator(random.Random(seed))
    try:
        while True:
            began = now()
            membership = graph.community_leiden(initial_membership=labels.tolist(), **settings).membership
            found = connected(instance, indices(membership))
            if (value := context.score(found)) <= modularity:
                return Answer(labels, settings={"seed": seed})
            labels = found
            modularity = value
            if now() - began > context.remaining or context.callback.stopped():
                return Answer(labels, cut_short=True, settings={"seed": seed})
    finally:
        igraph.set_random_number_generator(random)
