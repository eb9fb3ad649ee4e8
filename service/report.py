"""A stored job as the API shows it."""

from greedyq.problems.registry import PROBLEMS
from greedyq.service.schemas import Best, Job, SolverResult, number
from greedyq.service.store import JobState, Store
from greedyq.solvers.compare import judge


async def report(store: Store, state: JobState) -> Job:
    spec = state.spec
    results = [outcome.as_result() for outcome in state.outcomes.values()]
    verdict = judge(PROBLEMS[spec.reading.problem], results)
    job = Job(id=state.id, status=state.status, **dict(spec.reading), best=None, bound=None, results=[])
    for result in results:
        shown = SolverResult(
            solver=result.solver,
            status=result.status,
            objective=None if result.objective is None else number(result.objective),
            gap=verdict.gap(result.objective) if verdict and result.objective is not None else None,
            seconds=round(result.seconds, 6),
            reason=result.reason,
        )
        if spec.solutions == "all" and result.objective is not None:
            shown.solution = (await store.solution(state.id, result.solver)).nodes
        job.results.append(shown)
    if verdict:
        winner, *others = (result.solver for result in verdict.winners)
        solution = await store.solution(state.id, winner)
        job.bound = None if verdict.bound is None else number(verdict.bound)
        job.best = Best(
            solver=winner,
            tied_with=others,
            objective=number(verdict.objective),
            optimal=verdict.optimal,
            solution=solution.nodes,
            walk=solution.walk,
        )
    return job
