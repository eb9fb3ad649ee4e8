"""Runs a job's steps: in a worker's child process, or in a Python caller's thread."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any, NamedTuple, Protocol

from greedyq.models.device import Device, gpu_responds, has_gpu_driver, resolve_device
from greedyq.models.rule_checkpoint import RuleCheckpoint, parse_model
from greedyq.problems.answers import Names
from greedyq.problems.kernels.arrays import indices
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.collector import collector_paused
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.schema import detail_fields
from greedyq.service.jobs.interims import is_better, no_worse_than
from greedyq.service.jobs.listings import Lister
from greedyq.service.jobs.predict import PredictionItem, predict
from greedyq.service.jobs.records import (
    MAX_ALTERNATIVE_DETAILS,
    Outcome,
    Solution,
    Spec,
    unpack_instance,
)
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


def run_in_turn(channel: Channel, jobs: Sequence[tuple[WorkItem | PredictionItem, Sequence[str]]]) -> bool:
    """Run one item's steps after another's. Returns False after a CUDA error, as `run` does."""
    for index, (item, steps) in enumerate(jobs):
        if channel.flags[index]:
            continue
        if isinstance(item, PredictionItem):
            channel.send(StepUpdate(index, *predict(item, _device), True))
            if _device == "cuda" and not gpu_responds():
                return False
        elif not _run([_Reporter(channel, index, item)], steps):
            return False
    return True


def run(channel: Channel, items: Sequence[WorkItem], steps: Sequence[str]) -> bool:
    """Run the same steps for every work item, and send each result as it comes. An item stops when its flag is set.

    After a CUDA error a process cannot use the GPU again. This then returns False at once, and the steps that have no
    result must run in a new process. Those include a step that failed in a batch, since another item may be at fault.
    """
    return _run([_Reporter(channel, index, item) for index, item in enumerate(items)], steps)


def _run(reporters: Sequence["_Reporter"], steps: Sequence[str]) -> bool:
    for step in steps:
        active = [reporter for reporter in reporters if not reporter.stopped()]
        results = run_together([one.comparison_run for one in active], step)
        broken = _device == "cuda" and (any(result.status == "failed" for result in results) or not gpu_responds())
        for reporter, result in zip(active, results, strict=True):
            if not (broken and result.status == "failed" and len(reporters) > 1):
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
        spec = item.spec
        problem = PROBLEMS[spec.reading.problem]
        packed = unpack_instance(item.packed)
        self._channel = channel
        self._index = index
        self._last_sent = -math.inf
        self._shows_all = spec.solutions == "all"
        self._lister = Lister(problem, packed.instance, Names(packed.labels, packed.others))

        model = _parse(packed.model, spec.model.rpartition("@")[0]) if packed.model and spec.model else None
        options = replace(
            spec.options,
            device=_device,
            initial_solution=packed.initial_solution,
            fixed=packed.fixed,
            threads=min(spec.threads, item.threads),
        )
        options = replace(options, rule=model) if isinstance(model, RuleCheckpoint) else replace(options, model=model)
        arrays = {
            step: indices(solution.nodes) if step in SOLVER_OF else self._lister.array(solution)
            for step, solution in item.solutions.items()
        }
        self._shown = {solver: outcome.as_result(arrays[solver]) for solver, outcome in item.interims.items()}
        self.comparison_run = ComparisonRun(
            problem,
            packed.instance,
            spec.solvers,
            options,
            callback=self,
            steps={step: outcome.as_result(arrays.get(step)) for step, outcome in item.outcomes.items()},
            started=now() - max((outcome.job_seconds for outcome in item.outcomes.values()), default=0.0),
            plan=spec.steps or (),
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

    @collector_paused()
    def _send(self, result: Result, final: bool) -> None:
        outcome = Outcome.model_validate(result, from_attributes=True)
        solution = self._solution(result, final)
        stored = solution.model_dump_json() if solution else ""
        outcome.job_seconds = now() - self.comparison_run.started
        self._channel.send(StepUpdate(self._index, outcome, stored, final))

    def _solution(self, result: Result, final: bool) -> Solution | None:
        if result.solver == ALTERNATIVES and result.alternatives:
            others = list(self._later_alternatives(result.alternatives[1:]))
            return Solution(objective=result.alternatives[0].objective, nodes=[], others=others)
        if result.solution is None or result.objective is None:
            return None
        if result.solver in SOLVER_OF:
            return Solution(objective=result.objective, nodes=result.solution.tolist())
        return self._lister.stored(Scored(result.objective, result.solution), self._wanted_details(result, final))

    def _wanted_details(self, result: Result, final: bool) -> Collection[str]:
        """A response shows the details of the best answer alone, so a beaten one needs none."""
        run = self.comparison_run
        if any(is_better(other, result, run.problem.sign) for other in run.comparison.results):
            return ["solution"] if final and self._shows_all else []
        return ["solution", *detail_fields()] if final else detail_fields("interim")

    def _later_alternatives(self, alternatives: Sequence[Scored]) -> Iterator[dict[str, Any]]:
        """Label each in turn, until the deadline has passed or their details are too long together."""
        until = now() + max(self.comparison_run.time_limits.seconds_left, 0.0) + _LABELLING_GRACE_SECONDS
        labels_in_details = 0
        for scored in alternatives:
            if now() > until or self.stopped():
                return
            stored = self._lister.stored(scored, ["solution", *detail_fields("alternative")])
            labels_in_details += sum(len(value) for value in stored.details.values() if isinstance(value, list))
            if labels_in_details > MAX_ALTERNATIVE_DETAILS:
                return
            yield {"objective": stored.objective, "solution": stored.nodes, **stored.details}
