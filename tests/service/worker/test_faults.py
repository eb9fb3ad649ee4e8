"""Kills, hangs and outages, against real processes and a real Redis."""

import contextlib
import json
import resource
import shutil
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest

from support.api import LONG, PATH, start_search
from support.servers import GREEDYQ, RedisServer, Running, Server, eventually, gone, worker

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
def test_a_solver_that_dies_hangs_or_runs_out_of_memory_fails_alone_and_keeps_its_answer(api, redis_server, tmp_path):
    with worker(tmp_path, redis_server.url, *BASELINES, "--grace-seconds", 4) as running:
        for fault, cause in ((signal.SIGKILL, "code -9"), (signal.SIGSTOP, "far past its time limit")):
            job = start_search(api, solvers=["greedy", "greedy_search", "lin_kernighan"], time_limit=2)
            shown = api.get(job).json()["progress"]["objective"]
            running.forked()[0].send_signal(fault)
            results = (done := ended(api, job))["results"]
            assert (done["status"], [result["status"] for result in results]) == ("done", ["ok", "failed", "ok"])
            assert cause in results[1]["reason"]
            assert done["best"]["objective"] <= results[1]["objective"] <= shown

        job = start_search(api)
        shown = api.get(job).json()["progress"]["objective"]
        running.forked()[0].kill()
        done = ended(api, job)
        assert (done["status"], done["best"]["solver"], len(done["best"]["solution"])) == ("done", "greedy_search", 400)
        assert done["best"]["objective"] <= shown
        api.post("/v1/solve", json=PATH | {"solvers": ["greedy"]})  # so that there is a child again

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


def test_a_worker_that_wakes_after_losing_its_lease_writes_nothing(api, redis_server, tmp_path):
    url = redis_server.url
    with worker(tmp_path, url, *BASELINES) as sleeper:
        job = start_search(api)
        job_id = job.split("/")[-1]
        (child,) = sleeper.forked()
        sleeper.process.send_signal(signal.SIGSTOP)
        try:
            child.kill()  # so that the sleeper wakes to a failure, which it would store as final
            with worker(tmp_path, url, *BASELINES) as successor:
                redis_server.client.zadd("greedyq:baselines:leases", {job_id: 0})
                eventually(lambda: worker_pid(redis_server, job) == successor.process.pid)
                sleeper.process.send_signal(signal.SIGCONT)
                # The successor is busy, so only the sleeper can run this, after it has let go of the first job.
                assert api.post("/v1/solve", json=PATH | {"solvers": ["greedy"]}).json()["status"] == "done"
                running = api.get(job).json()
                assert (running["status"], running["results"]) == ("running", [])
                assert api.post(f"{job}/cancel").json()["results"][0]["status"] != "failed"
        finally:
            sleeper.process.send_signal(signal.SIGCONT)


def test_a_rerun_never_shows_a_worse_answer_than_the_lost_worker_did(api, redis_server, tmp_path):
    points = np.random.default_rng(1).random((5000, 2)).tolist()
    with worker(tmp_path, redis_server.url, *BASELINES) as lost:
        job = start_search(api, graph={"points": points})
        eventually(lambda: api.get(job).json()["progress"]["seconds"] > 1)
        lost.process.kill()
        lost.process.wait()
    shown = api.get(job).json()["progress"]["objective"]
    job_id = job.split("/")[-1]
    spec = json.loads(redis_server.client.hget(f"greedyq:job:{job_id}", "spec"))
    redis_server.client.hset(f"greedyq:job:{job_id}", "spec", json.dumps(spec | {"time_limit": 0.15}))  # a worse run
    redis_server.client.zadd("greedyq:baselines:leases", {job_id: 0})
    with worker(tmp_path, redis_server.url, *BASELINES):
        best = ended(api, job)["best"]
    assert best["objective"] == best["legs"][-1]["total"] <= shown
    scored = api.post(
        "/v1/evaluate", json={"problem": "tsp", "graph": {"points": points}, "solution": best["solution"]}
    )
    assert scored.json()["objective"] == pytest.approx(best["objective"])


@pytest.mark.skipif(sys.platform != "linux", reason="needs the fork server")
def test_jobs_run_and_the_server_stops_while_the_fork_server_is_frozen(redis_server, tmp_path):
    quick = PATH | {"solvers": ["greedy"]}
    with Server(tmp_path, "--redis-url", redis_server.url, "--device", "cpu") as server:
        job = start_search(server.ready())
        children = server.forked()
        children[0].parent().suspend()
        for child in children:
            child.kill()
        assert ended(server.client, job)["results"][0]["status"] == "failed"
        assert server.client.post("/v1/solve", json=quick).json()["status"] == "done"
        children = server.children()
    assert gone(children)


@pytest.mark.parametrize("command", ["worker", "serve"])
def test_a_second_signal_ends_process_1(api, redis_server, tmp_path, command):
    unshare = "unshare", "--map-root-user", "--pid", "--kill-child"
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("needs a process namespace")
    flags = "--redis-url", redis_server.url, "--device", "cpu"
    with Running(tmp_path, *unshare, *GREEDYQ, command, *flags, env={"GREEDYQ_PORT": "0"}) as namespace:
        job = start_search(api)
        assert worker_pid(redis_server, job) == 1
        (first,) = psutil.Process(namespace.process.pid).children()
        first.terminate()
        eventually(lambda: "finishing the jobs" in namespace.log.read_text(), 20)
        first.terminate()
        assert namespace.process.wait(20) == 128 + signal.SIGTERM
