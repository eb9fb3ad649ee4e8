"""The FastAPI application: its start and shutdown, its background tasks and its error responses."""

import asyncio
import contextlib
import gc
import json
import logging
import signal
import sys
from collections.abc import AsyncIterator, Mapping
from http import HTTPStatus
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from greedyq import __version__
from greedyq.problems.errors import InputError, TooLargeError
from greedyq.service.api.access_log import AccessLog
from greedyq.service.api.bodies import Bodies
from greedyq.service.api.dependencies import Services
from greedyq.service.api.parser_pool import ParserPool
from greedyq.service.api.proxy import behind_proxy
from greedyq.service.api.routes import about, batches, jobs, models
from greedyq.service.api.routes.page import add_page
from greedyq.service.runtime.settings import ServerSettings
from greedyq.service.schemas.responses import ProblemDocument
from greedyq.service.schemas.validation import describe_errors
from greedyq.service.storage.admission import Admission, QueueFullError, ReusedKeyError
from greedyq.service.storage.cleanup import clean_up
from greedyq.service.storage.connection import StorageError, StorageFullError
from greedyq.service.storage.models import ModelStore
from greedyq.service.storage.notifications import Waiters
from greedyq.service.storage.store import Store
from greedyq.service.worker.main import work
from greedyq.solvers.types import QUEUES

logger = logging.getLogger("greedyq.service.app")  # a public name: operators filter logs by it

_SHUTDOWN_WAIT_SECONDS = 2  # long polls and event streams are ended this long after shutdown begins
# Load balancers commonly reuse an idle connection for 60 s, and answer 502 if the server closes it first.
_KEEP_ALIVE_SECONDS = 75
_EXPECTED_ERRORS = (
    InputError,
    QueueFullError,
    ReusedKeyError,
    RequestValidationError,
    HTTPException,
    StorageError,
    ClientDisconnect,
)


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: Any = None) -> None:
        asyncio.get_running_loop().call_later(_SHUTDOWN_WAIT_SECONDS, self.lifespan.state["services"].waiters.release)
        await super().shutdown(sockets)


def run(settings: ServerSettings, host: str, port: int) -> None:
    """Serve the API until SIGINT or SIGTERM. Exits with code 3 if the server cannot start."""
    config = uvicorn.Config(
        behind_proxy(_create_app(settings), settings.proxy),
        host,
        port,
        timeout_graceful_shutdown=_SHUTDOWN_WAIT_SECONDS + 3,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        log_config=None,
        access_log=False,
    )
    with contextlib.suppress(KeyboardInterrupt):
        (server := _Server(config)).run()
        if not server.started:
            sys.exit(3)


def _create_app(settings: ServerSettings) -> FastAPI:
    """Build the application.

    Local workers share the API's event loop, as `memory://` requires. Their solvers run in child processes.
    """

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Services]]:
        parser_pool = ParserPool(settings.limits)
        async with Store.open(settings.redis_url) as store:
            if not settings.workers:  # with workers, the fork server may be compiling, and jobs are taken meanwhile
                await parser_pool.warm_up()
            waiters = Waiters(store)
            workers = [work(store, queue, settings.worker) for queue in QUEUES * settings.workers]
            tasks = [asyncio.create_task(job) for job in (waiters.listen(), clean_up(store), *workers)]
            for task in tasks:
                task.add_done_callback(_stop_on_failure)
            gc.freeze()  # garbage collections then skip the long-lived objects that the imports created
            try:
                stores = store, ModelStore(store), Admission(store, settings)
                yield {"services": Services(settings, *stores, waiters, parser_pool, Bodies(settings.limits))}
            finally:
                parser_pool.stop()
                for task in tasks:
                    task.cancel()
                if (await asyncio.wait(tasks, timeout=1))[1]:
                    signal.signal(signal.SIGINT, signal.SIG_DFL)
                    logger.info("finishing the jobs that are running; Ctrl-C again leaves them to the next worker")
                    await asyncio.wait(tasks)

    app = FastAPIOffline(title="greedyq", version=__version__, lifespan=lifespan, redoc_url=None)
    app.add_middleware(AccessLog)
    for router in (jobs.router, batches.router, models.router, about.router, about.probes):
        app.include_router(router)
    add_page(app)
    for kind in (*_EXPECTED_ERRORS, Exception):
        app.add_exception_handler(kind, _handle_error)
    return app


def _stop_on_failure(task: asyncio.Task[Any]) -> None:
    """Stop the server if a background task fails. Without its workers it would accept jobs and never run them."""
    if not task.cancelled() and task.exception():
        logger.critical("stopping, because a background task failed", exc_info=task.exception())
        signal.raise_signal(signal.SIGTERM)


async def _handle_error(_: Request, error: Exception) -> Response:
    match error:
        case TooLargeError():
            return _error_response(413, str(error))
        case InputError() | ReusedKeyError():
            return _error_response(422, str(error))
        case QueueFullError():
            return _error_response(429, str(error), {"Retry-After": "2"})
        case RequestValidationError():
            return _error_response(
                422, describe_errors([{**cause, "loc": cause["loc"][1:]} for cause in error.errors()])
            )
        case HTTPException():
            return _error_response(error.status_code, error.detail, error.headers)
        case ClientDisconnect():
            return _error_response(400, "the connection closed before the request was read")
        case StorageFullError():
            return _error_response(429, "Redis is above its maxmemory: delete jobs or models", {"Retry-After": "2"})
        case StorageError():
            logger.warning("Redis failed: %s", error)
            return _error_response(503, "Redis cannot be reached, or is refusing writes", {"Retry-After": "2"})
    return _error_response(500, "an unexpected error, which the server has logged")


def _error_response(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    """Build an error response in the format of RFC 9457 (problem details)."""
    document = ProblemDocument(title=HTTPStatus(status).phrase, status=status, detail=detail)
    return Response(json.dumps(dict(document)), status, headers, "application/problem+json")
