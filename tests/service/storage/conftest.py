import asyncio

import pytest

from greedyq.service.storage.store import Store


@pytest.fixture(params=[pytest.param("redis", marks=pytest.mark.slow), "memory"])
def with_store(request):
    url = request.getfixturevalue("redis_server").url if request.param == "redis" else "memory://"

    async def run(test):
        async with Store.open(url) as store:
            await test(store)

    return lambda test: asyncio.run(run(test))
