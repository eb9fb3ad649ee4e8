"""Checkpoints that users may hold. Each was written, and its values recorded, by the code of its feature version."""

import json
from pathlib import Path

import numpy as np
import pytest

import greedyq
from greedyq.models.checkpoint import load
from greedyq.problems.common.cities import Cities
from greedyq.problems.graph import Graph
from greedyq.problems.registry import TRAINED
from greedyq.solvers.comparison.explain import explain

STORED = sorted(Path(__file__).parent.glob("feature_version_*/*.safetensors"))


def test_every_earlier_feature_version_has_a_stored_checkpoint():
    earlier = {
        (name, old.version) for name, problem in TRAINED.items() for old in problem.environment.observation_specs[:-1]
    }
    assert {(path.stem, load(path, path.stem).architecture.observation_spec.version) for path in STORED} == earlier


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_checkpoint_still_gives_its_values_and_its_answer(path):
    problem, recorded = path.stem, json.loads(path.with_suffix(".json").read_text())
    graph = recorded["graph"]
    if "points" in graph:
        instance = Cities("euclidean", np.array(graph["points"]))
    else:
        rows = np.array(graph["edges"])
        instance = Graph.of(len(graph["nodes"]), rows[:, :2], rows[:, 2], graph.get("node_weights"))
    story = explain(TRAINED[problem], instance, load(path, problem))[0]
    np.testing.assert_allclose(story.steps[5].q_values, np.array(recorded["q_values"], float), atol=2e-3)
    job = greedyq.solve(graph, problem, model=str(path), solvers=["learned"], time_limit=600)
    assert job.objective == story.objective == pytest.approx(recorded["objective"])
