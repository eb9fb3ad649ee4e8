"""Routes that create no job: evaluation, preview, the lists of problems and solvers, metrics and health probes."""

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from greedyq.problems.registry import PROBLEMS
from greedyq.service.api import parsers
from greedyq.service.api.dependencies import AppServices, owner_of, upload_of
from greedyq.service.api.metrics import Snapshot
from greedyq.service.api.openapi import EVALUATE_EXAMPLES, errors, file_with, media, request_or_file
from greedyq.service.jobs.problem_options import option_names
from greedyq.service.schemas import responses
from greedyq.service.schemas.preview import Preview
from greedyq.service.schemas.requests import EvaluateOptions, PreviewOptions
from greedyq.service.storage.counters import read_counters
from greedyq.solvers.registry import SOLVERS

router = APIRouter(tags=["service"], dependencies=[Depends(owner_of)], responses=errors(401))
probes = APIRouter(tags=["service"])


@router.post(
    "/v1/evaluate",
    responses=errors(413, 422),
    openapi_extra=request_or_file(EvaluateOptions, EVALUATE_EXAMPLES),
)
async def evaluate(request: Request, services: AppServices) -> responses.Evaluation:
    """Report how an input is read, without solving it. If a `solution` is given, check and score it."""
    return await services.read(request, parsers.evaluation, await upload_of(request))


@router.post("/v1/preview", responses=errors(413, 422), openapi_extra=file_with(PreviewOptions))
async def preview(request: Request, services: AppServices) -> Preview:
    """Show a file's first rows, each column's role, and the problem that fits. A file that is refused is a 200 too."""
    return await services.read(request, parsers.preview, await upload_of(request))


@router.get("/v1/problems")
async def problems() -> responses.Problems:
    """List the problems, with the question that each answers and the options that it takes."""
    return responses.Problems(
        problems=[
            responses.ProblemInfo(
                name=problem.name,
                question=problem.question,
                solution=problem.answer,
                sense=problem.sense,
                inputs=[kind.removeprefix("a ") for kind in problem.formats.inputs],
                options=option_names(problem),
                required=problem.formats.load("options").model_json_schema().get("required", []),
                solved_as=problem.target,
            )
            for problem in PROBLEMS.values()
        ]
    )


@router.get("/v1/solvers")
async def solvers() -> responses.Solvers:
    """List each problem's solvers. These are the names that a request's `solvers` option accepts."""
    return responses.Solvers.model_validate({"solvers": SOLVERS}, from_attributes=True)


@router.get("/metrics", response_class=Response, responses=media("text/plain") | errors(503))
async def metrics(services: AppServices) -> Response:
    """Report Prometheus metrics: queue depths, live workers, job counts, latency, and each solver's wins and ties."""
    queues = services.store.queues
    counters, depths = await read_counters(queues), await queues.depths()
    workers = {lane: await queues.worker_count(lane) for lane in depths}
    return Response(Snapshot(counters, depths, workers).render(), media_type=CONTENT_TYPE_LATEST)


@probes.head("/healthz", include_in_schema=False)
@probes.get("/healthz")
async def alive() -> responses.Health:
    """Liveness probe. Returns 200 while the API process is running. Needs no API key."""
    return responses.Health()


@probes.head("/readyz", include_in_schema=False)
@probes.get("/readyz", responses=errors(503))
async def ready(services: AppServices) -> responses.Health:
    """Readiness probe. Returns 200 if Redis takes writes and each queue has a worker, or else 503. Needs no key."""
    await services.store.require_writable()
    if unserved := await services.store.queues.unserved():
        raise HTTPException(503, f"no worker is ready on these queues: {', '.join(unserved)}", {"Retry-After": "2"})
    return responses.Health()
