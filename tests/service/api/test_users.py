"""Many users on one server: keys, batches, events, limits, metrics and logs."""

import csv
import io
import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from support.api import LONG, PATH, assert_problem, star
from support.models import write_bad_model
from support.samples import files
from support.servers import RedisServer, Server, eventually

# One process runs these tests, because they share a module-scoped server.
pytestmark = pytest.mark.xdist_group("users")

SEARCH = LONG | {"solvers": ["learned_search"]}


@pytest.fixture(scope="module")
def redis(real_redis, tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="module")
def server(redis, tmp_path_factory):
    settings = {"GREEDYQ_API_KEYS": "first,second, third,fuzz", "GREEDYQ_MAX_QUEUED": "8"}
    with Server(tmp_path_factory.mktemp("users"), "--redis-url", redis.url, "--device", "cpu", env=settings) as server:
        server.ready()
        yield server


def client(server, key):
    with httpx.Client(
        base_url=server.client.base_url, headers={"authorization": f"Bearer {key}"}, timeout=120, trust_env=False
    ) as api:
        yield api
        for job in api.get("/v1/jobs?limit=1000").json()["jobs"]:
            api.delete(f"/v1/jobs/{job['id']}")


@pytest.fixture
def api(server):
    yield from client(server, "first")


@pytest.fixture
def other(server):
    yield from client(server, "second")


def test_everything_but_the_probes_needs_a_key(server):
    for path, methods in server.client.get("/openapi.json").json()["paths"].items():
        for method in methods:
            status = server.client.request(method, path).status_code
            assert status == (200 if path in ("/healthz", "/readyz") else 401), path
    assert_problem(server.client.get("/v1/jobs", headers={"x-api-key": "fourth"}), 401, "not known")
    assert server.client.get("/v1/jobs", headers={"x-api-key": "third"}).json() == {"jobs": [], "next": None}


def test_one_key_cannot_see_or_touch_anothers_jobs(api, other):
    job = api.post("/v1/jobs", json=SEARCH).headers["location"]
    batch = api.post("/v1/batches", json={"problem": "max_cut", "graphs": [PATH["graph"]]}).headers["location"]
    for location in (job, batch):
        for method, tail in (
            ("GET", ""),
            ("DELETE", ""),
            ("POST", "/cancel"),
            ("GET", "/results.csv"),
            ("GET", "/events"),
        ):
            assert other.request(method, location + tail).status_code == 404
    assert other.get("/v1/jobs").json()["jobs"] == []
    assert api.get(job).json()["status"] in ("queued", "running")
    assert api.post(f"{batch}/cancel").json()["status"] == "done"


def test_a_model_belongs_to_its_key_and_is_shared_between_api_processes(api, other, redis, tmp_path):
    assert api.post("/v1/models?name=ours", content=write_bad_model(tmp_path / "m").read_bytes()).status_code == 201
    assert "ours" not in other.get("/v1/models").text
    assert_problem(other.post("/v1/solve", json=PATH | {"model": "ours"}), 422, "no model")
    assert other.delete("/v1/models/ours").status_code == 404
    with Server(tmp_path, "--redis-url", redis.url, "--workers", 0, "--api-keys", "first") as second:
        job = second.alive().post("/v1/solve", json=star(3) | {"model": "ours"}, headers={"x-api-key": "first"}).json()
    assert job["results"][0]["model"].startswith("ours@")


def test_an_idempotency_key_makes_one_job(api, other):
    def send(client, body=PATH):
        return client.post("/v1/jobs", json=body, headers={"idempotency-key": "order 7"})

    with ThreadPoolExecutor(8) as pool:
        (made,) = {reply.json()["id"] for reply in pool.map(send, [api] * 8)}
    assert [job["id"] for job in api.get("/v1/jobs").json()["jobs"]] == [made]
    assert send(other).json()["id"] != made
    assert_problem(send(api, star(3)), 422, "different request")
    api.delete(f"/v1/jobs/{made}")
    assert send(api, star(3)).status_code == 202
    forms = [
        api.post("/v1/jobs?problem=max_cut", files={"file": files()["csv"]}, headers={"idempotency-key": "8"})
        for _ in range(2)
    ]
    assert forms[0].json()["id"] == forms[1].json()["id"]


def test_jobs_are_listed_newest_first_in_pages(api):
    made = [api.post("/v1/solve", json=star(leaves)).json()["id"] for leaves in range(2, 9)]
    listed, page = [], {"next": None}
    for _ in range(3):
        page = api.get("/v1/jobs", params={"limit": 3} | ({"cursor": page["next"]} if page["next"] else {})).json()
        listed += [job["id"] for job in page["jobs"]]
        api.post("/v1/solve", json=star(2))  # a new job must not move the later pages
    assert (listed, page["next"]) == (made[::-1], None)


def test_a_batch_sums_up_its_jobs(api):
    uploads = [("file", (name, files()[kind])) for name, kind in (("=cmd.csv", "csv"), ("g.txt", "gset"))]
    reply = api.post("/v1/batches?problem=max_cut&solvers=learned,ortools", files=uploads)
    batch = api.get(reply.headers["location"], params={"wait": 120}).json()
    assert (reply.status_code, batch["status"], batch["counts"]) == (202, "done", {"done": 2})
    assert [(job["name"], job["objective"]) for job in batch["jobs"]] == [("=cmd.csv", 13.25), ("g.txt", 13.25)]
    assert [(row["solver"], row["ties"], row["mean_ratio"]) for row in batch["summary"]] == [
        ("learned", 2, 1),
        ("ortools", 2, 1),
    ]
    rows = list(csv.DictReader(io.StringIO(api.get(f"{reply.headers['location']}/results.csv").text)))
    assert [row["instance"] for row in rows] == ["'=cmd.csv", "'=cmd.csv", "g.txt", "g.txt"]
    assert api.delete(reply.headers["location"]).status_code == 204

    bad = {"problem": "max_cut", "graphs": [PATH["graph"], {"edges": [[1]]}]}
    assert_problem(api.post("/v1/batches", json=bad), 422, "graphs[1]")
    assert_problem(api.post("/v1/batches", json=bad | {"graphs": [PATH["graph"]] * 9}), 413, "--max-queued")
    assert api.get("/v1/jobs").json()["jobs"] == []


def test_events_stream_improving_answers_and_then_the_end(api):
    points = np.random.default_rng(0).random((3000, 2)).tolist()
    body = SEARCH | {"graph": {"points": points}, "solvers": ["greedy_search"], "time_limit": 2}
    location = api.post("/v1/jobs", json=body).headers["location"]
    assert api.get(f"{location}/results.csv").status_code == 409
    reply = api.get(f"{location}/events")
    assert reply.headers["content-type"].startswith("text/event-stream")
    blocks = [block.split("\n") for block in reply.text.strip().split("\n\n") if not block.startswith(":")]
    events = [(kind.removeprefix("event: "), json.loads(data.removeprefix("data: "))) for kind, data in blocks]
    assert (events[0][0], events[-1]) == ("job", ("end", api.get(location).json()))
    answers = [data for kind, data in events if kind == "progress"]
    objectives = [answer["objective"] for answer in answers]
    assert len(set(objectives)) > 1
    assert objectives == sorted(objectives, reverse=True)
    checked = api.post(
        "/v1/evaluate", json={"problem": "tsp", "graph": body["graph"], "solution": answers[-1]["solution"]}
    )
    assert checked.json()["objective"] == objectives[-1]
    (row,) = csv.DictReader(io.StringIO(api.get(f"{location}/results.csv").text))
    assert float(row["objective"]) == events[-1][1]["best"]["objective"]


def test_a_full_queue_refuses_only_its_own_key_and_long_jobs_starve_no_quick_one(api, other):
    huge = {"graph": {"points": np.random.default_rng(0).random((40_000, 2)).tolist()}, "solvers": ["learned"]}
    jobs = [api.post("/v1/jobs", json=LONG | fields).headers["location"] for fields in [SEARCH] * 4 + [huge] * 4]
    refused = api.post("/v1/jobs", json=PATH)
    assert_problem(refused, 429, "--max-queued")
    assert refused.headers["retry-after"] == "2"
    assert other.post("/v1/solve", json=star(5)).json()["best"]["optimal"]
    assert api.get(jobs[-1]).json()["status"] == "queued"
    assert api.post(f"{jobs[-1]}/cancel").json()["status"] == "cancelled"
    assert api.post("/v1/jobs", json=PATH).status_code == 202


def test_inputs_are_refused_before_redis_is_too_full_for_the_workers(api, redis):
    large = PATH | {"graph": {"edges": [[node, node + 1] for node in range(60_000)]}, "solvers": ["greedy"]}
    busy = api.post("/v1/jobs", json=SEARCH).headers["location"]
    eventually(lambda: api.get(busy).json().get("progress"))
    redis.client.config_set("maxmemory", redis.client.info("memory")["used_memory"] + 9_000_000)
    time.sleep(1.1)  # the server checks Redis's free memory once a second
    try:
        jobs = [api.post("/v1/jobs", json=large)]
        while jobs[-1].is_success and len(jobs) < 20:  # how many fit depends on when the server checks
            jobs.append(api.post("/v1/jobs", json=large))
        assert_problem(jobs[-1], 429, "maxmemory")
        api.post(f"{busy}/cancel")
        assert api.get(jobs[0].headers["location"], params={"wait": 60}).json()["status"] == "done"
    finally:
        redis.client.config_set("maxmemory", 0)


def test_delete_stops_a_job_and_leaves_nothing_of_it(api, redis):
    job = api.post("/v1/jobs", json=SEARCH, headers={"idempotency-key": "doomed"}).json()["id"]
    eventually(lambda: api.get(f"/v1/jobs/{job}").json().get("progress"))
    assert api.delete(f"/v1/jobs/{job}").status_code == 204
    assert api.post("/v1/solve", json=PATH).json()["status"] == "done"
    assert_problem(api.get(f"/v1/jobs/{job}"), 404, "no such job")
    eventually(lambda: not redis.client.keys(f"*{job}*"), 20)


def test_metrics_count_jobs_wins_and_the_queue(api):
    def read(name, **labels):
        samples = [s for family in text_string_to_metric_families(api.get("/metrics").text) for s in family.samples]
        return sum(s.value for s in samples if s.name == f"greedyq_{name}" and labels.items() <= s.labels.items())

    def counts():
        return np.array(
            [
                read("solver_wins_total", solver="learned"),
                read("jobs_total", status="done"),
                read("job_latency_seconds_count"),
            ]
        )

    before = counts()
    api.post("/v1/solve", json=PATH | {"solvers": ["learned", "edge_greedy"]})
    assert (counts() - before).tolist() == [1, 1, 1]
    for _ in range(3):
        api.post("/v1/jobs", json=SEARCH | {"solvers": ["greedy_search"]})
    eventually(lambda: read("queue_depth", queue="baselines") == 3, 20)


def test_logs_are_json_with_job_ids_and_without_users_text(api, server):
    job = api.post(
        "/v1/solve?problem=tsp&start=confidential&solvers=greedy", content="name,x,y\nconfidential,1,2\nb,3,4"
    ).json()
    api.get("/v1/jobs/confidential")
    api.post("/v1/solve", json=PATH | {"initial_solution": ["confidential"]})
    lines = [json.loads(line) for line in server.log.read_text().splitlines()]
    assert {line["logger"] for line in lines if line.get("job_id") == job["id"]} == {
        "greedyq.access",
        "greedyq.service.worker.runner",
    }
    assert "confidential" not in server.log.read_text()


def test_schemathesis_finds_no_server_error(server, tmp_path):
    flags = "--checks", "not_a_server_error", "--max-examples", "15", "--seed", "1", "--phases", "examples,fuzzing"
    command = Path(sys.executable).with_name("schemathesis"), "run", f"{server.client.base_url}/openapi.json", *flags
    (tmp_path / "schemathesis.toml").write_text('[parameters]\n"query.wait" = 0\n')
    ended = subprocess.run([*command, "-H", "X-API-Key: fuzz"], cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout[-3000:]
    assert '"status": 500' not in server.log.read_text()


def test_results_expire_a_stop_releases_waiters_and_an_open_address_draws_a_warning(redis_server, tmp_path):
    with Server(tmp_path, "--redis-url", redis_server.url, "--workers", 0, "--keep-seconds", 1) as server:
        location = server.alive().post("/v1/jobs", json=PATH, headers={"idempotency-key": "k"}).headers["location"]
        assert server.client.post(f"{location}/cancel").json()["status"] == "cancelled"
        eventually(lambda: server.client.get(location).status_code == 404, 20)
        batch = server.client.post("/v1/batches", json={"problem": "max_cut", "graphs": [PATH["graph"]] * 2})
        first, second = (f"/v1/jobs/{job['id']}" for job in batch.json()["jobs"])
        server.client.post(f"{first}/cancel")
        eventually(lambda: server.client.get(first).status_code == 404, 20)
        assert server.client.get(batch.headers["location"]).json()["counts"] == {"queued": 1}
        server.client.delete(second)
        assert not redis_server.client.keys("greedyq:*:waiting:*")
        ours = "batch", "job", "solutions", "instance", "once", "listed", "pending", "expiring"
        eventually(lambda: not any(redis_server.client.keys(f"greedyq:{kind}*") for kind in ours), 30)
        assert "without API keys" not in server.log.read_text()

        # A client that is still waiting when the server stops gets its job's address.
        with ThreadPoolExecutor(1) as pool:
            waiting = pool.submit(server.client.post, "/v1/solve", json=PATH)
            eventually(lambda: redis_server.client.keys("greedyq:job:*"))
            server.process.terminate()
            assert (waiting.result().status_code, waiting.result().json()["status"]) == (202, "queued")
    # The data folder cannot be made, so this server ends before it listens.
    with Server(tmp_path, "--host", "0.0.0.0", "--keyless", "anywhere", "--data-dir", server.log / "data") as exposed:
        assert exposed.process.wait(60) == 2
        assert "without API keys" in exposed.log.read_text()
