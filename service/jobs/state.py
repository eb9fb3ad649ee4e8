"""A job as its hash in Redis describes it.

spec                what was asked for
holder:<lane>       the worker that has it now; one that the next finds in place was lost
lost                how many were
outcome:<step>      how a step did, written once, together with its solution
interim:<solver>    a solver's best answer so far, likewise with its solution
cancelled           a request to stop
status, reason      how it ended; nothing changes after that
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, cast

from greedyq.problems.registry import PROBLEMS
from greedyq.service.jobs.records import Outcome, Spec
from greedyq.service.schemas.responses import JobStatus
from greedyq.solvers.comparison.plan import plan_steps
from greedyq.solvers.results import Comparison
from greedyq.solvers.types import Queue

# The policy has a second lane for large instances and batches, so that they never hold up a quick job.
Lane = Literal["policy", "policy-bulk", "baselines"]
QUEUE_OF: dict[Lane, Queue] = {"policy": "policy", "policy-bulk": "policy", "baselines": "baselines"}


@dataclass(frozen=True)
class JobState:
    id: str
    spec: Spec
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    interims: dict[str, Outcome] = field(default_factory=dict)  # of the solvers that have no outcome
    held: bool = False
    lost: int = 0
    cancelled: bool = False
    ending: JobStatus | None = None
    reason: str | None = None
    solutions: dict[bytes, bytes] = field(default_factory=dict)  # as stored, if they were read with it

    @classmethod
    def read(cls, job_id: str, stored: dict[bytes, bytes]) -> "JobState":
        values = {name.decode(): value.decode() for name, value in stored.items()}
        outcomes, interims = (
            {
                name[len(kind) :]: Outcome.model_validate_json(value)
                for name, value in values.items()
                if name.startswith(kind)
            }
            for kind in ("outcome:", "interim:")
        )
        return cls(
            job_id,
            Spec.model_validate_json(values["spec"]),
            outcomes,
            {solver: outcome for solver, outcome in interims.items() if solver not in outcomes},
            any(name.startswith("holder:") for name in values),
            int(values.get("lost", 0)),
            "cancelled" in values,
            cast(JobStatus | None, values.get("status")),
            values.get("reason") or None,
        )

    def with_outcome(self, outcome: Outcome, final: bool) -> "JobState":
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

    @cached_property
    def _plan(self) -> dict[str, Queue]:
        return plan_steps(self.spec.reading.problem, self.spec.solvers)

    def steps_left(self, queue: Queue) -> list[str]:
        return [step for step, own in self._plan.items() if own == queue and step not in self.outcomes]

    @property
    def lane(self) -> Lane | None:
        """Where it goes next, or None if nothing is left to run."""
        if self.ended or self.cancelled:
            return None
        if self.steps_left("policy"):
            return "policy-bulk" if self.spec.bulk else "policy"
        return "baselines" if self.steps_left("baselines") else None

    @property
    def natural_ending(self) -> tuple[JobStatus, str] | None:
        """The status and reason that it ends with, once nothing is left to run."""
        if self.cancelled:
            return "cancelled", ""
        if self.lane is not None:
            return None
        statuses = {result.status for result in self.comparison.results} - {"skipped"}
        return ("failed", "no solver has an answer") if statuses == {"failed"} else ("done", "")

    @property
    def comparison(self) -> Comparison:
        """In a job that ended early, a solver's answer so far counts as its result."""
        outcomes = self.outcomes | self.interims if self.ended else self.outcomes
        steps = {step: outcomes[step].as_result() for step in self._plan if step in outcomes}
        return Comparison(PROBLEMS[self.spec.reading.problem], self.spec.solvers, steps)
