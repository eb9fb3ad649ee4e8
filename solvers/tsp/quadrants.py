"""Each point's nearest neighbours, and its nearest one in each of four directions.

The four link separate clusters about as well as a Delaunay triangulation does, in a fifth of the time.
"""

import numpy as np

from greedyq.problems.kernels.arrays import Indices, Reals, indices, reals, wide
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.tsp.candidates import MAX_BRUTE_FORCE_NODES, extent, jitter
from greedyq.problems.tsp.circuit import Circuit

_NEAREST = 5
_POINTS_PER_LEAF = 6  # a leaf box holds 1 to 2 times this many


def quadrant_edges(circuit: Circuit) -> Indices | None:
    """Edges between nodes numbered by `Circuit.rank`, some of them twice. None unless many cities lie on a surface."""
    cities, virtual = circuit.shifted_cities, circuit.size - circuit.real_node_count
    if (points := cities.positions()) is None or cities.table.shape[1] != 2 or cities.size <= MAX_BRUTE_FORCE_NODES:
        return None
    scale = extent(points)
    points = (points + scale * jitter(points))[circuit.order[virtual:]]  # the noise that the order was made with
    x, y = (points - points[0] if cities.planar else _stereographic(points)).T / scale
    # Turn the plane by 45 degrees, so that a row or a column of points lies inside a quadrant and not on its edge.
    neighbors = _neighbors(reals(np.column_stack([x + y, x - y])))
    tails, slots = np.nonzero(neighbors >= 0)
    edges = [np.column_stack([tails, neighbors[tails, slots]]) + virtual]
    if virtual:
        edges.append(np.column_stack([np.zeros(len(points)), 1 + np.arange(len(points))]))
    return indices(np.concatenate(edges))


def _stereographic(points: Reals) -> Reals:
    """Project points of the unit sphere onto a plane. That keeps angles, and so nearly keeps the nearest neighbours."""
    axes = np.linalg.svd(points.mean(axis=0)[None])[2]  # the first points towards the points' mean, or away from it
    height = points @ axes[0]
    return points @ axes[1:].T / (1 + 1e-9 + height * np.sign(height.sum()))[:, None]


@kernel
def _neighbors(points: Reals) -> Indices:
    """[points, 5 + 4]: the nearest points, and the nearest in each quadrant, or -1.

    It searches a binary tree of boxes around ranges of points, so near points must mostly be near in `points`.
    """
    size, leaves = len(points), 1
    while 2 * leaves * _POINTS_PER_LEAF <= size:
        leaves *= 2
    boxes = np.full((2 * leaves, 4), np.inf)  # the least x, y, -x and -y. Box b holds the boxes 2b and 2b + 1.
    for box in range(2 * leaves - 1, 0, -1):
        if box < leaves:
            for side in range(4):
                boxes[box, side] = min(boxes[2 * box, side], boxes[2 * box + 1, side])
            continue
        for point in range((box - leaves) * size // leaves, (box - leaves + 1) * size // leaves):
            for side in range(4):
                boxes[box, side] = min(boxes[box, side], points[point, side & 1] * (1 - (side & 2)))
    found, squared = np.full((size, _NEAREST + 4), -1, np.int32), np.empty(_NEAREST + 4)
    stack = np.empty(128, np.int32)
    for leaf in range(leaves):
        for point in range(leaf * size // leaves, (leaf + 1) * size // leaves):
            squared[:], above = np.inf, leaves + leaf
            _search(points, boxes, above, point, found[point], squared, stack)
            while above > 1:
                _search(points, boxes, above ^ 1, point, found[point], squared, stack)
                above >>= 1
    return found


@inner
def _search(points: Reals, boxes: Reals, root: int, point: int, found: Indices, squared: Reals, stack: Indices) -> None:
    """Update one point's neighbours, and their squared distances, with the points in the box `root`."""
    size, leaves, x, y = len(points), len(boxes) // 2, points[point, 0], points[point, 1]
    stack[0], height = root, 1
    while height:
        height -= 1
        box = np.uint32(stack[height])
        left, below, right, above = boxes[box, 0] - x, boxes[box, 1] - y, boxes[box, 2] + x, boxes[box, 3] + y
        reach = squared[_NEAREST - 1]
        for quadrant in range(4):
            overlaps = (left < 0 if quadrant & 1 else right <= 0) & (below < 0 if quadrant & 2 else above <= 0)
            reach = max(reach, squared[_NEAREST + quadrant] if overlaps else 0.0)
        if max(left, right, 0.0) ** 2 + max(below, above, 0.0) ** 2 >= reach:
            continue
        if box < leaves:
            nearer = 2 * wide(box) + (_gap(boxes, 2 * wide(box) + 1, x, y) < _gap(boxes, 2 * wide(box), x, y))
            stack[height], stack[height + 1], height = nearer ^ 1, nearer, height + 2
            continue
        for other in range(np.uint32((box - leaves) * size // leaves), np.uint32((box - leaves + 1) * size // leaves)):
            dx, dy = points[other, 0] - x, points[other, 1] - y
            distance, slot = dx * dx + dy * dy if other != point else np.inf, _NEAREST + (dx < 0) + 2 * (dy < 0)
            if distance < squared[slot]:
                found[slot], squared[slot] = other, distance
            slot = _NEAREST - 1
            if distance < squared[slot]:
                while slot and squared[slot - 1] > distance:
                    found[slot], squared[slot] = found[slot - 1], squared[slot - 1]
                    slot -= 1
                found[slot], squared[slot] = other, distance


@inner
def _gap(boxes: Reals, box: int, x: float, y: float) -> float:
    """The squared distance from a point to a box."""
    return max(boxes[box, 0] - x, boxes[box, 2] + x, 0.0) ** 2 + max(boxes[box, 1] - y, boxes[box, 3] + y, 0.0) ** 2
