"""Runs a job's steps: in a worker's child process, or in a Python caller's thread."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

from greedyq.models.checkpoint import parse
from greedyq.models.device import Device, resolve_device
from greedyq.problems.kernels.arrays import indices
from greedyq.problems.kernels.clock import now
from greedyq.problems.registry import PROBLEMS
from greedyq.service.jobs.records import Outcome, Solution, Spec, unpack_instance
from greedyq.solvers import warm
from greedyq.solvers.base import Callback, Options
from greedyq.solvers.comparison.run import ComparisonRun, run_together
from greedyq.solvers.results import Result
from greedyq.solvers.types import PROBE, SOLVER_OF, Queue

_UPDATE_SECONDS = 0.1  # at least, between two answers so far
_UPDATE_SECONDS_PER_NODE = 1e-5

_device: Device = "cpu"
_parse = lru_cache(maxsize=16)(parse)


class Channel(Protocol):
    """The way to whoever asked: notes go up, and flags come down."""

    flags: Any

    def send(self, update: Any, /) -> None: ...


class WorkItem(NamedTuple):
    spec: Spec
    packed: bytes
    outcomes: dict[str, Outcome]
    solutions: dict[str, Solution]  # of the steps that served a solver


class StepUpdate(NamedTuple):
    item: int
    outcome: Outcome
    solution: str  # as stored
    final: bool


def warm_up(queue: Queue, device: Device) -> Device:
    global _device
    _device = resolve_device(device) if queue == "policy" else "cpu"
    warm.warm_up(queue, _device)
    return _device


def run(channel: Channel, items: Sequence[WorkItem], steps: Sequence[str]) -> None:
    """Run the same steps for each order, and send each result as it comes. An order's flag stops it."""
    reporters = [_Reporter(channel, index, item) for index, item in enumerate(items)]
    for step in steps:
        going = [reporter for reporter in reporters if not reporter.stopped()]
        for reporter, result in zip(going, run_together([one.comparison_run for one in going], step), strict=True):
            reporter.ended(result)


class _Reporter(Callback):
    def __init__(self, channel: Channel, index: int, item: WorkItem) -> None:
        self._channel, self._index, self._last_sent = channel, index, -math.inf
        spec, (instance, self._labels, initial, file) = item.spec, unpack_instance(item.packed)
        model = _parse(file, spec.model.rpartition("@")[0]) if file and spec.model else None
        options = Options(spec.time_limit, spec.seed, _device, spec.work_limit, initial, model)
        nodes = {step: indices(solution.nodes) for step, solution in item.solutions.items()}
        steps = {step: outcome.as_result(nodes.get(step)) for step, outcome in item.outcomes.items()}
        self.comparison_run = ComparisonRun(
            PROBLEMS[spec.reading.problem], instance, spec.solvers, options, self, steps
        )

    def stopped(self) -> bool:
        return bool(self._channel.flags[self._index])

    def improved(self, result: Result) -> None:
        comparison_run = self.comparison_run
        earlier = comparison_run.steps.get(PROBE) if result.solver == SOLVER_OF[PROBE] else None
        if (
            earlier
            and earlier.objective
            and comparison_run.problem.sign * ((result.objective or 0.0) - earlier.objective) >= 0
        ):
            return
        # Writing a large answer down takes time from the search, and must not take it past its limit.
        cost = _UPDATE_SECONDS_PER_NODE * comparison_run.instance.size
        if (
            now() - self._last_sent > _UPDATE_SECONDS + cost
            and comparison_run.options.time_limit - result.seconds > cost
        ):
            self._send(replace(result, solver=SOLVER_OF.get(result.solver, result.solver)), final=False)
            self._last_sent = now()

    def ended(self, result: Result) -> None:
        self.comparison_run.steps[result.solver] = result
        if result.solver in SOLVER_OF and result.solution is not None:
            self._send(replace(result, solver=SOLVER_OF[result.solver], status="time_limit"), final=False)
        self._send(result, final=True)

    def _send(self, result: Result, final: bool) -> None:
        outcome, nodes, stored = Outcome.model_validate(result, from_attributes=True), result.solution, ""
        if nodes is not None and result.objective is not None:
            if result.solver in SOLVER_OF:  # for a later step and not for the user, so by number and not by label
                solution = Solution(objective=result.objective, nodes=nodes.tolist())
            else:
                walk = self.comparison_run.problem.walk(self.comparison_run.instance, nodes)
                labelled = None if walk is None else self._labels[walk].tolist()
                solution = Solution(objective=result.objective, nodes=self._labels[nodes].tolist(), walk=labelled)
            stored = solution.model_dump_json()
        self._channel.send(StepUpdate(self._index, outcome, stored, final))
