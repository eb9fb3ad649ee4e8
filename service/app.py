"""The API application: what runs beside it, and how its errors look."""

import asyncio
import contextlib
import json
import logging
import signal
from collections.abc import AsyncIterator, Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from redis.exceptions import RedisError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from greedyq import __version__
from greedyq.models.device import Device
from greedyq.problems.errors import InputError, TooLargeError
from greedyq.service.readers import Readers
from greedyq.service.routes import Services, router
from greedyq.service.schemas import ProblemDocument
from greedyq.service.settings import RequestLimits
from greedyq.service.store import QUEUES, Store
from greedyq.service.upload import describe_errors
from greedyq.service.waiting import Waiters
from greedyq.service.worker import work

logger = logging.getLogger(__name__)


def create_app(redis_url: str, workers: int, device: Device, limits: RequestLimits) -> FastAPI:
    """Local workers share the API's event loop, as `memory://` requires. Their solvers run in child processes."""

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Services]]:
        readers = Readers(limits)
        async with Store.open(redis_url) as store, readers.running():
            waiters = Waiters(store)
            lanes = [work(store, queue, device) for queue in QUEUES * workers]
            tasks = [asyncio.create_task(job) for job in (waiters.listen(), *lanes)]
            for task in tasks:
                task.add_done_callback(_stop_on_failure)
            try:
                yield {"services": Services(store, waiters, readers, limits)}
            finally:
                for task in tasks:
                    task.cancel()
                if (await asyncio.wait(tasks, timeout=1))[1]:
                    signal.signal(signal.SIGINT, signal.SIG_DFL)
                    logger.info("finishing the jobs that are running; Ctrl-C again leaves them to the next worker")
                    await asyncio.wait(tasks)

    app = FastAPI(title="greedyq", version=__version__, lifespan=lifespan, redoc_url=None)
    app.include_router(router)
    for kind in (InputError, RequestValidationError, HTTPException, RedisError, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _explain)
    return app


def _stop_on_failure(task: asyncio.Task[Any]) -> None:
    """A server without its workers would take jobs and never run them."""
    if not task.cancelled() and task.exception():
        logger.critical("stopping, because a worker failed", exc_info=task.exception())
        signal.raise_signal(signal.SIGTERM)


async def _explain(_: Request, error: Exception) -> Response:
    match error:
        case TooLargeError():
            return _problem(413, str(error))
        case InputError():
            return _problem(422, str(error))
        case RequestValidationError():
            return _problem(422, describe_errors([{**cause, "loc": cause["loc"][1:]} for cause in error.errors()]))
        case HTTPException():
            return _problem(error.status_code, error.detail, error.headers)
        case ClientDisconnect():
            return _problem(400, "the connection closed before the body was complete")
        case RedisError():
            logger.warning("Redis failed: %s", error)
            return _problem(503, "Redis cannot be reached, or refuses to store more", {"Retry-After": "2"})
    return _problem(500, "an unexpected error, which the server has logged")


def _problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    document = ProblemDocument(title=HTTPStatus(status).phrase, status=status, detail=detail)
    return Response(json.dumps(dict(document)), status, headers, "application/problem+json")
