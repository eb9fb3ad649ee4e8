"""A long-lived child process that runs functions for its parent, can be killed mid-call, and dies with the parent.

Heavy work runs here because it holds the GIL, which would stall the parent's event loop and let its job leases expire.
Calls and replies are pickled over private pipes.
"""

import asyncio
import contextlib
import ctypes
import logging
import mmap
import os
import pickle
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from greedyq.problems.errors import InputError
from greedyq.service.runtime import logs

T = TypeVar("T")

FLAG_BYTES = 1024  # bytes of shared memory: one stop flag for each job of the largest `--batch-size`
_PR_SET_PDEATHSIG = 1  # from <linux/prctl.h>
_LENGTH_BYTES = 8  # the size of the length prefix on each message from the child


class ChildDiedError(RuntimeError):
    """The child process exited before it replied."""


class Channel:
    """A running call's link to the parent. It sends updates over a pipe, and reads stop flags from shared memory."""

    def __init__(self, replies: BinaryIO, flags: mmap.mmap) -> None:
        self._replies, self.flags = replies, flags

    def send(self, value: object, kind: str = "update") -> None:
        message = pickle.dumps((kind, value), protocol=5)
        self._replies.writelines([len(message).to_bytes(_LENGTH_BYTES), message])
        self._replies.flush()


class Child:
    """The parent's handle on a child process. Each new process first runs `warm_up(*arguments)`."""

    def __init__(self, warm_up: Callable[..., object], *arguments: object) -> None:
        self._warm_up = warm_up, arguments
        self._process: asyncio.subprocess.Process | None = None
        self._shared = tempfile.TemporaryFile()  # noqa: SIM115
        self._shared.truncate(FLAG_BYTES)
        self.flags = mmap.mmap(self._shared.fileno(), FLAG_BYTES)

    async def start(self) -> Any:
        """Start a process and return its warm-up's result. If one is already running, return None."""
        if self._process is not None and self._process.returncode is None:
            return None
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", __name__, str(os.getpid()), str(self._shared.fileno())),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            pass_fds=[self._shared.fileno()],
            start_new_session=True,  # Ctrl-C is for the parent to handle
            limit=2**24,
        )
        return await self._exchange(*self._warm_up, None)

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

    async def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.communicate()

    async def _exchange(
        self, function: Callable[..., T], arguments: tuple[object, ...], on_update: Callable[[Any], None] | None
    ) -> T:
        process = self._process
        assert process is not None and process.stdin is not None and process.stdout is not None  # noqa: PT018
        try:
            process.stdin.write(pickle.dumps((function, arguments, on_update is not None), protocol=5))
            await process.stdin.drain()
            while True:
                length = int.from_bytes(await process.stdout.readexactly(_LENGTH_BYTES))
                kind, value = pickle.loads(await process.stdout.readexactly(length))
                if kind != "update" or on_update is None:
                    break
                on_update(value)
        except (asyncio.IncompleteReadError, ConnectionError) as error:
            raise ChildDiedError(
                f"the child process exited with code {await process.wait()}, perhaps out of memory"
            ) from error
        except BaseException:
            await self.stop()
            raise
        if kind == "error":
            raise value
        return value


def die_with_parent(signal_number: signal.Signals) -> None:
    """On Linux, have the kernel signal this process when the thread that started it ends."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal_number))


def _exit_when_orphaned(parent: int) -> None:
    """Exit once the parent is gone. This covers systems other than Linux, and a parent that died before `prctl`."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def _serve(parent: int, shared: int) -> None:
    die_with_parent(signal.SIGKILL)
    threading.Thread(target=_exit_when_orphaned, args=(parent,), daemon=True).start()
    with contextlib.suppress(OSError):  # make the OOM killer choose this process instead of its parent
        Path("/proc/self/oom_score_adj").write_text("1000")
    logs.configure()
    channel = Channel(os.fdopen(os.dup(1), "wb"), mmap.mmap(shared, FLAG_BYTES))
    os.dup2(2, 1)  # redirect stdout to stderr, so that a library's output cannot corrupt the replies
    with contextlib.suppress(EOFError):
        while True:
            _run_call(channel, *pickle.load(sys.stdin.buffer))


def _run_call(
    channel: Channel, function: Callable[..., Any], arguments: tuple[object, ...], with_channel: bool
) -> None:
    try:
        channel.send(function(*[channel] * with_channel, *arguments), "reply")
    except InputError as error:
        channel.send(error, "error")
    except Exception as error:
        logging.getLogger("greedyq.child").exception("%s failed", function.__name__)
        channel.send(RuntimeError(f"{type(error).__name__}: {error}"), "error")


if __name__ == "__main__":
    _serve(*map(int, sys.argv[1:]))
