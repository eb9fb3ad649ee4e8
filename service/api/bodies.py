"""Receives request bodies: each within a size and a pace, and all together within a budget."""

import asyncio
import contextlib
import tempfile
from collections import Counter
from collections.abc import AsyncGenerator

from fastapi import HTTPException, Request

from greedyq.problems.errors import TooLargeError
from greedyq.service.runtime.settings import RequestLimits

SMALL_BYTES = 2**18  # a body up to this size stays in memory, and is taken even when the budget is spent
_MIN_BYTES_PER_SECOND = 1000  # a slower upload counts as stalled


class Bodies:
    """A body counts against the budget from its first byte until `release`, or at most until its request ends."""

    def __init__(self, limits: RequestLimits) -> None:
        self._limits = limits
        self._budget = max(limits.upload_bytes, limits.body_bytes)
        self._owner_budget = max(limits.upload_bytes // 2, limits.body_bytes)
        self._held: dict[asyncio.Task[object] | None, tuple[str, int]] = {}  # by request: its owner and its bytes
        self._by_owner: Counter[str] = Counter()

    async def receive(self, request: Request, owner: str, max_bytes: int | None = None) -> bytes:
        """Return the request's body. `max_bytes` replaces the server's `--max-body-bytes`.

        While a large body arrives it is kept in a temporary file, so that slow clients hold little memory.
        """
        limit, flag = (max_bytes, "") if max_bytes else (self._limits.body_bytes, " (--max-body-bytes)")
        too_large = f"the body is over the limit of {limit:,} bytes{flag}"
        if int(request.headers.get("content-length", 0)) > limit:
            raise TooLargeError(too_large)
        if task := asyncio.current_task():
            task.add_done_callback(self.release)
        with tempfile.SpooledTemporaryFile(SMALL_BYTES) as body:
            async with contextlib.aclosing(self._chunks(request)) as chunks:
                async for chunk in chunks:
                    if (size := body.tell() + len(chunk)) > limit:
                        raise TooLargeError(too_large)
                    self._hold(owner, size)
                    try:
                        body.write(chunk)
                    except OSError as error:
                        raise _busy(f"the server cannot keep the body in a temporary file: {error.strerror}") from error
            is_small = body.tell() <= SMALL_BYTES
            body.seek(0)
            return body.read() if is_small else await asyncio.to_thread(body.read)

    def release(self, task: asyncio.Task[object] | None = None) -> None:
        """Return the bytes of the current request, or of the one that `task` serves, to the budget."""
        owner, size = self._held.pop(task or asyncio.current_task(), ("", 0))
        self._by_owner[owner] -= size

    def _hold(self, owner: str, size: int) -> None:
        self.release()
        if size > SMALL_BYTES and (
            self._by_owner.total() + size > self._budget or self._by_owner[owner] + size > self._owner_budget
        ):
            raise _busy("too many large uploads are in progress (--max-upload-bytes)")
        self._held[asyncio.current_task()] = owner, size
        self._by_owner[owner] += size

    async def _chunks(self, request: Request) -> AsyncGenerator[bytes, None]:
        """Yield the body's chunks. Each one buys time at the least pace, up to `stall_seconds` ahead."""
        clock, patience = asyncio.get_running_loop().time, self._limits.stall_seconds
        deadline, stream = clock() + patience, request.stream()
        while True:
            try:
                async with asyncio.timeout_at(deadline):
                    chunk = await anext(stream, None)
            except TimeoutError:
                detail = f"the upload stalled for {patience:g} s (--max-stall-seconds)"
                raise HTTPException(408, detail, {"Connection": "close"}) from None
            if chunk is None:
                return
            deadline = min(deadline + len(chunk) / _MIN_BYTES_PER_SECOND, clock() + patience)
            yield chunk


def _busy(detail: str) -> HTTPException:
    return HTTPException(429, detail, {"Retry-After": "2"})
