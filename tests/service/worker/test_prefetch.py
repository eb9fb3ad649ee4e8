"""A worker that claims several jobs at once, with a real Redis and real child processes."""

import asyncio
import contextlib
import time

import pytest

from greedyq.service.runtime.settings import WorkerSettings
from greedyq.service.storage.notifications import Waiters
from greedyq.service.storage.store import Store
from greedyq.service.worker import prefetch
from greedyq.service.worker.runner import Runner
from support import faults
from support.api import star
from support.storage import admit


def quick(nodes):
    return star(nodes - 1) | {"solvers": ["greedy", "edge_greedy"]}


@pytest.fixture
def with_worker(redis_server, monkeypatch):
    """Admits the jobs, and then runs the test beside one worker whose first claim takes them all."""
    monkeypatch.setattr(prefetch.Prefetch, "count", 9)

    async def run(bodies, test):
        async with Store.open(redis_server.url) as store:
            jobs = [(await admit(store, body))[0] for body in bodies]
            runner = Runner(store, "baselines", "worker", WorkerSettings("cpu"))
            runner.child.warm_up = faults.warm_up
            waiters = Waiters(store)
            tasks = asyncio.gather(waiters.listen(), runner.serve(batch_size=1))
            try:
                await test(store, jobs, lambda job: waiters.wait(job, 240))
            finally:
                for job in jobs:
                    await store.cancel(job)
                tasks.cancel()
                with contextlib.suppress(asyncio.CancelledError):
                    await tasks
                runner.child.stop()

    return lambda *bodies: lambda test: asyncio.run(run(bodies, test))


def test_a_slow_job_holds_up_neither_the_answers_before_it_nor_the_jobs_after_it(with_worker):
    @with_worker(quick(3), quick(faults.HANGS), quick(4), quick(5))
    async def _(store, jobs, ended):
        claims = []
        async with asyncio.timeout(240):
            while not (await store.job(jobs[1].id)).held:
                await asyncio.sleep(0.01)
            while not claims or claims[-1].job.id != jobs[-1].id:
                claims += await store.queues.claim("baselines", "other", 9)
                await asyncio.sleep(0.01)
        assert [claim.job.id for claim in claims] == [job.id for job in jobs[2:]]
        assert {claim.job.lost for claim in claims} == {0}
        assert (await ended(jobs[0])).status == "done"


def test_a_solver_that_kills_its_process_fails_only_in_its_own_job(with_worker):
    @with_worker(quick(3), quick(faults.DIES), quick(5), quick(6))
    async def _(store, jobs, ended):
        jobs = [await ended(job) for job in jobs]
        assert [(job.status, job.lost) for job in jobs] == [("done", 0)] * 4
        assert [job.outcomes["greedy"].status for job in jobs] == ["ok", "failed", "ok", "ok"]
        assert {job.outcomes["edge_greedy"].status for job in jobs} == {"ok"}
        hubs = [(await store.solution(jobs[at], "greedy")).nodes for at in (0, 2, 3)]
        assert hubs == [["hub2"], ["hub4"], ["hub5"]]


@pytest.mark.parametrize(("seconds", "pause", "count"), [(0.008, 0, 10), (0, 0, 32), (3, 0, 1), (0.008, 1, 1)])
def test_only_quick_jobs_that_have_just_run_lead_to_a_larger_claim(monkeypatch, seconds, pause, count):
    chooser = prefetch.Prefetch()
    monkeypatch.setattr(time, "monotonic", iter([5, 5 + seconds, 5 + seconds + pause]).__next__)
    with chooser.timing(jobs=4):
        pass
    assert chooser.count == count
