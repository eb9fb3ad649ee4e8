"""A Redis dump that a release wrote: its ended jobs read as they did, and its queued jobs finish."""

import shutil

import pytest

from released import surface
from released.record import API_KEY, EVERY_FIELD, REQUESTS
from support.release import RELEASE, recorded
from support.servers import RedisServer, Server

# One process runs these tests, because they share a module-scoped server.
pytestmark = pytest.mark.xdist_group("released_jobs")

OPTIMA = {"cover": 3, "cut": 10.5, "half done": 10.5, "tour": 14, "roads": 10.5, "sets": 4.5, "model": 1}


@pytest.fixture(scope="module")
def upgraded(real_redis, tmp_path_factory):
    folder = tmp_path_factory.mktemp("upgraded")
    shutil.copy(RELEASE / "dump.rdb", folder)
    with (
        RedisServer(folder, append_only=False) as redis,
        Server(folder, "--redis-url", redis.url, "--api-keys", API_KEY, "--device", "cpu") as server,
    ):
        server.client.headers["x-api-key"] = API_KEY
        yield server.ready()


def test_ended_jobs_batches_and_uploaded_models_read_as_they_did(upgraded):
    for path, released in recorded("responses").items():
        reply = upgraded.get(path)
        if path.endswith(".csv"):
            assert reply.text == released
            continue
        if isinstance(released.get("summary"), str):  # a job's is worded anew on every read
            assert reply.json()["summary"].startswith("The best answer is")
            released = released | {"summary": reply.json()["summary"]}
        assert surface.lacking(released, reply.json()) == [], path
        for result in reply.json().get("results", ()):  # that release's search started from the policy
            assert result["learned"] == (result["solver"] in ("learned", "learned_search"))
        if released.get("best"):  # `lacking` ignores the order, which matters in a tour
            assert reply.json()["best"]["solution"] == released["best"]["solution"]


def test_every_job_is_listed_and_an_idempotency_key_still_finds_its_job(upgraded):
    listed = {f"/v1/jobs/{job['id']}" for job in upgraded.get("/v1/jobs").json()["jobs"]}
    stored = {*recorded("responses"), *recorded("unfinished").values()}
    assert {path for path in stored if path.startswith("/v1/jobs/") and not path.endswith(".csv")} <= listed
    again = upgraded.post("/v1/jobs", json=REQUESTS["cover"] | EVERY_FIELD, headers={"idempotency-key": "cover"})
    assert again.headers["location"] == next(iter(recorded("responses")))


@pytest.mark.parametrize("name", OPTIMA)
def test_a_queued_job_finishes(upgraded, name):
    job = upgraded.get(recorded("unfinished")[name], params={"wait": 100}).json()
    assert (job["status"], job["best"]["objective"], job["best"]["optimal"]) == ("done", OPTIMA[name], True)
    assert "failed" not in {result["status"] for result in job["results"]}
    assert job["results"][0]["model"].startswith("mine@" if name == "model" else job["problem"])
    assert ("drawing" in job, "explanation" in job) == (name != "half done",) * 2


def test_a_queued_batch_finishes(upgraded):
    batch = upgraded.get(recorded("unfinished")["batch"], params={"wait": 100}).json()
    assert (batch["counts"], [job["objective"] for job in batch["jobs"]]) == ({"done": 2}, [10.5, 3.5])


def test_an_uploaded_model_solves_a_new_job(upgraded):
    job = upgraded.post("/v1/solve", json=REQUESTS["model"] | {"solvers": ["learned"]}).json()
    (card,) = recorded("responses")["/v1/models"]["models"]
    assert (job["best"]["solution"], job["results"][0]["model"]) == (["b"], f"mine@{card['sha256'][:12]}")
