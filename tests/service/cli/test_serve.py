"""`greedyq serve` and `greedyq worker`: the ways to deploy the service, with real processes."""

import os
import signal
import subprocess

import pytest
import redis

from greedyq.service.cli.serve import _share_of_cores
from greedyq.service.jobs.records import Outcome, Solution, Spec
from greedyq.service.runtime.memory import usable_memory
from support.api import LONG, PATH, ring_of_roads, star, start_search
from support.models import write_bad_model
from support.servers import GREEDYQ, Server, eventually, gone, worker

pytestmark = pytest.mark.slow

CPU = "--device", "cpu"


def test_without_redis_every_route_works(tmp_path):
    with Server(tmp_path, "--data-dir", tmp_path, *CPU, env={"PATH": str(tmp_path)}) as server:
        assert server.ready().post("/v1/solve", json=PATH).json()["best"]["optimal"]
        batch = server.client.post(
            "/v1/batches", json={"problem": "max_cut", "graphs": [PATH["graph"]] * 2}, headers={"idempotency-key": "k"}
        )
        assert server.client.get(batch.headers["location"], params={"wait": 60}).json()["counts"] == {"done": 2}
        assert server.client.post("/v1/models", content=write_bad_model(tmp_path / "m").read_bytes()).status_code == 201
        page = server.client.get("/v1/jobs?limit=2").json()
        assert len(server.client.get("/v1/jobs", params={"cursor": page["next"]}).json()["jobs"]) == 1
        assert server.client.delete(batch.headers["location"]).status_code == 204
        assert 'status="done"} 2.0' in server.client.get("/metrics").text
        location = server.client.post("/v1/jobs", json=LONG | {"solvers": ["ortools"]}).headers["location"]
        eventually(lambda: server.client.get(location).json()["status"] == "running")
        children = server.children()
        server.process.send_signal(signal.SIGINT)
        eventually(lambda: "finishing the jobs" in server.log.read_text(), 20)
        server.process.send_signal(signal.SIGINT)
        assert gone(children)


def test_without_redis_jobs_and_models_survive_a_kill_and_a_stop_and_move_to_a_redis(real_redis, tmp_path):
    flags = "--data-dir", tmp_path / "data", *CPU
    no_redis = {"PATH": str(tmp_path)}
    once = {"json": PATH, "headers": {"idempotency-key": "k"}}
    with Server(tmp_path, *flags, env=no_redis) as killed:
        api = killed.ready()
        done = api.post("/v1/solve", **once).json()
        deleted = api.post("/v1/solve", json=PATH).headers["location"]
        api.delete(deleted)
        model = api.post("/v1/models?name=mine", content=write_bad_model(tmp_path / "m").read_bytes()).json()
        running = start_search(api)
        queued = api.post("/v1/jobs", json=PATH | {"model": "mine"}).headers["location"]
        shown = api.get(running).json()["progress"]["objective"]
        killed.process.kill()
    for env in (no_redis, no_redis, {}):
        with Server(tmp_path, *flags, env=env) as server:
            api = server.ready()
            assert api.get(f"/v1/jobs/{done['id']}").json() == api.post("/v1/solve", **once).json() == done
            assert api.get(deleted).status_code == 404
            assert model in api.get("/v1/models").json()["models"]
            assert api.post(f"{running}/cancel").json()["best"]["objective"] <= shown
            assert api.get(queued, params={"wait": 60}).json()["best"]["solution"] == ["b"]
            assert len(api.get("/v1/jobs").json()["jobs"]) == 3
    assert not list((tmp_path / "data").glob("jobs.sqlite*"))
    refused = subprocess.run([*GREEDYQ, "serve", *flags], env=os.environ | no_redis, capture_output=True, text=True)
    assert "were stored by redis-server, which is not on PATH" in refused.stderr


def test_the_embedded_redis_keeps_jobs_across_a_restart(real_redis, tmp_path):
    with Server(tmp_path, "--data-dir", tmp_path, *CPU) as first:
        location = first.alive().post("/v1/jobs", json=PATH).headers["location"]
        with redis.Redis.from_url(first.redis_url) as client:
            assert client.info("memory")["maxmemory"] == usable_memory() // 4
        duplicate = subprocess.run([*GREEDYQ, "serve", "--data-dir", tmp_path], capture_output=True, text=True)
        assert "another server is using" in duplicate.stderr
        next(child for child in first.children() if "server" in child.name()).kill()
        eventually(lambda: "is started again" in first.log.read_text() and first.client.get(location).is_success, 60)
        children = first.children()
    assert gone(children)
    with Server(tmp_path, "--data-dir", tmp_path, *CPU) as second:
        assert second.ready().get(location, params={"wait": 60}).json()["best"]["solution"] == ["b"]


def test_separate_workers_serve_their_own_queues(redis_server, tmp_path):
    with Server(tmp_path, "--workers", 0, env={"GREEDYQ_REDIS_URL": redis_server.url}) as server:
        api = server.alive()
        assert "policy, baselines" in api.get("/readyz").json()["detail"]
        queued = api.post("/v1/jobs", json=PATH).json()
        assert queued["warnings"] == ["No worker is serving the policy queue, so the job waits."]
        job, ready = queued["id"], tmp_path / "ready"
        batched = "--batch-size", 8, "--ready-file", ready
        quick = [api.post("/v1/jobs", json=star(leaves)).headers["location"] for leaves in range(2, 14)]
        with worker(tmp_path, redis_server.url, "--queue", "policy", *batched):
            jobs = [api.get(location, params={"wait": 240}).json() for location in quick]
            assert [job["best"]["solution"] for job in jobs] == [[f"hub{leaves}"] for leaves in range(2, 14)]
            assert 1 < max(job["results"][0]["settings"]["batch"] for job in jobs) <= 8
            assert api.post("/v1/solve", json=star(3)).json()["results"][0]["settings"]["batch"] == 1
            eventually(ready.exists)
            results = eventually(lambda: api.get(f"/v1/jobs/{job}").json()["results"])
            assert [result["solver"] for result in results] == ["learned"]
            assert api.get("/readyz").json()["detail"].endswith("queues: baselines")
            with worker(tmp_path, redis_server.url, "--queue", "baselines"):
                assert server.ready().get(f"/v1/jobs/{job}?wait=60").json()["best"]["optimal"]

    stored = redis_server.client.hgetall(f"greedyq:job:{job}")
    stored |= redis_server.client.hgetall(f"greedyq:solutions:{job}")
    for field, form in ((b"spec", Spec), (b"outcome:learned", Outcome), (b"learned", Solution)):
        assert stored[field].startswith(b'{"format_version":')
        form.model_validate_json(stored[field])
    assert redis_server.client.ttl(f"greedyq:job:{job}") > 0
    assert not redis_server.client.exists(f"greedyq:instance:{job}")


def test_a_slow_parse_is_stopped_and_the_next_one_works(tmp_path):
    with Server(tmp_path, "--workers", 0, "--redis-url", "memory://", "--max-read-seconds", 0.5) as server:
        slow = server.alive().post("/v1/evaluate", json=ring_of_roads(7000) | {"solution": [0]})
        assert "--max-read-seconds" in slow.json()["detail"]
        assert [server.client.post("/v1/evaluate", json=PATH).status_code for _ in range(4)] == [200] * 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["serve", "--workers", "0"], "needs --redis-url"),
        (["serve", "--host", "0.0.0.0"], "GREEDYQ_KEYLESS=anywhere"),
        (["serve", "--allowed-hosts", "https://example.com"], "--allowed-hosts needs names"),
        (["worker", "--redis-url", "unix:///nonexistent/redis.sock"], "--redis-url cannot be used"),
        (["worker", "--redis-url", "memory://", "--device", "cuda"], "--device cuda cannot be used"),
    ],
)
def test_a_start_that_cannot_work_says_why(monkeypatch, arguments, cause):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    ended = subprocess.run([*GREEDYQ, *arguments], capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stderr.count("\n")) == (2, 1)
    assert cause in ended.stderr


@pytest.mark.parametrize(
    ("threads", "workers", "share"), [(None, 1, 8), (None, 3, 2), (None, 9, 1), (4, 8, 4), (99, 1, 8)]
)
def test_workers_divide_the_cores_unless_the_operator_sets_their_share(monkeypatch, threads, workers, share):
    monkeypatch.setattr("greedyq.service.cli.serve.usable_cores", lambda: 8)
    assert _share_of_cores(threads, workers) == share
