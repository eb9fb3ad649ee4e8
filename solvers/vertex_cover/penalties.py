"""Dynamic local search for a large independent set in a small, dense graph (Pullan and Hoos, 2006; Pullan, 2006).

It grows a set greedily, swaps nodes until it is stuck, and starts again from one node. It prefers the nodes that have
been in the fewest recent sets. So it finds the sets that a search drawn to nodes of low degree overlooks.

Each node has one 16-bit key, and the node with the lowest key is added next. From the highest bits to the lowest, a key
holds the number of the node's neighbours in the set, its penalty, and noise that breaks ties.
"""

from typing import NamedTuple

import numpy as np

from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Flags, Indices, wide
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.kernels.rng import RngState, randint
from greedyq.problems.kernels.simd16 import LANES, Shorts, aligned_zeros, broadcast, if_negative, load, minimum, store

MAX_NODES = 1000  # it keeps the whole adjacency matrix
_PENALTY = 16
_NEIGHBOR = 16 * _PENALTY
_USED = 2 * _NEIGHBOR  # keeps a node from being added twice between restarts
_MAX_SET = 120  # with more neighbours in the set, a key would overflow
_PENALIZED_SHARE = 0.75  # penalties fade at the rate that leaves this fraction of the nodes with one
_NOISE_OFFSETS = 4096
_NOISE = np.random.default_rng(0).integers(_PENALTY, size=_NOISE_OFFSETS + MAX_NODES + LANES).astype(np.int16)


class Walk(NamedTuple):
    """The state of the search. Each row is padded to a multiple of sixteen nodes."""

    rows: Shorts  # [nodes + 1, padded]: `_NEIGHBOR` for each edge; the last row is empty
    penalties: Shorts  # [padded]
    counters: Indices  # [2]: the restarts between two fadings of the penalties, and those left until the next


def walk_on(graph: Graph) -> Walk:
    padded = -(-graph.size // LANES) * LANES
    rows, penalties = aligned_zeros((graph.size + 1) * padded).reshape(-1, padded), aligned_zeros(padded)
    rows[graph.edges, graph.edges[:, ::-1]] = _NEIGHBOR
    penalties[graph.size :] = _USED
    return Walk(rows, penalties, np.array([2, 2], np.int32))


@inner
def _update_keys(keys: Shorts, rows: Shorts, added: int, dropped: int, noise: Shorts, at: int, scratch: Shorts) -> int:
    """Count the neighbours of `added` and no longer those of `dropped`. Returns the node with the lowest key."""
    size, lowest, places = len(keys), broadcast(2**15 - 1), broadcast(0)
    for first in range(0, size, LANES):
        row = load(keys, first) - load(rows, dropped * size + first) + load(rows, added * size + first)
        store(keys, first, row)
        row = row + load(noise, at + first)
        places, lowest = if_negative(row - lowest, first, places), minimum(row, lowest)
    store(scratch, 0, lowest)
    store(scratch, LANES, places)
    packed = 2**31
    for lane in range(LANES):
        packed = min(packed, (wide(scratch[lane]) << 16) + scratch[LANES + lane] + lane)
    return packed & 0xFFFF


@inner
def _penalize(walk: Walk, members: Indices) -> None:
    (_, penalties, counters), size = walk, len(walk.rows) - 1
    for node in members:
        penalties[node] = min(penalties[node] + _PENALTY, _NEIGHBOR - _PENALTY)
    counters[1] -= 1
    if not counters[1]:
        penalized = 0
        for node in range(size):
            penalties[node] = max(penalties[node] - _PENALTY, 0)
            penalized += penalties[node] > 0
        counters[0] = counters[1] = max(1, counters[0] + (1 if penalized < _PENALIZED_SHARE * size else -1))


@kernel
def search(walk: Walk, rng_state: RngState, steps: int) -> Flags:
    """Add or swap about `steps` nodes, and return the cover that leaves out the largest set that was met."""
    size, keys, scratch = len(walk.rows) - 1, walk.penalties.copy(), np.empty(2 * LANES, np.int16)
    members, best, best_count = np.empty(_MAX_SET, np.int32), np.empty(_MAX_SET, np.int32), 0
    node = randint(rng_state, size)
    while steps > 0:
        for other in range(len(keys)):
            keys[other] = walk.penalties[other]
        count, swaps, added = 0, 0, node
        while keys[node] < _USED and swaps <= count < _MAX_SET:
            slot, dropped = count, size
            if keys[node] < _NEIGHBOR:
                count, swaps = count + 1, 0
            else:
                for place in range(count):
                    slot = place if walk.rows[node, np.uint32(members[place])] else slot
                dropped, swaps = wide(members[slot]), swaps + 1
            members[slot] = added = node
            keys[node] += _USED
            node = _update_keys(keys, walk.rows, added, dropped, _NOISE, randint(rng_state, _NOISE_OFFSETS), scratch)
            steps -= 1
        if count > best_count:
            best_count = count
            for place in range(count):
                best[place] = members[place]
        _penalize(walk, members[:count])
        node = added
    cover = np.ones(size, np.bool_)
    for place in range(best_count):
        cover[best[place]] = False
    return cover
