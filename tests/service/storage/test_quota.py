"""What each owner is charged, and what is refused."""

import asyncio

import pytest

from greedyq.problems.errors import TooLargeError
from greedyq.service.jobs.records import Outcome
from greedyq.service.schemas.responses import ModelCard
from greedyq.service.storage import cleanup, scripts
from greedyq.service.storage.models import ModelStore
from greedyq.service.storage.quota import QueueFullError, Quota
from greedyq.service.storage.store import Store
from support.api import star
from support.storage import admit

MANY_ANSWERS = star(5000) | {"problem": "max_cut", "keep": 100}


async def usage(store):
    async with store.redis() as redis:
        return {name.decode(): int(size) for name, size in (await redis.hgetall("greedyq:usage")).items()}


def test_a_job_is_charged_its_most_until_it_ends_and_then_what_it_stores(with_store):
    @with_store
    async def _(store):
        (job,) = await admit(store, MANY_ANSWERS, owner="a")
        charged = await usage(store)
        assert charged["owner:a"] > charged["reserved"] > 100 * 5000
        record = scripts.Record(Outcome(solver="learned", status="ok"), "x" * 70_000, final=True)
        await store.write([scripts.close(job, "done", "", [record])])
        assert await usage(store) == {"owner:a": pytest.approx(71_000, abs=1000), "reserved": 0}
        await store.delete(job)
        assert await usage(store) == {"owner:a": 0, "reserved": 0}


def test_a_model_is_charged_until_it_is_deleted(with_store):
    @with_store
    async def _(store):
        models = ModelStore(store, Quota(store.redis, is_shared=True))
        card = ModelCard.model_construct(name="mine")
        assert [await models.push("a", card, bytes(50_000)) for _ in range(2)] == ["stored", "unchanged"]
        assert await usage(store) == {"owner:a": pytest.approx(50_500, abs=500)}
        await models.delete("a", "mine")
        assert await usage(store) == {"owner:a": 0}


def test_one_key_cannot_take_the_room_of_the_others(redis_server):
    redis_server.client.config_set("maxmemory", "100mb")

    async def fill(store, owner):
        for count in range(100):
            try:
                await admit(store, MANY_ANSWERS, owner=owner, is_shared=True)
            except QueueFullError as error:
                return count, str(error)
        raise AssertionError("nothing was refused")

    async def run():
        async with Store.open(redis_server.url) as store:
            for owner in "ab":
                count, reason = await fill(store, owner)
                assert count > 0
                assert "this API key has used its share" in reason
            assert await admit(store, star(3), owner="c", is_shared=True)
            with pytest.raises(TooLargeError, match="smaller `keep`"):
                await admit(store, *[MANY_ANSWERS] * 30, owner="d", is_shared=True)

    asyncio.run(run())


def test_a_large_input_has_no_expiry_so_that_it_cannot_be_evicted(redis_server, monkeypatch):
    monkeypatch.setattr("greedyq.service.storage.admission.CHUNK_BYTES", 1000)

    async def run():
        async with Store.open(redis_server.url) as store:
            return await admit(store, star(500))

    (job,) = asyncio.run(run())
    client = redis_server.client
    client.config_set("maxmemory-policy", "volatile-lru")
    client.config_set("maxmemory", 1)
    assert client.hlen(f"greedyq:instance:{job.id}") > 1
    assert client.ttl(f"greedyq:instance:{job.id}") == -1
    assert not client.exists("greedyq:unadmitted")


def test_nothing_is_left_of_a_job_that_vanished_or_was_never_admitted(redis_server, monkeypatch):
    monkeypatch.setattr(cleanup, "_PERIOD_SECONDS", 0.01)
    client = redis_server.client
    client.hset("greedyq:instance:abandoned", "0", "chunk")
    client.zadd("greedyq:unadmitted", {"abandoned": 1})

    async def run():
        async with Store.open(redis_server.url) as store:
            pending, uncharged, ended = [(await admit(store, star(2), owner=owner))[0] for owner in "abc"]
            await store.cancel(ended)
            client.hdel("greedyq:charges", uncharged.id)  # as if an earlier release had admitted it
            client.delete(*(f"greedyq:job:{job.id}" for job in (pending, uncharged, ended)))
            cleaning = asyncio.create_task(cleanup.clean_up(store, owners=["b"]))
            async with asyncio.timeout(20):
                while client.exists("greedyq:unadmitted"):
                    await asyncio.sleep(0.01)
            cleaning.cancel()
            assert await store.queues.claim("policy", "worker") == []
            charged = await usage(store)
            assert charged["owner:a"] == charged["owner:c"] == 0

    asyncio.run(run())
    assert {key.decode().split(":")[-1] for key in client.scan_iter()} == {"usage", "counters", "claims", "served"}
