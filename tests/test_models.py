"""A user's own models: fine-tuned, uploaded, and chosen by name."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from instances import tiny
from test_api import PATH, assert_problem
from typer.testing import CliRunner

import greedyq
from greedyq.models.checkpoint import load, shipped
from greedyq.models.files import write_arrays
from greedyq.models.training.config import Config
from greedyq.problems.registry import PROBLEMS
from greedyq.service.cli import app
from greedyq.solvers.bench.suites import Suite
from greedyq.solvers.training import fine_tune

every_problem = pytest.mark.parametrize("problem", PROBLEMS.values(), ids=list(PROBLEMS))
GRAPH = nx.gnm_random_graph(120, 600, seed=0)
ALONE = {"solvers": ["learned"], "time_limit": 60}


def contrary(path, **card):
    """The shipped cover policy, with its correction turned round and made large: it chooses far worse."""
    model = shipped("vertex_cover")
    write_arrays(path, model.weights | {"action_out": -300 * model.weights["action_out"]}, model.card | card)
    return path


def test_an_uploaded_model_is_used_by_name_and_never_changes(api, tmp_path):
    path = contrary(tmp_path / "mine.safetensors")
    with greedyq.Client(str(api.base_url)) as client:
        card = client.push_model(path, "mine")
        assert client.push_model(path, "mine") == card == client.models()[-1]
        there = client.solve(GRAPH, "vertex_cover", model="mine", explain=True, **ALONE)
        assert there.results[0].model == f"mine@{card.sha256[:12]}"
        assert there.objective == there.explanation.solvers[0].objective
        assert there.objective == greedyq.solve(GRAPH, "vertex_cover", model=str(path), **ALONE).objective
        assert there.objective > client.solve(GRAPH, "vertex_cover", **ALONE).objective
        with pytest.raises(greedyq.ServiceError, match="another model is named mine"):
            client.push_model(contrary(path, command="other"), "mine")
        with pytest.raises(greedyq.InputError, match="trained for vertex_cover, not max_cut"):
            client.solve(GRAPH, "max_cut", model="mine")

        batch = client.batch([GRAPH] * 5, "vertex_cover", model="mine", **ALONE)
        client.delete_model("mine")
        assert [job.wait().objective for job in batch.jobs] == [there.objective] * 5
    assert_problem(api.post("/v1/solve", json=PATH | {"model": "mine"}), 422, "no model 'mine'")
    assert_problem(api.post("/v1/solve", json=PATH | {"model": there.results[0].model}), 422, "without @")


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
    assert_problem(api.post("/v1/models", content=contrary(tmp_path / "m", **card).read_bytes()), 422, cause)


def test_uploads_are_limited_and_the_shipped_models_stay(api, tmp_path):
    assert_problem(api.post("/v1/models", content=b"not a model"), 422, "safetensors")
    assert_problem(api.post("/v1/models", content=bytes(2**21 + 1)), 413, "2,097,152 bytes")
    assert_problem(api.post("/v1/models?name=tsp", content=contrary(tmp_path / "m").read_bytes()), 422, "shipped")
    assert_problem(api.post("/v1/models?name=my model", content=b""), 422, "A-Za-z0-9")
    assert_problem(api.delete("/v1/models/tsp"), 404, "no such uploaded model")


def test_a_belief_propagation_model_is_served(api, tmp_path):
    path = contrary(tmp_path / "m", config=shipped("vertex_cover").card["config"] | {"form": "belief_propagation"})
    with greedyq.Client(str(api.base_url)) as client:
        client.push_model(path, "loopy")
        there = client.solve(GRAPH, "vertex_cover", model="loopy", **ALONE)
        client.delete_model("loopy")
    assert there.solution == greedyq.solve(GRAPH, "vertex_cover", model=str(path), **ALONE).solution
    assert there.solution != greedyq.solve(GRAPH, "vertex_cover", model=str(contrary(path)), **ALONE).solution


def test_the_command_pushes_lists_and_deletes(api, tmp_path):
    def models(*arguments):
        return CliRunner().invoke(app, ["models", *map(str, arguments), "--url", str(api.base_url)])

    name = models("push", contrary(tmp_path / "m")).stdout.strip()
    assert name.startswith("vertex_cover-")
    assert name in models("list").stdout
    assert [models("delete", name).exit_code for _ in range(2)] == [0, 2]


@every_problem
def test_an_adopted_solution_can_be_retraced(problem):
    rng = np.random.default_rng(0)
    for _ in range(60):
        instance = tiny(problem.name, rng)
        ruled, teacher, pupil = (problem.environment(instance) for _ in range(3))
        ruled.complete()
        teacher.adopt(ruled.solution())
        while not pupil.done and (agreeing := teacher.agrees(moves := pupil.observe().moves)).any():
            pupil.apply(moves[agreeing][:1])
        if pupil.done:  # a tour's last legs may not be among those on offer
            ours, theirs = (problem.objective(instance, one.solution()) for one in (pupil, ruled))
            assert problem.sign * (ours - theirs) <= 1e-9 * abs(theirs)
        assert pupil.done or problem.name == "tsp"


@every_problem
def test_a_part_has_the_size_asked_for_and_lies_together(problem):
    rng = np.random.default_rng(0)
    part = problem.part(problem.classic(rng, 2000), rng, 100)
    assert part.size == 100
    if problem.formats.takes_places:
        assert np.ptp(part.table, axis=0).max() < 0.6
    else:
        graph = nx.Graph(getattr(part, "graph", part).edges.tolist())
        assert max(map(len, nx.connected_components(graph))) >= 100


def test_fine_tuning_sees_the_costs_that_a_served_model_does(tmp_path, monkeypatch):
    problem, rng, seen = PROBLEMS["vertex_cover"], np.random.default_rng(0), []
    graphs = {name: replace(problem.classic(rng, 30), node_weights=np.append(np.ones(29), 1e30)) for name in "abc"}
    monkeypatch.setattr(fine_tune, "_REFERENCE_WORK", 20_000)
    monkeypatch.setattr(
        fine_tune.loop, "train", lambda *given: seen.extend([*given[-1].training, *given[-1].validation])
    )
    fine_tune.fine_tune(Config(problem.name), Suite(problem, "", graphs, []), contrary(tmp_path / "m"), "", "cpu")
    assert [graph.node_weights.max() < 1e6 for graph in seen] == [True, True]


def test_fine_tuning_repairs_a_policy_and_says_when_it_does_not(tmp_path, monkeypatch):
    (folder := tmp_path / "graphs").mkdir()
    for seed in range(5):
        nx.write_edgelist(nx.gnm_random_graph(70, 350, seed), folder / f"{seed}.txt", data=False)
    monkeypatch.setattr(fine_tune, "_REFERENCE_WORK", 20_000)
    monkeypatch.setattr(fine_tune, "SETTINGS", fine_tune.SETTINGS | {"replay": 200})
    (folder / "README.txt").write_text("My graphs\n")
    out = folder / "mine.safetensors"

    def train(steps):
        return CliRunner().invoke(
            app, ["train", "--problem", "vertex_cover", "--graphs", str(folder), "--steps", steps, "--out", str(out)]
        )

    first = train("1")
    assert "no better than the shipped one" in first.stdout
    assert "'README.txt': passed over" in first.stderr
    assert "--graphs graphs" in load(out, "vertex_cover").card["command"]

    usual = shipped("vertex_cover")
    spoilt = replace(usual, weights=usual.weights | {"action_out": -30 * usual.weights["action_out"]})
    monkeypatch.setattr(fine_tune.checkpoint, "shipped", lambda _: spoilt)
    train("1")
    before = load(out, "vertex_cover").card["validation"]["ratio_to_greedy"]
    train("200")
    assert load(out, "vertex_cover").card["validation"]["ratio_to_greedy"] < before

    for path in sorted(folder.iterdir())[2:]:
        path.unlink()
    assert "at least 3 files" in train("1").stderr
