"""Influence as maximum coverage of sampled reverse-reachable sets (Borgs, Brautbar, Chayes and Lucier, 2014).

A reverse-reachable set holds the nodes that would activate one random node, its root, in one random cascade. Seeds
meet it with a probability of their spread over the number of nodes. Each such set is an element of the coverage
instance, and the nodes in it are the sets that cover it.
"""

import math

import numpy as np

from greedyq.problems.influence.cascade import Arcs, Network
from greedyq.problems.kernels.arrays import Features, Indices, indices, wide
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.kernels.rng import RngState, next_state, seeded_state
from greedyq.problems.max_coverage.coverage import Coverage

# For each node of each set: to sample it, to index it, and to run lazy greedy on it.
SECONDS_PER_MEMBER = 4e-7
MAX_MEMBERS = 20_000_000  # the coverage instance then takes about a gigabyte
_MIN_SETS, _SETS_PER_NODE = 200_000, 20  # the larger of the two is enough


def sample(network: Network, members: int, seed: int, deadline: float) -> tuple[Coverage, int]:
    """Draw sets until they have about `members` nodes in all, or are enough. Also returns how many were drawn.

    Equal sets become one element of a higher value. Those that the given seeds meet are worth nothing.
    """
    size, rng, (offsets, _, probabilities) = network.size, np.random.default_rng(seed), network.incoming
    wanted = size if network.is_certain else size * max(_SETS_PER_NODE, math.ceil(_MIN_SETS / size))
    likeliest = np.zeros(size, np.float32)
    np.maximum.at(likeliest, np.arange(size).repeat(np.diff(offsets)), probabilities)
    roots, keys = indices(rng.permutation(size)), rng.integers(2**63, size=size)
    nodes, ends = np.empty(members + size, np.int32), np.zeros(min(wanted, members) + 1, np.int32)
    count = _draw(network.incoming, likeliest, roots, nodes, ends, seeded_state(seed), deadline)

    nodes, lengths = nodes[: ends[count]], np.diff(ends[: count + 1])
    # The sum of its nodes' random keys identifies a set, but for a chance that is far below the sampling error.
    _, firsts, repeats = np.unique(np.add.reduceat(keys.take(nodes), ends[:count]), True, return_counts=True)
    times = np.zeros(count)
    times[firsts] = repeats
    if len(network.given):
        times[np.logical_or.reduceat(np.isin(nodes, network.given), ends[:count])] = 0
    kept = times > 0
    elements = np.arange(kept.sum(), dtype=np.int32).repeat(lengths[kept])
    pairs = np.column_stack([nodes[kept.repeat(lengths)], elements])
    return Coverage(network.prices, network.capacity, network.unit, pairs, times[kept]), count


@inner
def _uniform(rng_state: RngState) -> float:
    """A number in (0, 1]."""
    rng_state[0] = next_state(rng_state[0])
    return (wide(rng_state[0] >> np.uint64(11)) + 1) * 2.0**-53


@kernel
def _draw(
    incoming: Arcs,
    likeliest: Features,
    roots: Indices,
    nodes: Indices,
    ends: Indices,
    rng_state: RngState,
    deadline: float,
) -> int:
    """Write set i to `nodes[ends[i]:ends[i + 1]]` until either array is full, and return the number of sets.

    The roots take turns. A node's arcs are not tried one by one: a geometric jump at the probability of its `likeliest`
    arc finds the next candidate, so a hub costs no more than the arcs that fire (Guo, Wang, Wei and Chen, 2020).
    """
    offsets, tails, probabilities = incoming
    size, count, filled = len(roots), 0, 0
    reached_in = np.full(size, -1, np.int32)
    while count + 1 < len(ends) and filled + size < len(nodes) and (count == 0 or count % 64 or now() < deadline):
        root, done = roots[count % size], filled
        nodes[filled], reached_in[root], filled = root, count, filled + 1
        while done < filled:
            node, done = nodes[done], done + 1
            if likeliest[node] == 0:
                continue
            position, rate = offsets[node] - 1.0, math.log1p(-np.float64(likeliest[node]))
            while True:
                position += 1 + np.floor(math.log(_uniform(rng_state)) / rate)
                if position >= offsets[node + 1]:
                    break
                arc = wide(position)
                if _uniform(rng_state) * likeliest[node] <= probabilities[arc] and reached_in[tails[arc]] != count:
                    nodes[filled], reached_in[tails[arc]], filled = tails[arc], count, filled + 1
        count += 1
        ends[count] = filled
    return count
