"""Measures a server's start-up, memory, latency and throughput, as ratios to another release. Needs the `test` extra.

mkdir ../released && git archive 655d627 | tar -x -C ../released
PYTHONPATH=../released/src python -m greedyq.solvers.warm    # compiles its kernels
python benchmarks/load.py ../released
"""

import argparse
import asyncio
import contextlib
import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import networkx as nx
import psutil

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests"))
from support.servers import RedisServer, Server  # noqa: E402

_CLIENTS = 50  # concurrent connections
_JOBS = 500  # for each kind of request
_SAMPLES = 50  # requests timed for the median latency
_STARTS = 3  # the quickest counts
_REQUESTS = {"`learned`": ["learned"], "`learned` and `greedy`": ["learned", "greedy"], "the default solvers": None}

Figures = dict[str, float]


class _Connection:
    """A minimal HTTP client. It shares the machine with the server, so it must use little CPU."""

    async def open(self, port: int) -> "_Connection":
        self._reader, self._writer = await asyncio.open_connection("127.0.0.1", port)
        return self

    async def solve(self, body: bytes) -> dict[str, Any]:
        self._writer.write(
            b"POST /v1/solve HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
        )
        head = (await self._reader.readuntil(b"\r\n\r\n")).lower()
        length = int(head.split(b"content-length:")[1].split()[0])
        job = json.loads(await self._reader.readexactly(length))
        assert job["status"] == "done", job
        return job


def _request(nodes: int, solvers: list[str] | None) -> bytes:
    graph = {"edges": list(nx.barabasi_albert_graph(nodes, 4, seed=0).edges)}
    return json.dumps({"problem": "vertex_cover", "graph": graph, **({"solvers": solvers} if solvers else {})}).encode()


async def _overhead_seconds(port: int) -> float:
    """The median latency of a lone request, minus its solve time."""
    connection, body, overheads = await _Connection().open(port), _request(100, ["learned"]), []
    for _ in range(_SAMPLES):
        began = time.perf_counter()
        job = await connection.solve(body)
        overheads.append(time.perf_counter() - began - job["results"][0]["seconds"])
        await asyncio.sleep(0.02)
    return median(overheads)


async def _solve_many(port: int, body: bytes, jobs: int, clients: int) -> None:
    async def client() -> None:
        connection = await _Connection().open(port)
        for _ in range(jobs // clients):
            await connection.solve(body)

    await asyncio.gather(*(client() for _ in range(clients)))


def _processes(server: Server) -> list[psutil.Process]:
    return [psutil.Process(server.process.pid), *server.children()]


def _cpu_seconds(server: Server) -> float:
    """Of the server and all its descendants, including those that have ended."""
    total = 0.0
    for process in _processes(server):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def _memory(server: Server, when: str) -> Figures:
    """RSS counts a shared page in every process that has it, and PSS counts it once."""
    infos = [process.memory_full_info() for process in _processes(server)]
    return {
        f"Memory {when}, {kind.upper()}, MB": sum(getattr(info, kind) for info in infos) / 2**20
        for kind in ("rss", "pss")
    }


def _under_load(server: Server, redis: RedisServer, jobs: int, clients: int) -> Figures:
    port = server.client.base_url.port
    figures = {
        "Latency of a 100-node `learned` job, less its solve time, ms": 1000 * asyncio.run(_overhead_seconds(port))
    }
    for name, solvers in _REQUESTS.items():
        commands, cpu_seconds = redis.client.info()["total_commands_processed"], _cpu_seconds(server)
        began, done = time.perf_counter(), jobs // clients * clients
        asyncio.run(_solve_many(port, _request(20, solvers), jobs, clients))
        figures[f"Tiny jobs a second, {name}"] = done / (time.perf_counter() - began)
        figures[f"CPU time for each, {name}, ms"] = 1000 * (_cpu_seconds(server) - cpu_seconds) / done
        figures[f"Redis commands for each, {name}"] = (
            redis.client.info()["total_commands_processed"] - commands
        ) / done
    return figures | _memory(server, "right after those jobs")


def measure(checkout: Path, device: str, starts: int, jobs: int, clients: int) -> Figures:
    runs = []
    for start in range(starts):
        with tempfile.TemporaryDirectory() as name, RedisServer(Path(name)) as redis:
            began, flags = time.perf_counter(), ("--redis-url", redis.url, "--device", device)
            with Server(Path(name), *flags, env={"PYTHONPATH": str(checkout.resolve() / "src")}) as server:
                server.ready()
                runs.append((time.perf_counter() - began, _cpu_seconds(server)))
                if start == starts - 1:
                    time.sleep(1)
                    figures = _memory(server, "at idle") | (_under_load(server, redis, jobs, clients) if jobs else {})
    seconds, cpu_seconds = map(min, zip(*runs, strict=True))
    return {"Start until ready, s": seconds, "Start until ready, CPU s": cpu_seconds} | figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("released", type=Path, nargs="?", help="a checkout of the release to compare with")
    parser.add_argument("--device", default="auto")
    for name, default in (("starts", _STARTS), ("jobs", _JOBS), ("clients", _CLIENTS)):
        parser.add_argument(f"--{name}", type=int, default=default)
    settings = vars(parser.parse_args())
    released = settings.pop("released")
    before = measure(released, **settings) if released else {}
    print("| Measure | Released | Now | Ratio |\n| --- | --- | --- | --- |")
    for name, value in measure(ROOT, **settings).items():
        earlier, ratio = (f"{before[name]:.1f}", f"{value / before[name]:.2f}") if before else ("", "")
        print(f"| {name} | {earlier} | {value:.1f} | {ratio} |")


if __name__ == "__main__":
    main()
