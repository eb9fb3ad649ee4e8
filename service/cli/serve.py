"""`greedyq serve` and `greedyq worker`."""

import contextlib
import ipaddress
import logging
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from greedyq.models.device import Device
from greedyq.problems.limits import Limits
from greedyq.service.cli.common import fail
from greedyq.service.runtime.api_keys import key_owners
from greedyq.service.runtime.settings import ProxySettings, RequestLimits, ServerSettings, WorkerSettings
from greedyq.service.runtime.signals import STOP_SIGNALS, exit_at_next_signal
from greedyq.solvers.cores import usable_cores
from greedyq.solvers.types import QUEUES, Queue

logger = logging.getLogger(__name__)

_REDIS_MEMORY_SHARE = 0.25  # the readers and solvers need the rest


def _setting(name: str, description: str, **constraints: Any) -> Any:
    return typer.Option(envvar=f"GREEDYQ_{name}", help=description, **constraints)


_Device = Annotated[Device, _setting("DEVICE", "The device that runs the learned policy.")]
_BatchSize = Annotated[
    int | None,
    _setting(
        "BATCH_SIZE",
        "The maximum number of jobs in one batch of the policy. Default: 64 on a GPU, 1 on a CPU.",
        min=1,
        max=1024,
    ),
]
_Threads = Annotated[
    int | None,
    _setting(
        "THREADS",
        "The most cores that a worker gives a job that asks for `threads`. Default: this process's cores, divided "
        "among its workers.",
        min=1,
    ),
]
_Grace = Annotated[
    float, _setting("GRACE_SECONDS", "Kill a solver as hung this many seconds after 1.1 times its time limit.", min=0)
]


def serve(
    host: Annotated[str, _setting("HOST", "The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, _setting("PORT", "The port to listen on.", min=0, max=65535)] = 8000,
    redis_url: Annotated[
        str | None,
        _setting("REDIS_URL", "The URL of the Redis that stores the jobs. Default: start a private, embedded Redis."),
    ] = None,
    workers: Annotated[
        int,
        _setting("WORKERS", "The number of local workers, each serving both queues. With 0, only the API runs.", min=0),
    ] = 1,
    data_dir: Annotated[
        Path | None,
        _setting("DATA_DIR", "The folder for the embedded Redis's files. Default: greedyq in the user's data folder."),
    ] = None,
    api_keys: Annotated[
        str,
        _setting(
            "API_KEYS",
            "Comma-separated API keys that clients must use. Default: no authentication.",
            show_default=False,
        ),
    ] = "",
    device: _Device = "auto",
    batch_size: _BatchSize = None,
    grace_seconds: _Grace = WorkerSettings.grace_seconds,
    threads: _Threads = None,
    keep_seconds: Annotated[
        int, _setting("KEEP_SECONDS", "How long a job is kept after it ends, in seconds.", min=1, max=10**9)
    ] = ServerSettings.keep_seconds,
    max_queued: Annotated[
        int, _setting("MAX_QUEUED", "The maximum number of unfinished jobs for each API key.", min=1)
    ] = ServerSettings.max_queued,
    max_body_bytes: Annotated[
        int, _setting("MAX_BODY_BYTES", "The largest request body in bytes, before decompression.", min=1)
    ] = RequestLimits.body_bytes,
    max_unpacked_bytes: Annotated[
        int, _setting("MAX_UNPACKED_BYTES", "The largest input in bytes, after decompression.", min=1)
    ] = Limits.unpacked_bytes,
    max_nodes: Annotated[
        int, _setting("MAX_NODES", "The maximum number of nodes in an instance.", min=1, max=10**9)
    ] = Limits.nodes,
    max_edges: Annotated[
        int, _setting("MAX_EDGES", "The maximum number of edges or matrix entries in an instance.", min=1, max=10**9)
    ] = Limits.edges,
    max_nesting: Annotated[
        int, _setting("MAX_NESTING", "The deepest nesting allowed in JSON, XML and GML input.", min=4, max=200)
    ] = Limits.nesting,
    max_time_limit: Annotated[
        float,
        _setting(
            "MAX_TIME_LIMIT", "The largest time limit that a request may ask for, in seconds for each solver.", min=0
        ),
    ] = RequestLimits.time_limit,
    max_read_seconds: Annotated[
        float, _setting("MAX_READ_SECONDS", "The longest time to spend parsing one request, in seconds.", min=0)
    ] = RequestLimits.read_seconds,
    max_stall_seconds: Annotated[
        float, _setting("MAX_STALL_SECONDS", "The longest pause in an upload, in seconds.", min=0)
    ] = RequestLimits.stall_seconds,
    max_upload_bytes: Annotated[
        int,
        _setting("MAX_UPLOAD_BYTES", "The most bytes of all the uploads in progress. One API key may use half.", min=1),
    ] = RequestLimits.upload_bytes,
    key_rotations: Annotated[
        str,
        _setting(
            "KEY_ROTATIONS",
            "Comma-separated pairs NEW:OLD. The API key NEW has the jobs and models of the key OLD.",
            show_default=False,
        ),
    ] = "",
    root_path: Annotated[
        str, _setting("ROOT_PATH", "The path prefix under which a proxy serves this server.", show_default=False)
    ] = "",
    max_wait_seconds: Annotated[
        float,
        _setting("MAX_WAIT_SECONDS", "Shorten any longer `wait` to this. Keep it below a proxy's timeout.", min=1),
    ] = ProxySettings.max_wait_seconds,
    cors_origins: Annotated[
        str,
        _setting(
            "CORS_ORIGINS",
            "Comma-separated origins whose pages may call the API, or * for any. Default: none.",
            show_default=False,
        ),
    ] = "",
    allowed_hosts: Annotated[
        str,
        _setting(
            "ALLOWED_HOSTS",
            "Comma-separated host names under which a server without API keys answers, or * for any. "
            "Default: localhost and IP addresses.",
            show_default=False,
        ),
    ] = "",
    keyless: Annotated[
        Literal["loopback", "anywhere"], _setting("KEYLESS", "Where a server without API keys may listen.")
    ] = "loopback",
    max_memory_bytes: Annotated[
        int | None,
        _setting(
            "MAX_MEMORY_BYTES",
            "The embedded Redis's maxmemory. Default: a quarter of the memory of this machine or container.",
            min=1,
        ),
    ] = None,
) -> None:
    """Run the HTTP API and the web page, with local workers."""
    if redis_url is None and workers == 0:
        fail("--workers 0 needs --redis-url: no other worker can reach the embedded Redis")
    try:
        keys = key_owners(api_keys, key_rotations)
    except ValueError as error:
        fail(str(error))
    proxy = _proxy_settings(root_path, max_wait_seconds, cors_origins, allowed_hosts)
    is_open = not keys and not _is_loopback(host)
    if is_open and keyless == "loopback":
        fail(
            f"whoever can reach {host} could see every job. Set GREEDYQ_API_KEYS, or set GREEDYQ_KEYLESS=anywhere if "
            "only you can reach it, as in a container that is published on 127.0.0.1"
        )
    _prepare(redis_url, device, QUEUES if workers else (), parses=True)
    if is_open:
        logger.warning("listening on %s without API keys: whoever can reach it can see every job (--api-keys)", host)

    from platformdirs import user_data_path

    from greedyq.service.api.app import run
    from greedyq.service.runtime.memory import usable_memory
    from greedyq.service.storage.connection import StartupError
    from greedyq.service.storage.embedded import embedded_redis

    sizes = Limits(max_unpacked_bytes, max_nodes, max_edges, max_nesting)
    limits = RequestLimits(
        max_body_bytes, max_upload_bytes, max_stall_seconds, max_read_seconds, time_limit=max_time_limit, input=sizes
    )
    max_memory = max_memory_bytes or int(_REDIS_MEMORY_SHARE * usable_memory())
    with contextlib.ExitStack() as stack:
        try:
            url = redis_url or stack.enter_context(embedded_redis(data_dir or user_data_path("greedyq"), max_memory))
        except StartupError as error:
            fail(str(error))
        except OSError as error:
            fail(f"the embedded Redis cannot start: {error}. Give a writable --data-dir, or a --redis-url")
        local = WorkerSettings(device, batch_size, grace_seconds, _share_of_cores(threads, workers))
        run(ServerSettings(url, workers, local, limits, keys, max_queued, keep_seconds, proxy), host, port)


def worker(
    redis_url: Annotated[str, _setting("REDIS_URL", "The URL of the Redis that the API uses.")],
    queue: Annotated[
        Literal["policy", "baselines"] | None,
        _setting(
            "QUEUE",
            "The queue to serve: policy runs the learned policy, and baselines the other solvers. Default: both.",
        ),
    ] = None,
    device: _Device = "auto",
    batch_size: _BatchSize = None,
    grace_seconds: _Grace = WorkerSettings.grace_seconds,
    threads: _Threads = None,
    ready_file: Annotated[
        Path | None,
        _setting(
            "READY_FILE",
            "A file for health checks, touched every 2 seconds while the worker is ready and connected to Redis.",
        ),
    ] = None,
) -> None:
    """Run one worker, which takes jobs from Redis and solves them."""
    queues = [name for name in QUEUES if queue in (None, name)]
    _prepare(redis_url, device, queues, parses=False)

    import asyncio

    from greedyq.service.storage.store import Store
    from greedyq.service.worker.main import touch_while_ready, work

    settings = WorkerSettings(device, batch_size, grace_seconds, _share_of_cores(threads, workers=1))

    async def run() -> None:
        async with Store.open(redis_url) as store, asyncio.TaskGroup() as group:
            tasks = [group.create_task(work(store, name, settings)) for name in queues]
            if ready_file is not None:
                tasks.append(group.create_task(touch_while_ready(store, queues, ready_file)))

            def drain() -> None:
                logger.info("finishing the jobs that are running; a second signal leaves them to the next worker")
                exit_at_next_signal()
                for task in tasks:
                    task.cancel()

            loop = asyncio.get_running_loop()
            for number in STOP_SIGNALS:  # Windows has no `loop.add_signal_handler`
                signal.signal(number, lambda *_: loop.call_soon_threadsafe(drain))

    asyncio.run(run())


def _proxy_settings(root_path: str, max_wait_seconds: float, cors_origins: str, allowed_hosts: str) -> ProxySettings:
    prefix = f"/{root_path.strip('/')}".rstrip("/")
    if not re.fullmatch(r"(/[\w.~-]+)*", prefix, re.ASCII):
        fail(f"--root-path needs a path such as /greedyq, not {root_path!r}")
    origins = tuple(origin.strip().rstrip("/").lower() for origin in cors_origins.split(",") if origin.strip())
    for origin in origins:
        if not re.fullmatch(r"\*|[a-z-]+://[^/*\s]+", origin):
            fail(f"--cors-origins needs origins such as https://app.example.com, or *, not {origin!r}")
    hosts = tuple(name.strip().lower() for name in allowed_hosts.split(",") if name.strip())
    for name in hosts:
        if not re.fullmatch(r"\*|[\w.-]+", name, re.ASCII):
            fail(f"--allowed-hosts needs names such as solver.example.com, without a port, or *, not {name!r}")
    return ProxySettings(prefix, max_wait_seconds, origins, hosts)


def _share_of_cores(threads: int | None, workers: int) -> int:
    """The most threads that each of this process's workers gives a job. It is never more than there are cores."""
    cores = usable_cores()
    return min(threads, cores) if threads else max(1, cores // max(1, workers))


def _is_loopback(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _prepare(redis_url: str | None, device: Device, queues: Sequence[Queue], parses: bool) -> None:
    """Set up logging and child processes, and exit now if the GPU or Redis that was asked for cannot be used."""
    from greedyq.service.runtime import forkserver, logs

    # Exit through an exception, so that the embedded Redis is shut down. uvicorn re-raises SIGTERM after it stops.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        tempfile.gettempdir()
    except OSError:
        fail("a writable folder is needed for sockets: mount one at /tmp, as with `--tmpfs /tmp`, or set TMPDIR")
    # This comes first, so that the fork server warms up while this process imports the rest.
    warm_ups = [("greedyq.service.jobs.execute:warm_up", queue, "cpu") for queue in queues]
    forkserver.start(*[("greedyq.service.api.parsers:warm_up",)] * parses, *warm_ups)

    from greedyq.service.storage.connection import StartupError
    from greedyq.service.storage.permissions import require_usable

    logs.configure()
    if device == "cuda":  # checked in a subprocess, so that this process never imports torch
        probe = subprocess.run([sys.executable, "-P", "-m", "greedyq.models.device"], capture_output=True, text=True)
        if probe.returncode:
            fail(probe.stderr.strip())
    if redis_url is not None:
        try:
            require_usable(redis_url)
        except StartupError as error:
            fail(str(error))
