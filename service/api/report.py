"""Builds a job's response, fetching from the store only the solutions that it shows."""

import time

from greedyq.service.jobs.activity import activity
from greedyq.service.jobs.report import bare_document, job_document, progress_document, shown_steps
from greedyq.service.jobs.state import QUEUE_OF, JobState, SolveState
from greedyq.service.schemas import responses
from greedyq.service.schemas.job import Job
from greedyq.service.storage.store import Store


async def report(store: Store, state: JobState, with_views: bool = True) -> Job | None:
    """Build the job's response. Returns None if the job was deleted or expired while it was being read."""
    if isinstance(state, SolveState):
        job = await _solve_document(store, state, with_views)
    else:
        job = await _prediction_document(store, state)
    if job is None:
        return None
    if state.lane is not None:
        job.progress, job.activity = await progress(store, state), activity(state, time.time())
        if not await store.queues.worker_count(state.lane):
            effect = "unless its current worker is still finishing it, the job waits" if state.held else "the job waits"
            job.warnings = [*job.warnings, f"No worker is serving the {QUEUE_OF[state.lane]} queue, so {effect}."]
    return job


async def _solve_document(store: Store, state: SolveState, with_views: bool) -> Job | None:
    solutions = {}
    for step in shown_steps(state):
        if (solution := await store.solution(state, step)) is None:
            return None
        solutions[step] = solution
    return job_document(state, solutions, await store.views(state.id) if with_views and state.spec.has_views else None)


async def _prediction_document(store: Store, state: JobState) -> Job | None:
    job = bare_document(state)
    if state.status == "done":
        if (stored := await store.predictions(state)) is None:
            return None
        job.predictions = stored.rows
    return job


async def progress(store: Store, state: JobState) -> responses.Progress | None:
    """Return the best answer so far of the first unfinished solver that has one, or None."""
    latest = next((state.interims[step] for step in state.steps_left("baselines") if step in state.interims), None)
    if latest is None or (solution := await store.solution(state, latest.solver)) is None:
        return None
    return progress_document(latest, solution)
