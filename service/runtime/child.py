"""A child process that runs functions for its parent, can be killed mid-call, and dies with the parent.

Heavy work runs here because it holds the GIL, which would stall the parent's event loop and let its job leases expire.
Calls and replies are pickled over a private socket.
"""

import asyncio
import contextlib
import ctypes
import logging
import multiprocessing
import os
import pickle
import socket
import threading
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from multiprocessing.sharedctypes import RawArray
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from greedyq.problems.errors import InputError
from greedyq.service.runtime import forkserver

T = TypeVar("T")

FLAG_BYTES = 1024  # bytes of shared memory: one stop flag for each job of the largest `--batch-size`
_LENGTH_BYTES = 8  # the size of the length prefix on each message from the child
_IDLE_SECONDS = 15  # an unused process then ends, which returns its memory
_EXIT_POLL_SECONDS = 0.005
_EXIT_CODE_SECONDS = 2  # the code comes from the fork server, which may be frozen


class ChildDiedError(RuntimeError):
    """The child process exited before it replied."""


class Channel:
    """A running call's link to the parent. It sends updates over a socket, and reads stop flags from shared memory."""

    def __init__(self, link: socket.socket, flags: Any) -> None:
        self._replies, self.flags = link.makefile("wb"), flags

    def send(self, value: object, kind: str = "update") -> None:
        message = pickle.dumps((kind, value), protocol=5)
        self._replies.writelines([len(message).to_bytes(_LENGTH_BYTES), message])
        self._replies.flush()


class _Running(NamedTuple):
    process: BaseProcess
    replies: asyncio.StreamReader
    calls: asyncio.StreamWriter


class Child:
    """The parent's handle on a child process, which is started when it is needed.

    Each new process first runs `warm_up`, which must be quick if the fork server has run it already.
    `waits_for_warm_up` is as in `forkserver.new_process`.
    """

    def __init__(self, warm_up: Callable[[], object], waits_for_warm_up: bool = True) -> None:
        self.warm_up = warm_up
        self._waits_for_warm_up = waits_for_warm_up
        self.stays = not forkserver.CAN_FORK  # whether to keep an idle process, because a new one would take long
        self.flags: Any = RawArray(ctypes.c_ubyte, FLAG_BYTES)
        self._running: _Running | None = None
        self._idle_timer: asyncio.TimerHandle | None = None

    async def start(self) -> Any:
        """Start a process and return its warm-up's result. If one is already running, return None."""
        if self._running is not None and not self._running.replies.at_eof():
            return None
        self.stop()
        ours, theirs = socket.socketpair()
        with theirs:
            replies, calls = await asyncio.open_connection(sock=ours, limit=2**24)
            try:
                process = await forkserver.new_process(
                    _serve, theirs, self.flags, waits_for_warm_up=self._waits_for_warm_up
                )
            except BaseException:
                calls.transport.abort()  # if the process still starts, it finds the socket closed and ends
                raise
        self._running = _Running(process, replies, calls)
        return await self._exchange(self.warm_up, (), None)

    async def call(
        self, function: Callable[..., T], *arguments: object, on_update: Callable[[Any], None] | None = None
    ) -> T:
        """Run `function(*arguments)` in the child, and return its result.

        An InputError is raised here unchanged, and any other exception as a RuntimeError. Cancelling the call kills the
        process, and the next call starts a new one. With `on_update`, the function gets a `Channel` as its first
        argument, and `on_update` is called with each value that it sends.
        """
        await self.start()
        return await self._exchange(function, arguments, on_update)

    def stop(self) -> None:
        self._cancel_idle_timer()
        running, self._running = self._running, None
        if running is not None:
            if not running.replies.at_eof():
                running.process.kill()
            running.calls.transport.abort()

    async def _exchange(
        self, function: Callable[..., T], arguments: tuple[object, ...], on_update: Callable[[Any], None] | None
    ) -> T:
        assert self._running is not None
        process, replies, calls = self._running
        self._cancel_idle_timer()
        try:
            calls.write(pickle.dumps((function, arguments, on_update is not None), protocol=5))
            await calls.drain()
            while True:
                length = int.from_bytes(await replies.readexactly(_LENGTH_BYTES))
                kind, value = pickle.loads(await replies.readexactly(length))
                if kind != "update" or on_update is None:
                    break
                on_update(value)
        except (asyncio.IncompleteReadError, ConnectionError) as error:
            self.stop()
            code = await _exit_code(process)
            raise ChildDiedError(f"the child process exited with code {code}, perhaps out of memory") from error
        except BaseException:
            self.stop()
            raise
        self._idle_timer = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._end_idleness)
        if kind == "error":
            raise value
        return value

    def _end_idleness(self) -> None:
        if not self.stays:
            self.stop()

    def _cancel_idle_timer(self) -> None:
        if self._idle_timer is not None:
            self._idle_timer.cancel()


async def _exit_code(process: BaseProcess) -> str:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_EXIT_CODE_SECONDS):
            while (code := process.exitcode) is None:
                await asyncio.sleep(_EXIT_POLL_SECONDS)
            return str(code)
    return "unknown"


def _exit_when_orphaned() -> None:
    """Exit once the parent is gone. This covers systems other than Linux, and a parent that died before `prctl`."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _serve(link: socket.socket, flags: Any) -> None:
    forkserver.become_child()
    threading.Thread(target=_exit_when_orphaned, daemon=True).start()
    with contextlib.suppress(OSError):  # make the OOM killer choose this process instead of its parent
        Path("/proc/self/oom_score_adj").write_text("1000")
    channel, calls = Channel(link, flags), link.makefile("rb")
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            _run_call(channel, *pickle.load(calls))


def _run_call(
    channel: Channel, function: Callable[..., Any], arguments: tuple[object, ...], with_channel: bool
) -> None:
    try:
        channel.send(function(*[channel] * with_channel, *arguments), "reply")
    except InputError as error:
        channel.send(error, "error")
    except Exception as error:
        logging.getLogger("greedyq.child").exception("a call in a child process failed")
        channel.send(RuntimeError(f"{type(error).__name__}: {error}"), "error")
