from dataclasses import replace

import networkx as nx
import numpy as np
from typer.testing import CliRunner

from greedyq.models.checkpoint import load, shipped
from greedyq.models.training.config import Config
from greedyq.problems.registry import PROBLEMS
from greedyq.service.cli.commands import app
from greedyq.solvers.bench.suites import Suite
from greedyq.solvers.training import fine_tune
from support.models import write_bad_model


def test_fine_tuning_sees_the_costs_that_a_served_model_does(tmp_path, monkeypatch):
    problem, rng, seen = PROBLEMS["vertex_cover"], np.random.default_rng(0), []
    graphs = {name: replace(problem.classic(rng, 30), node_weights=np.append(np.ones(29), 1e30)) for name in "abc"}
    monkeypatch.setattr(fine_tune, "_REFERENCE_WORK", 20_000)
    monkeypatch.setattr(fine_tune.loop, "train", lambda *args: seen.extend([*args[-1].training, *args[-1].validation]))
    fine_tune.fine_tune(
        Config(problem.name), Suite(problem, "", graphs, []), write_bad_model(tmp_path / "m"), "", "cpu"
    )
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
    assert "'README.txt': skipped" in first.stderr
    assert "--graphs graphs" in load(out, "vertex_cover").card["command"]

    original = shipped("vertex_cover")
    degraded = replace(original, weights=original.weights | {"action_out": -30 * original.weights["action_out"]})
    monkeypatch.setattr(fine_tune.checkpoint, "shipped", lambda _: degraded)
    train("1")
    before = load(out, "vertex_cover").card["validation"]["ratio_to_greedy"]
    train("200")
    assert load(out, "vertex_cover").card["validation"]["ratio_to_greedy"] < before

    for path in sorted(folder.iterdir())[2:]:
        path.unlink()
    assert "at least 3 files" in train("1").stderr
