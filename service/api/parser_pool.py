"""The API's pool of child processes that parse request bodies."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Callable
from typing import TypeVar

from greedyq.problems.errors import InputError, TooLargeError
from greedyq.service.api import parsers
from greedyq.service.api.upload import Upload
from greedyq.service.runtime.child import Child, ChildDiedError
from greedyq.service.runtime.settings import RequestLimits

T = TypeVar("T")

_MAX_QUICK_BYTES = 2**18  # a larger body counts as slow to parse


def _looks_slow(upload: Upload) -> bool:
    """Whether the body is large, is compressed (gzip or zip), or may ask for a drawing or an explanation."""
    if len(upload.body) > _MAX_QUICK_BYTES or upload.body.startswith((b"\x1f\x8b", b"PK")):
        return True
    return any(option in dict(upload.query) or f'"{option}"'.encode() in upload.body for option in ("draw", "explain"))


class ParserPool:
    """Two to four child processes. Slow requests may use all but one, so that small ones never wait behind them."""

    def __init__(self, limits: RequestLimits) -> None:
        self._limits = limits
        self._children = [Child(parsers.warm_up) for _ in range(min(max(os.cpu_count() or 1, 2), 4))]
        self._idle: asyncio.Queue[Child] = asyncio.Queue()
        self._slow_slots = asyncio.Semaphore(len(self._children) - 1)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            await asyncio.gather(*(child.start() for child in self._children))
            for child in self._children:
                self._idle.put_nowait(child)
            yield
        finally:
            await asyncio.gather(*(child.stop() for child in self._children))

    async def run(self, function: Callable[[Upload, RequestLimits], T], upload: Upload) -> T:
        async with self._slow_slots if function is parsers.batch or _looks_slow(upload) else contextlib.nullcontext():
            child = await self._idle.get()
            try:
                await child.start()
                return await asyncio.wait_for(child.call(function, upload, self._limits), self._limits.read_seconds)
            except TimeoutError:
                seconds = self._limits.read_seconds
                raise InputError(
                    f"the time to read the input is over the limit of {seconds:g} s (--max-read-seconds)"
                ) from None
            except ChildDiedError as error:
                raise TooLargeError(f"the input could not be read: {error}") from error
            finally:
                self._idle.put_nowait(child)
