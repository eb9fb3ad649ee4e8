"""Every job ends on a worker that lacks solvers or memory, and with a Redis that has few permissions or no room."""

import os
import resource
import sys

import psutil
import pytest

from greedyq.service.storage.permissions import ACL_RULES
from support.api import LONG, PATH, SEARCH, assert_problem, ring_of_roads, start_search
from support.servers import GREEDYQ, RedisServer, Running, Server, eventually

# One process runs these tests, because they share module-scoped servers.
pytestmark = pytest.mark.xdist_group("worker_limits")

QUICK = PATH | {"solvers": ["greedy"]}


@pytest.fixture(scope="module")
def redis(real_redis, tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("limits")) as server:
        yield server
        assert server.client.acl_log() == []  # the documented rules allowed everything


@pytest.fixture(scope="module")
def worker(redis):
    """A worker on which `dwave` is not installed, and `lin_kernighan` cannot be imported."""
    (hiding := redis.log.parent / "hiding" / "dwave").mkdir(parents=True)
    (hiding / "__init__.py").touch()
    (hiding.parent / "fast_tsp.py").write_text("raise ImportError('libfast.so is missing')")
    env = {"PYTHONPATH": os.pathsep.join(filter(None, [str(hiding.parent), os.environ.get("PYTHONPATH")]))}
    command = *GREEDYQ, "worker", "--redis-url", redis.add_user(ACL_RULES), "--device", "cpu"
    with Running(redis.log.parent, *command, env=env) as running:
        yield running


@pytest.fixture(scope="module")
def api(redis, worker):
    with Server(redis.log.parent, "--redis-url", redis.add_user(ACL_RULES), "--workers", 0, "--api-keys", "a,b") as one:
        one.client.headers["x-api-key"] = "a"
        yield one.ready()


@pytest.mark.parametrize(
    ("body", "solver", "cause"), [(PATH, "dwave", "dwave.samplers"), (LONG, "lin_kernighan", "libfast.so is missing")]
)
def test_a_solver_that_the_worker_cannot_import_fails_alone(api, body, solver, cause):
    job = api.post("/v1/solve", json=body | {"solvers": [solver, "greedy"]}).json()
    assert (job["status"], job["results"][0]["status"], job["best"]["solver"]) == ("done", "failed", "greedy")
    assert cause in job["results"][0]["reason"]


def test_a_small_job_passes_another_keys_batch(api):
    running = start_search(api)
    options = {name: value for name, value in SEARCH.items() if name != "graph"}
    batch = api.post("/v1/batches", json=options | {"graphs": [SEARCH["graph"]] * 5})
    small = api.post("/v1/jobs", json=QUICK, headers={"x-api-key": "b"}).headers["location"]
    api.delete(running)
    try:
        assert api.get(small, params={"wait": 60}, headers={"x-api-key": "b"}).json()["status"] == "done"
        eventually(lambda: api.get(batch.headers["location"]).json()["counts"]["queued"] >= 4, 5)
    finally:
        api.delete(batch.headers["location"])


def test_a_worker_finds_a_large_networks_shortest_paths(api, redis):
    body = ring_of_roads(20_000) | {"visit": list(range(0, 20_000, 250)), "solvers": ["learned", "greedy"]}
    job = api.post("/v1/solve", json=body).json()
    assert b'"build_seconds":0.3' in redis.client.hget(f"greedyq:job:{job['id']}", "spec")
    assert (job["best"]["objective"], sorted(job["best"]["walk"][1:])) == (20_000, list(range(20_000)))


def test_above_maxmemory_jobs_still_end_and_room_can_be_freed(api, redis):
    running = start_search(api)
    cancelled, deleted, waiting = (api.post("/v1/jobs", json=QUICK).headers["location"] for _ in range(3))
    redis.client.config_set("maxmemory", 1)
    try:
        assert_problem(api.post("/v1/jobs", json=QUICK), 429, "maxmemory")
        assert api.post(f"{cancelled}/cancel").json()["status"] == "cancelled"
        assert (api.delete(deleted).status_code, api.get(deleted).status_code) == (204, 404)
        assert api.post(f"{running}/cancel").json()["best"]["solver"] == "greedy_search"
        assert api.get(waiting, params={"wait": 60}).json()["best"]["solution"] == ["b"]
        assert [job["status"] for job in api.get("/v1/jobs?limit=3").json()["jobs"]] == ["done", *["cancelled"] * 2]
        redis.client.delete(*redis.client.keys("greedyq:*:heartbeats"))
        eventually(lambda: api.get("/readyz").status_code == api.get("/metrics").status_code == 200, 20)
    finally:
        redis.client.config_set("maxmemory", 0)
    eventually(lambda: api.post("/v1/solve", json=QUICK).status_code == 200, 20)


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's memory")
def test_a_job_that_the_workers_own_process_has_no_memory_for_fails(api, redis, worker):
    running, job = start_search(api), api.post("/v1/jobs", json=QUICK).json()["id"]
    for chunk in range(12):
        redis.client.hset(f"greedyq:instance:{job}", chunk, bytes(2**23))
    limits = resource.prlimit(pid := worker.process.pid, resource.RLIMIT_AS)
    resource.prlimit(pid, resource.RLIMIT_AS, (psutil.Process(pid).memory_info().vms + 2**26, limits[1]))
    try:
        api.delete(running)
        for attempt in range(1, 4):
            eventually(lambda attempt=attempt: worker.log.read_text().count(f"gave up on job {job}") == attempt, 60)
            redis.client.zadd("greedyq:baselines:leases", {job: 0}, xx=True)  # instead of waiting for it to run out
        failed = api.get(f"/v1/jobs/{job}?wait=60").json()
    finally:
        resource.prlimit(pid, resource.RLIMIT_AS, limits)
    assert (failed["status"], failed["reason"]) == ("failed", "its worker was lost 3 times")
    assert "MemoryError" in worker.log.read_text()
    assert api.post("/v1/solve", json=QUICK).json()["status"] == "done"
