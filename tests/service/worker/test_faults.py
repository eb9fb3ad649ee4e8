"""Kills, hangs and outages, against real processes and a real Redis."""

import contextlib
import resource
import signal
import sys

import psutil
import pytest

from support.api import LONG, PATH, start_search
from support.servers import RedisServer, Server, eventually, gone, worker

BASELINES = "--queue", "baselines"


@pytest.fixture
def api(redis_server, tmp_path):
    with Server(tmp_path, "--workers", 0, "--redis-url", redis_server.url) as server:
        yield server.alive()


def ended(api, location):
    """Waits for the job to end, through any 503 responses, and returns it."""
    return eventually(
        lambda: (
            (job := api.get(location, params={"wait": 5}).json()).get("status") not in ("queued", "running", 503)
            and job
        )
    )


def worker_pid(redis_server, location):
    """The process id of the worker that runs the job's baseline steps."""
    name = redis_server.client.hget(f"greedyq:job:{location.split('/')[-1]}", "holder:baselines")
    return int(name.split(b"#")[1])


def test_a_job_is_rerun_until_three_of_its_workers_have_been_killed(api, redis_server, tmp_path):
    with contextlib.ExitStack() as stack:
        workers = [stack.enter_context(worker(tmp_path, redis_server.url, *BASELINES)) for _ in range(4)]
        eventually(lambda: all("is ready" in one.log.read_text() for one in workers))
        job, alive = start_search(api), {one.process.pid: one for one in workers}
        for _ in range(3):
            eventually(lambda: worker_pid(redis_server, job) in alive, 30)
            killed = alive.pop(worker_pid(redis_server, job))
            children = killed.children()
            killed.process.kill()
            assert gone(children)
        failed = ended(api, job)
        assert (failed["status"], failed["reason"]) == ("failed", "its worker was lost 3 times")
        assert len(failed["best"]["solution"]) == 400
        assert api.post("/v1/solve", json=PATH | {"solvers": ["greedy"]}).json()["status"] == "done"


def test_a_long_job_runs_once_through_an_api_restart_and_a_drain(redis_server, tmp_path):
    url = redis_server.url
    with worker(tmp_path, url, *BASELINES) as one, worker(tmp_path, url, *BASELINES) as other:
        with Server(tmp_path, "--workers", 0, "--redis-url", url) as first:
            job = start_search(first.alive(), time_limit=15)  # longer than a lease
            readers, running = first.children(), worker_pid(redis_server, job)
            first.process.kill()
            assert gone(readers)
        draining = one if one.process.pid == running else other
        draining.process.terminate()
        with Server(tmp_path, "--workers", 0, "--redis-url", url) as second:
            done = ended(second.alive(), job)
        assert (done["status"], done["results"][0]["status"], worker_pid(redis_server, job)) == ("done", "ok", running)
        assert draining.process.wait(60) == 0


def test_every_accepted_job_survives_a_killed_redis(api, redis_server, tmp_path):
    url, quick = redis_server.url, PATH | {"solvers": ["greedy"]}
    with worker(tmp_path, url, *BASELINES) as draining:
        jobs = [start_search(api, time_limit=3)] + [
            api.post("/v1/jobs", json=quick).headers["location"] for _ in range(10)
        ]
        redis_server.process.kill()
        redis_server.process.wait()
        for refused in (api.post("/v1/jobs", json=PATH), api.get(jobs[0]), api.get("/readyz")):
            assert (refused.status_code, refused.headers["retry-after"]) == (503, "2")
        with RedisServer(tmp_path, redis_server.port):
            assert [ended(api, job)["status"] for job in jobs] == ["done"] * 11
            left = start_search(api, time_limit=3)
        draining.process.terminate()  # it must not wait for a Redis that may never return
        assert draining.process.wait(60) == 0
    with RedisServer(tmp_path, redis_server.port) as restarted, worker(tmp_path, url, *BASELINES):
        assert ended(api, left)["status"] == "done"

        # A job that is on no lane, as are those that an older release queues.
        busy, stranded = start_search(api), api.post("/v1/jobs", json=quick).json()["id"]
        assert restarted.client.zrem("greedyq:baselines:waiting:", stranded)
        api.delete(busy)
        assert ended(api, f"/v1/jobs/{stranded}")["status"] == "done"


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's memory")
def test_a_solver_that_dies_hangs_or_runs_out_of_memory_fails_alone(api, redis_server, tmp_path):
    with worker(tmp_path, redis_server.url, *BASELINES, "--grace-seconds", 4) as running:
        for fault, cause in ((signal.SIGKILL, "code -9"), (signal.SIGSTOP, "far past its time limit")):
            job = start_search(api, solvers=["greedy", "greedy_search", "lin_kernighan"], time_limit=2)
            running.forked()[0].send_signal(fault)
            results = (done := ended(api, job))["results"]
            assert (done["status"], [result["status"] for result in results]) == ("done", ["ok", "failed", "ok"])
            assert cause in results[1]["reason"]

        (child,) = running.forked()
        _, hard_limit = resource.prlimit(child.pid, resource.RLIMIT_AS)
        resource.prlimit(child.pid, resource.RLIMIT_AS, (child.memory_info().vms + 2**28, hard_limit))
        large = {"graph": {"points": [[n % 97, n * n % 1009] for n in range(9000)]}, "time_limit": 7}
        unaffected, starved = api.post(
            "/v1/solve", json=LONG | large | {"solvers": ["greedy", "lin_kernighan"]}
        ).json()["results"]
        assert (unaffected["status"], starved["status"]) == ("ok", "failed")
        assert "MemoryError" in starved["reason"]

        # A solver that does not respond to a cancel is killed, and its last answer is kept.
        job = start_search(api)
        child.suspend()
        cancelled = api.post(f"{job}/cancel").json()
        assert (cancelled["status"], cancelled["best"]["solver"]) == ("cancelled", "greedy_search")
        eventually(lambda: not psutil.pid_exists(child.pid), 20)
