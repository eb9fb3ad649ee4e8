"""Runs an `UpdateRule` on the CPU, in 16-bit fixed point.

There are two layouts. With sixteen replicas, a node's spins fill one vector register, so one pass over the edges serves
them all. With one replica, a register holds sixteen nodes of one colour instead, and a large graph's spins still fit in
the cache. Where those sixteen nodes have the same degree, as most do, their arcs are interleaved.

A stored integer is a value times a power of two. That factor is 2**15 for spins, running means and the learned rule's
noise, 2**12 for couplings, biases and annealing's noise, and 2**14 for the local field. A coefficient is stored as
its fraction of its limit, times 2**15, which gives every term of the new spin the factor 2**11.
"""

from typing import NamedTuple

import numpy as np

from greedyq.models.backends.compiled.rounding import rounded
from greedyq.models.backends.compiled.team import ARCS_PER_NODE, Team, exchange, team_for
from greedyq.models.update_rule import UpdateRule
from greedyq.problems.common.spins import SpinSystem
from greedyq.problems.kernels.arrays import Features, Flags, Indices, Reals, Unsigned, wide
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.kernels.rng import RngState, next_state
from greedyq.problems.kernels.simd16 import (
    LANES,
    Row,
    Shorts,
    aligned_zeros,
    broadcast,
    gather,
    if_negative,
    load,
    maximum,
    minimum,
    prefetch,
    store,
)

ONE = 2**15 - 1  # the largest spin
COUPLING_ONE = 2**12
TERM_ONE = 2**11 - 1
SEGMENT_WORK = 700.0
_CACHED_ARCS, _CACHED_NODES = 500_000, 30_000  # with one replica, and with sixteen
_ARCS_AHEAD, _NEIGHBORS_AHEAD = 1024, 32  # how far ahead to prefetch the arcs, and sixteen replicas' spins

# A row of noise is sixteen consecutive entries of a shuffled table, from a random place.
NOISE_BITS = 12
_QUANTILES = np.random.default_rng(0).permutation((np.arange(2**NOISE_BITS + LANES) + 0.5) / (2**NOISE_BITS + LANES))
UNIFORM = np.rint((2 * _QUANTILES - 1) * ONE).astype(np.int16)
EXPONENTIAL = np.minimum(-np.log(_QUANTILES) * COUPLING_ONE, ONE).astype(np.int16)
# The row at offset `LANES - count` is negative in its first `count` lanes.
FIRST_LANES = np.repeat(np.array([-1, 0], np.int16), LANES)


def sweep_work(system: SpinSystem) -> float:
    """The work of one sweep, in units of about a microsecond."""
    return (len(system.neighbors) + ARCS_PER_NODE * system.size) / 2000


def fixed_point_terms(system: SpinSystem, rule: UpdateRule) -> tuple[Shorts, Shorts]:
    """The couplings [arcs] and the biases [nodes], with the rule's gains applied."""
    factors, biases = rule.node_terms(system)
    couplings = _scaled_couplings(system.offsets, system.couplings, factors)
    return couplings, np.clip(biases * COUPLING_ONE, -ONE, ONE).round().astype(np.int16)


def noise_table(system: SpinSystem, rule: UpdateRule) -> Shorts:
    return UNIFORM if rule.learned and not system.binary else EXPONENTIAL


class _FixedPointSystem(NamedTuple):
    """A `SpinSystem` with the rule's gains applied."""

    offsets: Unsigned  # [nodes + 1]
    neighbors: Unsigned  # [arcs]: where the neighbour's first spin is stored
    couplings: Shorts  # [arcs]
    biases: Shorts  # [nodes]
    lowest: int  # the lowest spin
    large: bool  # whether what a sweep reads is too much for the cache, so that it pays to prefetch


class Replicas:
    """The state of `count` replicas of one system, where `count` is 1 or `LANES`."""

    def __init__(self, system: SpinSystem, rule: UpdateRule, count: int, threads: int = 1) -> None:
        self.system, self.count, self._rule = system, count, rule
        self.sweep_work, self.segment_work = sweep_work(system), SEGMENT_WORK
        self._fixed = _FixedPointSystem(
            system.offsets,
            system.neighbors * np.uint32(count),
            *fixed_point_terms(system, rule),
            0 if system.binary else -ONE,
            len(system.neighbors) > _CACHED_ARCS if count == 1 else system.size > _CACHED_NODES,
        )
        if count == 1:
            _interleave(self._fixed, system.colors)
        self._team, size = team_for(system, count, threads), system.size * count + LANES
        self._means, self._stabilities, *self._spins = (aligned_zeros(size) for _ in range(2 + threads))

    @property
    def spins(self) -> Shorts:
        """A view [nodes, replicas] of the soft spins, in which `ONE` stands for 1."""
        return self._spins[0][:-LANES].reshape(-1, self.count)

    def begin(self, sweeps: float) -> None:
        """Start a run of about this many sweeps, with every spin at 0."""
        self._schedule = self._rule.schedule(self.system, sweeps) * (ONE / self._rule.limits)
        for array in (self._means, self._stabilities, *self._spins):
            array[:] = 0

    def sweep(self, first: float, last: float, sweeps: int, rng_state: RngState) -> None:
        """Make `sweeps` sweeps, while the run's progress goes from `first` to `last`. A whole run goes from 0 to 1."""
        self.sweep_part(first, last, sweeps, rng_state, 0)

    def sweep_part(self, first: float, last: float, sweeps: int, rng_state: RngState, thread: int) -> None:
        """As `sweep`, for one thread's part of the nodes. Every thread must make the same call at once."""
        learned, state = self._rule.learned, (self._spins[thread], self._means, self._stabilities)
        noise = noise_table(self.system, self._rule)
        run = self._schedule, first, last, sweeps
        _sweeps(self._fixed, state, learned, self.count == 1, noise, rng_state, *run, self._team, thread)

    def solutions(self) -> tuple[Flags, Reals]:
        """Round each replica to a local optimum. Returns which spins are 1 [replicas, nodes], and each one's value."""
        return rounded(self.system, self.spins * np.float32(1 / ONE))


@kernel
def _scaled_couplings(offsets: Unsigned, couplings: Features, factors: Features) -> Shorts:
    scaled = np.empty(len(couplings), np.int16)
    for node in range(len(factors)):
        factor = factors[node] * np.float32(COUPLING_ONE)
        for arc in range(offsets[node], offsets[node + 1]):
            scaled[arc] = np.rint(couplings[arc] * factor)
    return scaled


@inner
def _interleaved(offsets: Unsigned, first: int, count: int) -> bool:
    """Whether `count` nodes of one colour fill a row and have the same degree. A colour is sorted by degree."""
    return count == LANES and offsets[first + LANES] - offsets[first] == LANES * (offsets[first + 1] - offsets[first])


@kernel
def _interleave(system: _FixedPointSystem, colors: Indices) -> None:
    """Reorder the arcs of each row of nodes with the same degree: first each node's first arc, and so on."""
    neighbors, couplings = system.neighbors.copy(), system.couplings.copy()
    for color in range(len(colors) - 1):
        for first in range(colors[color], colors[color + 1], LANES):
            if _interleaved(system.offsets, first, min(colors[color + 1] - first, LANES)):
                for lane in range(LANES):
                    to = np.uint64(system.offsets[first] + lane)
                    for arc in range(
                        np.uint64(system.offsets[first + lane]), np.uint64(system.offsets[first + lane + 1])
                    ):
                        system.neighbors[to], system.couplings[to] = neighbors[arc], couplings[arc]
                        to += np.uint64(LANES)


@inner
def learned_update(c: tuple[Row, ...], u: Row, x: Row, m: Row, s: Row, z: Row, lowest: Row) -> tuple[Row, Row, Row]:
    """Apply the formula in `update_rule.py`. `c` holds the coefficients, in the order of `LEARNED`."""
    total = (c[0] * u + x * (c[1] + c[2] * s + c[3] * z)) + (c[4] * m + c[5] * z + c[6])
    new = minimum(maximum(total, lowest), TERM_ONE) << 4
    return new, m + c[7] * (new - m), s + c[8] * (x * new - s)


@inner
def metropolis_update(temperature: Row, offset: Row, u: Row, x: Row, z: Row, lowest: Row) -> Row:
    """Flip the spin if what that loses is less than the temperature times the exponential noise `z`."""
    push = minimum(temperature * z, TERM_ONE << 1) << 3
    return if_negative(u + offset + if_negative(x - 1, push, 0 - push), lowest, ONE)


@inner
def coefficients_at(schedule: Reals, progress: float, into: Shorts) -> None:
    place = min(max(progress, 0.0), 1.0) * (len(schedule) - 1)
    knot = min(int(place), len(schedule) - 2)
    for column in range(schedule.shape[1]):
        into[column] = np.rint(
            schedule[knot, column] + (place - knot) * (schedule[knot + 1, column] - schedule[knot, column])
        )


@inner
def coefficient_rows(schedule: Reals, progress: float, now: Shorts) -> tuple[Row, ...]:
    """Each coefficient in every lane. `now` is scratch space."""
    coefficients_at(schedule, progress, now)
    return (
        *(broadcast(now[0]), broadcast(now[1]), broadcast(now[2]), broadcast(now[3]), broadcast(now[4])),
        *(broadcast(now[5]), broadcast(now[6]), broadcast(now[7]), broadcast(now[8])),
    )


@inner
def _field_of_replicas(system: _FixedPointSystem, spins: Shorts, node: np.uint64) -> Row:
    """The local field of one node in sixteen replicas."""
    field = broadcast(system.biases[node])
    first, stop = np.uint64(system.offsets[node]), np.uint64(system.offsets[node + np.uint64(1)])
    if system.large:
        for arc in range(
            first + np.uint64(_NEIGHBORS_AHEAD),
            min(stop + np.uint64(_NEIGHBORS_AHEAD), np.uint64(len(system.neighbors))),
        ):
            prefetch(spins, system.neighbors[arc])
    for arc in range(first, stop):
        field = field + load(spins, system.neighbors[arc]) * system.couplings[arc]
    return field


@inner
def _field_of_nodes(system: _FixedPointSystem, spins: Shorts, first: int, count: int, scratch: Shorts) -> Row:
    """The local fields of `count` consecutive nodes in one replica."""
    if system.large:
        for at in range(wide(system.offsets[first]), wide(system.offsets[first + count]), LANES):
            prefetch(system.neighbors, at + _ARCS_AHEAD)
            prefetch(system.couplings, at + _ARCS_AHEAD)
    if _interleaved(system.offsets, first, count):
        field = load(system.biases, first)
        for at in range(wide(system.offsets[first]), wide(system.offsets[first + LANES]), LANES):
            field = field + gather(spins, system.neighbors, at) * load(system.couplings, at)
        return field
    for lane in range(np.uint64(count)):
        node, total = np.uint64(first) + lane, 0
        for arc in range(np.uint64(system.offsets[node]), np.uint64(system.offsets[node + np.uint64(1)])):
            total += wide(spins[system.neighbors[arc]]) * system.couplings[arc]
        scratch[lane] = min(max(system.biases[node] + (total >> 15), -ONE), ONE)
    return load(scratch, 0)


@kernel
def _sweeps(
    system: _FixedPointSystem,
    state: tuple[Shorts, Shorts, Shorts],
    learned: bool,
    single: bool,
    noise: Shorts,
    rng_state: RngState,
    schedule: Reals,
    first: float,
    last: float,
    sweeps: int,
    team: Team,
    thread: int,
) -> None:
    (spins, means, stabilities), random, ranges = state, rng_state[0], team.parts[thread]
    now, scratch = np.zeros(LANES, np.int16), np.zeros(LANES, np.int16)
    lowest_spin, lowest_term = broadcast(system.lowest), broadcast(-TERM_ONE if system.lowest else 0)
    for sweep in range(sweeps):
        c = coefficient_rows(schedule, first + (last - first) * (sweep + 0.5) / sweeps, now)
        for part in range(len(ranges)):
            start, stop = wide(ranges[part, 0]), wide(ranges[part, 1])
            for node in range(start, stop, LANES if single else 1):
                if single:
                    count, at = min(stop - node, LANES), node
                    u = _field_of_nodes(system, spins, node, count, scratch)
                else:
                    count, at = LANES, node * LANES
                    u = _field_of_replicas(system, spins, np.uint64(node))
                random = next_state(random)
                u, x, z = u + u, load(spins, at), load(noise, random >> np.uint64(64 - NOISE_BITS))
                if learned:
                    m, s = load(means, at), load(stabilities, at)
                    new, new_m, new_s = learned_update(c, u + u, x, m, s, z, lowest_term)
                    if count < LANES:
                        valid = load(FIRST_LANES, LANES - count)
                        new_m, new_s = if_negative(valid, new_m, m), if_negative(valid, new_s, s)
                    store(means, at, new_m)
                    store(stabilities, at, new_s)
                else:
                    new = metropolis_update(c[0], c[1], u + u, x, z, lowest_spin)
                if count < LANES:
                    new = if_negative(load(FIRST_LANES, LANES - count), new, x)
                store(spins, at, new)
            if len(team.parts) > 1:
                exchange(team, thread, part, spins, 1 if single else LANES)
    rng_state[0] = random
