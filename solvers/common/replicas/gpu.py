"""Decides whether a replica search runs on the GPU, and with how many replicas. It imports torch only to make them.

A longer run gives a much better answer than more replicas do, until the run has its full length. So the GPU pays if it
sweeps faster than the CPU, or if it has time for runs of full length and sweeps many more replicas in a second.
"""

from typing import TYPE_CHECKING

import numpy as np

from greedyq.models.backends.compiled.replicas import sweep_work
from greedyq.models.update_rule import UpdateRule
from greedyq.problems.common.spins import SpinSystem, cut_system, independent_set_system
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.simd16 import LANES
from greedyq.solvers.base import Options

if TYPE_CHECKING:
    from greedyq.models.backends.pytorch.replicas import TorchReplicas

_MIN_NODES = 500  # the CPU solves a smaller graph about as well as any search can
_MIN_SECONDS = 0.1  # copying the graph and capturing a sweep would take much of a shorter limit
_MIN_REPLICAS, _MAX_REPLICAS = 16, 4096
_MIN_SPINS = 2**19  # of all replicas together; with fewer, the launches of a sweep take longer than its arithmetic
_FULL_SWEEPS_PER_NODE = 2  # no `Plan` has longer runs
_FULL_RUNS = 3  # replicas are added only while there is time for this many full runs
_MIN_THROUGHPUT_GAIN = 4  # how many times the CPU's replicas the GPU must sweep in a second, if its sweep is slower
_LEAST_WORK_PER_COLOR = 5.0  # launching a colour's kernels takes at least this many microseconds


def obstacle(nodes: int, options: Options) -> str | None:
    """Say why a search cannot gain from any GPU, or return None if it may."""
    if options.work_limit is not None:
        return "a search on the GPU is not repeatable"
    if nodes < _MIN_NODES or options.time_limit < _MIN_SECONDS:
        return "the graph or the time limit is too small for the GPU"
    return None


def may_pay(system: SpinSystem, seconds: float, threads: int) -> bool:
    """Whether the fastest GPU could beat the CPU. This spares the set-up on a small core or one with many colours."""
    least_work = _LEAST_WORK_PER_COLOR * (len(system.colors) - 1)
    return system.size >= _MIN_NODES and _is_faster(system, _MAX_REPLICAS, least_work, seconds, threads)


def pays(replicas: "TorchReplicas", seconds: float, threads: int) -> bool:
    """Whether these replicas, at their measured speed, beat `threads` cores."""
    return _is_faster(replicas.system, replicas.count, replicas.sweep_work, seconds, threads)


def _is_faster(system: SpinSystem, count: int, work: float, seconds: float, threads: int) -> bool:
    speed = sweep_work(system) / threads / work  # in sweeps, relative to the CPU
    return speed >= 1 or (_full_runs(system, work, seconds) >= 1 and speed * count >= _MIN_THROUGHPUT_GAIN * LANES)


def replicas_for(system: SpinSystem, rule: UpdateRule, seconds: float, device: str) -> "TorchReplicas":
    """Make enough replicas to keep the device busy, and then more as far as the time and the memory allow."""
    from greedyq.models.backends.pytorch.replicas import TorchReplicas

    replicas = TorchReplicas(system, rule, _allowed_count(_MIN_SPINS / system.size), device)
    while True:
        # Twice the replicas take at most twice the time, and less on a GPU that is not yet busy.
        affordable = replicas.count * _full_runs(system, replicas.sweep_work, seconds) / _FULL_RUNS
        if (count := _allowed_count(min(affordable, replicas.capacity))) <= replicas.count:
            return replicas
        replicas.resize(count)


def _full_runs(system: SpinSystem, work: float, seconds: float) -> float:
    return 1e6 * seconds / (work * _FULL_SWEEPS_PER_NODE * system.size)


def _allowed_count(wanted: float) -> int:
    """Round down to a power of two within the limits."""
    return 2 ** int(np.log2(min(max(wanted, _MIN_REPLICAS), _MAX_REPLICAS)))


def warm_up(rule: UpdateRule, device: str) -> None:
    """Load the device's kernels, for both kinds of spin and for sparse and dense couplings."""
    from greedyq.models.backends.pytorch.replicas import TorchReplicas

    for size in (8, 200):
        ring = Graph.of(size, np.column_stack([np.arange(size), np.roll(np.arange(size), 1)]))
        systems = cut_system(ring.adjacency, ring.weights), independent_set_system(ring.adjacency, ring.node_weights)
        for system in systems:
            for count in (_MIN_REPLICAS, _MAX_REPLICAS):
                TorchReplicas(system, rule, count, device).solutions()
