"""Runs a learned `UpdateRule` in PyTorch, on as many replicas as a GPU holds.

Every array of the state is [nodes, replicas], in 32-bit floats. A sweep changes each node once, so all the terms of the
rule that do not involve the local field are computed for the whole graph at once. What remains for each colour is one
product with the couplings, and one multiply-add between two clips.

Colours are never merged. On dense graphs that would save launches, but the rule then finds far worse solutions.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from greedyq.models.backends.pytorch import cuda
from greedyq.models.update_rule import LEARNED, MAX_FIELD, MEAN_EXPONENTIAL_NOISE, UpdateRule
from greedyq.problems.common.spins import SpinSystem
from greedyq.problems.kernels.arrays import Flags, Reals
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.rng import RngState, seeded_state

RETURNED = 16  # only this many replicas, the best, are copied to the host

_GREEDY_SWEEPS = 2
_SEGMENT_WORK = 3000.0
_TIMED_SWEEPS = 2
_MIN_DENSE_SHARE = 0.05  # if this fraction of all pairs of nodes are edges, the couplings are a dense matrix
_BYTES_PER_SPIN = 48  # six arrays of state, and as much again for temporary ones
_MEMORY_SHARE = 0.5  # of the free memory, since the worker's other lane uses the same GPU


class _Color(NamedTuple):
    """Nodes that are updated together. Both functions map all the spins to a sum [its nodes, replicas]."""

    nodes: slice
    product: Callable[[Tensor], Tensor]  # with the system's couplings
    scaled_product: Callable[[Tensor], Tensor]  # with each node's couplings times its factor in the rule


class _State(NamedTuple):
    spins: Tensor
    means: Tensor
    stabilities: Tensor
    intercepts: Tensor  # during a sweep, the new spin is clip(intercept + field * u); before it, this holds the noise
    scratch: Tensor
    previous: Tensor  # the spins before the sweep


class TorchReplicas:
    """The state of `count` replicas of one system on a device. The members are those of the compiled `Replicas`."""

    def __init__(self, system: SpinSystem, rule: UpdateRule, count: int, device: str) -> None:
        if not rule.learned:
            raise ValueError("the PyTorch backend runs only learned rules")
        self.system, self._rule, self._device = system, rule, torch.device(device)
        self.segment_work = _SEGMENT_WORK
        self.runs = 0  # the number of runs that have ended
        factors, biases = rule.node_terms(system)
        self._colors = _colors(system, torch.tensor(factors, device=device))
        self._biases = torch.tensor(system.biases[:, None], device=device)
        self._scaled_biases = torch.tensor(biases[:, None], device=device) if system.binary else None
        self._coefficients = torch.zeros(len(LEARNED), device=device)
        self._lowest = 0.0 if system.binary else -1.0
        self._generator = torch.Generator(device)
        self.resize(count)

    @property
    def spins(self) -> Tensor:
        return self._state.spins

    @property
    def capacity(self) -> float:
        """The most replicas that the device's free memory allows."""
        return _MEMORY_SHARE * cuda.free_bytes(self._device) / (_BYTES_PER_SPIN * self.system.size)

    def resize(self, count: int) -> None:
        """Replace the replicas by `count` new ones, and time a sweep of them. A work unit is a microsecond."""
        self.count = count
        self._state = _State(*torch.zeros(len(_State._fields), self.system.size, count, device=self._device))
        # This refers to the tensors and not to `self`, so that no cycle keeps the device's memory after a search.
        arguments = self._state, self._colors, self._coefficients, self._scaled_biases, self._lowest
        self._sweep = cuda.replayable(partial(_sweep, *arguments), self._device)
        self.begin(_TIMED_SWEEPS)
        self.sweep_work = min(self._timed_sweep() for _ in range(_TIMED_SWEEPS))

    def begin(self, sweeps: float) -> None:
        self._schedule = self._rule.schedule(self.system, sweeps)
        for array in (self._state.spins, self._state.means, self._state.stabilities):
            array.zero_()

    def sweep(self, first: float, last: float, sweeps: int, rng_state: RngState) -> None:
        """Returns once the device has finished, so that the caller's clock is right."""
        times = first + (last - first) * (np.arange(sweeps) + 0.5) / sweeps
        knots = np.linspace(0, 1, len(self._schedule))
        table = np.column_stack([np.interp(times, knots, column) for column in self._schedule.T])
        self._generator.manual_seed(int(rng_state[0]))
        rng_state[:] = seeded_state(int(rng_state[0]))
        for coefficients in torch.tensor(table, dtype=torch.float32, device=self._device):
            # The noise is drawn outside the CUDA graph, which accepts only a generator that is registered with it.
            if self.system.binary:
                self._state.intercepts.exponential_(1 / MEAN_EXPONENTIAL_NOISE, generator=self._generator).clamp_(max=1)
            else:
                self._state.intercepts.uniform_(-1, 1, generator=self._generator)
            self._coefficients.copy_(coefficients)
            self._sweep()
        cuda.wait(self._device)

    def solutions(self) -> tuple[Flags, Reals]:
        """Round every replica as `compiled/rounding.py` does, and return the best `RETURNED` with their values."""
        spins = self._state.previous.copy_(self.spins)
        for color in self._colors * _GREEDY_SWEEPS:
            field, own = color.product(spins).add_(self._biases[color.nodes]), spins[color.nodes]
            up = (field > 0) | ((field == 0) & (own < 0))
            own.fill_(self._lowest).masked_fill_(up, 1.0)
        terms = self._state.scratch
        for color in self._colors:
            torch.add(self._biases[color.nodes], color.product(spins), alpha=0.5, out=terms[color.nodes])
        values, best = terms.mul_(spins).sum(0, dtype=torch.float64).topk(min(RETURNED, self.count))
        found = (spins[:, best] > 0).T.contiguous().cpu().numpy(), values.cpu().numpy()
        self.runs += 1
        return found

    def _timed_sweep(self) -> float:
        began = now()
        self.sweep(0, 1, 1, seeded_state(0))
        return max(1e6 * (now() - began), 1.0)


def _sweep(state: _State, colors: list[_Color], coefficients: Tensor, biases: Tensor | None, lowest: float) -> None:
    """Apply the formula in `update_rule.py` to each colour in turn. Nothing here may wait for the device."""
    x, m, s, intercepts, scratch, previous = state
    field, own, stability, spin_noise, memory, noise, offset, memory_rate, stability_rate = coefficients
    torch.addcmul(own, s, stability, out=scratch).addcmul_(intercepts, spin_noise)
    torch.addcmul(offset, intercepts, noise, out=intercepts).addcmul_(m, memory).addcmul_(x, scratch)
    previous.copy_(x)
    for nodes, _, scaled_product in colors:
        u = scaled_product(x)
        if biases is not None:
            u += biases[nodes]
        torch.addcmul(intercepts[nodes], field, u.clamp_(-MAX_FIELD, MAX_FIELD), out=u)
        torch.clamp(u, lowest, 1, out=x[nodes])
    m.addcmul_(torch.sub(x, m, out=scratch).clamp_(-1, 1), memory_rate)
    s.addcmul_(previous.mul_(x).sub_(s).clamp_(-1, 1), stability_rate)


def _colors(system: SpinSystem, factors: Tensor) -> list[_Color]:
    """Copy the graph to the device of `factors` [nodes], and divide it by colour."""
    device, size, arcs = factors.device, system.size, len(system.neighbors)
    offsets, neighbors = (torch.tensor(a.view(np.int32), device=device) for a in (system.offsets, system.neighbors))
    couplings = torch.tensor(system.couplings, device=device)
    sources = torch.repeat_interleave(offsets.diff().long(), output_size=arcs)
    ranges = [slice(start, stop) for start, stop in pairwise(system.colors.tolist())]
    if arcs >= _MIN_DENSE_SHARE * size**2:
        matrix = torch.zeros(size, size, device=device)
        matrix.index_put_((sources, neighbors.long()), couplings, accumulate=True)
        scaled = matrix * factors[:, None]
        return [_Color(nodes, matrix[nodes].mm, scaled[nodes].mm) for nodes in ranges]
    colors, scaled = [], couplings * factors[sources]
    for nodes in ranges:
        own = slice(int(system.offsets[nodes.start]), int(system.offsets[nodes.stop]))
        product = partial(_sparse_product, offsets[nodes] - own.start, neighbors[own])
        colors.append(_Color(nodes, partial(product, couplings[own]), partial(product, scaled[own])))
    return colors


def _sparse_product(offsets: Tensor, neighbors: Tensor, couplings: Tensor, spins: Tensor) -> Tensor:
    """A weighted embedding bag is the product with a CSR matrix. On CUDA it is one kernel, and needs no cuSPARSE."""
    return embedding_bag(neighbors, spins, offsets, mode="sum", per_sample_weights=couplings)
