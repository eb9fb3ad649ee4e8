"""Runs an `UpdateRule` on sixteen replicas of a `PottsSystem`, in the fixed point of `replicas.py`.

Only the differences between a node's fields matter. So its neighbours read *contrasts*, which are its spins less that
of the last state, and k states need k - 1 sums. Two contrasts fill a cache line, and one pass over the edges sums both.
"""

from typing import NamedTuple

import numpy as np

from greedyq.models.backends.compiled.replicas import (
    COUPLING_ONE,
    EXPONENTIAL,
    NOISE_BITS,
    ONE,
    TERM_ONE,
    UNIFORM,
    coefficients_at,
)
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
    minimum,
    prefetch,
    store,
)

_PAIR = 2 * LANES
MAX_STATES = 32  # the sum of their shares saturates only while over half of them tie
_CACHED_NODES = 15_000
_NEIGHBORS_AHEAD = 24
_DESCENT = np.array([[0.0, 1.0], [0.0, 1.0]])  # annealing with no temperature, in which a tie keeps the state
_DESCENT_SWEEPS = 3


def sweep_work_of(nodes: int, arcs: int, states: int) -> float:
    """The work of one sweep, in units of about a microsecond."""
    return (arcs * (states // 2) + 6 * states * nodes) / 2000


def potts_sweep_work(system: PottsSystem) -> float:
    return sweep_work_of(system.size, len(system.neighbors), system.states)


class _FixedPointSystem(NamedTuple):
    offsets: Unsigned  # [nodes + 1]
    neighbors: Unsigned  # [arcs]: where the neighbour's first pair of contrasts is stored
    couplings: Shorts  # [arcs]
    pins: Indices  # [nodes]
    states: int


class _State(NamedTuple):
    """Each array is flat, and its last axis is the sixteen replicas."""

    contrasts: Shorts  # [pairs of states, nodes, 2]
    spins: Shorts  # [nodes, states]
    means: Shorts  # [nodes, states]
    stabilities: Shorts  # [nodes]
    scores: Shorts  # [states + 1], of the node that is being updated


class PottsReplicas:
    """Sixteen replicas of one system, which has from 2 to `MAX_STATES` states."""

    def __init__(self, system: PottsSystem, rule: UpdateRule) -> None:
        self.system = system
        self.sweep_work = potts_sweep_work(system)
        self._rule = rule
        factors = (COUPLING_ONE * rule.node_terms(system)[0]).repeat(np.diff(system.offsets))
        couplings = np.clip(system.couplings * factors, -ONE, ONE).round().astype(np.int16)
        neighbors = system.neighbors * np.uint32(_PAIR)
        self._fixed = _FixedPointSystem(system.offsets, neighbors, couplings, system.pins, system.states)
        size, states = system.size, system.states
        rows = states // 2 * 2 * size, states * size, states * size, size, states + 1
        self._state = _State(*(aligned_zeros(count * LANES) for count in rows))

    def begin(self, sweeps: float) -> None:
        """Start a run of about this many sweeps, with no state favoured."""
        system = self.system
        self._schedule = self._rule.schedule(system, sweeps) * (ONE / self._rule.limits)
        for array in self._state:
            array[:] = 0
        _place(self._state, system.pins, system.states)

    def sweep(self, first: float, last: float, sweeps: int, rng_state: RngState) -> None:
        """Make `sweeps` sweeps, while the run's progress goes from `first` to `last`. A whole run goes from 0 to 1."""
        _sweeps(self._fixed, self._state, self._rule.learned, self._schedule, first, last, sweeps, rng_state)

    def solutions(self) -> tuple[Indices, Reals]:
        """End the run near local optima. Returns the states [replicas, nodes], and the weight that each cuts."""
        system = self.system
        _sweeps(self._fixed, self._state, False, _DESCENT, 0.0, 1.0, _DESCENT_SWEEPS, seeded_state(0))
        states, values = _read(self._state.spins, system.offsets, system.neighbors, system.couplings, system.states)
        return indices(states.reshape(-1, LANES)[system.position].T), values


@kernel
def _place(state: _State, labels: Indices, states: int) -> None:
    """Put each node whose label is not -1 wholly in that state."""
    for node in range(len(labels)):
        if labels[node] >= 0:
            store(state.spins, (node * states + labels[node]) * LANES, ONE)
            _publish(state, node, len(labels), states)


@fastmath_kernel
def _read(
    spins: Shorts, offsets: Unsigned, neighbors: Unsigned, couplings: Features, states: int
) -> tuple[Shorts, Reals]:
    size = len(offsets) - 1
    labels = np.zeros(size * LANES, np.int16)
    for node in range(size):
        for state in range(1, states):
            spin = load(spins, (node * states + state) * LANES)
            store(labels, node * LANES, if_negative(0 - spin, state, load(labels, node * LANES)))
    values = np.zeros(LANES)
    rows = labels.reshape(size, LANES)
    for node in range(size):
        for arc in range(offsets[node], offsets[node + 1]):
            other = neighbors[arc]
            if other < node:
                weight = np.float64(couplings[arc])
                for lane in range(LANES):
                    values[lane] -= weight if rows[node, lane] != rows[other, lane] else 0.0
    return labels, values


@inner
def _publish(state: _State, node: int, size: int, states: int) -> None:
    """Write the node's contrasts."""
    last = load(state.spins, (node * states + states - 1) * LANES)
    for index in range(states - 1):
        at = ((index >> 1) * size + node) * _PAIR + (index & 1) * LANES
        store(state.contrasts, at, load(state.spins, (node * states + index) * LANES) - last)


@inner
def _fields(system: _FixedPointSystem, state: _State, node: int, states: int) -> Row:
    """Put each state's field in `scores`, and return the greatest."""
    size = len(system.pins)
    first = np.uint64(system.offsets[np.uint64(node)])
    stop = np.uint64(system.offsets[np.uint64(node + 1)])
    top = broadcast(0)
    for pair in range(states >> 1):
        start = pair * size * _PAIR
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
        store(state.scores, pair * _PAIR, one)
        store(state.scores, pair * _PAIR + LANES, other)
        top = maximum(top, maximum(one, other))
    store(state.scores, (states - 1) * LANES, 0)
    return top


@inner
def _shortfall(state: _State, index: int, top: Row) -> Row:
    """A state's field less the greatest, at the scale of a local field, which clips it at -2."""
    field = load(state.scores, index * LANES) - top
    field = field + field
    return field + field


@inner
def _learned_update(
    state: _State, node: int, states: int, c: tuple[Row, ...], top_field: Row, random: np.uint64
) -> np.uint64:
    """Apply the formula in `update_rule.py`. `c` holds the coefficients, in the order of `LEARNED`."""
    first = node * states * LANES
    stability = load(state.stabilities, node * LANES)
    reaction = c[1] + c[2] * stability
    top = broadcast(-ONE)
    for index in range(states):
        random = next_state(random)
        z = load(UNIFORM, random >> np.uint64(64 - NOISE_BITS))
        x = load(state.spins, first + index * LANES)
        m = load(state.means, first + index * LANES)
        score = c[0] * _shortfall(state, index, top_field) + (x * (reaction + c[3] * z) + (c[4] * m + c[5] * z))
        store(state.scores, index * LANES, score)
        top = maximum(top, score)
    total = broadcast(0)
    for index in range(states):
        share = maximum(load(state.scores, index * LANES) - top + TERM_ONE, 0)
        store(state.scores, index * LANES, share)
        total = total + share
    scale = fraction(TERM_ONE, total)
    overlap = broadcast(0)
    for index in range(states):
        at = first + index * LANES
        new = (load(state.scores, index * LANES) << 4) * scale
        overlap = overlap + new * load(state.spins, at)
        m = load(state.means, at)
        store(state.means, at, m + c[7] * (new - m))
        store(state.spins, at, new)
    store(state.stabilities, node * LANES, stability + c[8] * (overlap - stability))
    return random


@inner
def _metropolis_update(
    state: _State, node: int, states: int, c: tuple[Row, ...], top_field: Row, random: np.uint64
) -> np.uint64:
    """Go to the state whose field is highest, after adding exponential noise to all but the present one."""
    first = node * states * LANES
    top = broadcast(-ONE)
    chosen = broadcast(0)
    for index in range(states):
        random = next_state(random)
        push = minimum(c[0] * load(EXPONENTIAL, random >> np.uint64(64 - NOISE_BITS)), TERM_ONE << 1) << 3
        bonus = if_negative(load(state.spins, first + index * LANES) - ONE // 2, push, c[1])
        score = _shortfall(state, index, top_field) + bonus
        chosen = if_negative(top - score, index, chosen)
        top = maximum(top, score)
    for index in range(states):
        store(state.spins, first + index * LANES, if_negative(minimum(chosen - index, index - chosen), 0, ONE))
    return random


@inner
def _sweep(
    system: _FixedPointSystem, state: _State, states: int, learned: bool, now: Shorts, random: np.uint64
) -> np.uint64:
    c = (
        *(broadcast(now[0]), broadcast(now[1]), broadcast(now[2]), broadcast(now[3]), broadcast(now[4])),
        *(broadcast(now[5]), broadcast(now[6]), broadcast(now[7]), broadcast(now[8])),
    )
    for node in range(len(system.pins)):
        if system.pins[node] < 0:
            top = _fields(system, state, node, states)
            if learned:
                random = _learned_update(state, node, states, c, top, random)
            else:
                random = _metropolis_update(state, node, states, c, top, random)
            _publish(state, node, len(system.pins), states)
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
        if system.states == 3:  # a constant lets the compiler unroll the loops over the states
            rng_state[0] = _sweep(system, state, wide(3), learned, now, rng_state[0])
        else:
            rng_state[0] = _sweep(system, state, system.states, learned, now, rng_state[0])
