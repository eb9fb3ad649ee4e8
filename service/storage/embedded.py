"""The Redis that `greedyq serve` starts when it has no `--redis-url`."""

import contextlib
import logging
import shutil
import signal
import sqlite3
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
from greedyq.service.storage import keys
from greedyq.service.storage.connection import StartupError
from greedyq.service.storage.in_process import in_process_url
from greedyq.service.storage.mirror import Mirror

logger = logging.getLogger(__name__)

_DURABLE = {"appendonly": "yes", "appendfsync": "always"}  # a job is on disk before its 202 is sent
_MIRROR_FILE = "jobs.sqlite"
_REDIS_FILES = "appendonly*"  # a folder since Redis 7, and a file before it


@contextlib.contextmanager
def embedded_redis(data_dir: Path, max_memory: int) -> Iterator[str]:
    """Start a private Redis that keeps its data in `data_dir`, and yield its URL.

    If neither redis-server nor valkey-server is installed, the URL is that of the in-process replacement.
    """
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    program = None if sys.platform == "win32" else shutil.which("redis-server") or shutil.which("valkey-server")
    with (data_dir / "lock").open("w") as lock, contextlib.ExitStack() as stack:
        _take(lock.fileno(), data_dir)
        mirror_file = data_dir.resolve() / _MIRROR_FILE
        if program is not None:
            url = stack.enter_context(_running_server(program, data_dir, max_memory, lock.fileno()))
            _move_to_redis(mirror_file, url)
        elif any(data_dir.glob(_REDIS_FILES)):
            raise StartupError(
                f"the jobs in {data_dir} were stored by redis-server, which is not on PATH: "
                "install it, or choose a different --data-dir"
            )
        else:
            _open_mirror(mirror_file).close()
            url = in_process_url(mirror_file, max_memory)
            logger.info("no redis-server or valkey-server is on PATH, so a slower store in this process is used")
        logger.info("jobs are kept in %s", data_dir)
        yield url


def _take(lock: int, data_dir: Path) -> None:
    """Keep a second server out of the folder. On Windows, SQLite's own lock does that."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StartupError(f"another server is using {data_dir}: choose a different --data-dir") from None


def _open_mirror(path: Path) -> Mirror:
    try:
        return Mirror(path)
    except sqlite3.Error as error:
        raise StartupError(f"{path} cannot be opened: {error}") from error


def _move_to_redis(mirror_file: Path, url: str) -> None:
    """Give Redis what was stored before it was installed. If this is interrupted, the next start does it again."""
    if not mirror_file.exists():
        return
    with contextlib.closing(_open_mirror(mirror_file)) as mirror, redis.Redis.from_url(url) as client:
        # For speed, and so that everything fits, the usual settings apply only after the last command.
        usual = client.config_get("maxmemory") | {"appendfsync": _DURABLE["appendfsync"]}
        client.config_set("maxmemory", 0)
        client.config_set("appendfsync", "no")
        for command in mirror.commands():
            client.execute_command(command[0].decode(), *command[1:])
        client.config_set("appendfsync", usual["appendfsync"])
        client.hincrby(keys.USAGE, "reserved", 0)  # a write, after which Redis syncs its file
        client.config_set("maxmemory", usual["maxmemory"])
    mirror_file.unlink()


@contextlib.contextmanager
def _running_server(program: str, data_dir: Path, max_memory: int, lock: int) -> Iterator[str]:
    # The socket goes in a temporary folder, because its path must be short and the data directory's may be long.
    with tempfile.TemporaryDirectory(prefix="greedyq-") as private:
        socket = Path(private, "redis.sock")
        log = data_dir.resolve() / "redis.log"
        settings = {"port": 0, "unixsocket": socket, "dir": data_dir, "logfile": log, "save": "", **_DURABLE}
        settings["maxmemory"] = max_memory
        command = [program, *(word for name, value in settings.items() for word in (f"--{name}", str(value)))]
        served = threading.Event()
        stopping = threading.Event()
        keeper = threading.Thread(target=_keep_running, args=(command, lock, served, stopping), daemon=True)
        keeper.start()
        try:
            while not _responds_to_ping(socket):
                if not keeper.is_alive():
                    raise StartupError(f"{program} did not start: see {log}")
                time.sleep(0.02)
            served.set()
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
