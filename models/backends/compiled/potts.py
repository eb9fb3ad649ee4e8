"""Runs an `UpdateRule` on sixteen replicas of a `PottsSystem`, in 16-bit fixed point.

Only the differences between a node's fields matter. So its neighbours read *contrasts*, which are its spins less that
of the last state, and k states need k - 1 sums. Two contrasts fill a cache line, and one pass over the edges sums both.

An update is a long chain of steps that each wait for the last. Nodes of one colour share no edge, so each step is made
for a whole block of them, which lets the processor overlap the nodes.
"""

from typing import NamedTuple

import numpy as np

from greedyq.models.backends.compiled.replicas import COUPLING_ONE, EXPONENTIAL, NOISE_BITS, ONE, coefficients_at
from greedyq.models.update_rule import UpdateRule
from greedyq.problems.common.spins import PottsSystem
from greedyq.problems.kernels.arrays import Features, Indices, Reals, Unsigned, indices, wide
from greedyq.problems.kernels.jit import fastmath_kernel, inner, kernel
from greedyq.problems.kernels.rng import RngState, next_state, seeded_state
from greedyq.problems.kernels.simd16 import (
    LANES,
    Row,
    Shorts,
    aligned_zeros,
    broadcast,
    fraction,
    if_negative,
    load,
    maximum,
    prefetch,
    store,
)

MAX_STATES = 32
_PAIR = 2 * LANES
_BLOCK = 32  # nodes
_CACHED_NODES = 15_000
_NEIGHBORS_AHEAD = 24
_NOISE = np.resize(EXPONENTIAL, 2**NOISE_BITS + MAX_STATES * LANES)  # a node's states take consecutive rows

# What stands for 1: `ONE` in a spin, `COUPLING_ONE` in a field, and this in a score of the learned rule.
_SCORE_ONE = 2**9 - 1
_SCORE_TO_SPIN = 6  # bits
# And in each coefficient, in the orders of `LEARNED` and `ANNEALING`.
_LEARNED_ONES = np.array([ONE / 8, *[_SCORE_ONE] * 6, ONE, ONE])
_ANNEALING_ONES = np.array([ONE, COUPLING_ONE])

_DESCENT = np.array([[0.0, 1.0], [0.0, 1.0]])  # annealing with no temperature, in which a tie keeps the state
_DESCENT_SWEEPS = 3


def sweep_work_of(nodes: int, arcs: int, states: int) -> float:
    """The work of one sweep, in units of about a microsecond."""
    return (arcs * (states // 2) + 6 * states * nodes) / 1600


def potts_sweep_work(system: PottsSystem) -> float:
    return sweep_work_of(system.size, len(system.neighbors), system.states)


class _FixedPointSystem(NamedTuple):
    colors: Indices  # [colours + 1]
    offsets: Unsigned  # [nodes + 1]
    neighbors: Unsigned  # [arcs]: where the neighbour's first pair of contrasts is stored
    couplings: Shorts  # [arcs]
    pins: Indices  # [nodes]
    states: int


class _State(NamedTuple):
    """Each array is flat, and its last axis is the sixteen replicas."""

    contrasts: Shorts  # [pairs of states, nodes, 2]
    labels: Shorts  # [nodes]: the state while annealing, or -1 before that
    spins: Shorts  # [nodes, states + 1]: the learned rule's spins, and then its stability
    block: Shorts  # [_BLOCK, states + 1]: the fields of the nodes that are being updated, and later their shares


class PottsReplicas:
    """Sixteen replicas of one system, which has from 2 to `MAX_STATES` states."""

    def __init__(self, system: PottsSystem, rule: UpdateRule) -> None:
        self.system = system
        self.sweep_work = potts_sweep_work(system)
        self._rule = rule
        factors = (COUPLING_ONE * rule.node_terms(system)[0]).repeat(np.diff(system.offsets))
        couplings = np.clip(system.couplings * factors, -ONE, ONE).round().astype(np.int16)
        neighbors = system.neighbors * np.uint32(_PAIR)
        states = system.states
        self._fixed = _FixedPointSystem(system.colors, system.offsets, neighbors, couplings, system.pins, states)
        self._state = _State(
            contrasts=aligned_zeros(states // 2 * system.size * _PAIR),
            labels=aligned_zeros(system.size * LANES),
            spins=aligned_zeros((states + 1) * system.size * LANES if rule.learned else 0),
            block=aligned_zeros((states + 1) * _BLOCK * LANES),
        )

    def begin(self, sweeps: float) -> None:
        """Start a run of about this many sweeps, with no state favoured."""
        ones = _LEARNED_ONES if self._rule.learned else _ANNEALING_ONES
        self._schedule = np.clip(self._rule.schedule(self.system, sweeps) * ones, -ONE, ONE)
        self._state.contrasts[:] = 0
        self._state.spins[:] = 0
        _pin(self._fixed, self._state)

    def sweep(self, first: float, last: float, sweeps: int, rng_state: RngState) -> None:
        """Make `sweeps` sweeps, while the run's progress goes from `first` to `last`. A whole run goes from 0 to 1."""
        _sweeps(self._fixed, self._state, self._rule.learned, self._schedule, first, last, sweeps, rng_state)

    def solutions(self) -> tuple[Indices, Reals]:
        """End the run near local optima. Returns the states [replicas, nodes], and the weight that each cuts."""
        system = self.system
        _sweeps(self._fixed, self._state, False, _DESCENT, 0.0, 1.0, _DESCENT_SWEEPS, seeded_state(0))
        labels = self._state.labels.reshape(-1, LANES)
        values = _cuts(labels, system.offsets, system.neighbors, system.couplings)
        return indices(labels.take(system.position, axis=0).T), values


@kernel
def _pin(system: _FixedPointSystem, state: _State) -> None:
    for node in range(len(system.pins)):
        store(state.labels, node * LANES, system.pins[node])
        if system.pins[node] >= 0:
            _publish_label(system, state, node, system.states)


@fastmath_kernel
def _cuts(labels: Shorts, offsets: Unsigned, neighbors: Unsigned, couplings: Features) -> Reals:
    values = np.zeros(LANES)
    for node in range(len(labels)):
        for arc in range(offsets[node], offsets[node + 1]):
            other = neighbors[arc]
            if other < node:
                weight = np.float64(couplings[arc])
                for lane in range(LANES):
                    values[lane] -= weight if labels[node, lane] != labels[other, lane] else 0.0
    return values


@inner
def _if_equal(one: Row, other: Row, then: Row, otherwise: Row) -> Row:
    return if_negative(one - other, otherwise, if_negative(other - one, otherwise, then))


@inner
def _contrast_at(system: _FixedPointSystem, node: int, index: int) -> int:
    return ((index >> 1) * len(system.pins) + node) * _PAIR + (index & 1) * LANES


@inner
def _publish_label(system: _FixedPointSystem, state: _State, node: int, states: int) -> None:
    """Write the contrasts of a node that is wholly in the state of its label."""
    label = load(state.labels, node * LANES)
    otherwise = _if_equal(label, states - 1, -ONE, 0)
    for index in range(states - 1):
        store(state.contrasts, _contrast_at(system, node, index), _if_equal(label, index, ONE, otherwise))


@inner
def _sum_fields(system: _FixedPointSystem, state: _State, begin: int, end: int, states: int) -> None:
    """Put the fields of the nodes from `begin` to `end` in `block`. That of the last state is 0, and is left out."""
    size = len(system.pins)
    for pair in range(states >> 1):
        start = pair * size * _PAIR
        for node in range(begin, end):
            first = np.uint64(system.offsets[np.uint64(node)])
            stop = np.uint64(system.offsets[np.uint64(node + 1)])
            if size > _CACHED_NODES:
                ahead = np.uint64(_NEIGHBORS_AHEAD)
                for arc in range(first + ahead, min(stop + ahead, np.uint64(len(system.neighbors)))):
                    prefetch(state.contrasts, start + wide(system.neighbors[arc]))
            one = other = broadcast(0)
            for arc in range(first, stop):
                at = start + wide(system.neighbors[arc])
                coupling = broadcast(system.couplings[arc])
                one = one + load(state.contrasts, at) * coupling
                other = other + load(state.contrasts, at + LANES) * coupling
            row = (node - begin) * (states + 1) * LANES + pair * _PAIR
            store(state.block, row, one)
            store(state.block, row + LANES, other)


@inner
def _learned_update(
    system: _FixedPointSystem, state: _State, begin: int, end: int, states: int, now: Shorts, random: np.uint64
) -> np.uint64:
    """Apply the formula in `update_rule.py`. `now` holds the coefficients, in the order of `LEARNED`."""
    block, spins = state.block, state.spins
    width = (states + 1) * LANES
    last = states * LANES
    by_field, by_self, by_stability = broadcast(now[0]), broadcast(now[1]), broadcast(now[2])
    by_stable_noise, by_noise = broadcast(now[3]), broadcast(now[5])
    for node in range(begin, end):
        row = (node - begin) * width
        stability = load(spins, node * width + last)
        reaction = by_self + by_stability * stability
        loudness = by_noise + by_stable_noise * stability
        random = next_state(random)
        noise = wide(random >> np.uint64(64 - NOISE_BITS))
        top = broadcast(-ONE - 1)
        for at in range(0, last, LANES):
            score = load(spins, node * width + at) * reaction + load(_NOISE, noise + at) * loudness
            if at + LANES < last:
                score = score + by_field * load(block, row + at)
            store(block, row + at, score)
            top = maximum(top, score)
        top = top - _SCORE_ONE
        total = broadcast(0)
        for at in range(0, last, LANES):
            share = maximum(load(block, row + at) - top, 0)
            store(block, row + at, share)
            total = total + share
        store(block, row + last, total)

    for node in range(begin, end):
        at = (node - begin) * width + last
        store(block, at, fraction(_SCORE_ONE, maximum(load(block, at), _SCORE_ONE)))

    stability_rate = broadcast(now[8])
    for node in range(begin, end):
        if system.pins[np.uint64(node)] >= 0:
            continue
        row = (node - begin) * width
        scale = load(block, row + last)
        overlap = last_spin = broadcast(0)
        for index in range(states - 1, -1, -1):
            at = node * width + index * LANES
            spin = (load(block, row + index * LANES) << _SCORE_TO_SPIN) * scale
            overlap = overlap + spin * load(spins, at)
            store(spins, at, spin)
            if index == states - 1:
                last_spin = spin
            else:
                store(state.contrasts, _contrast_at(system, node, index), spin - last_spin)
        stability = load(spins, node * width + last)
        store(spins, node * width + last, stability + stability_rate * (overlap - stability))
    return random


@inner
def _metropolis_update(
    system: _FixedPointSystem, state: _State, begin: int, end: int, states: int, now: Shorts, random: np.uint64
) -> np.uint64:
    """Go to the state whose field is highest, after adding exponential noise to all but the present one."""
    temperature, offset = broadcast(now[0]), broadcast(now[1])
    for node in range(begin, end):
        if system.pins[np.uint64(node)] >= 0:
            continue
        row = (node - begin) * (states + 1) * LANES
        label = load(state.labels, node * LANES)
        random = next_state(random)
        noise = wide(random >> np.uint64(64 - NOISE_BITS))
        chosen = broadcast(states - 1)
        top = _if_equal(label, chosen, offset, temperature * load(_NOISE, noise + (states - 1) * LANES))
        for index in range(states - 1):
            bonus = _if_equal(label, index, offset, temperature * load(_NOISE, noise + index * LANES))
            score = load(state.block, row + index * LANES) + bonus
            chosen = if_negative(top - score, index, chosen)
            top = maximum(top, score)
        store(state.labels, node * LANES, chosen)
        _publish_label(system, state, node, states)
    return random


@inner
def _sweep(
    system: _FixedPointSystem, state: _State, states: int, learned: bool, now: Shorts, random: np.uint64
) -> np.uint64:
    for color in range(len(system.colors) - 1):
        stop = wide(system.colors[color + 1])
        for begin in range(wide(system.colors[color]), stop, _BLOCK):
            end = min(begin + _BLOCK, stop)
            _sum_fields(system, state, begin, end, states)
            if learned:
                random = _learned_update(system, state, begin, end, states, now, random)
            else:
                random = _metropolis_update(system, state, begin, end, states, now, random)
    return random


@kernel
def _sweeps(
    system: _FixedPointSystem,
    state: _State,
    learned: bool,
    schedule: Reals,
    first: float,
    last: float,
    sweeps: int,
    rng_state: RngState,
) -> None:
    now = np.zeros(LANES, np.int16)
    for sweep in range(sweeps):
        coefficients_at(schedule, first + (last - first) * (sweep + 0.5) / sweeps, now)
        if system.states == 3:  # the usual case, which is a fifth faster with a constant
            rng_state[0] = _sweep(system, state, 3, learned, now, rng_state[0])
        else:
            rng_state[0] = _sweep(system, state, system.states, learned, now, rng_state[0])
