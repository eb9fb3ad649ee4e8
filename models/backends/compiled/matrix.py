"""Runs an `UpdateRule` on a dense system, whose couplings are kept as a matrix.

Most spins stay at one of their ends for many sweeps. So every node's field is stored, and a spin that changes adds its
row of the matrix to them. The sums are in integers, so no error builds up. The fixed point is that of `replicas.py`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from greedyq.models.backends.compiled.replicas import (
    COUPLING_ONE,
    FIRST_LANES,
    NOISE_BITS,
    ONE,
    SEGMENT_WORK,
    TERM_ONE,
    coefficient_rows,
    fixed_point_terms,
    learned_update,
    metropolis_update,
    noise_table,
)
from greedyq.models.backends.compiled.rounding import rounded
from greedyq.models.update_rule import UpdateRule
from greedyq.problems.common.spins import SpinSystem, anchored, cut_system
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Flags, Reals, Unsigned, wide
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.kernels.rng import RngState, next_state, seeded_state
from greedyq.problems.kernels.simd16 import LANES, Shorts, aligned_zeros, broadcast, if_negative, load, store

_Fields = NDArray[np.int32]

_DROPPED_BITS = 4  # of a spin, in a product with a coupling. The learned rule leaves them at 0.
_FIELD_BITS = 15 - _DROPPED_BITS  # a stored field has this many more bits than a coupling
_CHANGED_SHARE = {False: 0.25, True: 0.05}  # of the spins in a typical sweep, by `SpinSystem.binary`
_MIN_ANCHOR_SCALE = 3  # relative to the median node's; with a weaker anchor, updating in turn does better
_MAX_EIGENVALUE = 2.5  # in magnitude, of the scaled couplings. It is about 2 if their signs are random.
_POWER_ITERATIONS = 20
_WORK_PER_CHANGE, _WORK_PER_ENTRY = 0.02, 0.00004


def matrix_sweep_work(system: SpinSystem) -> float:
    """The work of one sweep of one replica, in units of about a microsecond."""
    return _CHANGED_SHARE[system.binary] * system.size * (_WORK_PER_CHANGE + _WORK_PER_ENTRY * system.size)


def is_stable(couplings: Any, vector: Any) -> bool:
    """Whether all nodes can be updated at once. If most couplings had one sign, all spins would swing together.

    The scaled couplings [nodes, nodes] and a random vector are NumPy's or torch's.
    """
    for _ in range(_POWER_ITERATIONS):
        vector = couplings @ (vector / (vector @ vector) ** 0.5)
        if not vector.any():
            break
    return bool(vector @ vector <= _MAX_EIGENVALUE**2)


def matrix_replicas(system: SpinSystem, rule: UpdateRule, count: int) -> "MatrixReplicas":
    """Use the dense rule where it does better on a CPU: under strong linear terms, as a QUBO has, and in long runs.

    Fewer replicas than `LANES` mean that time is short.
    """
    is_anchored = not system.binary and system.scales.max() >= _MIN_ANCHOR_SCALE * np.median(system.scales)
    if rule.dense and is_anchored and count == LANES:
        replicas = MatrixReplicas(system, rule.dense, count, together=True)
        if replicas.is_stable():
            return replicas
    return MatrixReplicas(system, rule, count)


class MatrixReplicas:
    """The members are those of `Replicas`, but `count` is anything up to `LANES`.

    With `together`, a sweep updates all nodes at once, as the dense rule needs.
    """

    def __init__(self, system: SpinSystem, rule: UpdateRule, count: int, together: bool = False) -> None:
        self.system = system
        self.count = count
        self.sweep_work = count * matrix_sweep_work(system)
        self.segment_work = SEGMENT_WORK
        self._rule = rule
        self._together = together
        couplings, self._biases = fixed_point_terms(anchored(system) if together else system, rule)
        width = LANES * (system.size // LANES + 2)  # a row of sixteen nodes may start at the last node
        self._matrix = aligned_zeros(system.size * width).reshape(-1, width)
        _fill(system.offsets, system.neighbors, couplings, self._matrix)
        self._state = aligned_zeros(count * 3 * width).reshape(count, 3, width)  # the spins, means and stabilities
        self._fields = aligned_zeros(2 * count * width).view(np.int32).reshape(count, width)

    @property
    def spins(self) -> Shorts:
        return self._state[:, 0, : self.system.size].T

    def is_stable(self) -> bool:
        size = self.system.size
        vector = np.random.default_rng(0).standard_normal(size, np.float32)
        return is_stable(self._matrix[:, :size] * np.float32(1 / COUPLING_ONE), vector)

    def begin(self, sweeps: float) -> None:
        self._schedule = self._rule.schedule(self.system, sweeps) * (ONE / self._rule.limits)
        self._state[:] = 0
        self._fields[:, : self.system.size] = self._biases.astype(np.int32) << _FIELD_BITS

    def sweep(self, first: float, last: float, sweeps: int, rng_state: RngState) -> None:
        form = self._rule.learned, self.system.binary, self._together, noise_table(self.system, self._rule)
        for state, fields in zip(self._state, self._fields, strict=True):
            _sweeps(self._matrix, state, fields, *form, rng_state, self._schedule, float(first), float(last), sweeps)

    def solutions(self) -> tuple[Flags, Reals]:
        return rounded(self.system, self.spins * np.float32(1 / ONE))


def warm_up() -> None:
    """Load this module's kernels."""
    pair = Graph.of(2, np.array([[0, 1]]))
    replicas = MatrixReplicas(cut_system(pair.adjacency, pair.weights), UpdateRule.soft({}, (0, 0, 0)), 1)
    replicas.begin(1)
    replicas.sweep(0.0, 1.0, 1, seeded_state(0))


@kernel
def _fill(offsets: Unsigned, neighbors: Unsigned, couplings: Shorts, matrix: Shorts) -> None:
    """Row `j` gets what a spin of 1 at node `j` adds to each node's field."""
    for node in range(len(matrix)):
        for arc in range(offsets[node], offsets[node + 1]):
            matrix[neighbors[arc], node] += couplings[arc]


@inner
def _add_row(fields: _Fields, row: Shorts, change: np.int16) -> None:
    for node in range(len(fields)):
        fields[node] += row[node] * change


@kernel
def _sweeps(
    matrix: Shorts,
    state: Shorts,
    fields: _Fields,
    learned: bool,
    binary: bool,
    together: bool,
    noise: Shorts,
    rng_state: RngState,
    schedule: Reals,
    first: float,
    last: float,
    sweeps: int,
) -> None:
    """Sixteen nodes are tried at a time. Unless `together`, those after the first that changes are tried again."""
    spins, means, stabilities = state[0], state[1], state[2]
    random = rng_state[0]
    now = np.zeros(LANES, np.int16)
    scratch = np.zeros(LANES, np.int16)
    lowest_spin = broadcast(0 if binary else -ONE)
    lowest_term = broadcast(0 if binary else -TERM_ONE)
    for sweep in range(sweeps):
        c = coefficient_rows(schedule, first + (last - first) * (sweep + 0.5) / sweeps, now)
        seen = fields.copy() if together else fields
        node = 0
        while node < len(matrix):
            for lane in range(LANES):
                scratch[lane] = min(max(seen[np.uint64(node + lane)] >> (_FIELD_BITS - 2), -ONE), ONE)
            random = next_state(random)
            u, z = load(scratch, 0), load(noise, random >> np.uint64(64 - NOISE_BITS))
            x, m, s = load(spins, node), load(means, node), load(stabilities, node)
            if learned:
                new, new_m, new_s = learned_update(c, u, x, m, s, z, lowest_term)
            else:
                new, new_m, new_s = metropolis_update(c[0], c[1], u, x, z, lowest_spin), m, s
            store(scratch, 0, new)
            count = min(len(matrix) - node, LANES)
            for lane in range(count):
                at = np.uint64(node + lane)
                if scratch[lane] != spins[at]:
                    change = (wide(scratch[lane]) >> _DROPPED_BITS) - (wide(spins[at]) >> _DROPPED_BITS)
                    _add_row(fields, matrix[at], np.int16(change))
                    if not together:
                        count = lane + 1
                        break
            done = load(FIRST_LANES, LANES - count)
            store(spins, node, if_negative(done, new, x))
            store(means, node, if_negative(done, new_m, m))
            store(stabilities, node, if_negative(done, new_s, s))
            node += count
    rng_state[0] = random
