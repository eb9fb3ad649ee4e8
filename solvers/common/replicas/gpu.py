"""Decides whether a replica search runs on the GPU, and in what form. It imports torch only when it must.

A longer run gives a much better answer than more replicas do, until the run has its full length. So the GPU pays if it
sweeps faster than the CPU, or if it has time for the CPU's full runs and sweeps many more replicas in a second.

No constant here has been tuned on a GPU. `benchmarks/gpu_search.py` prints what is needed for that.
"""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from greedyq.models.backends.compiled.matrix import matrix_sweep_work
from greedyq.models.backends.compiled.replicas import sweep_work
from greedyq.models.update_rule import UpdateRule
from greedyq.problems.common.spins import SpinSystem
from greedyq.problems.kernels.clock import now, stopped_clock
from greedyq.problems.kernels.simd16 import LANES
from greedyq.solvers.base import Options, SkippedError
from greedyq.solvers.common.replicas.plan import Plan
from greedyq.solvers.common.replicas.runs import Annealer

if TYPE_CHECKING:
    from greedyq.models.backends.fused.replicas import DeviceReplicas

logger = logging.getLogger(__name__)

_MIN_NODES = 500  # the CPU solves a smaller graph about as well as any search can
_MIN_SECONDS = 0.1  # copying the graph and timing its sweeps would take much of a shorter limit
_MAX_REPLICAS = 4096
_MAX_OWNED_NODES = 50_000  # one processor of a GPU would take too long over more
_MAX_SHARED_COLORS = 30  # with more, a launch for each would take too long, even to time
_MIN_DENSE_SHARE = 0.05  # of all pairs of nodes, for the dense rule
_MAX_DENSE_NODES = 30_000
_LENGTHS = 10  # a full run is this many times as long as on the CPU, except on a mesh
_FULL_RUNS = 3  # replicas are added only while there is time for this many full runs
_REPLICAS_PER_LENGTH = 16  # this many times the replicas are taken to be worth runs that are twice as long
_MIN_THROUGHPUT_GAIN = 4  # how many times the CPU's replicas the GPU must sweep in a second, if its sweep is slower
_LEAST_WORK_PER_COLOR = 1.0  # in microseconds: a barrier, and a few loads that wait for each other


def obstacle(nodes: int, options: Options) -> str | None:
    """Say why a search cannot gain from any GPU, or return None if it may."""
    if options.work_limit is not None:
        return "a search on the GPU is not repeatable"
    if nodes < _MIN_NODES or options.time_limit < _MIN_SECONDS:
        return "the graph or the time limit is too small for the GPU"
    return None


@cache
def fault(device: str) -> str | None:
    """Compile the kernels, and say why they cannot be used, or return None if they agree with the compiled form."""
    try:
        with stopped_clock():
            from greedyq.models.backends.fused.check import differences

            cause = next(differences(device), None)
    except Exception as error:  # such as a missing Triton or C compiler, or a card that Triton does not know
        cause = f"{type(error).__name__}: {''.join(str(error).strip().splitlines()[:1])}"
    if cause is None:
        return None
    reason = f"the GPU's kernels failed their check ({cause})"
    logger.warning("the CPU makes every search, because %s", reason)
    return reason


class ReplicaMaker:
    """An `AnnealerFactory`. It raises SkippedError if `threads` cores would be faster than the device."""

    def __init__(self, device: str, threads: int, even_if_slower: bool = False) -> None:
        self._device = device
        self._threads = threads
        self._even_if_slower = even_if_slower
        self._latest: DeviceReplicas | None = None
        self._earlier_count = 0

    @property
    def count(self) -> int:
        """The number of the latest replicas that have finished a run, or 0."""
        return self._latest.count if self._latest and self._latest.runs else self._earlier_count

    def __call__(self, system: SpinSystem, rule: UpdateRule, plan: Plan, seconds: float) -> tuple[Annealer, Plan]:
        self._earlier_count = self.count
        self._latest = None
        deadline = now() + seconds
        if self._even_if_slower or _may_pay(system, rule, plan, seconds, self._threads):
            own_plan = plan_for(system, plan)
            self._latest = replicas_for(system, rule, own_plan, seconds, self._device)
            if self._even_if_slower or pays(self._latest, plan, deadline - now(), self._threads):
                return self._latest, own_plan
        raise SkippedError("the CPU is faster on this graph")


def plan_for(system: SpinSystem, plan: Plan) -> Plan:
    """Adapt the CPU's plan. There are always several runs, so that the CPU has one to recombine meanwhile."""
    longest = plan.longest if system.is_mesh else _LENGTHS * plan.longest
    return replace(plan, longest=longest, count=max(plan.count, _FULL_RUNS))


def _may_pay(system: SpinSystem, rule: UpdateRule, plan: Plan, seconds: float, threads: int) -> bool:
    """Whether the fastest GPU could beat the CPU. This spares the set-up on a small core or one with many colours."""
    colors = 1 if _dense_rule(system, rule) else len(system.colors) - 1
    least_work = _LEAST_WORK_PER_COLOR * colors
    return system.size >= _MIN_NODES and _is_faster(system, _MAX_REPLICAS, least_work, plan, seconds, threads)


def pays(replicas: Annealer, plan: Plan, seconds: float, threads: int) -> bool:
    """Whether these replicas, at their measured speed, beat `threads` cores that follow the plan."""
    return _is_faster(replicas.system, replicas.count, replicas.sweep_work, plan, seconds, threads)


def _is_faster(system: SpinSystem, count: int, work: float, plan: Plan, seconds: float, threads: int) -> bool:
    # The CPU sweeps sixteen replicas in lanes, or one by its matrix.
    lanes_work, matrix_work = sweep_work(system), matrix_sweep_work(system)
    if work <= min(lanes_work / threads, matrix_work):
        return True
    throughput = threads / min(lanes_work / LANES, matrix_work)
    return _full_runs(plan, work, seconds) >= 1 and count / work >= _MIN_THROUGHPUT_GAIN * throughput


def replicas_for(system: SpinSystem, rule: UpdateRule, plan: Plan, seconds: float, device: str) -> "DeviceReplicas":
    """Time each form that suits the system, and return the one that should give the best answer."""

    def merit(replicas: "DeviceReplicas") -> float:
        length = min(_full_runs(plan, replicas.sweep_work, seconds), _FULL_RUNS)
        return float(np.log2(max(length, 1e-9)) + np.log(replicas.count) / np.log(_REPLICAS_PER_LENGTH))

    return max((_sized(replicas, plan, seconds) for replicas in forms(system, rule, device)), key=merit)


def forms(system: SpinSystem, rule: UpdateRule, device: str) -> Iterator["DeviceReplicas"]:
    from greedyq.models.backends.fused.dense import DenseReplicas
    from greedyq.models.backends.fused.sparse import OWNED, SHARED, SparseReplicas

    dense_rule = _dense_rule(system, rule)
    if dense_rule:
        dense = DenseReplicas(system, dense_rule, device)
        if dense.is_stable():
            yield dense
            return
        del dense  # its memory may be needed
    if system.size <= _MAX_OWNED_NODES:
        yield SparseReplicas(system, rule, device, OWNED)
    if len(system.colors) <= _MAX_SHARED_COLORS or system.size > _MAX_OWNED_NODES:
        yield SparseReplicas(system, rule, device, SHARED)


def _dense_rule(system: SpinSystem, rule: UpdateRule) -> UpdateRule | None:
    suits = not system.binary and system.density >= _MIN_DENSE_SHARE and system.size <= _MAX_DENSE_NODES
    return rule.dense if suits else None


def _sized(replicas: "DeviceReplicas", plan: Plan, seconds: float) -> "DeviceReplicas":
    """Make enough replicas to keep the device busy, and then more as far as the time and the memory allow."""
    most = min(replicas.capacity, _MAX_REPLICAS)
    wanted = replicas.filling_count
    while True:
        replicas.resize(int(max(min(wanted, most), LANES)))
        replicas.time_sweep()
        # Twice the replicas take at most twice the time, and less on a GPU that is not yet busy.
        wanted = replicas.count * _full_runs(plan, replicas.sweep_work, seconds) / _FULL_RUNS
        if min(wanted, most) < 2 * replicas.count:
            return replicas


def _full_runs(plan: Plan, work: float, seconds: float) -> float:
    return 1e6 * seconds / (work * plan.longest)
