"""The shipped models, and models that users upload and choose by name."""

import networkx as nx
import pytest

import greedyq
from greedyq.models.checkpoint import shipped
from greedyq.problems.registry import TRAINED
from support.api import PATH, assert_problem
from support.models import write_bad_model

GRAPH = nx.gnm_random_graph(120, 600, seed=0)
POLICY_ONLY = {"solvers": ["learned"], "time_limit": 60}


def test_models_have_cards_and_can_be_named(api):
    cards = api.get("/v1/models").json()["models"]
    assert [card["name"] for card in cards] == [*TRAINED, "vertex_cover:search", "max_cut:search", "max_k_cut:search"]
    assert all(card["validation"]["ratio_to_greedy"] < 1 for card in cards[: len(TRAINED)])
    assert api.post("/v1/solve", json=PATH | {"model": "vertex_cover"}).json()["best"]["objective"] == 1


def test_an_uploaded_model_is_used_by_name_and_never_changes(api, tmp_path):
    path = write_bad_model(tmp_path / "mine.safetensors")
    with greedyq.Client(str(api.base_url)) as client:
        card = client.push_model(path, "mine")
        assert client.push_model(path, "mine") == card == client.models()[-1]
        remote = client.solve(GRAPH, "vertex_cover", model="mine", explain=True, **POLICY_ONLY)
        assert remote.results[0].model == f"mine@{card.sha256[:12]}"
        assert remote.objective == remote.explanation.solvers[0].objective
        assert remote.objective == greedyq.solve(GRAPH, "vertex_cover", model=str(path), **POLICY_ONLY).objective
        assert remote.objective > client.solve(GRAPH, "vertex_cover", **POLICY_ONLY).objective
        with pytest.raises(greedyq.ServiceError, match="another model is named mine"):
            client.push_model(write_bad_model(path, command="other"), "mine")
        with pytest.raises(greedyq.InputError, match="trained for vertex_cover, not max_cut"):
            client.solve(GRAPH, "max_cut", model="mine")

        batch = client.batch([GRAPH] * 5, "vertex_cover", model="mine", **POLICY_ONLY)
        client.delete_model("mine")
        assert [job.wait().objective for job in batch.jobs] == [remote.objective] * 5
    assert_problem(api.post("/v1/solve", json=PATH | {"model": "mine"}), 422, "no model 'mine'")
    assert_problem(api.post("/v1/solve", json=PATH | {"model": remote.results[0].model}), 422, "without @")


@pytest.mark.parametrize(
    ("card", "cause"),
    [
        ({"feature_version": 9}, "feature version 9"),
        ({"problem": ["chess"]}, "trained for"),
        ({"training_range": 7}, "training_range"),
        ({"config": shipped("vertex_cover").card["config"] | {"share": 0}}, "share"),
    ],
)
def test_a_bad_upload_names_its_cause(api, tmp_path, card, cause):
    assert_problem(api.post("/v1/models", content=write_bad_model(tmp_path / "m", **card).read_bytes()), 422, cause)


def test_uploads_are_limited_and_the_shipped_models_stay(api, tmp_path):
    assert_problem(api.post("/v1/models", content=b"not a model"), 422, "safetensors")
    assert_problem(api.post("/v1/models", content=bytes(2**21 + 1)), 413, "2,097,152 bytes")
    assert_problem(
        api.post("/v1/models?name=tsp", content=write_bad_model(tmp_path / "m").read_bytes()), 422, "shipped"
    )
    assert_problem(api.post("/v1/models?name=my model", content=b""), 422, "A-Za-z0-9")
    assert_problem(api.delete("/v1/models/tsp"), 404, "no such uploaded model")


def test_a_belief_propagation_model_is_served(api, tmp_path):
    path = write_bad_model(
        tmp_path / "m", config=shipped("vertex_cover").card["config"] | {"form": "belief_propagation"}
    )
    with greedyq.Client(str(api.base_url)) as client:
        client.push_model(path, "loopy")
        remote = client.solve(GRAPH, "vertex_cover", model="loopy", **POLICY_ONLY)
        client.delete_model("loopy")
    assert remote.solution == greedyq.solve(GRAPH, "vertex_cover", model=str(path), **POLICY_ONLY).solution
    assert (
        remote.solution
        != greedyq.solve(GRAPH, "vertex_cover", model=str(write_bad_model(path)), **POLICY_ONLY).solution
    )
