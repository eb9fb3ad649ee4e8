"""Joins the calls that are made in one turn of the event loop. Under load, one round trip then serves many requests."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

Call = TypeVar("Call")
Result = TypeVar("Result")

_MAX_CALLS = 64


class Coalescer(Generic[Call, Result]):
    """`run` returns a result or an exception for each call. If it raises, every call gets that exception."""

    def __init__(self, run: Callable[[list[Call]], Awaitable[Sequence[Result | Exception]]]) -> None:
        self._run = run
        self._waiting: dict[asyncio.Future[Result], Call] = {}
        self._tasks: set[asyncio.Task[None]] = set()  # the event loop keeps only weak references

    def __call__(self, call: Call) -> asyncio.Future[Result]:
        if len(self._waiting) in (0, _MAX_CALLS):
            self._waiting = {}
            self._tasks.add(task := asyncio.create_task(self._answer(self._waiting)))
            task.add_done_callback(self._tasks.discard)
        future = asyncio.get_running_loop().create_future()
        self._waiting[future] = call
        return future

    async def _answer(self, calls: dict[asyncio.Future[Result], Call]) -> None:
        if calls is self._waiting:
            self._waiting = {}
        try:
            results = await self._run(list(calls.values()))
        except Exception as error:
            results = [error] * len(calls)
        for future, result in zip(calls, results, strict=True):
            if future.cancelled():
                continue
            if isinstance(result, Exception):
                future.set_exception(result)
            else:
                future.set_result(result)
