"""Stands in for the GPU's kernels where Triton's interpreter would be too slow, as in a whole search."""

import numpy as np

from greedyq.models.backends.compiled.replicas import Replicas
from greedyq.problems.kernels.simd16 import LANES


class StandInReplicas(Replicas):
    """The compiled replicas, with the further members of `DeviceReplicas`. A sweep seems to take `work(count)`."""

    capacity = np.inf
    filling_count = LANES

    def __init__(self, system, rule, work=None):
        super().__init__(system, rule, LANES)
        self.runs = 0
        self._work = work
        if work is None:
            self.capacity = LANES

    def resize(self, count):
        self.count = count

    def time_sweep(self):
        if self._work:
            self.sweep_work = self._work(self.count)

    def solutions(self):
        self.runs += 1
        return super().solutions()
