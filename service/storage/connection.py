"""The connection to Redis, and Redis's errors under our own names, so that other folders need not import redis."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from itertools import chain, islice
from typing import Any

import redis.asyncio

from greedyq.service.runtime.coalescer import Coalescer
from greedyq.service.storage.in_process import InProcessRedis, is_in_process

StorageError = redis.RedisError
StorageFullError = redis.OutOfMemoryError  # Redis is above its `maxmemory`
OUTAGE_ERRORS = (StorageError, OSError)  # what a call may raise while Redis is down

_Command = tuple[Any, ...]  # the name of a method of the client, and its arguments

# What a former primary answers after a failover.
_DEMOTED_ERRORS = (redis.ReadOnlyError, redis.exceptions.MasterDownError)

_MAX_CALLS = 50  # at one time; further calls wait
_TICK_SECONDS = 0.5
# Redis counts as frozen once a PING has had no answer for 3 s. Ticks are counted instead of seconds, so that a pause of
# this process's own event loop is not blamed on Redis.
_FROZEN_TICKS = 6
_MAX_CALL_SECONDS = 60  # ends a call whose own connection is dead while Redis answers on others


class StartupError(RuntimeError):
    """The service cannot start. The message says what to change."""


class _Redis(redis.asyncio.Redis):
    def pipeline(self, transaction: bool = False, shard_hint: str | None = None) -> Any:
        """Above its `maxmemory`, Redis refuses every transaction, even one that only reads or deletes."""
        return super().pipeline(transaction, shard_hint)


class Connection:
    """A pool of connections. A call with much data may take a minute, but any fails soon if Redis stops answering."""

    def __init__(self, client: Any) -> None:
        self._client, self._slots = client, asyncio.Semaphore(_MAX_CALLS)
        self._calls: set[asyncio.Timeout] = set()
        self._shared_pipeline = Coalescer(self._pipeline)

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, url: str) -> AsyncIterator["Connection"]:
        if is_in_process(url):
            async with contextlib.aclosing(InProcessRedis(url)) as replacement:
                await replacement.load()
                yield cls(replacement)
            return
        # `_slots` limits the connections, because the client's own limit raises an error instead of waiting.
        client = _Redis.from_url(url, socket_timeout=None, max_connections=2**31)
        async with contextlib.aclosing(client):
            watchdog = asyncio.create_task((connection := cls(client))._end_calls_while_frozen())
            try:
                yield connection
            finally:
                watchdog.cancel()

    @contextlib.asynccontextmanager
    async def redis(self) -> AsyncIterator[Any]:
        """Yield the client. Its pipelines are not transactions, so what must be atomic is a script."""
        self._calls.add(call := asyncio.timeout(_MAX_CALL_SECONDS))
        try:
            async with call, self._slots:
                yield self._client
        except TimeoutError as error:
            raise redis.TimeoutError("Redis does not answer") from error
        except _DEMOTED_ERRORS:
            # The address now leads to the new primary, but only for new connections.
            await self._client.connection_pool.disconnect()
            raise
        finally:
            self._calls.discard(call)

    async def pipelined(self, *commands: _Command) -> list[Any]:
        """Send small commands in order, in one pipeline with those of other requests, and return their answers."""
        answers = await self._shared_pipeline(commands)
        for answer in answers:
            if isinstance(answer, Exception):
                raise answer
        return answers

    async def _pipeline(self, requests: list[tuple[_Command, ...]]) -> list[list[Any]]:
        async with self.redis() as client:
            calls = client.pipeline()
            for name, *arguments in chain(*requests):
                getattr(calls, name)(*arguments)
            answers = await calls.execute(raise_on_error=False)
            if demoted := [answer for answer in answers if isinstance(answer, _DEMOTED_ERRORS)]:
                raise demoted[0]
        left = iter(answers)
        return [list(islice(left, len(commands))) for commands in requests]

    async def subscribe(self, channel: str, on_message: Callable[[str | None], None]) -> None:
        """Pass on a channel's messages until cancelled, and subscribe again after an outage.

        `on_message` gets None whenever a subscription begins, since messages may have been missed before it.
        """
        while True:
            with contextlib.suppress(*OUTAGE_ERRORS):
                async with contextlib.aclosing(self._client.pubsub()) as subscription:
                    await subscription.subscribe(channel)
                    while True:
                        if message := await subscription.get_message(timeout=5.0):
                            on_message(message["data"].decode() if message["type"] == "message" else None)
            await asyncio.sleep(_TICK_SECONDS)

    async def _end_calls_while_frozen(self) -> None:
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            if self._calls and await self._is_frozen():
                for call in self._calls:
                    if not call.expired():
                        call.reschedule(0)

    async def _is_frozen(self) -> bool:
        ping = asyncio.create_task(self._ping())
        try:
            for _ in range(_FROZEN_TICKS):
                if (await asyncio.wait([ping], timeout=_TICK_SECONDS))[0]:
                    return False
            return True
        finally:
            ping.cancel()

    async def _ping(self) -> None:
        with contextlib.suppress(*OUTAGE_ERRORS):  # the calls themselves report such an error at once
            await self._client.ping()
