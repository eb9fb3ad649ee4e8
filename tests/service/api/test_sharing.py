"""One key's slow reads and stalled uploads do not hold up another's, and every request gets an answer."""

import contextlib
import json
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import greedyq
from support.api import PATH, assert_problem, ring_of_roads
from support.servers import RedisServer, Server, eventually, gone

# One process runs these tests, because they share a module-scoped server.
pytestmark = pytest.mark.xdist_group("sharing")

MIB = 2**20
STALL_SECONDS = 4


@pytest.fixture(scope="module")
def redis(real_redis, tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("sharing")) as server:
        yield server


@pytest.fixture(scope="module")
def server(redis):
    flags = "--redis-url", redis.url, "--workers", 0, "--api-keys", "a,b,c", "--max-stall-seconds", STALL_SECONDS
    limits = "--max-body-bytes", 50 * MIB, "--max-upload-bytes", 100 * MIB
    with Server(redis.log.parent, *flags, *limits) as server:
        server.alive()
        yield server


def post(server, key, path="/v1/evaluate", **body):
    return server.client.post(path, headers={"x-api-key": key}, **body)


def start_post(server, key, body, declared=None):
    """Sends a request to `/v1/evaluate`, or only its start, and returns the open socket."""
    link = socket.create_connection(("127.0.0.1", server.client.base_url.port), timeout=60)
    head = (
        f"POST /v1/evaluate HTTP/1.1\r\nHost: x\r\nX-API-Key: {key}\r\nContent-Length: {declared or len(body)}\r\n\r\n"
    )
    link.sendall(head.encode() + body)
    return link


def test_slow_reads_hold_up_no_quick_one_and_stop_when_their_clients_leave(server):
    body = json.dumps(ring_of_roads(7000) | {"solution": list(range(7000))}, separators=",:").encode()
    assert len(body) < 2**18  # so only its time shows that it is slow
    with contextlib.ExitStack() as stack:
        links = [stack.enter_context(start_post(server, key, body)) for key in "aaaaab"]
        for key in "abc":
            assert post(server, key, json=PATH).status_code == 200
        for link in links:
            link.setblocking(False)
            with pytest.raises(BlockingIOError):
                link.recv(1)
        busy = eventually(lambda: [child for child in server.forked() if child.memory_info().rss > 500 * MIB], 60)
    assert gone(busy)
    eventually(lambda: server.log.read_text().count('"status": 400') == len(links), 20)


def test_a_large_road_network_is_checked_at_once_and_stored_small(server, redis):
    job = post(server, "a", "/v1/jobs", json=ring_of_roads(7000) | {"draw": True}).json()
    assert (job["instance"]["nodes"], job["input"]["costs"]) == (7000, "matrix")
    assert "too large to draw" in job["warnings"][1]
    assert redis.client.memory_usage(f"greedyq:instance:{job['id']}") < MIB
    assert_problem(post(server, "a", "/v1/jobs", json=ring_of_roads(7000) | {"initial_solution": [0]}), 422, "misses 1")


def test_stalled_uploads_take_little_memory_share_a_budget_and_are_ended(server):
    process, large = psutil.Process(server.process.pid), json.dumps(PATH).encode() + b" " * 20 * MIB
    before = process.memory_info().rss
    with start_post(server, "a", bytes(45 * MIB), 50 * MIB) as first:
        assert_problem(post(server, "a", content=large), 429, "--max-upload-bytes")
        with start_post(server, "b", bytes(45 * MIB), 50 * MIB) as second, start_post(server, "c", b"{", 99) as slow:
            assert_problem(post(server, "c", content=large), 429, "--max-upload-bytes")
            assert process.memory_info().rss < before + 30 * MIB
            assert post(server, "a", json=PATH).status_code == 200
            for _ in range(STALL_SECONDS - 1):  # a trickle does not keep a connection
                time.sleep(0.5)
                slow.sendall(b" ")
            assert [link.recv(12) for link in (first, second, slow)] == [b"HTTP/1.1 408"] * 3
    assert [post(server, "a", content=large).status_code for _ in range(3)] == [200] * 3


def test_the_list_of_jobs_has_filters(server):
    ids = [post(server, "c", "/v1/jobs", json=PATH | {"problem": name}).json()["id"] for name in ("tsp", "max_cut") * 2]
    post(server, "c", f"/v1/jobs/{ids[1]}/cancel")
    with greedyq.Client(str(server.client.base_url), api_key="c") as client:
        assert [job.id for job in client.jobs(status="cancelled")] == [ids[1]]
        assert [job.id for job in client.jobs(problem="tsp")] == [ids[2], ids[0]]
        assert [job.id for job in client.jobs("queued", "max_cut")] == [ids[3]]
    for name in ("status", "problem"):
        assert_problem(server.client.get(f"/v1/jobs?{name}=lost", headers={"x-api-key": "c"}), 422, name)


def test_a_frozen_redis_gives_every_request_a_503(server, redis):
    def request(number):
        method, path = [("GET", "/readyz"), ("GET", "/v1/jobs"), ("POST", "/v1/solve"), ("GET", "/metrics")][number % 4]
        return server.client.request(method, path, json=PATH, headers={"x-api-key": "b"}, timeout=20)

    redis.process.send_signal(signal.SIGSTOP)
    try:
        with ThreadPoolExecutor(80) as pool:  # more than the API has connections to Redis
            for reply in pool.map(request, range(80)):
                assert_problem(reply, 503, "Redis")
        assert server.client.get("/healthz").status_code == 200
    finally:
        redis.process.send_signal(signal.SIGCONT)
    eventually(lambda: post(server, "b", "/v1/jobs", json=PATH).status_code == 202, 20)
