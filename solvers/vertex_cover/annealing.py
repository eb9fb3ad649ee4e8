"""Simulated annealing on the nodes that a cover leaves out, and crossover between two covers."""

import numpy as np

from greedyq.problems.graph import Adjacency
from greedyq.problems.kernels.arrays import Flags, Reals, wide
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.kernels.rng import RngState, exponential, next_state
from greedyq.solvers.common.fixed_point import IntWeights

# Subtracted from each move's gain, in units of the temperature. If every zero-gain move were accepted, each sweep would
# only undo the previous one.
_MOVE_PENALTY = 0.1


@kernel
def gains(adjacency: Adjacency, weight: Reals, cover: Flags) -> Reals:
    """Return the weight saved by leaving each node out: its own, minus that of its neighbours outside the cover."""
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
    final_temperature: float,
) -> tuple[int, int]:
    """Make `visits` Metropolis updates in node order from `cursor`. Returns the next cursor and the steps taken.

    A move removes a node from the cover and adds its neighbours, so `cover` stays valid. `gain` is kept equal to
    `gains` of the current cover. The temperature falls linearly to `final_temperature`, and is updated after each
    sweep.
    """
    offsets, neighbors = adjacency.offsets.view(np.uint32), adjacency.neighbors.view(np.uint32)
    state, steps, remaining, slope = rng_state[0], visits, visits, (final_temperature - temperature) / visits
    one = np.uint32(1)
    while remaining:
        stop = min(len(cover), cursor + remaining)
        for node in range(np.uint32(cursor), np.uint32(stop)):
            state = next_state(state)
            if cover[node] * (gain[node] + temperature * (exponential(state) - _MOVE_PENALTY)) <= 0:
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
        temperature += slope * (stop - cursor)
        remaining, cursor = remaining - (stop - cursor), stop % len(cover)
    rng_state[0] = state
    return cursor, steps


@kernel
def crossover(adjacency: Adjacency, weight: IntWeights, cover: Flags, other: Flags) -> bool:
    """Improve `cover` in place with clusters from the cover `other`. Returns whether it changed. O(arcs).

    On each connected cluster where the two covers differ, it copies `other` if that is lighter there. `cover` stays
    valid, and ends at least as light as both covers.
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
            for neighbor in adjacency.neighbors[adjacency.offsets[node] : adjacency.offsets[node + 1]]:
                if pending[neighbor]:
                    pending[neighbor], cluster[count] = False, neighbor
                    count += 1
        if saved > 0:
            changed = True
            for node in cluster[:count]:
                cover[node] = other[node]
    return changed
