"""Lays out the road network under a tour, so that a drawing can follow the tour's walk."""

from typing import NamedTuple

import numpy as np

from greedyq.problems.base import Problem
from greedyq.problems.common.drawing import MAX_PLACED_NODES, of_graph
from greedyq.problems.errors import InputError
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Indices, Reals, indices
from greedyq.problems.readers import columns
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.source import Labels, Source

_MAX_NODES_WITH_COORDINATES = 2000
_MAX_ROADS_PER_NODE = 4  # a denser graph is a table of costs, whose edges would hide the tour


class RoadMap(NamedTuple):
    points: Reals  # [stops + junctions, 2]
    edges: Indices  # [roads, 2], pairs of rows of `points`
    junctions: Labels


def road_map(problem: Problem, source: Source) -> RoadMap | None:
    """Place the whole network, or if it is too large, the roads between the stops. None if those are too many also.

    The nodes' own coordinates are used if the input has them.
    """
    network = source.whole or source
    if network.edges is None:
        return None
    known = _coordinates(problem, network)
    limit = MAX_PLACED_NODES if known is None else _MAX_NODES_WITH_COORDINATES
    kept = indices(np.arange(len(source.labels))) if source.kept is None else source.kept
    if len(kept) > limit:
        return None
    if len(network.labels) <= limit:
        kept = indices(np.concatenate([kept, np.setdiff1d(np.arange(len(network.labels)), kept)]))
    row = np.full(len(network.labels), -1)
    row[kept] = np.arange(len(kept))
    ends = np.sort(row[network.edges], axis=1)
    edges = indices(np.unique(ends[(ends[:, 0] >= 0) & (ends[:, 0] != ends[:, 1])], axis=0))
    if len(edges) > _MAX_ROADS_PER_NODE * len(kept):
        return None
    junctions = network.labels[kept[len(source.labels) :]]
    if known is not None:
        return RoadMap(known[kept], edges, junctions)
    layout = of_graph(Graph.of(len(kept), edges))
    return RoadMap(layout.points, edges, junctions) if layout else None


def _coordinates(problem: Problem, network: Source) -> Reals | None:
    """Each node's position [nodes, 2], from its attributes x and y, or longitude and latitude."""
    names = list(network.attributes)
    try:
        axes = {role: names[at] for role, at in columns.coordinates(names, ReadOptions(problem)).items()}
        roles = ("x", "y") if "x" in axes else ("longitude", "latitude")
        x, y = (network.attributes[axes[role]].astype(float) for role in roles)
    except (InputError, KeyError, ValueError):
        return None
    if not (np.isfinite(x).all() and np.isfinite(y).all()):
        return None
    # OSMnx names its degrees x and y. A street network spans less than a degree.
    in_degrees = "latitude" in axes or (np.ptp(y) < 1 < np.abs(y).max() <= 90)
    return np.column_stack([x * np.cos(np.radians(y.mean())) if in_degrees else x, y])
