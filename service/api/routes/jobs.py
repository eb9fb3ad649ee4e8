"""Routes that submit, fetch, cancel and delete jobs."""

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncIterator, Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from sse_starlette import EventSourceResponse

from greedyq.prediction.registry import TASKS
from greedyq.problems.errors import InputError, quoted
from greedyq.problems.registry import PROBLEMS
from greedyq.service.api import parsers
from greedyq.service.api.dependencies import (
    AppServices,
    IdempotencyKey,
    Owner,
    Services,
    Wait,
    csv_response,
    idempotency_record,
    upload_of,
)
from greedyq.service.api.openapi import PREDICT_BODY, SOLVE_EXAMPLES, errors, media, request_or_file
from greedyq.service.api.report import progress, report
from greedyq.service.api.upload import Upload
from greedyq.service.jobs.records import Submission
from greedyq.service.jobs.report import bare_document, brief
from greedyq.service.jobs.state import JobState, SolveState
from greedyq.service.runtime.settings import RequestLimits
from greedyq.service.schemas import responses
from greedyq.service.schemas.job import Job
from greedyq.service.schemas.preview import SentRequest
from greedyq.service.schemas.requests import SolveOptions
from greedyq.service.storage import listing
from greedyq.service.storage.connection import OUTAGE_ERRORS, StorageError
from greedyq.service.storage.notifications import wait_for_event
from greedyq.solvers.comparison.standings import as_csv
from greedyq.solvers.csv_text import records_as_csv

router = APIRouter(tags=["jobs"], responses=errors(401, 422, 503))
_PING_SECONDS = 10  # between the comments that keep an event stream's connection alive
_Parser = Callable[[Upload, RequestLimits], Submission]
_WAITED: dict[int | str, dict[str, Any]] = {
    202: {"model": Job, "description": "The job has not ended yet. Poll the URL in the `Location` header."},
    **errors(404, 413, 429),
}
_SUBMISSION = request_or_file(SolveOptions, SOLVE_EXAMPLES)


def _not_found() -> HTTPException:
    return HTTPException(404, "there is no such job, or it has expired")


async def _own_job(id: str, request: Request, services: AppServices, owner: Owner) -> JobState:
    """Fetch the caller's job. Another API key's job gives the same 404 as a job that does not exist."""
    job = await services.store.job(id)
    if job is None or job.spec.owner != owner:
        raise _not_found()
    request.state.job_id = job.id
    return job


OwnJob = Annotated[JobState, Depends(_own_job)]


async def _submit(
    request: Request, response: Response, owner: str, key: str | None, route_parameter: str, parse: _Parser
) -> tuple[JobState, bool]:
    """Return the request's job, and whether it is new, or was made by an earlier request with its idempotency key."""
    services, upload = request.state.services, await upload_of(request, route_parameter)
    idempotency = idempotency_record(key, "prediction" if parse is parsers.prediction else "job", upload)
    jobs = []
    if (job_id := await services.admission.earlier(owner, idempotency)) is None:
        submission = await services.read(request, parse, upload)
        job_id, jobs = await services.admission.admit(owner, [submission], idempotency, as_batch=False)
    request.state.job_id, response.headers["Location"] = job_id, f"/v1/jobs/{job_id}"
    return (jobs[0], True) if jobs else (await _own_job(job_id, request, services, owner), False)


async def _job_response(services: Services, job: JobState | None) -> Job:
    if job is None or (document := await report(services.store, job)) is None:
        raise _not_found()
    return document


async def _accepted(services: Services, job: JobState | None, submitted: JobState, response: Response) -> Job:
    """Build the response to a submission. If Redis fails now, the client still gets a 202 with the job's id."""
    try:
        return await _job_response(services, job)
    except StorageError:
        response.status_code = 202
        return bare_document(JobState.of(submitted.id, submitted.spec))


async def _submit_and_wait(
    request: Request, response: Response, owner: str, key: str | None, wait: float, parse: _Parser
) -> Job:
    services, began = request.state.services, time.monotonic()
    submitted, is_new = await _submit(request, response, owner, key, "wait", parse)
    job = await services.waiters.wait(submitted, services.capped(wait, time.monotonic() - began), is_new)
    response.status_code = 200 if job and job.ended else 202
    return await _accepted(services, job, submitted, response)


@router.post("/v1/solve", responses=_WAITED, openapi_extra=_SUBMISSION)
async def solve(
    request: Request, response: Response, owner: Owner, idempotency_key: IdempotencyKey = None, wait: Wait = 60
) -> Job:
    """Submit a job and wait for its answer.

    Send a JSON request, or a file with `problem` in the query string. Returns 200 if the job ends within `wait`
    seconds, and otherwise 202 with the job's current state.
    """
    return await _submit_and_wait(request, response, owner, idempotency_key, wait, parsers.submission)


@router.post("/v1/predict", responses=_WAITED, openapi_extra=PREDICT_BODY)
async def predict(
    request: Request, response: Response, owner: Owner, idempotency_key: IdempotencyKey = None, wait: Wait = 60
) -> Job:
    """Run an uploaded model from `greedyq fit` on a table, and wait for the job's `predictions`.

    Send a JSON request, or a file with `model` in the query string. Returns 200 if the job ends within `wait` seconds,
    and otherwise 202. A bad cell, such as invalid SMILES, fails the job with a `reason` that names its row.
    """
    return await _submit_and_wait(request, response, owner, idempotency_key, wait, parsers.prediction)


@router.post("/v1/jobs", status_code=202, responses=errors(404, 413, 429), openapi_extra=_SUBMISSION)
async def submit(
    request: Request,
    response: Response,
    services: AppServices,
    owner: Owner,
    idempotency_key: IdempotencyKey = None,
    remember: Annotated[
        bool, Query(description="Only for a file upload. Keeps the request for `/v1/jobs/{id}/request`.")
    ] = False,
) -> Job:
    """Submit a job and return at once. Poll the URL in the `Location` header for its results.

    Send a JSON request, or a file with `problem` in the query string.
    """
    parse = parsers.remembered_submission if remember else parsers.submission
    job, _ = await _submit(request, response, owner, idempotency_key, "remember", parse)
    return await _accepted(services, job, job, response)


@router.get("/v1/jobs")
async def list_jobs(
    services: AppServices,
    owner: Owner,
    limit: Annotated[int, Query(ge=1, le=1000, description="The maximum number of jobs on the page.")] = 50,
    cursor: Annotated[
        str | None,
        Query(
            pattern=r"^[0-9]{1,12}\.[0-9]{1,9}$",
            description="The `next` value of the previous page. Omit it for the first page.",
        ),
    ] = None,
    status: Annotated[responses.JobStatus | None, Query(description="List only the jobs with this status.")] = None,
    problem: Annotated[str | None, Query(description="List only the jobs of this problem.")] = None,
) -> responses.JobPage:
    """List the jobs of the caller's API key, newest first.

    With a filter, a page may have fewer than `limit` jobs, or none, and still have a `next`.
    """
    if problem is not None and problem not in (known := [*PROBLEMS, *TASKS]):
        raise InputError(f"problem: {quoted(problem)} is not one of {', '.join(known)}")
    wanted, before = listing.Filter(status, problem), float(cursor) if cursor else None
    jobs, next_cursor = await listing.page(services.store, owner, wanted, limit, before)
    return responses.JobPage(jobs=list(map(brief, jobs)), next=None if next_cursor is None else f"{next_cursor:.6f}")


@router.get("/v1/jobs/{id}", responses=errors(404))
async def get_job(job: OwnJob, services: AppServices, wait: Wait = 0) -> Job:
    """Get a job with its results so far, after waiting up to `wait` seconds for it to end."""
    return await _job_response(services, await services.waiters.wait(job, services.capped(wait)))


@router.get("/v1/jobs/{id}/request", responses=errors(404))
async def job_request(job: OwnJob, services: AppServices) -> SentRequest:
    """Get the options and the file of a job that was submitted with `remember`."""
    if (views := await services.store.views(job.id)) is None or views.request is None:
        raise HTTPException(404, "the job was not submitted with `remember`")
    return views.request


@router.post("/v1/jobs/{id}/cancel", responses=errors(404))
async def cancel_job(job: OwnJob, services: AppServices) -> Job:
    """Stop a job. It keeps each solver's best answer so far."""
    return await _job_response(services, await services.cancel(job))


@router.delete("/v1/jobs/{id}", status_code=204, responses=errors(404))
async def delete_job(job: OwnJob, services: AppServices) -> None:
    """Stop a job, and delete it together with its input and its answers."""
    await services.store.delete(job)


@router.get("/v1/jobs/{id}/results.csv", response_class=Response, responses=media("text/csv") | errors(404, 409))
async def job_as_csv(job: OwnJob, services: AppServices) -> Response:
    """Download a job's results as CSV: a row for each solver or prediction. Returns 409 until it has ended."""
    if not job.ended:
        raise HTTPException(409, "the job has not ended yet")
    if isinstance(job, SolveState):
        return csv_response(as_csv([(job.spec.name or job.id, job.comparison)]), job.id)
    if not (rows := (await _job_response(services, job)).predictions):
        raise HTTPException(409, "the job ended without predictions")
    return csv_response(await asyncio.to_thread(records_as_csv, rows), job.id)


@router.get("/v1/jobs/{id}/events", response_class=Response, responses=media("text/event-stream") | errors(404))
async def job_events(job: OwnJob, services: AppServices) -> EventSourceResponse:
    """Follow a job through server-sent events.

    A `job` event carries the job whenever its status, step or results change, and a `progress` event carries a
    running solver's improved answer. The last event, `end`, carries the finished job.
    """
    return EventSourceResponse(
        _events(services, job.id),
        headers={"Cache-Control": "no-cache"},
        ping=min(_PING_SECONDS, services.settings.proxy.max_wait_seconds),
        sep="\n",
        shutdown_grace_period=math.inf,  # the stream ends itself, when the server releases its waiters
    )


async def _events(services: Services, job_id: str) -> AsyncIterator[dict[str, str]]:
    sent_steps, sent_interims = None, None
    with services.waiters.watching(job_id, every_change=True) as changed:
        while not services.waiters.released:
            with contextlib.suppress(*OUTAGE_ERRORS):
                if (job := await services.store.job(job_id)) is None:
                    return
                steps = job.status, job.held, len(job.outcomes)
                if steps != sent_steps and (document := await report(services.store, job, job.ended)):
                    sent_steps = steps
                    yield {"event": "end" if job.ended else "job", "data": document.model_dump_json()}
                    if job.ended:
                        return
                elif job.interims != sent_interims and (latest := await progress(services.store, job)):
                    sent_interims = job.interims
                    yield {"event": "progress", "data": latest.model_dump_json()}
            await wait_for_event(changed)
