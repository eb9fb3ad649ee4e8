"""Routes that make no job: how an input is read, what can be asked for, and how the service is doing."""

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from greedyq.service.api.dependencies import Owner, Running, owner_of, upload_of
from greedyq.service.api.metrics import Snapshot
from greedyq.service.api.openapi import EVALUATE_EXAMPLES, errors, media, request_or_file
from greedyq.service.jobs import prepare
from greedyq.service.schemas import requests, responses
from greedyq.service.storage import keys
from greedyq.solvers.registry import SOLVERS

router = APIRouter(tags=["service"], dependencies=[Depends(owner_of)], responses=errors(401))
probes = APIRouter(tags=["service"])


@router.post(
    "/v1/evaluate",
    responses=errors(413, 422),
    openapi_extra=request_or_file(requests.EvaluateOptions, EVALUATE_EXAMPLES),
)
async def evaluate(request: Request, services: Running, owner: Owner) -> responses.Evaluation:
    """Say how an input is read, without solving it. Given a `solution`, check and score that."""
    return await services.read(prepare.evaluation, await upload_of(request), owner)


@router.get("/v1/solvers")
async def solvers() -> responses.Solvers:
    """What `solvers` can name, for each problem."""
    return responses.Solvers.model_validate({"solvers": SOLVERS}, from_attributes=True)


@router.get("/metrics", response_class=Response, responses=media("text/plain") | errors(503))
async def metrics(services: Running) -> Response:
    """For Prometheus: queue depth, workers, latency, and each solver's wins."""
    store = services.store
    async with store.redis() as redis:
        counters = {name.decode(): int(value) for name, value in (await redis.hgetall(keys.COUNTERS)).items()}
        depths = {lane: await redis.xlen(docket.stream_key) for lane, docket in store.dockets.items()}
    workers = {lane: await store.workers(lane) for lane in store.dockets}
    return Response(Snapshot(counters, depths, workers).render(), media_type=CONTENT_TYPE_LATEST)


@probes.get("/healthz")
async def alive() -> responses.Health:
    """The process is alive."""
    return responses.Health()


@probes.get("/readyz", responses=errors(503))
async def ready(services: Running) -> responses.Health:
    """Redis answers, and a warm worker serves each queue."""
    if unserved := await services.store.unserved_queues():
        raise HTTPException(503, f"no warm worker serves these queues: {', '.join(unserved)}", {"Retry-After": "2"})
    return responses.Health()
