"""Checkpoints that users may hold. Each was written, and its values recorded, by the code of its feature version."""

import json
from pathlib import Path

import numpy as np
import pytest

import greedyq
from greedyq.models.checkpoint import load
from greedyq.problems.graph import Graph
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.tsp.cities import Cities
from greedyq.solvers.explain import explain

FOLDER = Path(__file__).parent / "feature_version_1"


@pytest.mark.parametrize("problem", ["vertex_cover", "max_cut", "tsp"])
def test_a_checkpoint_of_feature_version_1_still_gives_its_values_and_its_answer(problem):
    path, recorded = FOLDER / f"{problem}.safetensors", json.loads((FOLDER / f"{problem}.json").read_text())
    graph = recorded["graph"]
    if problem == "tsp":
        instance = Cities("euclidean", np.array(graph["points"]))
    else:
        rows = np.array(graph["edges"])
        instance = Graph.of(len(graph["nodes"]), rows[:, :2], rows[:, 2], graph.get("node_weights"))
    story = explain(PROBLEMS[problem], instance, load(path, problem))[0]
    np.testing.assert_allclose(story.steps[5].q_values, np.array(recorded["q_values"], float), atol=2e-3)
    job = greedyq.solve(graph, problem, model=str(path), solvers=["learned"], time_limit=600)
    assert job.objective == story.objective == pytest.approx(recorded["objective"])
