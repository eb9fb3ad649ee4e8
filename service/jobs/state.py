"""A job's state, as read from its hash in Redis, and where the job goes next.

A *queue* (`policy` or `baselines`) is what a worker serves. A *lane* is one of the three queues in Redis
behind them. The `policy` queue has two lanes, so that large instances and batches never delay a quick job.

The fields of the hash are stored names:

    spec                the job's `Spec`, or its `PredictionSpec`
    holder:<lane>       names the worker that is running the job on that lane, and its claim
    prefetched          present if a worker claimed the job behind others, until it reports on it or hands it back
    lost                how often a worker claimed the job and found that its last holder had not let go of it
    outcome:<step>      a step's final `Outcome`, written once, atomically with its solution
    interim:<solver>    the `Outcome` of a solver's best answer so far, also written with its solution
    bytes:<step>        the size of the step's entry among the job's solutions
    step_started        the Unix time at which a worker last claimed the job or stored a final outcome
    cancelled           present once a client has asked to stop the job
    status, reason      how the job ended; the hash does not change after they are set
"""

import json
import logging
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self, cast

from greedyq.problems.base import Problem
from greedyq.problems.registry import PROBLEMS
from greedyq.service.jobs.records import PREDICT, Outcome, PredictionSpec, Spec
from greedyq.service.schemas.responses import JobStatus
from greedyq.solvers.comparison.plan import plan_steps
from greedyq.solvers.registry import listed_solvers
from greedyq.solvers.results import Comparison, Verdict
from greedyq.solvers.types import Queue

logger = logging.getLogger(__name__)

Lane = Literal["policy", "policy-bulk", "baselines"]
QUEUE_OF: dict[Lane, Queue] = {"policy": "policy", "policy-bulk": "policy", "baselines": "baselines"}
_MAX_LOST_WORKERS = 3  # a job fails once it has lost this many workers, since it may be what kills them


class Lease(NamedTuple):
    """One claim of a job by a worker. Once the job is claimed again, Redis refuses this claim's writes."""

    lane: Lane
    holder: str  # the value of the field `holder:<lane>`


@dataclass(frozen=True)
class JobState(ABC):
    id: str
    spec: Spec | PredictionSpec
    outcomes: dict[str, Outcome] = field(default_factory=dict)  # of the steps that have ended
    interims: dict[str, Outcome] = field(default_factory=dict)  # best answers so far of unfinished solvers
    held: bool = False  # whether a worker has claimed the job, and is running it
    lost: int = 0  # how many workers were lost while they held the job
    cancelled: bool = False  # whether a stop was requested; the job may not have ended yet
    ending: JobStatus | None = None  # the final status
    reason: str | None = None  # why the job failed
    solutions: dict[bytes, bytes] = field(default_factory=dict)  # JSON by step, if `Store.reread` prefetched them
    step_started: float = 0.0  # Unix time; 0 if an earlier release's worker holds the job
    lease: Lease | None = None  # set only in the state that a worker got by claiming the job

    @staticmethod
    def of(job_id: str, spec: Spec | PredictionSpec) -> "JobState":
        """The state of a job that has not begun."""
        return SolveState(job_id, spec) if isinstance(spec, Spec) else PredictionState(job_id, spec)

    @staticmethod
    def read(job_id: str, stored: dict[bytes, bytes]) -> "JobState":
        values = {name.decode(): value.decode() for name, value in stored.items()}
        outcomes, interims = (
            {
                name[len(kind) :]: Outcome.model_validate_json(value)
                for name, value in values.items()
                if name.startswith(kind)
            }
            for kind in ("outcome:", "interim:")
        )
        spec = json.loads(values["spec"])
        spec_type = PredictionSpec if spec["solvers"] == [PREDICT] else Spec
        return replace(
            JobState.of(job_id, spec_type.model_validate(spec)),
            outcomes=outcomes,
            interims={solver: outcome for solver, outcome in interims.items() if solver not in outcomes},
            held="prefetched" not in values and any(name.startswith("holder:") for name in values),
            lost=int(values.get("lost", 0)),
            cancelled="cancelled" in values,
            ending=cast(JobStatus | None, values.get("status")),
            reason=values.get("reason") or None,
            step_started=float(values.get("step_started", 0)),
        )

    def with_outcome(self, outcome: Outcome, final: bool) -> Self:
        interims = {solver: other for solver, other in self.interims.items() if solver != outcome.solver}
        if final:
            return replace(self, outcomes=self.outcomes | {outcome.solver: outcome}, interims=interims)
        return replace(self, interims=interims | {outcome.solver: outcome})

    @property
    def ended(self) -> bool:
        return self.ending is not None

    @property
    def status(self) -> JobStatus:
        return self.ending or ("running" if self.held or self.outcomes else "queued")

    @property
    def obstacle(self) -> str | None:
        """Why the job must fail instead of running, or None if it may run."""
        if self.lost >= _MAX_LOST_WORKERS:
            return f"its worker was lost {self.lost} times"
        return None

    def steps_left(self, queue: Queue) -> list[str]:
        return [step for step, step_queue in self._plan.items() if step_queue == queue and step not in self.outcomes]

    @cached_property
    def lane(self) -> Lane | None:
        """The lane of the job's next step, or None if nothing is left to run."""
        if self.ended or self.cancelled:
            return None
        if self.steps_left("policy"):
            return "policy-bulk" if self.spec.bulk else "policy"
        return "baselines" if self.steps_left("baselines") else None

    @property
    def implied_final_status(self) -> tuple[JobStatus, str] | None:
        """The final status and reason that follow from the job's results, or None while steps are left to run."""
        if self.cancelled:
            return "cancelled", ""
        if self.lane is not None:
            return None
        return self._final_status()

    @property
    @abstractmethod
    def _plan(self) -> dict[str, Queue]:
        """All the job's steps in order, each with its queue."""

    @abstractmethod
    def _final_status(self) -> tuple[JobStatus, str]:
        """The status and reason, once every step has ended."""

    @property
    def verdict(self) -> Verdict | None:
        """The best answer so far, if the job has answers to rank."""
        return None


@dataclass(frozen=True)
class PredictionState(JobState):
    spec: PredictionSpec

    @property
    def _plan(self) -> dict[str, Queue]:
        return {PREDICT: "policy"}

    def _final_status(self) -> tuple[JobStatus, str]:
        outcome = self.outcomes[PREDICT]
        return ("done", "") if outcome.status == "ok" else ("failed", str(outcome.reason))


@dataclass(frozen=True)
class SolveState(JobState):
    spec: Spec

    @property
    def obstacle(self) -> str | None:
        if self._unknown_name:
            return f"it needs {self._unknown_name}, which this installation does not have"
        return super().obstacle

    @cached_property
    def _unknown_name(self) -> str | None:
        """A problem or solver that the job names, and that only another release or installation has."""
        problem = self.spec.reading.problem
        if problem not in PROBLEMS:
            return f"the problem {problem}"
        known = listed_solvers(problem)
        return next((f"the solver {name}" for name in self.spec.solvers if name not in known), None)

    @cached_property
    def _plan(self) -> dict[str, Queue]:
        if self._unknown_name:
            return {}
        return self.spec.steps or plan_steps(self.spec.reading.problem, self.spec.solvers, self.spec.options)

    @property
    def verdict(self) -> Verdict | None:
        return self.comparison.verdict

    def _final_status(self) -> tuple[JobStatus, str]:
        if self._unknown_name:
            return "failed", str(self.obstacle)
        statuses = {result.status for result in self.comparison.results} - {"skipped"}
        if statuses == {"failed"} and self.comparison.verdict is None:
            return "failed", "no solver has an answer"
        return "done", ""

    @cached_property
    def comparison(self) -> Comparison:
        """The results so far. If the job ended early, a solver's interim answer counts as its result."""
        outcomes = self.outcomes | self.interims if self.ended else self.outcomes
        steps = {step: outcomes[step].as_result() for step in self._plan | outcomes if step in outcomes}
        reading = self.spec.reading
        problem = PROBLEMS.get(reading.problem) or cast(Problem[Any], _UnknownProblem(reading.problem, reading.sense))
        return Comparison(problem, self.spec.solvers, steps)


def readable(job_id: str, stored: dict[bytes, bytes]) -> JobState | None:
    """As `JobState.read`, but None for a job that this release cannot read."""
    try:
        return JobState.read(job_id, stored)
    except (KeyError, ValueError):
        logger.warning("job %s cannot be read, and is left as it is", job_id, extra={"job_id": job_id})
        return None


class _UnknownProblem(NamedTuple):
    """As much of a `Problem` as it takes to rank stored results."""

    name: str
    sense: str

    @property
    def sign(self) -> int:
        return 1 if self.sense == "min" else -1
