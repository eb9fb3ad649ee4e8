"""Replicas of a sparse system on a GPU. Each colour is updated in turn, as on the CPU."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from greedyq.models.backends.fused import cuda, kernels
from greedyq.models.backends.fused.replicas import DeviceReplicas
from greedyq.models.backends.fused.tiles import copied, lay_out
from greedyq.models.update_rule import LEARNED, UpdateRule
from greedyq.problems.common.spins import SpinSystem
from greedyq.problems.kernels.arrays import Flags, Reals


class Shape(NamedTuple):
    """How the work is divided among programs. Each thread gets eight lanes of one slot, which is one 16-byte load."""

    slots: int
    lanes: int
    warps: int
    shared: bool  # whether several programs share each group


# One program owns a group, and makes many sweeps in one launch. A colour then costs a barrier, and not a launch.
OWNED = Shape(slots=512, lanes=8, warps=16, shared=False)
# Each tile has a program of its own, so a large graph is spread over the whole device.
SHARED = Shape(slots=128, lanes=16, warps=8, shared=True)

_MAX_VALUE_PARTS = 256
# Two sweeps that give each node the better of its values. A tie flips a spin, or makes a binary one 0.
_GREEDY = np.tile([{"field": 1e4, "self": -1.0}.get(name, 0.0) for name in LEARNED], (2, 1))


class SparseReplicas(DeviceReplicas):
    def __init__(self, system: SpinSystem, rule: UpdateRule, device: str, shape: Shape) -> None:
        super().__init__(system, rule, device)
        self.shape = shape
        self._is_replayed = shape.shared
        self._constants = {"slots": shape.slots, "lanes": shape.lanes, "num_warps": shape.warps}
        factors, biases = rule.node_terms(system)
        self._tiles = lay_out(system, factors, shape.slots, device)
        self._biases = copied(biases, device)
        self._value_terms = copied(system.biases, device), copied(factors, device)

    @property
    def filling_count(self) -> float:
        programs = max(self._tiles.counts) if self.shape.shared else 1  # of each group
        return self.shape.lanes * cuda.processors(self._device) / programs

    def _allocate(self, count: int) -> None:
        size = max(count // self.shape.lanes, 1), 3, self.system.size, self.shape.lanes
        self._state = torch.zeros(size, dtype=torch.float16, device=self._device)

    def _launch(self, table: Tensor) -> None:
        arcs, tiles, colors, counts = self._tiles
        groups = len(self._state)
        system = self._state, self.system.size, arcs, tiles, colors, self._biases, int(self.system.binary)
        if not self.shape.shared:
            kernels.sweep_tiles[1, groups](*system, table, len(table), 0, len(counts), **self._constants)
            return
        for row in table:
            for color, count in enumerate(counts):
                kernels.sweep_tiles[count, groups](*system, row, 1, color, color + 1, **self._constants)

    def values(self) -> Tensor:
        arcs, tiles = self._tiles.arcs, self._tiles.tiles
        groups = len(self._state)
        parts = min(len(tiles), _MAX_VALUE_PARTS) if self.shape.shared else 1
        values = torch.empty(groups, parts, self.shape.lanes, device=self._device)
        system = self._state, self.system.size, arcs, tiles, len(tiles), *self._value_terms
        kernels.sum_values[parts, groups](*system, values, **self._constants)
        return values.sum(1, dtype=torch.float64).ravel()

    def solutions(self) -> tuple[Flags, Reals]:
        self._run(_GREEDY, 0)
        return super().solutions()
