"""Routes for batches, which solve many graphs with the same options."""

import asyncio
from collections import Counter
from typing import Annotated, NamedTuple, cast

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from greedyq.problems.errors import TooLargeError
from greedyq.service.api import parsers
from greedyq.service.api.dependencies import (
    AppServices,
    IdempotencyKey,
    Owner,
    Wait,
    csv_response,
    idempotency_record,
    upload_of,
)
from greedyq.service.api.openapi import BATCH_EXAMPLES, errors, media, request_or_file
from greedyq.service.jobs.report import brief
from greedyq.service.jobs.state import JobState, SolveState
from greedyq.service.schemas import responses
from greedyq.service.schemas.requests import SolveOptions
from greedyq.solvers.comparison.standings import as_csv, standings

router = APIRouter(tags=["batches"], responses=errors(401, 404, 422, 503))


class _Batch(NamedTuple):
    id: str
    jobs: list[JobState]  # without the jobs that have expired or been deleted

    @property
    def solves(self) -> list[SolveState]:
        """All its jobs, since a prediction is never in a batch."""
        return cast(list[SolveState], self.jobs)


async def _own_batch(id: str, services: AppServices, owner: Owner) -> _Batch:
    spec = await services.store.batch(id)
    if spec is None or spec.owner != owner:
        raise HTTPException(404, "there is no such batch, or it has expired")
    return _Batch(id, await services.store.jobs(spec.jobs))


OwnBatch = Annotated[_Batch, Depends(_own_batch)]


def _batch_response(batch: _Batch) -> responses.Batch:
    counts = Counter(job.status for job in batch.jobs)
    unfinished = counts["queued"] + counts["running"]
    return responses.Batch(
        id=batch.id,
        status="done" if not unfinished else "queued" if counts["queued"] == len(batch.jobs) else "running",
        counts=counts,
        summary=standings(job.comparison for job in batch.solves if job.ended),
        jobs=list(map(brief, batch.jobs)),
    )


@router.post(
    "/v1/batches",
    status_code=202,
    responses=errors(413, 429),
    openapi_extra=request_or_file(SolveOptions, BATCH_EXAMPLES, many=True),
)
async def submit_batch(
    request: Request, response: Response, services: AppServices, owner: Owner, idempotency_key: IdempotencyKey = None
) -> responses.Batch:
    """Create a job for each item of `graphs`, or for each file of a multipart form, all with the same options.

    A batch holds up to 1,000 graphs. If any of them is invalid, no job is created.
    """
    upload = await upload_of(request)
    idempotency = idempotency_record(idempotency_key, "batch", upload)
    jobs: list[JobState] = []
    if (batch_id := await services.admission.earlier(owner, idempotency)) is None:
        submissions = await services.read(request, parsers.batch, upload)
        if len(submissions) > (max_queued := services.settings.max_queued):
            raise TooLargeError(f"the batch is over the limit of {max_queued:,} unfinished jobs (--max-queued)")
        batch_id, jobs = await services.admission.admit(owner, submissions, idempotency, as_batch=True)
    response.headers["Location"] = f"/v1/batches/{batch_id}"
    return _batch_response(_Batch(batch_id, jobs) if jobs else await _own_batch(batch_id, services, owner))


@router.get("/v1/batches/{id}")
async def get_batch(batch: OwnBatch, services: AppServices, wait: Wait = 0) -> responses.Batch:
    """Get a batch: a short entry for each job, and each solver's statistics over the jobs that have ended."""
    clock = asyncio.get_running_loop().time
    deadline = clock() + services.capped(wait)
    for job in batch.jobs:
        await services.waiters.wait(job, deadline - clock())
    return _batch_response(
        batch._replace(jobs=await services.store.jobs([job.id for job in batch.jobs])) if wait else batch
    )


@router.post("/v1/batches/{id}/cancel")
async def cancel_batch(batch: OwnBatch, services: AppServices) -> responses.Batch:
    """Cancel every unfinished job of the batch. Each job keeps its best answers so far."""
    return _batch_response(
        batch._replace(jobs=list(filter(None, await asyncio.gather(*map(services.cancel, batch.jobs)))))
    )


@router.delete("/v1/batches/{id}", status_code=204)
async def delete_batch(batch: OwnBatch, services: AppServices) -> None:
    """Stop the batch's jobs, and delete them and the batch."""
    await services.store.delete_batch(batch.id, batch.jobs)


@router.get("/v1/batches/{id}/results.csv", response_class=Response, responses=media("text/csv") | errors(409))
async def batch_as_csv(batch: OwnBatch) -> Response:
    """Download a batch's results as CSV, with a row for each solver on each graph. Returns 409 until it has ended."""
    if not all(job.ended for job in batch.jobs):
        raise HTTPException(409, "the batch has not ended yet")
    return csv_response(as_csv((job.spec.name or job.id, job.comparison) for job in batch.solves), batch.id)
