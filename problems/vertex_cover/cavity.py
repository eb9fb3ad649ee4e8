"""Belief propagation for the hard-core model."""

import numpy as np

from greedyq.problems.arrays import Features, Indices, Reals, kernel
from greedyq.problems.beliefs import COLDNESS, DAMPING, ECHO, JOLTS, MEMORY, schedule
from greedyq.problems.graph import Adjacency
from greedyq.problems.lanes import LANES, larger, load, mean, store

# By feature version. Coldness is the log-odds of leaving out a lone node of mean weight.
SCHEDULES = {
    1: schedule([(3, 0, 0.4, 0)], (8, 8), (8, 8)),
    2: schedule(
        [
            (3, 0, 0.4, 0),
            (3, 0.1, 0.1, 1),
            (4, 0, 0.1, 1),
            (4, 0.03, 0.1, 1),
            (5, 0.01, 0.1, 1),
            (5, 0.06, 0.1, 1),
            (6, 0.02, 0.1, 1),
            (7, 0, 0.1, 1),
        ],
        (24, 8),
        (12, 4),
    ),
}
_JOLTS = np.exp(JOLTS).astype(np.float32)  # factors on the odds


def fugacities(cost: Reals, settings: Features) -> Features:
    return np.exp(np.minimum(cost / cost.mean(), 5.0).astype(np.float32)[:, None] * settings[COLDNESS])


@kernel
def sweep(
    rest: Adjacency,
    reverse: Indices,
    cost: Reals,
    fugacity: Features,
    covered: Features,
    settings: Features,
    sweeps: int,
) -> tuple[Reals, Features, Features, Features]:
    """Damped sweeps of the cavity equations. O(sweeps * arcs).

    `covered` is for each arc the chance that the neighbour is in the cover in this node's absence, or 0 at first.
    Returns each node's odds of being left out and that chance, both over all the lanes, and the `leaning` and
    `gain` of `compare_lanes`.
    """
    offsets, size = rest.offsets, len(cost)
    damping, echo, memory = load(settings, DAMPING), load(settings, ECHO), load(settings, MEMORY)
    kept = memory * (covered[0, 0] > 0)
    for node in range(size):
        jolt = 1.0 + memory * (load(_JOLTS, node % len(_JOLTS)) - 1.0)
        fresh = (1.0 - kept) / (1.0 + jolt * (2.0 / (1.0 + offsets[node + 1] - offsets[node])))
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            store(covered, reverse[arc], fresh + kept * load(covered, reverse[arc]))
    odds, out = np.empty(size), np.empty((size, LANES), np.float32)
    for turn in range(sweeps):
        for node in range(size):
            first, stop = np.uint32(offsets[node]), np.uint32(offsets[node + 1])
            product = load(fugacity, node)
            for arc in range(first, stop):
                product = product * load(covered, arc)
            product = larger(product, 1e-30)
            for arc in range(first, stop):
                heard = echo + (1.0 - echo) * load(covered, arc)
                told = (1.0 - damping) * heard / (heard + product)
                store(covered, reverse[arc], damping * load(covered, reverse[arc]) + told)
            if turn == sweeps - 1:
                store(out, node, product / (1.0 + product))
                odds[node] = mean(load(out, node)) / mean(1.0 / (1.0 + product))
    gain, chance = np.empty_like(out), np.empty(len(reverse), np.float32)
    for node in range(size):
        worth = damping * 0.0 + cost[node]
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            other = np.uint32(rest.neighbors[arc])
            worth = worth - 0.5 * min(cost[node], cost[other]) * load(out, other)
            chance[arc] = mean(load(covered, arc))
        store(gain, node, 2.0 * worth * load(out, node))
    for node in range(size):
        store(out, node, 2.0 * load(out, node) - 1.0)
    return odds, chance, out, gain
