"""Starts servers, workers and Redis as real processes on loopback."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import time

import httpx
import psutil
import redis

GREEDYQ = [sys.executable, "-m", "greedyq"]


def redis_program():
    return shutil.which("redis-server") or shutil.which("valkey-server")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, seconds=240):
    """Polls until the condition is true, and returns its value. The default allows for compiling every kernel."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with contextlib.suppress(httpx.TransportError, redis.ConnectionError):
            if value := condition():
                return value
        time.sleep(0.05)
    raise TimeoutError


class Running:
    """A process that logs to a file in `folder`, and is stopped when its `with` block ends."""

    def __init__(self, folder, *command, env=None):
        self.log = folder / f"{time.monotonic_ns()}.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                list(map(str, command)), stdout=log, stderr=log, env=os.environ | (env or {})
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        if "PYTEST_VERSION" in os.environ:  # shown if the test fails
            print(self.log.read_text()[-3000:])

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(60)
        finally:
            self.process.kill()

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def forked(self):
        """The processes that read requests or run solvers at this moment."""
        return [child for child in self.children() if child.ppid() != self.process.pid]


class RedisServer(Running):
    def __init__(self, folder, port=None, append_only=True, flags=()):
        self.port = port or free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        settings = "--bind", "127.0.0.1", "--port", self.port, "--dir", folder, "--save", ""
        settings += "--appendonly", "yes" if append_only else "no", "--appendfsync", "always"
        super().__init__(folder, redis_program(), *settings, *flags)
        self.client = redis.Redis.from_url(self.url)
        eventually(self.client.ping)

    def add_user(self, rules):
        """Gives the user `greedyq` these further ACL rules, and returns the URL that logs in as it."""
        self.client.execute_command("ACL", "SETUSER", "greedyq", "on", ">secret", *rules.split())
        return self.url.replace("//", "//greedyq:secret@")


class Server(Running):
    def __init__(self, folder, *flags, env=None, port=None):
        port = port or free_port()
        super().__init__(folder, *GREEDYQ, "serve", "--port", port, *flags, env=env)
        self.client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False)

    @property
    def redis_url(self):
        """The address of the Redis that the server started for itself."""
        (child,) = (child for child in self.children() if child.name() in ("redis-server", "valkey-server"))
        return f"unix://{next(one.laddr for one in child.net_connections('unix') if one.laddr)}"

    def alive(self):
        return self._wait_for("/healthz")

    def ready(self):
        return self._wait_for("/readyz")

    def _wait_for(self, path):
        eventually(lambda: self.process.poll() is not None or self.client.get(path).is_success)
        assert self.process.poll() is None, self.log.read_text()
        return self.client


def worker(folder, url, *flags):
    return Running(folder, *GREEDYQ, "worker", "--redis-url", url, "--device", "cpu", *flags)


def gone(processes):
    """Waits up to 20 seconds for all the processes to end."""

    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return eventually(lambda: all(map(ended, processes)), 20)
