"""`stop_at`, `stop_gap`, `keep`, `deadline` and `threads` over HTTP."""

import time

import numpy as np
import pytest

from greedyq import Client
from greedyq.solvers.cores import usable_cores
from support.api import LONG, PATH, assert_problem
from support.servers import Server, eventually, worker

TOUR = LONG | {"solvers": ["learned", "learned_search", "greedy", "ortools"]}


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *(("threads", value) for value in (0, 1.5, 5000)),
        *(("keep", value) for value in (0, 101, True)),
        *(("deadline", value) for value in (0, -1, 1e6)),
        *(("stop_gap", value) for value in (-0.1, 1, 5)),
        ("stop_at", "low"),
    ],
)
def test_a_senseless_value_is_refused_by_name(api, option, value):
    assert_problem(api.post("/v1/solve", json=PATH | {option: value}), 422, f"{option}: ")


def test_too_many_answers_for_a_large_instance_are_refused(api):
    reply = api.post("/v1/solve?problem=vertex_cover&keep=51", content="p edge 200000 50000\n" + "1 2\n" * 50000)
    assert_problem(reply, 422, "keep: at most 50 for an instance of 200,000 nodes")
    assert_problem(api.post("/v1/solve?problem=max_cut&stop_at=nan", content="a b\n"), 422, "stop_at: ")


@pytest.mark.parametrize("solvers", ["learned", "learned,greedy", "learned_search,ortools"])
def test_keep_returns_every_cover_of_a_path_best_first(api, solvers):
    job = api.post(f"/v1/solve?problem=vertex_cover&keep=9&solvers={solvers}", content="a b\nb c\n").json()
    assert [one["objective"] for one in job["alternatives"]] == [1, 2, 2, 2, 3]
    assert {"".join(one["solution"]) for one in job["alternatives"]} == {"b", "ab", "ac", "bc", "abc"}
    assert api.get(f"/v1/jobs/{job['id']}").json() == job


def test_alternatives_appear_only_with_keep_and_a_cancelled_job_has_its_best(api):
    assert "alternatives" not in api.post("/v1/solve", json=PATH).json()
    assert api.post("/v1/solve", json=PATH | {"keep": 1}).json()["alternatives"] == [
        {"objective": 1, "solution": ["b"]}
    ]
    location = api.post("/v1/jobs", json=TOUR | {"keep": 3}).headers["location"]
    assert "alternatives" not in eventually(lambda: (job := api.get(location).json()).get("progress") and job)
    job = api.post(f"{location}/cancel").json()
    assert [one["solution"] for one in job["alternatives"]] == [job["best"]["solution"]]


def test_a_batch_is_steered_and_the_client_restores_the_labels(api):
    rings = [[((n,), ((n + 1) % size,)) for n in range(size)] for size in (5, 7)]
    with Client(str(api.base_url)) as client:
        batch = client.batch(rings, "max_cut", keep=4, stop_gap=0, deadline=30, threads=1)
        jobs = [handle.wait() for handle in batch.jobs]
    assert [[one.objective for one in job.alternatives] for job in jobs] == [[4] * 4, [6] * 4]
    assert {type(node) for job in jobs for one in job.alternatives for node in one.solution} == {tuple}
    assert {job.results[-1].reason for job in jobs} == {"an answer came within stop_gap of the bound first"}


def test_stop_gap_ends_a_long_job_as_done(api):
    job = api.post("/v1/solve", json=TOUR | {"stop_gap": 0.018}).json()
    search, ortools = job["results"][1], job["results"][3]
    assert (job["status"], job["bound_by"], ortools["status"]) == ("done", "Held-Karp", "skipped")
    assert search["objective"] == job["best"]["objective"] <= 1.018 * job["bound"]
    assert "stop_gap" in search["settings"]["stopped"]


def test_a_job_gets_one_thread_unless_it_asks_and_never_more_than_the_workers_share(api):
    edges = np.unique(np.sort(np.random.default_rng(0).integers(60, size=(400, 2))), axis=0).tolist()
    request = {"problem": "max_cut", "graph": {"edges": edges}, "solvers": ["learned_search"], "time_limit": 0.2}
    threads = [
        api.post("/v1/solve", json=request | extra).json()["results"][0]["threads"] for extra in ({}, {"threads": 999})
    ]
    assert threads == [1, usable_cores()]


def test_a_deadline_and_a_target_hold_across_the_queues(redis_server, tmp_path):
    with (
        Server(tmp_path, "--workers", 0, "--redis-url", redis_server.url) as server,
        worker(tmp_path, redis_server.url, "--queue", "policy"),
    ):
        api = server.alive()
        # A job that `learned` satisfies needs no worker on the other queue.
        met = api.post("/v1/solve", json=TOUR | {"stop_at": 100, "keep": 2}).json()
        assert [result["status"] for result in met["results"]] == ["ok", "skipped", "skipped", "skipped"]
        assert (met["status"], len(met["alternatives"])) == ("done", 2)

        location = api.post("/v1/jobs", json=TOUR | {"deadline": 2}).headers["location"]
        eventually(lambda: api.get(location).json().get("best"))
        time.sleep(2)  # waiting for a worker does not use up the deadline
        with worker(tmp_path, redis_server.url, "--queue", "baselines", "--threads", 1):
            job = api.get(location, params={"wait": 100}).json()
    learned, search, *_ = job["results"]
    assert job["status"] == "done"
    assert 0.5 < search["settings"]["time_limit"] < 2 - learned["seconds"] / 4
    assert search["objective"] < learned["objective"]
    assert sum(result["seconds"] for result in job["results"]) < 5
