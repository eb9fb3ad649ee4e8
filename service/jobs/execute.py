"""Runs a job's steps: in a worker's child process, or in a Python caller's thread."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple, Protocol

import numpy as np

from greedyq.models.device import Device, gpu_responds, has_gpu_driver, resolve_device
from greedyq.models.rule_checkpoint import RuleCheckpoint, parse_model
from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.kernels.clock import now
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.source import Labels
from greedyq.service.jobs.interims import is_better, no_worse_than
from greedyq.service.jobs.predict import PredictionItem, predict
from greedyq.service.jobs.records import (
    MAX_ALTERNATIVE_WALK_NODES,
    MAX_STOPS_WITH_LEGS,
    Outcome,
    Solution,
    Spec,
    unpack_instance,
)
from greedyq.service.schemas.responses import Alternative, number
from greedyq.solvers import warm
from greedyq.solvers.base import Callback
from greedyq.solvers.comparison.run import ComparisonRun, run_step, run_together
from greedyq.solvers.results import Result, Scored
from greedyq.solvers.types import ALTERNATIVES, SOLVER_OF, Queue

_MIN_UPDATE_INTERVAL_SECONDS = 0.1  # the shortest interval between two interim answers of a job
_UPDATE_SECONDS_PER_NODE = 1e-5  # the estimated time to serialize and send an answer
_LABELLING_GRACE_SECONDS = 0.03  # past the deadline, so that a small job never loses alternatives that it has found

_device: Device = "cpu"
_parse = lru_cache(maxsize=16)(parse_model)


class Channel(Protocol):
    """The link to the caller, which receives updates and sets stop flags."""

    flags: Any  # one byte for each work item; nonzero means stop

    def send(self, update: Any, /) -> None: ...


class WorkItem(NamedTuple):
    """A job with everything needed to run its remaining steps."""

    spec: Spec
    packed: bytes  # from `pack_instance`
    outcomes: dict[str, Outcome]  # of the steps that have already ended
    solutions: dict[str, Solution]  # of the ended steps that `needed_solutions` lists, and of the `interims`
    threads: int  # the most threads that this process may give a solver
    interims: Mapping[str, Outcome] = {}  # the best answers so far of solvers that an earlier run left unfinished


def needed_solutions(spec: Spec, outcomes: dict[str, Outcome]) -> list[str]:
    """The ended steps whose solutions later steps build on."""
    answered = [step for step, outcome in outcomes.items() if outcome.objective is not None]
    return [step for step in answered if step in SOLVER_OF or spec.options.keep > 1]


class StepUpdate(NamedTuple):
    """A step's result, or a running solver's best answer so far."""

    item: int  # an index into the work items
    outcome: Outcome
    solution: str  # a `Solution` as JSON, or empty if there is none
    final: bool  # false for an interim answer


def warm_up(queue: Queue, device: Device) -> Device:
    """Load the kernels that the queue's steps need, and return the device that this process will use."""
    global _device
    may_use_gpu = queue == "policy" and (device != "auto" or has_gpu_driver())
    _device = resolve_device(device) if may_use_gpu else "cpu"
    _load_kernels(queue, _device)
    return _device


@cache  # a forked process inherits the cache, with the kernels
def _load_kernels(queue: Queue, device: Device) -> None:
    """A solver that cannot be loaded is logged, and then fails in each job that asks for it. A GPU must work."""
    if (failures := warm.warm_up(queue, device)) and device == "cuda":
        raise RuntimeError(failures[0])


def run_prediction(channel: Channel, item: PredictionItem) -> bool:
    """Run a prediction job's one step, and send its result. Returns False after a CUDA error, as `run` does."""
    channel.send(StepUpdate(0, *predict(item, _device), True))
    return _device == "cpu" or gpu_responds()


def run(channel: Channel, items: Sequence[WorkItem], steps: Sequence[str]) -> bool:
    """Run the same steps for every work item, and send each result as it comes. An item stops when its flag is set.

    After a CUDA error a process cannot use the GPU again. This then returns False at once, and the steps that have no
    result must run in a new process. Those include a step that failed in a batch, since another item may be at fault.
    """
    reporters = [_Reporter(channel, index, item) for index, item in enumerate(items)]
    for step in steps:
        active = [reporter for reporter in reporters if not reporter.stopped()]
        results = run_together([one.comparison_run for one in active], step)
        broken = _device == "cuda" and (any(result.status == "failed" for result in results) or not gpu_responds())
        for reporter, result in zip(active, results, strict=True):
            if not (broken and result.status == "failed" and len(items) > 1):
                reporter.ended(result)
        if broken:
            return False
    # A job that has met its target ends here, instead of waiting on another queue only to skip its other steps.
    for reporter in reporters:
        comparison_run = reporter.comparison_run
        for step in comparison_run.pending if comparison_run.stop_reason and not reporter.stopped() else ():
            reporter.ended(run_step(comparison_run, step))
    return True


class _Reporter(Callback):
    """The solver callback of one work item. It sends answers over the channel, and reads the item's stop flag."""

    def __init__(self, channel: Channel, index: int, item: WorkItem) -> None:
        self._channel, self._index, self._last_sent = channel, index, -math.inf
        spec, (instance, self._labels, initial, file, fixed, self._others) = item.spec, unpack_instance(item.packed)
        started = now() - max((outcome.job_seconds for outcome in item.outcomes.values()), default=0.0)
        model = _parse(file, spec.model.rpartition("@")[0]) if file and spec.model else None
        threads = min(spec.threads, item.threads)
        options = replace(spec.options, device=_device, initial_solution=initial, fixed=fixed, threads=threads)
        options = replace(options, rule=model) if isinstance(model, RuleCheckpoint) else replace(options, model=model)
        nodes = {step: self._indices(step, solution) for step, solution in item.solutions.items()}
        steps = {step: outcome.as_result(nodes.get(step)) for step, outcome in item.outcomes.items()}
        self._shown = {solver: outcome.as_result(nodes[solver]) for solver, outcome in item.interims.items()}
        self.comparison_run = ComparisonRun(
            PROBLEMS[spec.reading.problem], instance, spec.solvers, options, self, steps, started
        )

    def stopped(self) -> bool:
        return bool(self._channel.flags[self._index])

    def improved(self, result: Result) -> None:
        comparison_run = self.comparison_run
        # Sending a large answer pauses the search, so skip it if that would overrun the time limit.
        send_seconds = _UPDATE_SECONDS_PER_NODE * comparison_run.instance.size
        if (
            now() - self._last_sent > _MIN_UPDATE_INTERVAL_SECONDS + send_seconds
            and comparison_run.options.time_limit - result.seconds > send_seconds
        ):
            self._show(result)

    def ended(self, result: Result) -> None:
        result = no_worse_than(self._shown.pop(result.solver, None), result, self.comparison_run.problem.sign)
        self.comparison_run.steps[result.solver] = result
        # An auxiliary step's answer is also the first interim answer of the solver that it belongs to.
        if result.solver in SOLVER_OF and result.solution is not None:
            self._show(result)
        self._send(result, final=True)

    def _show(self, result: Result) -> None:
        """Send a solver's interim answer, if it is better than the last one that was sent."""
        solver = SOLVER_OF.get(result.solver, result.solver)
        if is_better(result, self._shown.get(solver), self.comparison_run.problem.sign):
            self._shown[solver] = replace(result, solver=solver, status="time_limit")
            self._send(self._shown[solver], final=False)
            self._last_sent = now()

    def _send(self, result: Result, final: bool) -> None:
        outcome, solution = Outcome.model_validate(result, from_attributes=True), self._solution(result)
        if final and solution and result.solution is not None and result.solver not in SOLVER_OF:
            self._add_details(solution, result.solution)
        stored = solution.model_dump_json() if solution else ""
        outcome.job_seconds = now() - self.comparison_run.started
        self._channel.send(StepUpdate(self._index, outcome, stored, final))

    def _solution(self, result: Result) -> Solution | None:
        if result.solver == ALTERNATIVES and result.alternatives:
            best = self._labelled(self._in_order(result.alternatives[0]))
            others = list(self._later_alternatives(result.alternatives[1:]))
        elif result.solution is None or result.objective is None:
            return None
        elif result.solver in SOLVER_OF:  # a later step reads this, so keep node indices instead of labels
            return Solution(objective=result.objective, nodes=result.solution.tolist())
        else:
            best, others = self._labelled(Scored(result.objective, result.solution)), []
        return Solution(objective=best.objective, nodes=best.solution, walk=best.walk, others=others)

    def _later_alternatives(self, alternatives: Sequence[Scored]) -> Iterator[Alternative]:
        """Label each in turn, until the deadline has passed or their walks are too long together."""
        until = now() + max(self.comparison_run.time_limits.seconds_left, 0.0) + _LABELLING_GRACE_SECONDS
        walk_nodes = 0
        for scored in alternatives:
            if now() > until or self.stopped():
                return
            alternative = self._labelled(self._in_order(scored))
            walk_nodes += len(alternative.walk or ())
            if walk_nodes > MAX_ALTERNATIVE_WALK_NODES:
                return
            yield alternative

    def _in_order(self, scored: Scored) -> Scored:
        ordered = self.comparison_run.problem.by_gain(self.comparison_run.instance, scored.solution)
        return scored if ordered is None else Scored(scored.objective, ordered[0])

    def _add_details(self, stored: Solution, solution: Indices) -> None:
        problem, instance = self.comparison_run.problem, self.comparison_run.instance
        if (ordered := problem.by_gain(instance, solution)) is not None:
            solution = ordered[0]
            stored.nodes, stored.gains = self._labels[solution].tolist(), ordered[1].tolist()
        stored.standard_error = problem.standard_error(instance, solution)
        if len(solution) <= MAX_STOPS_WITH_LEGS and (costs := problem.leg_costs(instance, solution)) is not None:
            stored.leg_costs = costs.tolist()
        if len(self._others) and (sets := problem.covered_by(instance, solution)) is not None:
            elements, sets = self._others[sets >= 0], sets[sets >= 0]
            stored.covered_by = list(zip(elements.tolist(), self._labels[sets].tolist(), strict=True))

    def _labelled(self, scored: Scored) -> Alternative:
        walk = self.comparison_run.problem.walk(self.comparison_run.instance, scored.solution)
        return Alternative.model_construct(
            objective=number(scored.objective),
            solution=self._labels[scored.solution].tolist(),
            walk=None if walk is None else self._walk_labels[walk].tolist(),
        )

    @cached_property
    def _walk_labels(self) -> Labels:
        return np.concatenate([self._labels, self._others])

    def _indices(self, step: str, solution: Solution) -> Indices:
        if step in SOLVER_OF:
            return indices(solution.nodes)
        position = {label: node for node, label in enumerate(self._labels.tolist())}
        return indices([position[label] for label in solution.nodes])
