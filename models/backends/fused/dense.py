"""Replicas of a dense cut on a GPU. All nodes are updated at once, so a sweep is a matrix product and one kernel."""

import math

import numpy as np
import torch
from torch import Tensor

from greedyq.models.backends.compiled.matrix import is_stable
from greedyq.models.backends.fused import cuda, kernels
from greedyq.models.backends.fused.replicas import DeviceReplicas
from greedyq.models.backends.fused.tiles import arcs_of, copied
from greedyq.models.update_rule import UpdateRule
from greedyq.problems.common.spins import SpinSystem, anchored

BLOCK = 1024  # spins for each program
_ALIGNMENT = 16  # of the nodes and of the replicas: tensor cores need it, and it spares Triton other compilations
_SPINS_PER_PROCESSOR = 64 * 64  # a small tile of a matrix product


class DenseReplicas(DeviceReplicas):
    """`rule` is a learned rule's `dense`."""

    def __init__(self, system: SpinSystem, rule: UpdateRule, device: str) -> None:
        super().__init__(system, rule, device)
        held = anchored(system)
        size = _ALIGNMENT * math.ceil(system.size / _ALIGNMENT)
        source, neighbors, couplings = arcs_of(held, device)
        self._couplings = torch.zeros(size, size, device=device)
        self._couplings.index_put_((source, neighbors.long()), couplings, accumulate=True)

        def column(values: np.ndarray) -> Tensor:
            return copied(np.pad(values, (0, size - system.size))[:, None], device)

        factors, biases = rule.node_terms(held)
        self._matrix = (self._couplings * column(factors)).half()
        self._biases = column(biases)
        self._anchor = int(held.biases.argmax())
        self._anchor_couplings = column(held.biases)
        self._anchor_couplings[self._anchor] = 0

    def is_stable(self) -> bool:
        vector = np.random.default_rng(0).standard_normal(len(self._matrix), np.float32)
        return is_stable(self._matrix.float(), copied(vector, self._device))

    @property
    def filling_count(self) -> float:
        return _SPINS_PER_PROCESSOR * cuda.processors(self._device) / self.system.size

    def _allocate(self, count: int) -> None:
        size = len(self._matrix), _ALIGNMENT * max(count // _ALIGNMENT, 1)
        self._state = torch.zeros(1, 3, *size, dtype=torch.float16, device=self._device)
        self._sums = torch.zeros(size, dtype=torch.float16, device=self._device)

    def _launch(self, table: Tensor) -> None:
        programs = math.ceil(self._sums.numel() / BLOCK)
        for row in table:
            torch.mm(self._matrix, self._state[0, 0], out=self._sums)
            kernels.update_all[programs,](self._state, *self._sums.shape, self._sums, self._biases, row, block=BLOCK)

    def values(self) -> Tensor:
        spins = self._state[0, 0].float()
        fields = 0.5 * (self._couplings @ spins) + self._anchor_couplings * spins[self._anchor]
        return (spins * fields).sum(0, dtype=torch.float64)
