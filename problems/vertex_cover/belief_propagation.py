"""Belief propagation between cliques for the hard-core model, whose occupied nodes are those left out of the cover.

Passing messages along single edges is inaccurate on short cycles: it lets many nodes of one clique stay out of the
cover. So the nodes are partitioned into cliques, and each clique is one variable, whose value is the member that stays
out, if any. With cliques of one node these are the usual cavity equations.
"""

import numpy as np

from greedyq.problems.common.belief_propagation import BETA, DAMPING, NOISE, REACTION, WARM_START, schedule
from greedyq.problems.graph import Adjacency
from greedyq.problems.kernels.arrays import Features, Indices, Reals
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.kernels.simd import SIMD_WIDTH, load, maximum, mean, store
from greedyq.problems.vertex_cover.cliques import Wiring

# The schedule for each feature version. A lane is (beta, reaction, damping, warm start). Beta is the log-odds of
# leaving out an isolated node of mean weight.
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
_NOISE = np.exp(NOISE).astype(np.float32)  # multiplies each node's initial odds of being left out
_ROUNDING = 1 + 5e-7  # keeps the difference of two equal sums from being positive after float32 rounding


def fugacities(weight: Reals, settings: Features) -> Features:
    """Return exp(beta * weight / mean weight) as [nodes, SIMD_WIDTH], with the ratio of weights capped at 5."""
    return np.exp(np.minimum(weight / (weight.sum() / len(weight)), 5.0).astype(np.float32)[:, None] * settings[BETA])


@kernel
def sweep(
    residual: Adjacency,
    reverse: Indices,
    wiring: Wiring,
    fugacity: Features,
    covered: Features,
    settings: Features,
    sweeps: int,
) -> tuple[Features, Features]:
    """Run damped sweeps of the cavity equations, updating the messages in `covered` in place. O(sweeps * arcs).

    `covered` is [arcs, SIMD_WIDTH], and 0 before the first pass. For an arc from a node into another clique, it is the
    probability, with that node removed, that all the node's neighbours in that clique are in the cover. For an arc
    inside a clique, it ends as the probability that the neighbour is in the cover.

    Returns each node's probabilities of being left out and of being taken, each as [nodes, SIMD_WIDTH].
    """
    _initialize_messages(residual.offsets, reverse, covered, settings)
    count = 0
    for arc in range(len(reverse)):  # compact in place, from a row for each arc to a row for each message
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
    for arc in range(len(reverse) - 1, -1, -1):  # expand again to a row for each arc
        message = wiring.message[arc]
        store(covered, arc, load(covered, message) if message >= 0 else load(taken, residual.neighbors[arc]))
    return out, taken


@inner
def _initialize_messages(offsets: Indices, reverse: Indices, covered: Features, settings: Features) -> None:
    """Set each message from its sender's degree, except in lanes that keep the previous pass's messages. O(arcs)."""
    warm_start = load(settings, WARM_START)
    kept = warm_start * (covered[0, 0] > 0)
    for node in range(len(offsets) - 1):
        noise = 1.0 + warm_start * (load(_NOISE, node % len(_NOISE)) - 1.0)
        initial = (1.0 - kept) / (1.0 + noise * (2.0 / (1.0 + offsets[node + 1] - offsets[node])))
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            store(covered, reverse[arc], initial + kept * load(covered, reverse[arc]))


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
    """Update one clique's outgoing messages, and its members' probabilities in `out` and `taken`.

    The last three arrays are scratch space. `cavity` has a row for each incoming message: the receiving member's odds
    of being left out, without that message. `total` is the clique's normalizer (1 plus its members' odds) without the
    messages from one neighbouring clique. `blocked` is the sum of `cavity` over the members adjacent to one target.
    `total` and `blocked` are indexed by slot: see `Wiring`.
    """
    members, starts, inbox, _, senders, links, targets = wiring
    damping, echo = load(settings, DAMPING), load(settings, REACTION)
    first, stop, first_target = starts[clique, 0], starts[clique + 1, 0], starts[clique, 2]
    slots, normalizer, row = starts[clique + 1, 2] - first_target, 0.0 * echo + 1.0, 0
    for position in range(first, stop):
        node = np.uint32(members[position])
        odds = load(fugacity, node)
        for message in range(np.uint32(inbox[node]), np.uint32(inbox[node + 1])):
            odds = odds * load(covered, message)
        odds = maximum(odds, 1e-30)
        store(out, node, odds)
        normalizer = normalizer + odds
    if stop - first == 1:
        for slot in range(slots):
            incoming = echo + (1.0 - echo) * load(covered, inbox[node] + links[np.uint32(starts[clique, 1] + slot), 0])
            target = targets[np.uint32(first_target + slot), 0]
            store(covered, target, damping * load(covered, target) + (1.0 - damping) * incoming / (incoming + odds))
        store(out, node, odds / normalizer)
        store(taken, node, 1.0 / normalizer)
        return
    for slot in range(slots):
        store(blocked, slot, 0.0)
        store(total, slot, normalizer)
    for position in range(first, stop):
        node = np.uint32(members[position])
        odds = load(out, node)
        for message in range(np.uint32(inbox[node]), np.uint32(inbox[node + 1])):
            cavity_odds = odds / (echo + (1.0 - echo) * load(covered, message))
            store(cavity, row, cavity_odds)
            store(total, senders[message], load(total, senders[message]) + (cavity_odds - odds))
            row += 1
        store(out, node, odds / normalizer)
        store(taken, node, maximum(normalizer - odds, 1.0) / normalizer)
    for link in range(np.uint32(starts[clique, 1]), np.uint32(starts[clique + 1, 1])):
        store(blocked, links[link, 1], load(blocked, links[link, 1]) + load(cavity, links[link, 0]))
    for slot in range(slots):
        target, cavity_total = (
            targets[np.uint32(first_target + slot), 0],
            load(total, targets[np.uint32(first_target + slot), 1]),
        )
        allowed = maximum(cavity_total - _ROUNDING * load(blocked, slot), 1.0)
        store(covered, target, damping * load(covered, target) + (1.0 - damping) * allowed / cavity_total)


@kernel
def summarize(
    residual: Adjacency, weight: Reals, covered: Features, out: Features, taken: Features
) -> tuple[Reals, Features, Features, Features]:
    """Reduce the results of `sweep` to the inputs of the features. O(arcs).

    Returns each node's odds of being left out and each arc's `covered`, both from means over the lanes, and then the
    `magnetization` and `gain` that `compare_lanes` takes.
    """
    odds, mean_covered = np.empty(len(weight)), np.empty(len(covered), np.float32)
    magnetization, gain = np.empty_like(out), np.empty_like(out)
    for node in range(len(weight)):
        odds[node] = max(mean(load(out, node)), 1e-30) / mean(load(taken, node))
        net_weight = load(out, node) * 0.0 + weight[node]
        for arc in range(np.uint32(residual.offsets[node]), np.uint32(residual.offsets[node + 1])):
            other = np.uint32(residual.neighbors[arc])
            net_weight = net_weight - 0.5 * min(weight[node], weight[other]) * load(out, other)
            mean_covered[arc] = mean(load(covered, arc))
        store(gain, node, 2.0 * net_weight * load(out, node))
        store(magnetization, node, 2.0 * load(out, node) - 1.0)
    return odds, mean_covered, magnetization, gain
