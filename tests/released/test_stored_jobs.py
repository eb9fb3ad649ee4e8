"""The Redis dumps that releases wrote: their ended jobs read as they did, and their queued jobs finish."""

import shutil

import pytest

from released.inputs import API_KEY, EVERY_FIELD, REQUESTS
from support.release import RELEASES, assert_reads_as_it_did, recorded
from support.servers import RedisServer, Server

# One process runs these tests, because they share a module-scoped server.
pytestmark = pytest.mark.xdist_group("released_jobs")

OPTIMA = {
    "cover": 3,
    "cut": 10.5,
    "tour": 14,
    "roads": 10.5,
    "sets": 4.5,
    "model": 1,
    "rule": 56,
    "visit": 11.5,
    "fixed cover": 4,
    "independent": 2,
    "clique": 3,
    "dominating": 2,
    "qubo": 3,
    "ising": -5.5,
    "coverage": 3,
    "influence": 4,
    "draft": 2500,
    "half done": 10.5,
    "half done rule": 56,
    "half done qubo": 3,
    "half done roads": 11.5,
}


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def upgraded(release, real_redis, tmp_path_factory):
    folder = tmp_path_factory.mktemp("upgraded")
    shutil.copy(release / "dump.rdb", folder)
    with (
        RedisServer(folder, append_only=False) as redis,
        Server(folder, "--redis-url", redis.url, "--api-keys", API_KEY, "--device", "cpu") as server,
    ):
        server.client.headers["x-api-key"] = API_KEY
        yield server.ready()


def test_ended_jobs_batches_and_uploaded_models_read_as_they_did(release, upgraded):
    for path, released in recorded(release, "responses").items():
        reply = upgraded.get(path)
        assert_reads_as_it_did(reply, released)
        if release.name == "8d37491" and "results" in released:  # that release's search started from the policy
            for result in reply.json()["results"]:
                assert result["learned"] == (result["solver"] in ("learned", "learned_search"))


def test_every_job_is_listed_and_an_idempotency_key_still_finds_its_job(release, upgraded):
    listed = {f"/v1/jobs/{job['id']}" for job in upgraded.get("/v1/jobs?limit=1000").json()["jobs"]}
    stored = {*recorded(release, "responses"), *recorded(release, "unfinished").values()}
    assert {path for path in stored if path.rpartition("/")[0] == "/v1/jobs"} <= listed
    again = upgraded.post("/v1/jobs", json=REQUESTS["cover"] | EVERY_FIELD, headers={"idempotency-key": "cover"})
    assert again.headers["location"] == next(iter(recorded(release, "responses")))


def test_queued_jobs_finish_with_their_optima(release, upgraded):
    for name, path in recorded(release, "unfinished").items():
        if name in ("batch", "prediction"):
            continue
        job = upgraded.get(path, params={"wait": 100}).json()
        assert (job["status"], job["best"]["objective"]) == ("done", OPTIMA[name]), name
        assert job["best"]["optimal"] or name in ("draft", "influence", "rule", "half done rule"), name
        assert "failed" not in {result["status"] for result in job["results"]}, name


def test_a_queued_job_ends_with_the_fields_and_the_model_that_the_release_gave_it(release, upgraded):
    unfinished = recorded(release, "unfinished")
    names = [name for name in REQUESTS if name in unfinished]
    for name, released in zip(names, recorded(release, "responses").values(), strict=False):
        job = upgraded.get(unfinished[name], params={"wait": 100}).json()
        assert set(released) <= set(job), name
        assert set(released["best"]) <= set(job["best"]), name
        assert len(job.get("alternatives", ())) == len(released.get("alternatives", ())), name
        for answer in (job["best"], *job.get("alternatives", ())):
            assert set(REQUESTS[name].get("include", ())) <= set(answer["solution"]), name
            assert set(REQUESTS[name].get("exclude", ())).isdisjoint(answer["solution"]), name
        if model := REQUESTS[name].get("model"):
            assert any(str(result["model"]).startswith(f"{model}@") for result in job["results"]), name


def test_a_queued_batch_finishes(release, upgraded):
    batch = upgraded.get(recorded(release, "unfinished")["batch"], params={"wait": 100}).json()
    assert (batch["counts"], [job["objective"] for job in batch["jobs"]]) == ({"done": 2}, [10.5, 3.5])


@pytest.mark.parametrize("release", RELEASES[1:], indirect=True, ids=lambda release: release.name)
def test_a_queued_prediction_finishes(release, upgraded):
    path = recorded(release, "unfinished")["prediction"]
    job = upgraded.get(path, params={"wait": 100}).json()
    released = recorded(release, "predictions")["property"]
    assert job["status"] == "done"
    for column, values in released.items():
        assert [row[column] for row in job["predictions"]] == pytest.approx(values, abs=1e-4)


def test_an_uploaded_model_solves_a_new_job(release, upgraded):
    job = upgraded.post("/v1/solve", json=REQUESTS["model"] | {"solvers": ["learned"]}).json()
    (card,) = (card for card in recorded(release, "responses")["/v1/models"]["models"] if card["name"] == "mine")
    assert (job["best"]["solution"], job["results"][0]["model"]) == (["b"], f"mine@{card['sha256'][:12]}")
