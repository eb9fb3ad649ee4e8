"""Builds the API's responses from a job's state."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from greedyq.problems.answers import labels_in
from greedyq.problems.formats import formats_by_problem
from greedyq.problems.kernels.collector import collector_paused
from greedyq.problems.schema import Number, number
from greedyq.service.jobs.records import Outcome, Solution, Stops, Views
from greedyq.service.jobs.state import JobState, SolveState
from greedyq.service.jobs.time_needed import ran_short
from greedyq.service.schemas import responses
from greedyq.service.schemas.job import Job
from greedyq.solvers.comparison.summary import summary
from greedyq.solvers.results import Result, Verdict
from greedyq.solvers.types import ALTERNATIVES, BOUND_BY, OWN_BOUNDS, SOLVER_OF, Trace


def progress_document(latest: Outcome, solution: Solution) -> responses.Progress:
    """Describe an interim answer. The objective is the solution's own, since it may be newer than the outcome."""
    objective, seconds = number(solution.objective), round(latest.seconds, 6)
    return responses.Progress(
        solver=latest.solver,
        objective=objective,
        seconds=seconds,
        trace=_trace(latest.trace),
        solution=solution.nodes,
        learned=latest.learned,
        shortfall=latest.shortfall or None,
    )


def shown_steps(state: SolveState) -> set[str]:
    """The steps whose solutions the job's response shows."""
    comparison = state.comparison
    shown = comparison.results if state.spec.solutions == "all" else []
    if verdict := comparison.verdict:
        shown = [*shown, verdict.winners[0]]
    steps = {result.solver for result in shown if result.objective is not None}
    chosen = comparison.steps.get(ALTERNATIVES)
    return steps | {ALTERNATIVES} if state.ended and chosen and chosen.status == "ok" else steps


@collector_paused()
def job_document(state: SolveState, solutions: Mapping[str, Solution], views: Views | None = None) -> Job:
    """Build a job's response.

    `solutions` maps step names to solutions. It needs those that `shown_steps` lists.
    """
    comparison, spec = state.comparison, state.spec
    verdict = comparison.verdict
    job = Job(
        id=state.id,
        status=state.status,
        reason=state.reason,
        **dict(spec.reading),
        summary=_summary(state),
        drawing=views.drawing if views else None,
        explanation=views.explanation if views else None,
        best=None,
        bound=None,
        results=[_result(result, verdict) for result in comparison.results],
    )
    for result in job.results:
        if spec.solutions == "all" and result.objective is not None:
            result.solution = solutions[result.solver].nodes
    if verdict:
        winner, *others = (result.solver for result in verdict.winners)
        stops = views.stops if views and state.ended else None
        job.best = responses.Best(
            solver=winner,
            tied_with=others,
            objective=number(verdict.objective),
            optimal=verdict.optimal,
            shortfall=verdict.shortfall or None,
            solution=solutions[winner].nodes,
            stops=_stops(job.problem, solutions[winner], stops) if stops else None,
            **solutions[winner].details,
        )
    if verdict and verdict.bound is not None and (prover := verdict.prover):
        job.bound = number(verdict.bound)
        method = prover.settings.get("method" if prover.solver in OWN_BOUNDS else BOUND_BY)
        job.bound_by = str(method or SOLVER_OF.get(prover.solver, prover.solver))
    if spec.keep and state.ended:
        job.alternatives = _alternatives(job.best, solutions.get(ALTERNATIVES))
    return job


def _summary(state: SolveState) -> str | None:
    short_limit = state.spec.short_limit
    if short_limit and not (state.cancelled or state.obstacle) and ran_short(state.spec, state.comparison):
        return f"{short_limit.sentence} {summary(state.comparison)}"
    return summary(state.comparison)


def bare_document(state: JobState) -> Job:
    """The response without any answer: a new job's, or a prediction's without its rows."""
    results = [_result(outcome.as_result(), None) for outcome in state.outcomes.values()]
    head = {"id": state.id, "status": state.status, "reason": state.reason, **dict(state.spec.reading)}
    return Job(**head, summary=None, best=None, bound=None, results=results)


def _stops(problem: str, solution: Solution, stops: Stops) -> list[dict[str, Any]]:
    left_out = formats_by_problem()[problem].load("answer_kind")().left_out(solution.details)
    row_of = {node: row for row, node in enumerate(stops.nodes)}
    rows = (row_of[node] for node in labels_in([*solution.nodes, *left_out]))
    return [{name: values[row] for name, values in stops.columns.items()} for row in rows]


def _alternatives(best: responses.Best | None, chosen: Solution | None) -> list[responses.Alternative]:
    """The best answer, and then the others. A job that ended before it chose any others has only the best."""
    if best is None:
        return []
    first = {name: getattr(best, name) for name in responses.Alternative.model_fields}
    return [responses.Alternative(**fields) for fields in (first, *(chosen.others if chosen else ()))]


def brief(state: JobState) -> responses.JobBrief:
    verdict = state.verdict
    reading = state.spec.reading
    return responses.JobBrief(
        id=state.id,
        status=state.status,
        name=state.spec.name,
        created=datetime.fromtimestamp(state.spec.created, UTC),
        problem=reading.problem,
        instance=reading.instance,
        warnings=reading.warnings,
        solver=verdict.winners[0].solver if verdict else None,
        objective=number(verdict.objective) if verdict else None,
        optimal=bool(verdict and verdict.optimal),
        shortfall=verdict.shortfall or None if verdict else None,
        waiting=not (state.ended or state.held) or None,
    )


def _result(result: Result, verdict: Verdict | None) -> responses.SolverResult:
    return responses.SolverResult(
        **{
            name: getattr(result, name)
            for name in ("solver", "status", "reason", "settings", "device", "threads", "model", "learned")
        },
        objective=None if result.objective is None else number(result.objective),
        gap=verdict.gap_of(result) if verdict else None,
        shortfall=result.shortfall or None,
        seconds=round(result.seconds, 6),
        trace=_trace(result.trace),
    )


def _trace(trace: Trace) -> list[tuple[float, Number]]:
    return [(round(seconds, 6), number(objective)) for seconds, objective in trace]
