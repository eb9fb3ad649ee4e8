"""The `greedyq` command. Each subcommand imports what it needs, so that `--help` answers at once."""

import asyncio
import contextlib
import logging
import shlex
import signal
import sys
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, NoReturn
from urllib.parse import urlsplit

import typer

from greedyq.models.device import Device, DeviceError, has_torch, resolve_device
from greedyq.problems.limits import Limits
from greedyq.service.settings import RequestLimits

app = typer.Typer(
    help="Vertex cover, max cut and TSP by a learned greedy policy, beside OR-Tools and classic heuristics.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _setting(name: str, description: str, **constraints: Any) -> Any:
    return typer.Option(envvar=f"GREEDYQ_{name}", help=description, **constraints)


class _Queue(StrEnum):
    policy = "policy"
    baselines = "baselines"


_Device = Annotated[Device, _setting("DEVICE", "Where the policy runs.")]


@app.command()
def serve(
    host: Annotated[str, _setting("HOST", "The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, _setting("PORT", "The port to listen on.", min=0, max=65535)] = 8000,
    redis_url: Annotated[str | None, _setting("REDIS_URL", "Default: a private, embedded Redis.")] = None,
    workers: Annotated[int, _setting("WORKERS", "Local workers, each on both queues. 0: the API only.", min=0)] = 1,
    data_dir: Annotated[Path | None, _setting("DATA_DIR", "For the embedded Redis. Default: the user's.")] = None,
    device: _Device = "auto",
    max_body_bytes: Annotated[int, _setting("MAX_BODY_BYTES", "As sent.", min=1)] = RequestLimits.body_bytes,
    max_unpacked_bytes: Annotated[int, _setting("MAX_UNPACKED_BYTES", "Unzipped.", min=1)] = Limits.unpacked_bytes,
    max_nodes: Annotated[int, _setting("MAX_NODES", "In one instance.", min=1, max=10**9)] = Limits.nodes,
    max_edges: Annotated[int, _setting("MAX_EDGES", "Or matrix entries.", min=1, max=10**9)] = Limits.edges,
    max_nesting: Annotated[int, _setting("MAX_NESTING", "Of JSON, XML and GML.", min=4, max=200)] = Limits.nesting,
    max_time_limit: Annotated[float, _setting("MAX_TIME_LIMIT", "For a solver.", min=0)] = RequestLimits.time_limit,
    max_read_seconds: Annotated[
        float, _setting("MAX_READ_SECONDS", "For an input.", min=0)
    ] = RequestLimits.read_seconds,
) -> None:
    """Run the API, with local workers."""
    import uvicorn
    from platformdirs import user_data_path

    from greedyq.service.app import create_app
    from greedyq.service.embedded import StartupError, embedded_redis

    if redis_url is None and workers == 0:
        _fail("--workers 0 needs --redis-url: no other worker can reach the embedded Redis")
    _prepare(redis_url, device)
    limits = Limits(max_unpacked_bytes, max_nodes, max_edges, max_nesting)
    request_limits = RequestLimits(max_body_bytes, max_read_seconds, max_time_limit, limits)
    # uvicorn raises the signal again once it has stopped, which must not skip the clean-up here.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with contextlib.ExitStack() as stack:
        try:
            url = redis_url or stack.enter_context(embedded_redis(data_dir or user_data_path("greedyq")))
        except (StartupError, OSError) as error:
            _fail(str(error))
        uvicorn.run(create_app(url, workers, device, request_limits), host=host, port=port, timeout_graceful_shutdown=5)


@app.command()
def worker(
    redis_url: Annotated[str, _setting("REDIS_URL", "The Redis that the API uses.")],
    queue: Annotated[_Queue | None, _setting("QUEUE", "Default: both.")] = None,
    device: _Device = "auto",
) -> None:
    """Run one worker."""
    from greedyq.service.store import QUEUES, Store
    from greedyq.service.worker import work

    async def run() -> None:
        async with Store.open(redis_url) as store:
            lanes = asyncio.gather(*(work(store, name, device) for name in QUEUES if queue in (None, name)))
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, lanes.cancel)
            with contextlib.suppress(asyncio.CancelledError):
                await lanes

    _prepare(redis_url, device)
    asyncio.run(run())


@app.command()
def train(
    problem: Annotated[str, typer.Option(help="vertex_cover, max_cut or tsp.")],
    out: Annotated[Path, typer.Option(help="The checkpoint to write. The same command resumes an interrupted run.")],
    steps: Annotated[
        int | None, typer.Option(help="Gradient steps. Default: as for the shipped policy.", min=1)
    ] = None,
    minutes: Annotated[float | None, typer.Option(help="Train for this long instead.", min=0.001)] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**63 - 1)] = 0,
    device: Annotated[Device, typer.Option(help="Where gradient steps run.")] = "cpu",
) -> None:
    """Train a policy on generated graphs."""
    if not has_torch():
        _fail("training needs the `torch` extra: in a clone, pip install '.[torch]'")
    from greedyq.models.checkpoint import CheckpointError
    from greedyq.models.training import run
    from greedyq.models.training.config import Config
    from greedyq.problems.registry import PROBLEMS

    if problem not in PROBLEMS:
        _fail(f"--problem must be one of {', '.join(PROBLEMS)}")
    if steps is not None and minutes is not None:
        _fail("give --steps or --minutes, not both")
    if out.is_dir() or not out.parent.is_dir():
        _fail(f"--out must be a file in a folder that exists, not {out}")
    config = Config(problem, seed, minutes=minutes, **PROBLEMS[problem].training)
    config = replace(config, steps=steps or config.steps)
    length = ["--steps", str(config.steps)] if minutes is None else ["--minutes", f"{minutes:g}"]
    command = shlex.join(["greedyq", "train", "--problem", problem, *length, "--seed", str(seed), "--out", out.name])
    try:
        run.train(config, out, command, resolve_device(device))
    except (CheckpointError, DeviceError, OSError) as error:
        _fail(str(error))
    typer.echo(f"wrote {out}")


def _prepare(redis_url: str | None, device: Device) -> None:
    """Set up logging, and refuse at once what could only fail later."""
    import subprocess

    import redis

    logging.basicConfig(level=logging.WARNING, format="%(levelname)s:     %(message)s")
    logging.getLogger("greedyq").setLevel(logging.INFO)
    if device == "cuda":  # in a process of its own, to keep torch out of this one
        probe = subprocess.run([sys.executable, "-P", "-m", "greedyq.models.device"], capture_output=True, text=True)
        if probe.returncode:
            _fail(probe.stderr.strip())
    if redis_url is not None and urlsplit(redis_url).scheme != "memory":
        try:
            with redis.Redis.from_url(redis_url, socket_connect_timeout=5) as client:
                client.ping()
        except (redis.RedisError, ValueError) as error:
            _fail(f"--redis-url cannot be used: {error}")


def _fail(message: str) -> NoReturn:
    typer.echo(f"greedyq: {message}", err=True)
    raise typer.Exit(2)


def main() -> None:
    app()
