"""Belief propagation for the Ising model."""

import numpy as np

from greedyq.problems.common.belief_propagation import BETA, DAMPING, ECHO, MEMORY, NOISE, schedule
from greedyq.problems.graph import Adjacency
from greedyq.problems.kernels.arrays import Features, Indices, Reals
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.kernels.simd import SIMD_WIDTH, larger, load, mean, root, store

# By feature version. Coldness is a node's inverse temperature times its scale; the glassy phase begins near 1.
SCHEDULES = {
    1: schedule([(1.5, 0, 0.3, 0)], (8, 8), (8, 8)),
    2: schedule(
        [
            (1.5, 0, 0.3, 0),
            (1.25, 0, 0.3, 1),
            (2, 0.1, 0.3, 1),
            (2, 0.25, 0.3, 1),
            (2.5, 0.15, 0.3, 1),
            (3, 0.1, 0.3, 1),
            (3, 0.25, 0.3, 1),
            (4, 0.2, 0.3, 1),
        ],
        (60, 8),
        (16, 5),
    ),
}
_NOISE = (0.3 * NOISE).astype(np.float32)  # shares of the weights
_SHARPNESS = 4.0  # the coldness at which all the lanes' beliefs are read


@kernel
def sweep(
    rest: Adjacency,
    reverse: Indices,
    weight: Reals,
    field: Reals,
    scale: Reals,
    influence: Features,
    settings: Features,
    sweeps: int,
) -> tuple[Reals, Features, Features]:
    """Damped sweeps of the cavity equations. O(sweeps * arcs).

    `influence` is on a node, of the neighbour's leaning in that node's absence. Returns each node's field plus
    those influences, as a mean of the lanes, and the `magnetization` and `gain` of `compare_lanes`.
    """
    offsets, size = rest.offsets, len(field)
    damping, cavity_share = load(settings, DAMPING), 1.0 - load(settings, ECHO)
    fresh = 0.0 if influence.any() else 1.0
    for node in range(size):
        noise = fresh * load(_NOISE, node % len(_NOISE))
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            store(influence, arc, (load(influence, arc) + abs(weight[arc]) * noise) * load(settings, MEMORY))
    felt, spin = np.empty(size), np.empty((size, SIMD_WIDTH), np.float32)
    for turn in range(sweeps):
        for node in range(size):
            first, stop = np.uint32(offsets[node]), np.uint32(offsets[node + 1])
            total = damping * 0.0 + field[node]
            for arc in range(first, stop):
                total = total + load(influence, arc)
            warmth = scale[node] / load(settings, BETA)
            softness = larger(warmth * warmth, 1e-36)
            for arc in range(first, stop):
                cavity = total - cavity_share * load(influence, arc)
                push = (1.0 - damping) * weight[arc] * cavity / root(softness + cavity * cavity)
                store(influence, reverse[arc], damping * load(influence, reverse[arc]) - push)
            if turn == sweeps - 1:
                felt[node] = mean(total)
                store(spin, node, total / root(larger(total * total + (scale[node] / _SHARPNESS) ** 2, 1e-36)))
    gain = np.empty_like(spin)
    for node in range(size):
        pull = damping * 0.0 + field[node]
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            pull = pull - 0.5 * weight[arc] * load(spin, rest.neighbors[arc])
        store(gain, node, pull * load(spin, node))
    for node in range(size):
        store(spin, node, load(spin, node) * (1.0 if felt[node] >= 0 else -1.0))
    return felt, spin, gain
