"""Routes that make, show and end one job."""

import contextlib
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse

from greedyq.service.api import parsers
from greedyq.service.api.dependencies import (
    IdempotencyKey,
    Owner,
    Running,
    Services,
    Wait,
    csv_response,
    idempotency_record,
    upload_of,
)
from greedyq.service.api.openapi import SOLVE_EXAMPLES, errors, media, request_or_file
from greedyq.service.api.report import progress, report
from greedyq.service.jobs.report import brief, job_document
from greedyq.service.jobs.state import JobState
from greedyq.service.schemas import responses
from greedyq.service.schemas.requests import SolveOptions
from greedyq.service.storage.connection import OUTAGE_ERRORS, StorageError
from greedyq.service.storage.notifications import woken
from greedyq.solvers.comparison.standings import as_csv

router = APIRouter(tags=["jobs"], responses=errors(401, 422, 503))
_SUBMISSION = request_or_file(SolveOptions, SOLVE_EXAMPLES)


def _missing() -> HTTPException:
    return HTTPException(404, "there is no such job, or it has expired")


async def _own_job(id: str, request: Request, services: Running, owner: Owner) -> JobState:
    """Another key's job is as good as absent."""
    job = await services.store.job(id)
    if job is None or job.spec.owner != owner:
        raise _missing()
    request.state.job_id = job.id
    return job


OwnJob = Annotated[JobState, Depends(_own_job)]


async def _submit(
    request: Request, response: Response, owner: str, key: str | None, own: str | None = None
) -> JobState:
    services, upload = request.state.services, await upload_of(request, own)
    idempotency, jobs = await idempotency_record(key, "job", upload), []
    if (made := await services.admission.earlier(owner, idempotency)) is None:
        submission = await services.read(parsers.submission, upload, owner)
        made, jobs = await services.admission.admit(owner, [submission], idempotency, as_batch=False)
    request.state.job_id, response.headers["Location"] = made, f"/v1/jobs/{made}"
    return jobs[0] if jobs else await _own_job(made, request, services, owner)


async def _shown(services: Services, job: JobState | None) -> responses.Job:
    if job is None or (document := await report(services.store, job)) is None:
        raise _missing()
    return document


async def _accepted(services: Services, job: JobState | None, submitted: JobState, response: Response) -> responses.Job:
    """Once a job is stored, the client gets its id whatever becomes of Redis."""
    try:
        return await _shown(services, job)
    except StorageError:
        response.status_code = 202
        return job_document(JobState(submitted.id, submitted.spec), {})


@router.post(
    "/v1/solve",
    responses={202: {"model": responses.Job, "description": "Not ended yet: see `Location`."}, **errors(404, 413, 429)},
    openapi_extra=_SUBMISSION,
)
async def solve(
    request: Request,
    response: Response,
    services: Running,
    owner: Owner,
    idempotency_key: IdempotencyKey = None,
    wait: Wait = 60,
) -> responses.Job:
    """Submit a JSON request, or a file with `problem` in the query string, and wait for the answer."""
    submitted = await _submit(request, response, owner, idempotency_key, "wait")
    job = await services.waiters.wait(submitted, wait)
    response.status_code = 200 if job and job.ended else 202
    return await _accepted(services, job, submitted, response)


@router.post("/v1/jobs", status_code=202, responses=errors(404, 413, 429), openapi_extra=_SUBMISSION)
async def submit(
    request: Request, response: Response, services: Running, owner: Owner, idempotency_key: IdempotencyKey = None
) -> responses.Job:
    """Submit as for `/v1/solve`, without waiting."""
    job = await _submit(request, response, owner, idempotency_key)
    return await _accepted(services, job, job, response)


@router.get("/v1/jobs")
async def list_jobs(
    services: Running,
    owner: Owner,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    cursor: Annotated[str | None, Query(pattern=r"^[0-9]{1,12}\.[0-9]{1,9}$", description="A page's `next`.")] = None,
) -> responses.JobPage:
    """The caller's jobs, newest first."""
    jobs, following = await services.store.page(owner, limit, float(cursor) if cursor else None)
    return responses.JobPage(jobs=list(map(brief, jobs)), next=None if following is None else f"{following:.6f}")


@router.get("/v1/jobs/{id}", responses=errors(404))
async def get_job(job: OwnJob, services: Running, wait: Wait = 0) -> responses.Job:
    """The job, with the results so far."""
    return await _shown(services, await services.waiters.wait(job, wait))


@router.post("/v1/jobs/{id}/cancel", responses=errors(404))
async def cancel_job(job: OwnJob, services: Running) -> responses.Job:
    """Stop the job, and keep the best answers so far."""
    return await _shown(services, await services.cancel(job))


@router.delete("/v1/jobs/{id}", status_code=204, responses=errors(404))
async def delete_job(job: OwnJob, services: Running) -> None:
    """Stop the job, and remove it with its input and its answers."""
    await services.store.delete(job)


@router.get("/v1/jobs/{id}/results.csv", response_class=Response, responses=media("text/csv") | errors(404, 409))
async def job_as_csv(job: OwnJob) -> Response:
    """An ended job's comparison, with a row for each solver."""
    if not job.ended:
        raise HTTPException(409, "the job has not ended yet")
    return csv_response(as_csv([(job.spec.name or job.id, job.comparison)]), job.id)


@router.get("/v1/jobs/{id}/events", response_class=Response, responses=media("text/event-stream") | errors(404))
async def job_events(job: OwnJob, services: Running) -> StreamingResponse:
    """Server-sent events: `job` when its status or results change, `progress` as a solver improves, and last `end`."""
    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return StreamingResponse(_events(services, job.id), media_type="text/event-stream", headers=headers)


async def _events(services: Services, job_id: str) -> AsyncIterator[str]:
    seen, improved = None, None
    with services.waiters.watching(job_id, every_change=True) as change:
        while not services.waiters.released:
            event = ": waiting\n\n"
            with contextlib.suppress(*OUTAGE_ERRORS):
                if (job := await services.store.job(job_id)) is None:
                    return
                if (job.status, job.comparison.results) != seen and (
                    document := await report(services.store, job, job.ended)
                ):
                    seen = job.status, job.comparison.results
                    event = f"event: {'end' if job.ended else 'job'}\ndata: {document.model_dump_json()}\n\n"
                    if job.ended:
                        yield event
                        return
                elif job.interims != improved and (latest := await progress(services.store, job)):
                    improved, event = job.interims, f"event: progress\ndata: {latest.model_dump_json()}\n\n"
            yield event
            await woken(change)
