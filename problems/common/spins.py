"""A quadratic objective over two-valued variables (an Ising model), laid out for sweeps that visit every node."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from greedyq.problems.graph import Adjacency
from greedyq.problems.kernels.arrays import Features, Indices, Reals, Unsigned, indices
from greedyq.problems.kernels.jit import kernel

_MAX_SAMPLED_NODES = 2000  # statistics of the whole graph are estimated from about this many nodes or arcs
_BALLS, _BALL_NODES = 6, 200
_MAX_MESH_EXPANSION = 0.47  # it is about 0.2 on a square grid, 0.44 on a cubic one, and over 0.5 on a random graph
_ANCHOR_BIAS = 50  # relative to the node's scale, so that its field is the largest there is under any gain
_SMALLEST_SCALE = 1e-18  # relative to the largest weight; the square of anything smaller is zero in 32 bits


@dataclass(frozen=True)
class SpinSystem:
    """Maximize `sum(biases[i] x[i]) + sum(couplings[i, j] x[i] x[j])`, where the second sum counts each edge once.

    The nodes are renumbered by a graph colouring. Nodes of one colour share no edge, so updating them all at once is
    the same as updating them in turn. Within a colour they are sorted by degree, which lets the processor predict the
    length of each loop over neighbours.
    """

    binary: bool  # whether x is 0 or 1; otherwise it is -1 or 1
    position: Indices  # [nodes]: the new number of each node of the graph
    colors: Indices  # [colours + 1]: colour c has the nodes colors[c]:colors[c + 1]
    offsets: Unsigned  # [nodes + 1], as in `Adjacency`
    neighbors: Unsigned  # [arcs]
    couplings: Features  # [arcs]
    biases: Features  # [nodes]
    scales: Features  # [nodes]: the typical size of the node's local field, which is never zero
    weight_spread: float  # the standard deviation of the weights' magnitudes over their mean, and at most 1

    @property
    def size(self) -> int:
        return len(self.position)

    @property
    def density(self) -> float:
        """About what fraction of all pairs of nodes are edges."""
        return len(self.neighbors) / self.size**2

    @cached_property
    def log_degrees(self) -> Features:
        return np.log(np.maximum(np.diff(self.offsets), 1), dtype=np.float32)

    @cached_property
    def mean_log_degree(self) -> float:
        return self.typical(self.log_degrees)

    @cached_property
    def is_mesh(self) -> bool:
        """Whether the graph is like a grid, in that a region has few nodes on its boundary."""
        return _expansion(self.offsets, self.neighbors) < _MAX_MESH_EXPANSION

    def typical(self, values: Features) -> float:
        """Estimate the mean of `values` [nodes] over the nodes that have neighbours."""
        nodes = np.arange(0, self.size, self.size // _MAX_SAMPLED_NODES + 1)
        connected = nodes[self.offsets[nodes + 1] > self.offsets[nodes]]
        return float(values[connected if len(connected) else nodes].mean())


@dataclass(frozen=True)
class PottsSystem(SpinSystem):
    """Each node is in one of several states. Maximize the sum of the couplings of the edges within a state."""

    states: int
    pins: Indices  # [nodes]: the state that a node must keep, or -1

    @cached_property
    def log_degrees(self) -> Features:
        """The degrees are for each other state, since a node with more states is as free as one with fewer edges."""
        return np.log(np.maximum(np.diff(self.offsets), 1) / (self.states - 1), dtype=np.float32)


def potts_system(adjacency: Adjacency, weights: Reals, states: int, pinned: int = 0) -> PottsSystem:
    """The system whose best states are the groups of a maximum cut. Each node below `pinned` keeps its own number."""
    cut = cut_system(adjacency, weights)
    pins = np.full(cut.size, -1, np.int32)
    pins[cut.position[:pinned]] = np.arange(pinned)
    scaled = replace(cut, scales=cut.scales * np.float32((2 / states) ** 0.5))
    return PottsSystem(**vars(scaled), states=states, pins=pins)


def cut_system(adjacency: Adjacency, weights: Reals) -> SpinSystem:
    """The system whose best spins are the sides of a maximum cut. Some edge must have a weight other than zero."""
    position, colors, offsets, neighbors, arcs = _renumbered(adjacency)
    couplings = (weights / -np.abs(weights).max()).astype(np.float32)[arcs]
    scales = np.maximum(_norms(offsets, couplings), np.float32(_SMALLEST_SCALE))
    biases = np.zeros(len(position), np.float32)
    return SpinSystem(False, position, colors, offsets, neighbors, couplings, biases, scales, _spread(couplings))


def anchored(cut: SpinSystem) -> SpinSystem:
    """Hold the node with the largest field at 1, which costs a cut nothing. Its couplings become the others' biases.

    A QUBO's linear terms are such a node. If it were updated together with the others, they would swing against it.
    """
    anchor = int(cut.scales.argmax())
    arcs = slice(cut.offsets[anchor], cut.offsets[anchor + 1])
    biases = np.bincount(cut.neighbors[arcs], cut.couplings[arcs], cut.size).astype(np.float32)
    biases[anchor] = _ANCHOR_BIAS * cut.scales[anchor]
    couplings = cut.couplings * (cut.neighbors != anchor)
    couplings[arcs] = 0
    return replace(cut, couplings=couplings, biases=biases)


def independent_set_system(adjacency: Adjacency, node_weights: Reals) -> SpinSystem:
    """The system whose best value is the weight of a heaviest independent set, which is the nodes at 1.

    An edge with both ends at 1 costs the weight of its lighter end, so dropping that end never lowers the value.
    """
    position, colors, offsets, neighbors, _ = _renumbered(adjacency)
    biases = np.empty(len(position), np.float32)
    biases[position] = np.maximum(node_weights / node_weights.max(), _SMALLEST_SCALE)
    couplings = _penalties(offsets, neighbors, biases)
    return SpinSystem(True, position, colors, offsets, neighbors, couplings, biases, biases, _spread(biases))


def _spread(weights: Features) -> float:
    sample = np.abs(weights[:: len(weights) // _MAX_SAMPLED_NODES + 1], dtype=np.float64)
    return min(float(sample.std() / max(sample.mean(), _SMALLEST_SCALE)), 1.0)


def _renumbered(adjacency: Adjacency) -> tuple[Indices, Indices, Unsigned, Unsigned, Indices]:
    """Return `position`, `colors`, `offsets` and `neighbors` of a `SpinSystem`, and the edge id of each arc."""
    color = _greedy_coloring(adjacency)
    by_degree = _counting_sort(indices(np.arange(len(color))), np.diff(adjacency.offsets))[0]
    order, colors = _counting_sort(by_degree, color)
    position, offsets, neighbors, edge_ids = _permuted(adjacency, order)
    return position, colors, offsets, neighbors, edge_ids


@kernel
def _greedy_coloring(adjacency: Adjacency) -> Indices:
    """Give each node in turn the lowest colour that none of its neighbours has. O(nodes + arcs)."""
    offsets, neighbors = adjacency.offsets.view(np.uint32), adjacency.neighbors.view(np.uint32)
    size = len(offsets) - 1
    color, seen_from = np.zeros(size, np.uint32), np.full(size + 2, -1, np.int32)  # colour 0 means none yet
    for node in range(size):
        for arc in range(offsets[node], offsets[node + 1]):
            seen_from[color[neighbors[arc]]] = node
        lowest = 1
        while seen_from[lowest] == node:
            lowest += 1
        color[node] = lowest
    return color.view(np.int32) - np.int32(1)


@kernel
def _counting_sort(nodes: Indices, keys: Indices) -> tuple[Indices, Indices]:
    """Sort the nodes by `keys[node]`, keeping ties in order. Also returns where each key's nodes begin."""
    starts = np.zeros(keys.max() + 2, np.int32)
    for key in keys:
        starts[key + 1] += 1
    starts = np.cumsum(starts).astype(np.int32)
    cursor, result = starts.copy(), np.empty_like(nodes)
    for node in nodes:
        result[cursor[keys[node]]] = node
        cursor[keys[node]] += 1
    return result, starts


@kernel
def _permuted(adjacency: Adjacency, order: Indices) -> tuple[Indices, Unsigned, Unsigned, Indices]:
    old_offsets, old_neighbors = adjacency.offsets.view(np.uint32), adjacency.neighbors.view(np.uint32)
    position, offsets = np.empty_like(order), np.zeros(len(order) + 1, np.uint32)
    for new, node in enumerate(order):
        position[node], offsets[new + 1] = new, offsets[new] + old_offsets[node + 1] - old_offsets[node]
    neighbors, edge_ids = np.empty_like(old_neighbors), np.empty_like(adjacency.edge_ids)
    for node in range(len(order)):
        target = np.uint64(offsets[position[node]])
        for arc in range(old_offsets[node], old_offsets[node + 1]):
            neighbors[target], edge_ids[target] = position[old_neighbors[arc]], adjacency.edge_ids[arc]
            target += np.uint64(1)
    return position, offsets, neighbors, edge_ids


@kernel
def _expansion(offsets: Unsigned, neighbors: Unsigned) -> float:
    """Grow a few balls by breadth-first search, and return the mean fraction of their nodes in the outer layer."""
    size = len(offsets) - 1
    ball_of, queue, total = np.zeros(size, np.uint8), np.empty(size, np.uint32), 0.0
    for ball in range(1, _BALLS + 1):
        queue[0] = center = ball * size // (_BALLS + 1)
        ball_of[center], inside, count = ball, 0, 1
        while inside < count < min(_BALL_NODES, size // 3):
            surface, inside = queue[inside:count], count
            for node in surface:
                for neighbor in neighbors[offsets[node] : offsets[node + 1]]:
                    if ball_of[neighbor] != ball:
                        ball_of[neighbor], queue[count] = ball, neighbor
                        count += 1
        total += 1 - inside / count
    return total / _BALLS


@kernel
def _norms(offsets: Unsigned, couplings: Features) -> Features:
    squares = np.zeros(len(offsets) - 1, np.float32)
    for node in range(len(squares)):
        total = np.float32(0)
        for arc in range(offsets[node], offsets[node + 1]):
            total += couplings[arc] * couplings[arc]
        squares[node] = total
    return np.sqrt(squares)


@kernel
def _penalties(offsets: Unsigned, neighbors: Unsigned, weights: Features) -> Features:
    couplings = np.empty(len(neighbors), np.float32)
    for node in range(len(weights)):
        for arc in range(offsets[node], offsets[node + 1]):
            couplings[arc] = -min(weights[node], weights[neighbors[arc]])
    return couplings
