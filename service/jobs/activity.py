"""Says what an unfinished job is doing, and estimates how long it has left."""

from greedyq.service.jobs.records import Spec
from greedyq.service.jobs.state import JobState, SolveState
from greedyq.service.schemas.responses import Activity
from greedyq.solvers.comparison.plan import anytime_solvers
from greedyq.solvers.types import ALTERNATIVES, FIRST_SEARCH, OWN_BOUNDS, PROBE, QUEUES, SOLVER_OF, START

_KINDS = {
    START: "start",
    FIRST_SEARCH: "start",
    PROBE: "probe",
    ALTERNATIVES: "alternatives",
    **dict.fromkeys(OWN_BOUNDS, "bound"),
}


def activity(state: JobState, now: float) -> Activity | None:
    """`now` is the Unix time. Returns None once no step is left to run."""
    if state.lane is None:
        return None
    spec, steps = state.spec, [step for queue in QUEUES for step in state.steps_left(queue)]
    step = steps[0] if state.held else None
    step_seconds = max(0.0, now - state.step_started) if step and state.step_started else 0.0
    used = step_seconds + max((outcome.job_seconds for outcome in state.outcomes.values()), default=0.0)
    left = _seconds_left(state.spec, steps, step, step_seconds, used) if isinstance(state, SolveState) else 0.0
    solver = SOLVER_OF.get(step or "", step if step in spec.solvers else None)
    return Activity(
        step=_KINDS.get(step, "solver") if step else "queue",  # type: ignore[arg-type]
        solver=solver,
        step_seconds=round(step_seconds, 3),
        seconds_used=round(used, 3),
        seconds_left=round(left, 3),
        waiting=[name for name in steps if name in spec.solvers and name != solver],
    )


def _seconds_left(spec: Spec, steps: list[str], step: str | None, step_seconds: float, used: float) -> float:
    # Searches and libraries run until their limit. The other steps seldom take long.
    anytime = anytime_solvers(spec.reading.problem, spec.solvers)
    left = spec.time_limit * sum(name in steps for name in anytime)
    if step is not None and SOLVER_OF.get(step, step) in anytime and step != PROBE:
        left -= min(step_seconds, spec.time_limit)
    if spec.deadline is not None:
        left = min(left, max(0.0, spec.deadline - used))
    return left
