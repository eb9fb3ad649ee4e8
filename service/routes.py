"""The HTTP routes."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response

from greedyq.models.checkpoint import shipped
from greedyq.problems.errors import TooLargeError
from greedyq.problems.registry import PROBLEMS
from greedyq.service import intake, schemas
from greedyq.service.openapi import EVALUATE_EXAMPLES, SOLVE_EXAMPLES, errors, request_or_file
from greedyq.service.readers import Readers
from greedyq.service.report import report
from greedyq.service.settings import RequestLimits
from greedyq.service.store import JobState, Store
from greedyq.service.upload import Upload
from greedyq.service.waiting import Waiters
from greedyq.solvers.registry import SOLVERS


@dataclass(frozen=True)
class Services:
    store: Store
    waiters: Waiters
    readers: Readers
    limits: RequestLimits


async def _services(request: Request) -> Services:
    return request.state.services


Running = Annotated[Services, Depends(_services)]
Wait = Annotated[float, Query(ge=0, le=86_400, description="Seconds to wait for the job's end.")]

router = APIRouter()
_SUBMISSION = request_or_file(schemas.SolveOptions, SOLVE_EXAMPLES)


async def _upload(request: Request, limit: int, own: str | None = None) -> Upload:
    """`own` is the query parameter that the route itself takes."""
    too_large = TooLargeError(f"the body is over the limit of {limit:,} bytes (--max-body-bytes)")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    chunks, size = [], 0
    async for chunk in request.stream():
        if (size := size + len(chunk)) > limit:
            raise too_large
        chunks.append(chunk)
    query = [(name, value) for name, value in request.query_params.multi_items() if name != own]
    return Upload(b"".join(chunks), request.headers.get("content-type", ""), query)


async def _submit(request: Request, services: Services, own: str | None = None) -> JobState:
    upload = await _upload(request, services.limits.body_bytes, own)
    return await services.store.submit(*await services.readers.run(intake.submission, upload))


async def _shown(services: Services, job: JobState | None) -> schemas.Job:
    if job is None:
        raise HTTPException(404, "there is no such job, or it has expired")
    return await report(services.store, job)


@router.post(
    "/v1/solve",
    responses={202: {"model": schemas.Job, "description": "Not ended yet: see `Location`."}, **errors(413, 422, 503)},
    openapi_extra=_SUBMISSION,
)
async def solve(request: Request, response: Response, services: Running, wait: Wait = 60) -> schemas.Job:
    """Submit a JSON request, or a file with `problem` in the query string, and wait for the answer."""
    submitted = await _submit(request, services, "wait")
    response.headers["Location"] = f"/v1/jobs/{submitted.id}"
    job = await services.waiters.wait(submitted.id, wait)
    response.status_code = 200 if job and job.ended else 202
    return await _shown(services, job)


@router.post("/v1/jobs", status_code=202, responses=errors(413, 422, 503), openapi_extra=_SUBMISSION)
async def submit(request: Request, response: Response, services: Running) -> schemas.Job:
    """Submit as for `/v1/solve`, without waiting."""
    job = await _submit(request, services)
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return await _shown(services, job)


@router.get("/v1/jobs/{id}", responses=errors(404, 422, 503))
async def get_job(id: str, services: Running, wait: Wait = 0) -> schemas.Job:
    """The job, with the results so far."""
    return await _shown(services, await services.waiters.wait(id, wait))


@router.post("/v1/jobs/{id}/cancel", responses=errors(404, 422, 503))
async def cancel_job(id: str, services: Running) -> schemas.Job:
    """Stop the job, and keep the results of the solvers that have ended."""
    await services.store.cancel(id)
    return await _shown(services, await services.store.job(id))


@router.post(
    "/v1/evaluate",
    responses=errors(413, 422),
    openapi_extra=request_or_file(schemas.EvaluateOptions, EVALUATE_EXAMPLES),
)
async def evaluate(request: Request, services: Running) -> schemas.Evaluation:
    """Say how an input is read, without solving it. Given a `solution`, check and score that."""
    return await services.readers.run(intake.evaluation, await _upload(request, services.limits.body_bytes))


@router.get("/v1/solvers")
async def solvers() -> schemas.Solvers:
    """What `solvers` can name, for each problem."""
    return schemas.Solvers.model_validate({"solvers": SOLVERS}, from_attributes=True)


@cache
def _shipped_models() -> schemas.Models:
    return schemas.Models(models=[schemas.ModelCard(name=problem, **shipped(problem).card) for problem in PROBLEMS])


@router.get("/v1/models")
async def models() -> schemas.Models:
    """Each model's card: how it was trained, on what, and how it validated."""
    return _shipped_models()


@router.get("/healthz")
async def alive() -> schemas.Health:
    """The process is alive."""
    return schemas.Health()


@router.get("/readyz", responses=errors(503))
async def ready(services: Running) -> schemas.Health:
    """Redis answers, and a warm worker serves each queue."""
    if unserved := await services.store.unserved_queues():
        raise HTTPException(503, f"no warm worker serves these queues: {', '.join(unserved)}", {"Retry-After": "2"})
    return schemas.Health()
