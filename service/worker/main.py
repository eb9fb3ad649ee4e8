"""The worker. It serves a queue with one `Runner` for each of the queue's lanes."""

import asyncio
import contextlib
import logging
import os
import secrets
import socket
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from greedyq.service.jobs.state import QUEUE_OF
from greedyq.service.runtime.settings import WorkerSettings
from greedyq.service.storage.connection import OUTAGE_ERRORS
from greedyq.service.storage.store import Store
from greedyq.service.worker.runner import Runner
from greedyq.solvers.types import Queue

logger = logging.getLogger(__name__)

_GPU_BATCH_SIZE = 64  # the default for the most jobs in a batch on a GPU


async def work(store: Store, queue: Queue, settings: WorkerSettings) -> None:
    """Serve a queue until cancelled, and then finish the running jobs.

    The worker registers in Redis only after its solvers have warmed up.
    """
    with contextlib.ExitStack() as stack:
        runners = []
        for lane in (lane for lane, lane_queue in QUEUE_OF.items() if lane_queue == queue):
            runners.append(runner := Runner(store, lane, _process_name() + secrets.token_hex(4), settings))
            stack.callback(runner.child.stop)
            # Start the children in sequence, so that the next reuses the compiled kernels and the resolved device.
            settings = replace(settings, device=await runner.warm_up())
        default_size = _GPU_BATCH_SIZE if settings.device == "cuda" else 1
        batch_size = settings.batch_size or default_size if queue == "policy" else 1
        details = {"device": settings.device, "batch_size": batch_size, "threads": settings.threads}
        logger.info("a %s worker is ready", queue, extra=details)
        async with asyncio.TaskGroup() as group:
            for runner in runners:
                group.create_task(runner.serve(batch_size))


async def touch_while_ready(store: Store, queues: Sequence[Queue], file: Path) -> None:
    """Touch the file every 2 seconds while Redis has this process's heartbeat on each queue. Runs until cancelled."""
    while True:
        with contextlib.suppress(*OUTAGE_ERRORS):
            seen = [await store.queues.worker_names(queue) for queue in queues]
            if all(any(name.startswith(_process_name()) for name in names) for names in seen):
                file.touch()
        await asyncio.sleep(2)


def _process_name() -> str:
    return f"{socket.gethostname()}#{os.getpid()}#"
