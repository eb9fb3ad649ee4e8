"""A warm child process that runs functions for its parent, can be killed in mid-call, and dies with the parent.

Heavy work goes here because it holds the interpreter lock, which would stall the event loop and its leases.
Calls and replies are pickled over private pipes.
"""

import asyncio
import contextlib
import ctypes
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from typing import Any, TypeVar

from greedyq.problems.errors import InputError

T = TypeVar("T")

_PR_SET_PDEATHSIG = 1
_LENGTH_BYTES = 8


class ChildDiedError(RuntimeError):
    """The process ended before it replied."""


class Child:
    def __init__(self, warm_up: Callable[..., object], *arguments: object) -> None:
        self._warm_up = warm_up, arguments
        self._process: asyncio.subprocess.Process | None = None

    async def start(self) -> None:
        """Returns once there is a live, warm process."""
        if self._process is None or self._process.returncode is not None:
            self._process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", __name__, str(os.getpid())),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                start_new_session=True,  # Ctrl-C is for the parent to handle
                limit=2**24,
            )
            await self._exchange(*self._warm_up)

    async def call(self, function: Callable[..., T], *arguments: object) -> T:
        """An InputError crosses over as it is. Cancelling the call kills the process; the next call starts another."""
        await self.start()
        return await self._exchange(function, arguments)

    async def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.communicate()

    async def _exchange(self, function: Callable[..., T], arguments: tuple[object, ...]) -> T:
        process = self._process
        assert process is not None and process.stdin is not None and process.stdout is not None  # noqa: PT018
        try:
            process.stdin.write(pickle.dumps((function, arguments), protocol=5))
            await process.stdin.drain()
            length = int.from_bytes(await process.stdout.readexactly(_LENGTH_BYTES))
            error, value = pickle.loads(await process.stdout.readexactly(length))
        except (asyncio.IncompleteReadError, ConnectionError) as lost:
            raise ChildDiedError(f"its process ended with code {await process.wait()}, perhaps out of memory") from lost
        except BaseException:
            await self.stop()
            raise
        if error is not None:
            raise error
        return value


def die_with_parent(sent: signal.Signals) -> None:
    """On Linux, have the kernel signal this process when its parent ends."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(sent))


def _watch(parent: int) -> None:
    """For other systems, and for a parent that ended before the kernel was asked."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def _serve(parent: int) -> None:
    die_with_parent(signal.SIGKILL)
    threading.Thread(target=_watch, args=(parent,), daemon=True).start()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints stays out of the replies
    with contextlib.suppress(EOFError):
        while True:
            reply = _answer(*pickle.load(sys.stdin.buffer))
            replies.writelines([len(reply).to_bytes(_LENGTH_BYTES), reply])
            replies.flush()
            del reply


def _answer(function: Callable[..., Any], arguments: tuple[object, ...]) -> bytes:
    try:
        return pickle.dumps((None, function(*arguments)), protocol=5)
    except InputError as error:
        return pickle.dumps((error, None))
    except Exception as error:
        traceback.print_exc()
        return pickle.dumps((RuntimeError(f"{type(error).__name__}: {error}"), None))


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
