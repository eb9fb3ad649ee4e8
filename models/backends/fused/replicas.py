"""What the sparse and the dense replicas on a GPU share."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from greedyq.models.backends.compiled.rounding import rounded
from greedyq.models.backends.fused import cuda
from greedyq.models.backends.fused.kernels import ROW_WIDTH
from greedyq.models.backends.fused.tiles import copied
from greedyq.models.update_rule import LEARNED, UpdateRule
from greedyq.problems.common.spins import SpinSystem
from greedyq.problems.kernels.arrays import Flags, Reals
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.rng import RngState, seeded_state
from greedyq.problems.kernels.simd16 import LANES

REPLAYED_SWEEPS = 4  # in one CUDA graph
_TIMED_SWEEPS = 4 * REPLAYED_SWEEPS
_SEGMENT_WORK = 5000.0
_BYTES_PER_SPIN = 24  # six for the state, and the rest for temporary arrays
_MEMORY_SHARE = 0.5  # of the free memory, since the worker's other lane uses the same GPU
_MAX_SPINS = 2**29  # of all replicas, so that the kernels' offsets fit in 32 bits


class DeviceReplicas(ABC):
    """Replicas on a torch device, with the members of the compiled `Replicas`. `resize` makes the first ones."""

    _state: Tensor  # as `kernels.py` describes it
    _is_replayed = True  # whether a sweep takes several launches, which a CUDA graph then makes in one

    def __init__(self, system: SpinSystem, rule: UpdateRule, device: str) -> None:
        if not rule.learned:
            raise ValueError("a GPU runs only learned rules")
        self.system = system
        self.count = 0
        self.runs = 0  # that have ended
        self.sweep_work = 1.0
        self.segment_work = _SEGMENT_WORK
        self._rule = rule
        self._device = device
        self._replayed_rows = torch.zeros(REPLAYED_SWEEPS, ROW_WIDTH.value, device=device)
        self._replay: Callable[[], None] | None = None

    @property
    @abstractmethod
    def filling_count(self) -> float:
        """About how many replicas give every processor of the device something to do."""

    @abstractmethod
    def _allocate(self, count: int) -> None:
        """Make the state of `count` replicas, or of the nearest number that suits the kernels."""

    @abstractmethod
    def _launch(self, table: Tensor) -> None:
        """Start a sweep for each row. This must not wait for the device, and must not allocate."""

    @abstractmethod
    def values(self) -> Tensor:
        """The system's value for each replica's spins as they are."""

    @property
    def spins(self) -> Tensor:
        """A view [groups, nodes, lanes]."""
        return self._state[:, 0, : self.system.size]

    @property
    def capacity(self) -> float:
        """The most replicas that the device allows."""
        return min(_MEMORY_SHARE * cuda.free_bytes(self._device) / _BYTES_PER_SPIN, _MAX_SPINS) / self.system.size

    def resize(self, count: int) -> None:
        self._replay = None
        self._allocate(count)
        self.count = self._state.shape[0] * self._state.shape[-1]
        if self._is_replayed:
            self._replay = cuda.replayable(lambda: self._launch(self._replayed_rows), self._device)

    def time_sweep(self) -> None:
        """Measure `sweep_work`, in microseconds."""
        self.begin(_TIMED_SWEEPS)
        self.sweep(0, 0, REPLAYED_SWEEPS, seeded_state(0))  # a graph's first replay is slower
        began = now()
        self.sweep(0, 1, _TIMED_SWEEPS, seeded_state(0))
        self.sweep_work = max(1e6 * (now() - began) / _TIMED_SWEEPS, 1.0)

    def begin(self, sweeps: float) -> None:
        self._schedule = self._rule.schedule(self.system, sweeps)
        self._state.zero_()

    def sweep(self, first: float, last: float, sweeps: int, rng_state: RngState) -> None:
        """Returns once the device has finished, so that the caller's clock is right."""
        times = first + (last - first) * (np.arange(sweeps) + 0.5) / sweeps
        knots = np.linspace(0, 1, len(self._schedule))
        seed = int(rng_state[0])
        rng_state[:] = seeded_state(seed)
        self._run(np.column_stack([np.interp(times, knots, column) for column in self._schedule.T]), seed)
        cuda.wait(self._device)

    def solutions(self) -> tuple[Flags, Reals]:
        """The device rounds all replicas roughly, to choose the best sixteen. The CPU then rounds those exactly."""
        spins = self.spins
        spins.copy_(spins > 0.5 if self.system.binary else torch.where(spins > 0, 1, -1))
        best = self.values().topk(min(LANES, self.count)).indices
        lanes = spins.shape[-1]
        chosen = spins[best // lanes, :, best % lanes].T.float().contiguous().cpu().numpy()
        self.runs += 1
        return rounded(self.system, chosen)

    def _run(self, coefficients: Reals, seed: int) -> None:
        rows = np.random.default_rng(seed).random((len(coefficients), ROW_WIDTH.value), np.float32)
        rows[:, : len(LEARNED)] = coefficients
        table = copied(rows, self._device)
        while self._replay and len(table) >= REPLAYED_SWEEPS:
            self._replayed_rows.copy_(table[:REPLAYED_SWEEPS])
            self._replay()
            table = table[REPLAYED_SWEEPS:]
        if len(table):
            self._launch(table)
