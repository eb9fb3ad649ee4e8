"""Simulated annealing on the nodes that a cover leaves out, and crossover between two covers."""

import numpy as np

from greedyq.problems.graph import Adjacency
from greedyq.problems.kernels.arrays import Flags, Reals, wide
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.kernels.rng import RngState, exponential, next_state
from greedyq.solvers.common.fixed_point import IntWeights

_RELUCTANCE = 0.1  # if every move of no gain were made, each sweep would only undo the one before


@kernel
def gains(adjacency: Adjacency, weight: Reals, cover: Flags) -> Reals:
    """What leaving out each node would save, once its neighbours are put back in."""
    gain = weight.copy()
    for node in np.flatnonzero(~cover):
        for other in adjacency.neighbors[adjacency.offsets[node] : adjacency.offsets[node + 1]]:
            gain[other] -= weight[node]
    return gain


@kernel
def anneal(
    adjacency: Adjacency,
    weight: Reals,
    cover: Flags,
    gain: Reals,
    rng_state: RngState,
    cursor: int,
    visits: int,
    temperature: float,
    final: float,
) -> tuple[int, int]:
    """Metropolis visits in node order from `cursor`. Returns the next node, and the steps taken.

    A move leaves a node out and puts its neighbours in, so `cover` is always one.
    """
    offsets, neighbors = adjacency.offsets.view(np.uint32), adjacency.neighbors.view(np.uint32)
    state, steps, left, fall = rng_state[0], visits, visits, (final - temperature) / visits
    one = np.uint32(1)
    while left:
        stop = min(len(cover), cursor + left)
        for node in range(np.uint32(cursor), np.uint32(stop)):
            state = next_state(state)
            if cover[node] * (gain[node] + temperature * (exponential(state) - _RELUCTANCE)) <= 0:
                continue
            cover[node] = False
            for arc in range(offsets[node], offsets[node + one]):
                other = neighbors[arc]
                gain[other] -= weight[node]
                if not cover[other]:
                    cover[other] = True
                    for onward in range(offsets[other], offsets[other + one]):
                        gain[neighbors[onward]] += weight[other]
            steps += 20 + 2 * wide(offsets[node + one] - offsets[node])
        temperature += fall * (stop - cursor)
        left, cursor = left - (stop - cursor), stop % len(cover)
    rng_state[0] = state
    return cursor, steps


@kernel
def cross(adjacency: Adjacency, weight: IntWeights, cover: Flags, other: Flags) -> bool:
    """On each connected cluster where two covers differ, take the other's nodes if they are lighter.

    `cover` stays one, and ends at least as light as both. Says whether it changed. O(arcs).
    """
    pending, cluster = cover != other, np.empty(len(cover), np.int32)
    changed = False
    for root in range(len(cover)):
        if not pending[root]:
            continue
        pending[root], cluster[0] = False, root
        done, count, saved = 0, 1, 0
        while done < count:
            node = cluster[done]
            done += 1
            saved += weight[node] if cover[node] else -weight[node]
            for beside in adjacency.neighbors[adjacency.offsets[node] : adjacency.offsets[node + 1]]:
                if pending[beside]:
                    pending[beside], cluster[count] = False, beside
                    count += 1
        if saved > 0:
            changed = True
            for node in cluster[:count]:
                cover[node] = other[node]
    return changed
