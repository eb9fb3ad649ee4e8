"""Turns, leases and listings, on a real Redis and on its in-process replacement."""

import asyncio

import pytest

from greedyq.service.jobs.records import Outcome, Solution
from greedyq.service.storage import listing, scripts
from greedyq.service.storage.connection import StorageError
from greedyq.service.worker.batching import batched_with
from support.api import star
from support.storage import admit

END_LEASE = "return redis.call('ZADD', 'greedyq:policy:leases', 1, ARGV[1])"


async def claimed_owners(store, count):
    return "".join([(await store.queues.claim("policy", "worker"))[0].job.spec.owner for _ in range(count)])


def test_owners_take_turns_and_each_owners_jobs_keep_their_order(with_store):
    @with_store
    async def _(store):
        batch = await admit(store, *[star(2)] * 8, owner="a")
        assert (await store.queues.claim("policy", "worker"))[0].job.id == batch[0].id
        await admit(store, star(2), owner="b")
        await admit(store, star(2), star(2), owner="c")
        assert await claimed_owners(store, 5) == "bcaca"
        for _ in range(2):  # owners who keep coming back with one job do not shut the batch out
            await admit(store, star(2), owner="b")
            await admit(store, star(2), owner="c")
            assert await claimed_owners(store, 3) == "bca"
        assert await store.queues.upcoming("policy", 9) == [job.id for job in batch[5:]]
        for job in batch[5:]:
            await store.cancel(job)
        assert await store.queues.claim("policy", "worker") == []
        assert await store.queues.depth("policy") == 12


def test_a_lease_that_runs_out_counts_as_a_lost_worker_even_if_the_same_one_claims_again(with_store):
    @with_store
    async def _(store):
        (job,) = await admit(store, star(2))
        for lost in range(4):
            (claim,) = await store.queues.claim("policy", "worker")
            assert (claim.job.id, claim.job.lost, bool(claim.job.obstacle)) == (job.id, lost, lost == 3)
            await store.write([scripts.queue(job)])  # as the API's cleanup does, which must not duplicate it
            async with store.redis() as redis:
                await redis.eval(END_LEASE, 0, job.id)
                await store.queues.heartbeat("policy", "worker", [claim.job], takes_jobs=True)
                assert await store.queues.claim("policy", "other") == []
                await redis.eval(END_LEASE, 0, job.id)


def test_a_claim_of_several_takes_turns_and_leaves_a_large_or_abandoned_job_to_go_alone(with_store):
    @with_store
    async def _(store):
        async def claimed(most):
            return [claim.job.id for claim in await store.queues.claim("baselines", "worker", most)]

        small, large = (star(leaves) | {"solvers": ["greedy"]} for leaves in (2, 2000))
        a = [job.id for job in await admit(store, small, small, small, large, small, small, owner="a")]
        b = [job.id for job in await admit(store, small, small, owner="b")]
        assert await claimed(3) == [a[0], b[0], a[1]]
        assert [job.status for job in await store.jobs(a[:2])] == ["running", "queued"]  # the second may be handed back
        assert await claimed(9) == [b[1], a[2]]
        assert await claimed(9) == [a[3]]
        async with store.redis() as redis:
            await redis.eval(END_LEASE.replace("policy", "baselines"), 0, a[1])
        assert await claimed(9) == [a[1]]
        assert await claimed(9) == a[4:]


def test_a_refused_command_fails_alone_in_a_shared_pipeline(with_store):
    @with_store
    async def _(store):
        sources = "return 1", "return redis.call('NOPE')", "return 3"
        calls = [store.pipelined(("eval", source, 0), ("eval", "return 0", 0)) for source in sources]
        first, refused, last = await asyncio.gather(*calls, return_exceptions=True)
        assert (first, isinstance(refused, StorageError), last) == ([1, 0], True, [3, 0])


def test_only_the_latest_claim_may_write_or_renew(with_store):
    def answer(objective):
        outcome = Outcome(solver="learned", status="ok", objective=objective)
        return [scripts.Record(outcome, Solution(objective=objective, nodes=[]).model_dump_json(), final=True)]

    @with_store
    async def _(store):
        (job,) = await admit(store, star(2))
        async with store.redis() as redis:
            stale = (await store.queues.claim("policy", "worker"))[0].job
            await redis.eval(END_LEASE, 0, job.id)
            holder = (await store.queues.claim("policy", "worker"))[0].job
            await redis.eval(END_LEASE, 0, job.id)
            await store.queues.heartbeat("policy", "worker", [stale], takes_jobs=True)
            assert await redis.zcount("greedyq:policy:leases", 0, 1) == 1
        assert (await store.wanted([stale]), await store.wanted([holder])) == ([False], [True])
        writes = scripts.save(stale, answer(9)), scripts.queue(stale), scripts.close(stale, "done", "", answer(9))
        assert await store.write([*writes, scripts.close(holder, "done", "", answer(1))]) == [False, False, False, True]
        assert (await store.solution(job, "learned")).objective == 1


@pytest.mark.parametrize(("workers", "sizes"), [(1, [64, 6]), (2, [35, 35]), (4, [18, 18, 18, 16]), (99, [1, 1])])
def test_a_worker_takes_no_more_than_its_share_of_the_jobs(with_store, workers, sizes):
    @with_store
    async def _(store):
        await admit(store, *[star(2)] * 70)
        for worker in range(workers):
            await store.queues.heartbeat("policy", str(worker), [], takes_jobs=True)
        for worker, size in enumerate(sizes):
            (first,) = await store.queues.claim("policy", str(worker))
            others = await batched_with(store, "policy", first.job, batch_size=64, on_gpu=True)
            assert all([await store.queues.claim("policy", str(worker), job=job) for job in others])
            assert 1 + len(others) == size


@pytest.mark.parametrize("scan_seconds", [2, 0])
def test_a_filter_finds_each_of_its_jobs_once_over_the_pages(with_store, monkeypatch, scan_seconds):
    monkeypatch.setattr(listing, "_SCANNED_AT_ONCE", 4)
    monkeypatch.setattr(listing, "_MAX_SCAN_SECONDS", scan_seconds)

    @with_store
    async def _(store):
        jobs = await admit(store, *[star(2), star(2) | {"problem": "max_cut"}] * 9)
        await admit(store, star(2), owner="other")
        await store.write([scripts.close(job, "failed") for job in jobs[::3]])
        await store.queues.claim("policy", "worker", job=jobs[1])
        jobs = await store.jobs([job.id for job in reversed(jobs)])
        for status in (None, "queued", "running", "failed", "done"):
            for problem in (None, "max_cut", "tsp"):
                found, before = [], 1e12
                while before is not None:
                    page, before = await listing.page(store, "", listing.Filter(status, problem), 3, before)
                    assert len(page) <= 3
                    found += [job.id for job in page]
                assert found == [
                    job.id
                    for job in jobs
                    if status in (None, job.status) and problem in (None, job.spec.reading.problem)
                ]
