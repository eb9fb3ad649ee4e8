"""The FastAPI application: its start and shutdown, and its background tasks."""

import asyncio
import contextlib
import gc
import logging
import signal
import sys
from collections.abc import AsyncIterator
from typing import Any

import uvicorn
from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from greedyq import __version__
from greedyq.service.api.access_log import AccessLog
from greedyq.service.api.bodies import Bodies
from greedyq.service.api.dependencies import Services
from greedyq.service.api.errors import EXPECTED_ERRORS, handle_error
from greedyq.service.api.parser_pool import ParserPool
from greedyq.service.api.proxy import behind_proxy
from greedyq.service.api.routes import about, batches, jobs, models
from greedyq.service.api.routes.page import add_page
from greedyq.service.api.same_site import SameSiteOnly
from greedyq.service.runtime.settings import ServerSettings
from greedyq.service.runtime.signals import exit_at_next_signal
from greedyq.service.storage.admission import Admission
from greedyq.service.storage.cleanup import clean_up
from greedyq.service.storage.models import ModelStore
from greedyq.service.storage.notifications import Waiters
from greedyq.service.storage.quota import Quota
from greedyq.service.storage.store import Store
from greedyq.service.worker.main import work
from greedyq.solvers.types import QUEUES

logger = logging.getLogger(__name__)

_SHUTDOWN_WAIT_SECONDS = 2  # long polls and event streams are ended this long after shutdown begins
# Load balancers commonly reuse an idle connection for 60 s, and answer 502 if the server closes it first.
_KEEP_ALIVE_SECONDS = 75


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

    Local workers share the API's event loop, as the in-process Redis requires. Solvers run in child processes.
    """

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Services]]:
        parser_pool = ParserPool(settings.limits)
        async with Store.open(settings.redis_url) as store:
            if not settings.workers:  # with workers, the fork server may be compiling, and jobs are taken meanwhile
                await parser_pool.warm_up()
            waiters = Waiters(store)
            workers = [work(store, queue, settings.worker) for queue in QUEUES * settings.workers]
            owners = set(settings.api_keys.values()) or {""}
            tasks = [asyncio.create_task(job) for job in (waiters.listen(), clean_up(store, owners), *workers)]
            for task in tasks:
                task.add_done_callback(_stop_on_failure)
            gc.freeze()  # garbage collections then skip the long-lived objects that the imports created
            try:
                quota = Quota(store.redis, is_shared=len(owners) > 1)
                stores = store, ModelStore(store, quota), Admission(store, quota, settings)
                yield {"services": Services(settings, *stores, waiters, parser_pool, Bodies(settings.limits))}
            finally:
                parser_pool.stop()
                for task in tasks:
                    task.cancel()
                if (await asyncio.wait(tasks, timeout=1))[1]:
                    exit_at_next_signal()
                    logger.info("finishing the jobs that are running; a second signal leaves them to the next worker")
                    await asyncio.wait(tasks)

    summary = "Checked answers for routes, fleets, covers, cuts, groups and QUBOs, and predictions on graphs."
    app = FastAPIOffline(title="greedyq", description=summary, version=__version__, lifespan=lifespan, redoc_url=None)
    if not settings.api_keys:
        app.add_middleware(SameSiteOnly, settings=settings.proxy)
    app.add_middleware(AccessLog)
    for router in (jobs.router, batches.router, models.router, about.router, about.probes):
        app.include_router(router)
    add_page(app)
    for kind in (*EXPECTED_ERRORS, Exception):
        app.add_exception_handler(kind, handle_error)
    return app


def _stop_on_failure(task: asyncio.Task[Any]) -> None:
    """Stop the server if a background task fails. Without its workers it would accept jobs and never run them."""
    if not task.cancelled() and task.exception():
        logger.critical("stopping, because a background task failed", exc_info=task.exception())
        signal.raise_signal(signal.SIGTERM)
