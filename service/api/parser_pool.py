"""The API's pool of child processes that parse request bodies."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import cache, partial
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect

from greedyq.problems.errors import InputError, TooLargeError
from greedyq.service.api import parsers
from greedyq.service.api.bodies import SMALL_BYTES
from greedyq.service.api.upload import Upload
from greedyq.service.runtime.child import Child, ChildDiedError
from greedyq.service.runtime.coalescer import Coalescer
from greedyq.service.runtime.settings import RequestLimits
from greedyq.solvers.cores import usable_cores

T = TypeVar("T")
_Read = tuple[Callable[[Upload, RequestLimits], Any], Upload]

_QUICK_SECONDS = 0.5  # a read that takes longer is slow, whatever its size
_TINY_BYTES = 2**13  # such a body takes less time to read than to send to a child and back


class _NotQuickError(Exception):
    """A read has used up its time in a quick slot, and no slow slot is free."""


class _Slots:
    """Limits how many reads run at once. One owner may take all but one slot, and waiting owners take turns."""

    def __init__(self, count: int) -> None:
        self._all = asyncio.Semaphore(count)
        self._of_owner: dict[str, asyncio.Semaphore] = defaultdict(partial(asyncio.Semaphore, count - 1))

    def has_room(self, owner: str) -> bool:
        return not (self._of_owner[owner].locked() or self._all.locked())

    @contextlib.asynccontextmanager
    async def taken(self, owner: str) -> AsyncIterator[None]:
        async with self._of_owner[owner], self._all:
            yield


class ParserPool:
    """Quick reads and slow reads have separate slots, so that a quick one never waits for a slow one to end.

    A small body starts as quick. If it turns out slow it moves to a slow slot, or if none is free, it is stopped and
    starts again once there is one. An owner's tiny bodies that arrive together are first tried in one call.
    """

    def __init__(self, limits: RequestLimits) -> None:
        count = min(max(usable_cores(), 2), 4)
        self._limits, self._quick, self._slow = limits, _Slots(count + 1), _Slots(count)
        # The child that was used last is used next, so that the others stay idle and end.
        self._idle = [Child(parsers.warm_up, waits_for_warm_up=False) for _ in range(2 * count + 1)]
        self._children = list(self._idle)
        self._together = cache(lambda owner: Coalescer(partial(self._read_together, owner)))

    async def warm_up(self) -> None:
        await self._idle[-1].start()

    def stop(self) -> None:
        for child in self._children:
            child.stop()

    async def run(
        self,
        function: Callable[[Upload, RequestLimits], T],
        upload: Upload,
        owner: str,
        client_left: Callable[[], Awaitable[object]],
    ) -> T:
        """Parse an upload with `function`. A slow read is stopped as soon as `client_left` returns."""
        is_tiny = len(upload.body) <= _TINY_BYTES and upload.model is None
        if is_tiny and (parsed := await self._together(owner)((function, upload))) is not None:
            return parsed
        reading = asyncio.create_task(self._read(function, upload, owner))
        leaving = asyncio.create_task(_after(_QUICK_SECONDS, client_left))
        try:
            await asyncio.wait([reading, leaving], return_when=asyncio.FIRST_COMPLETED)
            if not reading.done():
                raise ClientDisconnect
            return reading.result()
        finally:
            reading.cancel()
            leaving.cancel()

    async def _read_together(self, owner: str, reads: list[_Read]) -> list[Any]:
        """Return None for each body that must be read alone. If one is slow or kills the child, that is all of them."""
        if len(reads) > 1:
            with contextlib.suppress(TimeoutError, ChildDiedError):
                async with self._quick.taken(owner), self._child() as child:
                    async with asyncio.timeout(min(_QUICK_SECONDS, self._limits.read_seconds)):
                        return await child.call(_read_each, reads, self._limits)
        return [None] * len(reads)

    async def _read(self, function: Callable[[Upload, RequestLimits], T], upload: Upload, owner: str) -> T:
        try:
            if len(upload.body) <= SMALL_BYTES:
                with contextlib.suppress(_NotQuickError):
                    return await self._read_as_quick(function, upload, owner)
            async with self._slow.taken(owner), self._child() as child:
                return await self._call(child, function, upload)
        except ChildDiedError as error:
            raise TooLargeError(f"the input could not be read: {error}") from error

    async def _read_as_quick(self, function: Callable[[Upload, RequestLimits], T], upload: Upload, owner: str) -> T:
        async with contextlib.AsyncExitStack() as stack:
            quick_slot = await stack.enter_async_context(contextlib.AsyncExitStack())
            await quick_slot.enter_async_context(self._quick.taken(owner))
            child = await stack.enter_async_context(self._child())
            call = asyncio.create_task(self._call(child, function, upload))
            try:
                if not (await asyncio.wait([call], timeout=_QUICK_SECONDS))[0]:
                    if not self._slow.has_room(owner):
                        raise _NotQuickError
                    await stack.enter_async_context(self._slow.taken(owner))
                    await quick_slot.aclose()
                return await call
            finally:
                if call.cancel():
                    await asyncio.wait([call])

    @contextlib.asynccontextmanager
    async def _child(self) -> AsyncIterator[Child]:
        child = self._idle.pop()
        try:
            await child.start()
            yield child
        finally:
            self._idle.append(child)

    async def _call(self, child: Child, function: Callable[[Upload, RequestLimits], T], upload: Upload) -> T:
        try:
            async with asyncio.timeout(seconds := self._limits.read_seconds):
                return await child.call(function, upload, self._limits)
        except TimeoutError:
            raise InputError(
                f"the time to read the input is over the limit of {seconds:g} s (--max-read-seconds)"
            ) from None


def _read_each(reads: list[_Read], limits: RequestLimits) -> list[Any]:
    """Runs in the child. A read that fails gives None, and raises its error when it is repeated alone."""
    parsed = [None] * len(reads)
    for index, (function, upload) in enumerate(reads):
        with contextlib.suppress(Exception):
            parsed[index] = function(upload, limits)
    return parsed


async def _after(seconds: float, action: Callable[[], Awaitable[object]]) -> None:
    await asyncio.sleep(seconds)
    await action()
