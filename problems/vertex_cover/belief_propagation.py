"""Belief propagation for the hard-core model, between cliques.

Passing messages along single edges goes wrong on short cycles: it lets many nodes of one clique stay out. So each
clique of a partition is one variable, whose value is the member that stays out, if any. With cliques of one node
these are the usual cavity equations.
"""

import numpy as np

from greedyq.problems.common.belief_propagation import BETA, DAMPING, ECHO, MEMORY, NOISE, schedule
from greedyq.problems.graph import Adjacency
from greedyq.problems.kernels.arrays import Features, Indices, Reals
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.kernels.simd import SIMD_WIDTH, larger, load, mean, store
from greedyq.problems.vertex_cover.cliques import Wiring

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
    3: schedule(
        [
            (3, 0, 0.4, 0),
            (3, 0.05, 0.1, 1),
            (4, 0, 0.1, 1),
            (4, 0.01, 0.1, 1),
            (5, 0, 0.1, 1),
            (5, 0.03, 0.1, 1),
            (6, 0.01, 0.1, 1),
            (7, 0, 0.1, 1),
        ],
        (24, 8),
        (12, 4),
    ),
}
_NOISE = np.exp(NOISE).astype(np.float32)  # factors on the odds
_ROUNDING = 1 + 5e-7  # so that the difference of two equal sums is no more than 0


def fugacities(cost: Reals, settings: Features) -> Features:
    return np.exp(np.minimum(cost / cost.mean(), 5.0).astype(np.float32)[:, None] * settings[BETA])


@kernel
def sweep(
    rest: Adjacency,
    reverse: Indices,
    wiring: Wiring,
    fugacity: Features,
    covered: Features,
    settings: Features,
    sweeps: int,
) -> tuple[Features, Features]:
    """Damped sweeps of the cavity equations. O(sweeps * arcs).

    `covered` is for each arc the chance, in this node's absence, that its neighbours in that clique are all in the
    cover, or 0 at first. Returns each node's chances of being left out and of being taken, by lane.
    """
    _begin(rest.offsets, reverse, covered, settings)
    count = 0
    for arc in range(len(reverse)):  # the messages move up, in place
        if wiring.message[arc] == count:
            store(covered, count, load(covered, arc))
            count += 1
    starts = wiring.starts
    out, taken = np.empty_like(fugacity), np.empty_like(fugacity)
    scratch = np.empty((3, (starts[1:, 1] - starts[:-1, 1]).max(), SIMD_WIDTH), np.float32)
    cavity, blocked, total = scratch[0], scratch[1], scratch[2]
    for _ in range(sweeps):
        for clique in range(len(starts) - 1):
            _update(wiring, clique, fugacity, covered, settings, out, taken, cavity, blocked, total)
    for arc in range(len(reverse) - 1, -1, -1):
        message = wiring.message[arc]
        store(covered, arc, load(covered, message) if message >= 0 else load(taken, rest.neighbors[arc]))
    return out, taken


@inner
def _begin(offsets: Indices, reverse: Indices, covered: Features, settings: Features) -> None:
    memory = load(settings, MEMORY)
    kept = memory * (covered[0, 0] > 0)
    for node in range(len(offsets) - 1):
        noise = 1.0 + memory * (load(_NOISE, node % len(_NOISE)) - 1.0)
        fresh = (1.0 - kept) / (1.0 + noise * (2.0 / (1.0 + offsets[node + 1] - offsets[node])))
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            store(covered, reverse[arc], fresh + kept * load(covered, reverse[arc]))


@inner
def _update(
    wiring: Wiring,
    clique: int,
    fugacity: Features,
    covered: Features,
    settings: Features,
    out: Features,
    taken: Features,
    cavity: Features,
    blocked: Features,
    total: Features,
) -> None:
    """Send one clique's messages.

    For each neighbouring clique, `cavity` is the members' odds in its absence, `total` what that adds to their
    sum, and `blocked` the sum over those next to one target.
    """
    members, starts, inbox, _, senders, links, targets = wiring
    damping, echo = load(settings, DAMPING), load(settings, ECHO)
    first, stop, first_target = starts[clique, 0], starts[clique + 1, 0], starts[clique, 2]
    slots, whole, row = starts[clique + 1, 2] - first_target, 0.0 * echo + 1.0, 0
    for place in range(first, stop):
        node = np.uint32(members[place])
        odds = load(fugacity, node)
        for message in range(np.uint32(inbox[node]), np.uint32(inbox[node + 1])):
            odds = odds * load(covered, message)
        odds = larger(odds, 1e-30)
        store(out, node, odds)
        whole = whole + odds
    if stop - first == 1:
        for slot in range(slots):
            heard = echo + (1.0 - echo) * load(covered, inbox[node] + links[np.uint32(starts[clique, 1] + slot), 0])
            target = targets[np.uint32(first_target + slot), 0]
            store(covered, target, damping * load(covered, target) + (1.0 - damping) * heard / (heard + odds))
        store(out, node, odds / whole)
        store(taken, node, 1.0 / whole)
        return
    for slot in range(slots):
        store(blocked, slot, 0.0)
        store(total, slot, whole)
    for place in range(first, stop):
        node = np.uint32(members[place])
        odds = load(out, node)
        for message in range(np.uint32(inbox[node]), np.uint32(inbox[node + 1])):
            apart = odds / (echo + (1.0 - echo) * load(covered, message))
            store(cavity, row, apart)
            store(total, senders[message], load(total, senders[message]) + (apart - odds))
            row += 1
        store(out, node, odds / whole)
        store(taken, node, larger(whole - odds, 1.0) / whole)
    for link in range(np.uint32(starts[clique, 1]), np.uint32(starts[clique + 1, 1])):
        store(blocked, links[link, 1], load(blocked, links[link, 1]) + load(cavity, links[link, 0]))
    for slot in range(slots):
        target, of = targets[np.uint32(first_target + slot), 0], load(total, targets[np.uint32(first_target + slot), 1])
        free = larger(of - _ROUNDING * load(blocked, slot), 1.0)
        store(covered, target, damping * load(covered, target) + (1.0 - damping) * free / of)


@kernel
def conclude(
    rest: Adjacency, cost: Reals, covered: Features, out: Features, taken: Features
) -> tuple[Reals, Features, Features, Features]:
    """Each node's odds of being left out and each arc's `covered`, over all lanes. Then the `magnetization` and `gain`
    of `compare_lanes`.
    """
    odds, chance = np.empty(len(cost)), np.empty(len(covered), np.float32)
    magnetization, gain = np.empty_like(out), np.empty_like(out)
    for node in range(len(cost)):
        odds[node] = max(mean(load(out, node)), 1e-30) / mean(load(taken, node))
        worth = load(out, node) * 0.0 + cost[node]
        for arc in range(np.uint32(rest.offsets[node]), np.uint32(rest.offsets[node + 1])):
            other = np.uint32(rest.neighbors[arc])
            worth = worth - 0.5 * min(cost[node], cost[other]) * load(out, other)
            chance[arc] = mean(load(covered, arc))
        store(gain, node, 2.0 * worth * load(out, node))
        store(magnetization, node, 2.0 * load(out, node) - 1.0)
    return odds, chance, magnetization, gain
