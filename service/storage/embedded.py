"""The Redis that `greedyq serve` starts when it has no `--redis-url`."""

import contextlib
import logging
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import redis

from greedyq.service.runtime.forkserver import die_with_parent
from greedyq.service.storage.connection import StartupError

logger = logging.getLogger("greedyq.service.embedded")  # a public name: operators filter logs by it

_DURABLE = {"appendonly": "yes", "appendfsync": "always"}  # a job is on disk before its 202 is sent


@contextlib.contextmanager
def embedded_redis(data_dir: Path) -> Iterator[str]:
    """Start a private Redis that keeps its data in `data_dir`, and yield its URL.

    If neither redis-server nor valkey-server is installed, yield `memory://`, which keeps everything in this process.
    """
    if sys.platform == "win32":
        logger.warning("there is no embedded Redis on Windows, so without --redis-url jobs end with this process")
        yield "memory://"
        return
    import fcntl

    program = shutil.which("redis-server") or shutil.which("valkey-server")
    if program is None:
        logger.warning("no redis-server or valkey-server is on PATH, so jobs will not outlive this process")
        yield "memory://"
        return
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    # The socket goes in a temporary folder, because its path must be short and the data directory's may be long.
    with (data_dir / "lock").open("w") as lock, tempfile.TemporaryDirectory(prefix="greedyq-") as private:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StartupError(f"another server is using {data_dir}: choose a different --data-dir") from None
        socket, log = Path(private, "redis.sock"), data_dir.resolve() / "redis.log"
        settings = {"port": 0, "unixsocket": socket, "dir": data_dir, "logfile": log, "save": "", **_DURABLE}
        command = [program, *(word for name, value in settings.items() for word in (f"--{name}", str(value)))]
        served, stopping = threading.Event(), threading.Event()
        keeper = threading.Thread(target=_keep_running, args=(command, lock.fileno(), served, stopping), daemon=True)
        keeper.start()
        try:
            while not _responds_to_ping(socket):
                if not keeper.is_alive():
                    raise StartupError(f"{program} did not start: see {log}")
                time.sleep(0.02)
            served.set()
            logger.info("jobs are kept in %s", data_dir)
            yield f"unix://{socket}"
        finally:
            stopping.set()
            keeper.join()


def _keep_running(command: list[str], lock: int, served: threading.Event, stopping: threading.Event) -> None:
    """Run the server until `stopping` is set. If it exits after `served` was set, start it again."""
    while True:
        server = subprocess.Popen(
            command,
            preexec_fn=partial(die_with_parent, signal.SIGTERM),
            start_new_session=True,  # Ctrl-C must not stop Redis before the workers have finished
            pass_fds=[lock],
        )
        while server.poll() is None and not stopping.wait(0.2):
            pass
        server.terminate()
        server.wait()
        if not served.is_set() or stopping.wait(1):
            return
        logger.error("the embedded Redis ended with code %d, and is started again", server.returncode)


def _responds_to_ping(socket: Path) -> bool:
    with contextlib.suppress(redis.RedisError), redis.Redis.from_url(f"unix://{socket}") as client:
        return bool(client.ping())
    return False
