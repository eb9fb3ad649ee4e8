"""Starts child processes. On Linux they are forked from multiprocessing's fork server, which warms up once for all.

A new child is then ready within milliseconds, and shares the fork server's memory. Other systems cannot fork safely
once numerical libraries are loaded, so there each child starts afresh and warms up by itself.
"""

import asyncio
import atexit
import contextlib
import ctypes
import json
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from multiprocessing.process import BaseProcess
from typing import Any

from greedyq.service.runtime import logs

CAN_FORK = sys.platform == "linux"
WARM_UPS_VARIABLE = "GREEDYQ_PRELOAD"  # carries the warm-ups to the fork server, which takes no arguments
_PR_SET_PDEATHSIG = 1  # from <linux/prctl.h>
_PATIENCE_SECONDS = 5  # a fork takes longer only while the fork server compiles, or if it is frozen

logger = logging.getLogger(__name__)

_unanswered: dict[BaseProcess, float] = {}  # the forks that were asked for and have not come, each with its time
_has_forked = False


def start(*warm_ups: tuple[str, ...]) -> None:
    """Start the fork server, without waiting for it. A warm-up is a function's `module:name`, and its arguments."""
    os.environ["PYTHONSAFEPATH"] = "1"  # so that a file in the working directory cannot replace a module
    if CAN_FORK:
        os.environ[WARM_UPS_VARIABLE] = json.dumps(warm_ups)
        # A new process first imports what the `greedyq` script imports.
        multiprocessing.set_forkserver_preload(["greedyq.service.cli", f"{__package__}.preload"])
        _ensure_running()
        atexit.register(_kill_fork_server)


async def new_process(target: Callable[..., None], *arguments: object, waits_for_warm_up: bool) -> BaseProcess:
    """Run `target(*arguments)` in a new process. It is started afresh if the fork server does not answer in time.

    With `waits_for_warm_up`, there is no limit on that time until the fork server has first answered.
    """
    patience = None
    if _has_forked or not waits_for_warm_up:
        patience = min(_unanswered.copy().values(), default=time.monotonic()) + _PATIENCE_SECONDS - time.monotonic()
    if CAN_FORK and (patience is None or patience > 0):
        with contextlib.suppress(OSError, EOFError):  # the time is up, or the fork server has just died
            forking: Any = multiprocessing.get_context("forkserver")  # its type is not defined on Windows
            process = forking.Process(target=target, args=arguments, daemon=True)
            return await asyncio.wait_for(_fork(process), patience)
    if _has_forked:
        logger.warning("the fork server does not answer, so a child process is started without it")
    fresh = multiprocessing.get_context("spawn").Process(target=target, args=arguments, daemon=True)
    fresh.start()
    return fresh


async def _fork(process: BaseProcess) -> BaseProcess:
    """`Process.start` blocks while the fork server warms up. A daemon thread waits, so that an exit need not."""
    started: Future[BaseProcess] = Future()

    def fork() -> None:
        global _has_forked
        try:
            process.start()
            _has_forked = True
            started.set_result(process)
        except Exception as error:
            started.set_exception(error)
        finally:
            del _unanswered[process]

    _ensure_running()  # in this thread, because the fork server dies with the thread that starts it
    _unanswered[process] = time.monotonic()
    started.set_running_or_notify_cancel()
    threading.Thread(target=fork, daemon=True).start()
    return await asyncio.wrap_future(started)


def _ensure_running() -> None:
    from multiprocessing.forkserver import ensure_running

    ensure_running()


def _kill_fork_server() -> None:
    """At exit, multiprocessing waits for the fork server to report each child's end, which a frozen one never does."""
    from multiprocessing import forkserver

    pid = getattr(forkserver._forkserver, "_forkserver_pid", None)
    if sys.platform == "linux" and pid:
        os.kill(pid, signal.SIGKILL)


def become_child() -> None:
    """Make this process die with its parent, log as the parent does, and leave Ctrl-C for the parent to handle."""
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    else:
        die_with_parent(signal.SIGKILL)
        os.setsid()
    logs.configure()


def die_with_parent(signal_number: signal.Signals) -> None:
    """On Linux, have the kernel signal this process when the thread that started it ends."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal_number))
