"""A CUDA error, with a real Redis and real child processes, and a stand-in for the GPU."""

import asyncio
import contextlib

from greedyq.service.runtime.settings import WorkerSettings
from greedyq.service.storage.notifications import Waiters
from greedyq.service.storage.store import Store
from greedyq.service.worker.runner import Runner
from support import failing_gpu
from support.api import star
from support.storage import admit


def test_a_cuda_error_fails_only_the_job_that_caused_it(redis_server):
    async def run():
        async with Store.open(redis_server.url) as store:
            sizes = 5, failing_gpu.FATAL_NODES, 7
            jobs = await admit(store, *(star(nodes - 1) | {"time_limit": 200} for nodes in sizes))
            runner, waiters = Runner(store, "policy", "worker", WorkerSettings("cuda")), Waiters(store)
            runner.child.warm_up = failing_gpu.warm_up
            await runner.warm_up()
            tasks = asyncio.gather(waiters.listen(), runner.serve(batch_size=64))
            try:
                return [await waiters.wait(job, 240) for job in jobs]
            finally:
                tasks.cancel()
                with contextlib.suppress(asyncio.CancelledError):
                    await tasks
                runner.child.stop()

    jobs = asyncio.run(run())
    assert [(job.status, job.lost) for job in jobs] == [("done", 0), ("failed", 0), ("done", 0)]
    assert "illegal memory access" in jobs[1].outcomes["learned"].reason
