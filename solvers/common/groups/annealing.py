"""Simulated annealing that moves one node at a time to another group.

A node's *margin* is its weight to its own group less its greatest weight to another. It is kept as a lower bound, which
falls when a neighbour moves. The Metropolis threshold is drawn first, so a node whose margin is above it costs no look
at its edges. One whose margin is far above the temperature leaves the queue, so a sweep visits only the boundaries.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from greedyq.problems.kernels.arrays import Indices, Reals, Unsigned, wide
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.kernels.rng import RngState, exponential, next_state
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.groups.network import Goal, Network

STEPS_PER_WORK = 400  # a step is a look at one arc
_STEPS_PER_CALL = 500_000
_STEPS_PER_VISIT, _STEPS_PER_CHOICE = 2, 8
_FROZEN = 5.0  # a node leaves the queue if its margin is this many temperatures
_DESCENT_SWEEPS = 12  # at most this many follow a run, at a temperature of 0
_SAMPLED_ARCS = 4000
_TOLERANCE = 1e-9  # a gain of less than this share of a node's weights may be rounding error


class Schedule(NamedTuple):
    """The temperature moves linearly from `hottest` to `coldest`."""

    sweeps: int
    hottest: float
    coldest: float
    stiffness: float  # a group's excess load costs this times its square


class _Tally(NamedTuple):
    """One node's weight to each group."""

    weights: Reals  # [groups], all 0 between two nodes
    groups: Unsigned  # [groups + 1], those that the node touches
    seen: Unsigned  # [groups], 1 for each of those


def typical_weight(network: Network) -> float:
    """The mean magnitude of a sample of the weights, or 1 if that is 0."""
    sample = network.weights[:: len(network.weights) // _SAMPLED_ARCS + 1]
    return float(np.abs(sample).sum()) / max(len(sample), 1) or 1.0


def anneal(
    network: Network, goal: Goal, labels: Indices, schedule: Schedule, rng_state: RngState, budget: Budget
) -> Iterator[bool]:
    """Change `labels` in place, and end at a local optimum or near one. It yields False between its steps."""
    margins = np.full(len(labels), -np.inf)
    sweep = 0
    while sweep < schedule.sweeps + _DESCENT_SWEEPS:
        sweep, steps = _sweeps(network, goal, labels, margins, schedule, sweep, rng_state)
        budget.work += 10 + steps / STEPS_PER_WORK
        yield False


@inner
def _added_cost(goal: Goal, stiffness: float, load: float, size: float) -> float:
    """What it costs to add `size` to a group's load."""
    before = max(load - goal.capacity, 0.0)
    after = max(load + size - goal.capacity, 0.0)
    return goal.crowding * size * (2 * load + size) + stiffness * (after * after - before * before)


@inner
def _count_neighbors(network: Network, labels: Unsigned, node: np.uint32, tally: _Tally) -> int:
    """Fill the tally, with the node's own group first. Returns the number of groups in it."""
    tally.groups[0] = labels[node]
    tally.seen[labels[node]] = 1
    count = np.uint64(1)
    for arc in range(np.uint64(network.offsets[node]), np.uint64(network.offsets[node + np.uint32(1)])):
        group = labels[network.neighbors[arc]]
        tally.weights[group] += network.weights[arc]
        tally.groups[count] = group
        count += np.uint64(1) - tally.seen[group]
        tally.seen[group] = 1
    return wide(count)


@kernel
def _sweeps(
    network: Network,
    goal: Goal,
    signed_labels: Indices,
    margins: Reals,
    schedule: Schedule,
    sweep: int,
    rng_state: RngState,
) -> tuple[int, int]:
    """Go on from this sweep for about a millisecond. Returns the next sweep and the steps taken."""
    labels = signed_labels.view(np.uint32)
    size = len(labels)
    groups = goal.groups if goal.groups else max(size, signed_labels.max()) + 1
    tally = _Tally(np.zeros(groups), np.zeros(groups + 1, np.uint32), np.zeros(groups, np.uint32))
    loads = np.zeros(groups)
    members = np.zeros(groups, np.uint32)
    for node in range(size):
        loads[labels[node]] += network.sizes[node]
        members[labels[node]] += 1
    empty = np.zeros(groups + 1, np.uint32)  # a stack, used only where any number of groups is allowed
    empty_count = 0
    for group in range(groups):
        empty[empty_count] = group
        empty_count += members[group] == 0
    # A sweep reads one queue and fills the other.
    queue = np.zeros(size + 1, np.uint32)
    next_queue = np.zeros(size + 1, np.uint32)
    queued = np.ones(size, np.bool_)
    length = size - network.pinned
    for at in range(length):
        queue[at] = network.pinned + at

    random = rng_state[0]
    steps = size
    last_sweep = schedule.sweeps + _DESCENT_SWEEPS
    while sweep < last_sweep and steps < _STEPS_PER_CALL + 8 * size:
        temperature = 0.0
        if sweep < schedule.sweeps:
            temperature = schedule.hottest + (schedule.coldest - schedule.hottest) * sweep / schedule.sweeps
        next_length = 0
        moved = False
        steps += 10 + _STEPS_PER_VISIT * length
        for at in range(length):
            node = queue[at]
            own = labels[node]
            node_size = network.sizes[node]
            relief = _added_cost(goal, schedule.stiffness, loads[own] - node_size, node_size)
            least_loss = margins[node] - relief
            stays_queued = least_loss <= _FROZEN * temperature
            queued[node] = stays_queued
            next_queue[next_length] = node
            next_length += stays_queued
            random = next_state(random)
            threshold = temperature * exponential(random)
            if least_loss >= threshold or (goal.exactly and members[own] == 1):
                continue

            count = _count_neighbors(network, labels, node, tally)
            degree = wide(network.offsets[node + 1]) - wide(network.offsets[node])
            steps += degree + _STEPS_PER_CHOICE * count
            if count < groups:  # also try one group that the node has no edge to
                random = next_state(random)
                spare = wide(((random >> np.uint64(32)) * np.uint64(groups)) >> np.uint64(32))
                if not goal.groups:
                    spare = wide(empty[empty_count - 1])
                while tally.seen[spare]:
                    spare = spare + 1 if spare + 1 < groups else 0
                tally.groups[count] = spare
                count += 1
            inside = tally.weights[own]
            tally.weights[own] = 0
            tally.seen[own] = 0
            target = own
            best_noisy = best_value = strongest = -np.inf
            for index in range(1, count):
                other = tally.groups[index]
                weight = tally.weights[other]
                tally.weights[other] = 0
                tally.seen[other] = 0
                strongest = max(strongest, weight)
                value = weight - _added_cost(goal, schedule.stiffness, loads[other], node_size)
                random = next_state(random)
                noisy = value + 0.5 * temperature * exponential(random)
                if noisy > best_noisy:
                    target = other
                    best_noisy = noisy
                    best_value = value
            margins[node] = inside - strongest
            loss = inside - relief - best_value
            if loss + _TOLERANCE * (abs(inside) + relief) >= threshold:
                continue
            if not goal.groups and members[own] == 1 and members[target] == 0:
                continue

            moved = True
            steps += degree
            labels[node] = target
            margins[node] = -np.inf
            loads[own] -= node_size
            loads[target] += node_size
            if not goal.groups:
                empty_count -= members[target] == 0
                empty[empty_count] = own
                empty_count += members[own] == 1
            members[own] -= 1
            members[target] += 1
            for arc in range(np.uint64(network.offsets[node]), np.uint64(network.offsets[node + np.uint32(1)])):
                neighbor = network.neighbors[arc]
                weight = network.weights[arc]
                # The neighbour's weight to `own` falls by this, and its weight to `target` rises by it.
                fall = abs(weight)
                if labels[neighbor] == own:
                    fall = max(2 * weight, weight)
                elif labels[neighbor] == target:
                    fall = max(-2 * weight, -weight)
                margins[neighbor] -= fall
                next_queue[next_length] = neighbor
                next_length += not queued[neighbor] and neighbor >= network.pinned
                queued[neighbor] = True
            next_queue[next_length] = node
            next_length += not queued[node]
            queued[node] = True
        queue, next_queue = next_queue, queue
        length = next_length
        sweep = last_sweep if sweep >= schedule.sweeps and not moved else sweep + 1
    rng_state[0] = random
    return sweep, steps
