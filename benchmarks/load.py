"""Starts a server and a Redis on loopback, and measures latency, throughput and memory. It needs the `test` extra.

python benchmarks/load.py
"""

import asyncio
import json
import sys
import tempfile
import time
from collections import Counter
from datetime import timedelta
from pathlib import Path
from statistics import median
from typing import Any

import networkx as nx
import psutil
from docket import Docket, Worker

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from support.servers import RedisServer, Server

_CLIENTS = 500  # concurrent connections
_JOBS = 10_000  # in total, over all rounds
_ROUNDS = 5  # throughput and memory are printed after each
_SAMPLES = 300  # requests timed for the median latency


class _Connection:
    """A minimal HTTP client. It shares the machine with the server, so it must use little CPU."""

    async def open(self, port: int) -> "_Connection":
        self._reader, self._writer = await asyncio.open_connection("127.0.0.1", port)
        return self

    async def solve(self, body: bytes) -> tuple[int, dict[str, Any]]:
        self._writer.write(
            b"POST /v1/solve HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
        )
        head = (await self._reader.readuntil(b"\r\n\r\n")).lower()
        length = int(head.split(b"content-length:")[1].split()[0])
        return int(head.split()[1]), json.loads(await self._reader.readexactly(length))


def _request(nodes: int) -> bytes:
    graph = {"edges": list(nx.barabasi_albert_graph(nodes, 4, seed=0).edges)}
    return json.dumps({"problem": "vertex_cover", "graph": graph, "solvers": ["learned"]}).encode()


async def _echo(value: int) -> int:
    return value


async def latency(port: int, url: str) -> None:
    """Time a request's overhead, alternating with the round trip of an empty pydocket task run in this process."""
    connection, body, ours, bare = await _Connection().open(port), _request(100), [], []
    async with (
        Docket("bare", url) as docket,
        Worker(docket, concurrency=1, redelivery_timeout=timedelta(seconds=10)) as worker,
    ):
        docket.register(_echo)
        serving = asyncio.create_task(worker.run_forever())
        for _ in range(_SAMPLES):
            began = time.perf_counter()
            _, job = await connection.solve(body)
            ours.append(time.perf_counter() - began - job["results"][0]["seconds"])
            await asyncio.sleep(0.02)
            began = time.perf_counter()
            await (await docket.add(_echo)(1)).get_result()
            bare.append(time.perf_counter() - began)
            await asyncio.sleep(0.02)
        serving.cancel()
    overhead_ms, round_trip_ms = 1000 * median(ours), 1000 * median(bare)
    print(
        f"over the solve time: {overhead_ms:.1f} ms; a bare pydocket round trip: {round_trip_ms:.1f} ms; "
        f"ratio {overhead_ms / round_trip_ms:.1f}"
    )


async def throughput(port: int, pid: int) -> None:
    body, outcomes = _request(20), Counter[tuple[int, str]]()

    async def client() -> None:
        connection = await _Connection().open(port)
        for _ in range(_JOBS // _ROUNDS // _CLIENTS):
            status, job = await connection.solve(body)
            outcomes[status, job["status"]] += 1

    for _ in range(_ROUNDS):
        began = time.perf_counter()
        async with asyncio.timeout(300):
            await asyncio.gather(*(client() for _ in range(_CLIENTS)))
        rate, server = _JOBS / _ROUNDS / (time.perf_counter() - began), psutil.Process(pid)
        memory = sum(process.memory_info().rss for process in (server, *server.children())) / 2**20
        print(
            f"{dict(outcomes)}: {rate:.0f} jobs a second; the server and its children hold {memory:.0f} MB", flush=True
        )


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as name,
        RedisServer(Path(name)) as redis,
        Server(Path(name), "--redis-url", redis.url, "--device", "cpu") as server,
    ):
        port = server.ready().base_url.port
        asyncio.run(latency(port, redis.url))
        if "--latency" not in sys.argv:
            asyncio.run(throughput(port, server.process.pid))


if __name__ == "__main__":
    main()
