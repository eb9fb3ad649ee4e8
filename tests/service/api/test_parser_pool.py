"""Tiny bodies that arrive together, and are read in one call to a real child process."""

import asyncio
import json

import pytest

from greedyq.problems.errors import InputError, TooLargeError
from greedyq.service.api import parsers
from greedyq.service.api.parser_pool import ParserPool
from greedyq.service.api.upload import Upload
from greedyq.service.runtime.settings import RequestLimits
from support import faults
from support.api import star

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("odd_parser", "error"),
    [(parsers.submission, InputError), (faults.hang, InputError), (faults.die, TooLargeError)],
)
def test_a_bad_body_fails_alone_and_the_others_get_their_own_results(odd_parser, error):
    async def run():
        pool = ParserPool(RequestLimits(read_seconds=5))
        reads = [(parsers.submission, json.dumps(star(leaves)).encode()) for leaves in range(1, 70)]
        reads.insert(3, (odd_parser, b"{"))
        try:
            calls = (pool.run(parse, Upload(body, "", []), "", asyncio.Event().wait) for parse, body in reads)
            return await asyncio.gather(*calls, return_exceptions=True)
        finally:
            pool.stop()

    results = asyncio.run(run())
    assert type(results.pop(3)) is error
    assert [one.spec.reading.instance.edges for one in results] == list(range(1, 70))
