"""`POST /v1/predict`, through the queue and a worker."""

import io

import pandas as pd
import pytest
from typer.testing import CliRunner

import greedyq
from greedyq.prediction import library
from greedyq.service.cli.commands import app
from greedyq.service.jobs.inputs import JsonRequest
from greedyq.service.jobs.predict import PredictionItem, predict
from greedyq.service.jobs.predictions import submission
from greedyq.service.runtime.settings import RequestLimits
from support.api import PATH, assert_problem
from support.prediction import addition_model, additions, coloured_rings, digits, molecule_model, ring_model


@pytest.fixture(scope="module")
def client(api, tmp_path_factory):
    with greedyq.Client(str(api.base_url)) as client:
        models = {"molecules": molecule_model(), "rings": ring_model(), "adder": addition_model()}
        for name, model in models.items():
            model.save(path := tmp_path_factory.mktemp("models") / name)
            card = client.push_model(path, name)
            assert (card.kind, card.problem) == ("prediction", model.task)
        yield client
        for name in models:
            client.delete_model(name)


def test_a_prediction_is_a_job_like_any_other(api, client):
    request, headers = {"model": "molecules", "data": ["CCO", "CN"]}, {"Idempotency-Key": "a prediction"}
    job = api.post("/v1/predict", json=request, headers=headers).json()
    expected = pytest.approx(molecule_model().predict(["CCO", "CN"]), abs=1e-5)
    assert [row["prediction"] for row in job["predictions"]] == expected
    assert (job["status"], job["problem"], job["results"][0]["model"][:10]) == ("done", "property", "molecules@")
    assert job["results"][0]["learned"]
    assert (
        api.post("/v1/predict", json=request, headers=headers).json() == job == api.get(f"/v1/jobs/{job['id']}").json()
    )
    assert pd.read_csv(io.StringIO(api.get(f"/v1/jobs/{job['id']}/results.csv").text)).prediction.tolist() == expected
    assert next(client.jobs(problem="property")).id == job["id"]
    assert "smiles: CCO, prediction: " in str(list(client.job(job["id"]).stream())[-1])
    assert 'greedyq_jobs_total{problem="property",status="done"} 0' not in api.get("/metrics").text
    assert api.post("/v1/predict?model=molecules", content="smiles;x\nCCO;1\nCN;2").json()["predictions"] == [
        row | {"x": x} for x, row in enumerate(job["predictions"], 1)
    ]
    client.job(job["id"]).delete()
    assert api.get(f"/v1/jobs/{job['id']}").status_code == 404


def test_the_client_sends_graphs_and_images(client):
    graphs, table = coloured_rings(5, 1), additions(4, 25, range(100))
    assert [row["prediction"] for row in client.predict(graphs, "rings").predictions] == list(
        ring_model().predict(graphs)
    )
    found = client.predict(table, "adder", images=digits().images).predictions
    assert [row["prediction"] for row in found] == list(addition_model().predict(table, digits().images))


def test_items_already_seen_can_be_left_out(api, client, tmp_path):
    log = [{"user": f"u{at % 2}", "item": f"i{at % 4}", "time": at} for at in range(20)]
    greedyq.fit(log, "events", epochs=1).save(tmp_path / "model")
    client.push_model(tmp_path / "model", "shop")
    job = api.post("/v1/predict", json={"model": "shop", "data": [{"user": "u0"}], "exclude_seen": True}).json()
    printed = CliRunner().invoke(app, f"predict shop - --exclude-seen --url {api.base_url}", input="user\nu0\n").stdout
    client.delete_model("shop")
    assert {row["item"] for row in job["predictions"]} == set(pd.read_csv(io.StringIO(printed))["item"]) == {"i1", "i3"}


def test_a_bad_cell_fails_the_job_and_names_its_line(api, client):
    command = f"predict molecules - --url {api.base_url}"
    result = CliRunner().invoke(app, command, input="smiles\nCC\nC1C\n")
    assert (result.exit_code, result.stderr) == (1, "greedyq: line 3: 'C1C' is not valid SMILES\n")
    assert "'k' is not an option of property" in client.predict(["C"], "molecules", k=3).reason


def test_a_prediction_can_be_cancelled(api, client):
    job = client.submit_prediction(["C" * 200] * 20_000, "molecules").cancel()
    assert (job.status, job.predictions) == ("cancelled", None)
    assert_problem(api.get(f"/v1/jobs/{job.id}/results.csv"), 409, "without predictions")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"model": "nothing"}, "no model 'nothing'"),
        ({"model": "tsp"}, "not a model for prediction"),
        ({"data": None}, "no table"),
        ({"data": []}, "1 to 100,000 rows"),
        ({"data": ["C"] * 1001, "k": 1000}, "1 to 1,000 rows"),
        ({"data": [1, 2]}, "data: "),
        ({"images": [[1], [2, 3]]}, "images: "),
        ({"time_limit": 10**6}, "--max-time-limit"),
        ({"problem": "tsp"}, "problem: unknown field"),
    ],
)
def test_a_bad_request_is_refused_at_once(api, client, fields, message):
    assert_problem(api.post("/v1/predict", json={"model": "molecules", "data": ["C"]} | fields), 422, message)


def test_a_prediction_model_does_not_solve(api, client):
    assert_problem(api.post("/v1/solve", json=PATH | {"model": "molecules"}), 422, "does not solve")


def test_a_worker_without_the_extra_says_what_to_install(tmp_path, monkeypatch):
    molecule_model().save(tmp_path / "model")
    monkeypatch.setattr(library, "_EXTRA_MODULES", ("no_such_library",))
    request = JsonRequest({"model": "mine", "data": ["C"]}, (tmp_path / "model").read_bytes())
    spec, packed, _ = submission(request, RequestLimits())
    outcome, _ = predict(PredictionItem(spec, packed, 1), "cpu")
    assert outcome.status == "failed"
    assert outcome.reason.endswith("pip install '.[prediction]'")
