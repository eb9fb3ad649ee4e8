"""Belief propagation for the Ising model."""

import numpy as np

from greedyq.problems.common.belief_propagation import BETA, DAMPING, NOISE, REACTION, WARM_START, schedule
from greedyq.problems.graph import Adjacency
from greedyq.problems.kernels.arrays import Features, Indices, Reals
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.kernels.simd import SIMD_WIDTH, load, maximum, mean, sqrt, store

# The schedule for each feature version. A lane is (beta, reaction, damping, warm start). Beta is a node's inverse
# temperature times its scale, and the glassy phase begins near 1.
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
_NOISE = (0.3 * NOISE).astype(np.float32)  # the initial messages, as fractions of the edges' absolute weights
_READOUT_BETA = 4.0  # every lane's magnetizations are computed at this beta, whatever the lane's own


@kernel
def sweep(
    residual: Adjacency,
    reverse: Indices,
    weight: Reals,
    field: Reals,
    scale: Reals,
    messages: Features,
    settings: Features,
    sweeps: int,
) -> tuple[Reals, Features, Features]:
    """Run damped sweeps of the cavity equations, updating `messages` in place. O(sweeps * arcs).

    `messages` is [arcs, SIMD_WIDTH]. It holds the field that each neighbour exerts on a node, computed from the
    neighbour's magnetization with that node removed. x / sqrt(1 + x^2) is used in place of tanh(x).

    Returns each node's local field (`field` plus its incoming messages, averaged over the lanes), and the
    `magnetization` and `gain` that `compare_lanes` takes. A positive magnetization agrees with the local field's sign.
    """
    offsets, size = residual.offsets, len(field)
    damping, cavity_share = load(settings, DAMPING), 1.0 - load(settings, REACTION)
    first_pass = 0.0 if messages.any() else 1.0
    for node in range(size):
        noise = first_pass * load(_NOISE, node % len(_NOISE))
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            store(messages, arc, (load(messages, arc) + abs(weight[arc]) * noise) * load(settings, WARM_START))
    local_field, spin = np.empty(size), np.empty((size, SIMD_WIDTH), np.float32)
    for iteration in range(sweeps):
        for node in range(size):
            first, stop = np.uint32(offsets[node]), np.uint32(offsets[node + 1])
            total = damping * 0.0 + field[node]
            for arc in range(first, stop):
                total = total + load(messages, arc)
            temperature = scale[node] / load(settings, BETA)
            temperature_squared = maximum(temperature * temperature, 1e-36)
            for arc in range(first, stop):
                cavity = total - cavity_share * load(messages, arc)
                outgoing = (1.0 - damping) * weight[arc] * cavity / sqrt(temperature_squared + cavity * cavity)
                store(messages, reverse[arc], damping * load(messages, reverse[arc]) - outgoing)
            if iteration == sweeps - 1:
                local_field[node] = mean(total)
                store(spin, node, total / sqrt(maximum(total * total + (scale[node] / _READOUT_BETA) ** 2, 1e-36)))
    gain = np.empty_like(spin)
    for node in range(size):
        reward_field = damping * 0.0 + field[node]
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            reward_field = reward_field - 0.5 * weight[arc] * load(spin, residual.neighbors[arc])
        store(gain, node, reward_field * load(spin, node))
    for node in range(size):
        store(spin, node, load(spin, node) * (1.0 if local_field[node] >= 0 else -1.0))
    return local_field, spin, gain
