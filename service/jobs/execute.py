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
from greedyq.solvers.base import Options, Watch
from greedyq.solvers.comparison.plan import GLANCE, SERVED
from greedyq.solvers.comparison.run import Contest, run_together
from greedyq.solvers.registry import Queue
from greedyq.solvers.results import Result

_NOTE_SECONDS = 0.1  # at least, between two answers so far
_NOTE_SECONDS_PER_NODE = 1e-5

_device: Device = "cpu"
_parse = lru_cache(maxsize=16)(parse)


class Line(Protocol):
    """The way to whoever asked: notes go up, and flags come down."""

    flags: Any

    def send(self, note: Any, /) -> None: ...


class Order(NamedTuple):
    spec: Spec
    packed: bytes
    outcomes: dict[str, Outcome]
    solutions: dict[str, Solution]  # of the steps that served a solver


class Note(NamedTuple):
    order: int
    outcome: Outcome
    solution: str  # as stored
    final: bool


def warm_up(queue: Queue, device: Device) -> Device:
    global _device
    _device = resolve_device(device) if queue == "policy" else "cpu"
    warm.warm_up(queue, _device)
    return _device


def run(line: Line, orders: Sequence[Order], steps: Sequence[str]) -> None:
    """Run the same steps for each order, and send each result as it comes. An order's flag stops it."""
    reporters = [_Reporter(line, index, order) for index, order in enumerate(orders)]
    for step in steps:
        going = [reporter for reporter in reporters if not reporter.stopped()]
        for reporter, result in zip(going, run_together([one.contest for one in going], step), strict=True):
            reporter.ended(result)


class _Reporter(Watch):
    def __init__(self, line: Line, index: int, order: Order) -> None:
        self._line, self._index, self._noted = line, index, -math.inf
        spec, (instance, self._labels, initial, file) = order.spec, unpack_instance(order.packed)
        model = _parse(file, spec.model.rpartition("@")[0]) if file and spec.model else None
        options = Options(spec.time_limit, spec.seed, _device, spec.work_limit, initial, model)
        nodes = {step: indices(solution.nodes) for step, solution in order.solutions.items()}
        steps = {step: outcome.as_result(nodes.get(step)) for step, outcome in order.outcomes.items()}
        self.contest = Contest(PROBLEMS[spec.reading.problem], instance, spec.solvers, options, self, steps)

    def stopped(self) -> bool:
        return bool(self._line.flags[self._index])

    def improved(self, result: Result) -> None:
        contest = self.contest
        earlier = contest.steps.get(GLANCE) if result.solver == SERVED[GLANCE] else None
        if (
            earlier
            and earlier.objective
            and contest.problem.sign * ((result.objective or 0.0) - earlier.objective) >= 0
        ):
            return
        # Writing a large answer down takes time from the search, and must not take it past its limit.
        cost = _NOTE_SECONDS_PER_NODE * contest.instance.size
        if now() - self._noted > _NOTE_SECONDS + cost and contest.options.time_limit - result.seconds > cost:
            self._send(replace(result, solver=SERVED.get(result.solver, result.solver)), final=False)
            self._noted = now()

    def ended(self, result: Result) -> None:
        self.contest.steps[result.solver] = result
        if result.solver in SERVED and result.solution is not None:
            self._send(replace(result, solver=SERVED[result.solver], status="time_limit"), final=False)
        self._send(result, final=True)

    def _send(self, result: Result, final: bool) -> None:
        outcome, nodes, stored = Outcome.model_validate(result, from_attributes=True), result.solution, ""
        if nodes is not None and result.objective is not None:
            if result.solver in SERVED:  # for a later step and not for the user, so by number and not by label
                solution = Solution(objective=result.objective, nodes=nodes.tolist())
            else:
                walk = self.contest.problem.walk(self.contest.instance, nodes)
                labelled = None if walk is None else self._labels[walk].tolist()
                solution = Solution(objective=result.objective, nodes=self._labels[nodes].tolist(), walk=labelled)
            stored = solution.model_dump_json()
        self._line.send(Note(self._index, outcome, stored, final))
