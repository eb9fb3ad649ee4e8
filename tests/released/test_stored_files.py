"""Files that releases wrote: policies, search rules, prediction models, and snapshots of interrupted training runs."""

import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

import greedyq
from greedyq.models.checkpoint import load
from greedyq.models.files import read_arrays
from greedyq.models.rule_checkpoint import parse_model
from greedyq.service.cli.commands import app
from released.inputs import CIRCULANT, QUESTIONS, REQUESTS, TRAIN, TRAIN_RULE
from support.release import RELEASES, every_release, recorded

# The first release had neither search rules nor prediction models.
since_655d627 = pytest.mark.parametrize("release", RELEASES[1:], ids=lambda release: release.name)


def recorded_card(release, name):
    (card,) = (card for card in recorded(release, "responses")["/v1/models"]["models"] if card["name"] == name)
    return card


@every_release
def test_a_checkpoint_loads_with_its_card_and_solves(release):
    path = release / "mine.safetensors"
    assert load(path, "vertex_cover").card.items() <= recorded_card(release, "mine").items()
    job = greedyq.solve(
        REQUESTS["model"]["graph"], "vertex_cover", model=str(path), solvers=["learned"], time_limit=600
    )
    assert job.solution == ["b"]


@every_release
def test_the_same_command_resumes_a_snapshot_and_finishes(release, tmp_path, monkeypatch):
    monkeypatch.setattr("greedyq.models.training.loop._RANGE_SAMPLE", 5)  # saves seconds, and affects only the card
    shutil.copy(release / "mine.safetensors.snapshot", tmp_path)
    ended = CliRunner().invoke(app, [*TRAIN, "--out", str(out := tmp_path / "mine.safetensors")])
    assert (ended.exit_code, "resuming from step 4000" in ended.output) == (0, True)
    (first,) = load(release / "mine.safetensors", "vertex_cover").card["validation"]["curve"]
    kept, (steps, ratio) = load(out, "vertex_cover").card["validation"]["curve"]
    assert (kept, steps) == (first, 4010)
    assert abs(ratio - first[1]) < 0.002


@since_655d627
def test_a_search_rule_loads_with_its_card_and_solves(release):
    path = release / "rule.safetensors"
    card = parse_model(path.read_bytes(), path.name).card
    assert card.items() <= recorded_card(release, "rule").items()
    job = greedyq.solve({"edges": CIRCULANT}, "max_cut", model=str(path), solvers=["learned_search"], work_limit=50_000)
    assert job.results[0].model.endswith(card["sha256"][:12])


@since_655d627
def test_a_search_rule_gets_neither_weights_for_long_runs_nor_a_matrix(release, monkeypatch):
    path = release / "rule.safetensors"
    rule, stored = parse_model(path.read_bytes(), path.name).rule, read_arrays(path)[0]["coefficients"]
    np.testing.assert_array_equal(rule.coefficients, np.pad(stored, ((0, 0), (0, 2))))
    monkeypatch.delattr("greedyq.solvers.common.replicas.search.matrix_replicas")
    weights = np.triu(np.random.default_rng(0).choice([-1, 1], (500, 500)), 1)
    options = {"solvers": ["learned_search"], "work_limit": 20_000}
    assert greedyq.solve(weights + weights.T, "max_cut", model=str(path), **options).results[0].learned


@since_655d627
def test_the_same_command_resumes_a_search_rules_snapshot(release, tmp_path, monkeypatch):
    class ResumedError(Exception):
        """Ends the run at its first new generation."""

    def stop(_, losses):
        told.append(losses)
        if len(told) > len(history):
            raise ResumedError

    told = []
    history = read_arrays(release / "rule.safetensors.snapshot")[0]["history"]
    monkeypatch.setattr("greedyq.models.training.search.evolution._Strategy.tell", stop)
    shutil.copy(release / "rule.safetensors.snapshot", tmp_path)
    ended = CliRunner().invoke(app, [*TRAIN_RULE, "--out", str(tmp_path / "rule.safetensors")])
    assert isinstance(ended.exception, ResumedError), ended.output
    np.testing.assert_array_equal(told[:-1], history[:, 1:])


@since_655d627
@pytest.mark.parametrize("task", QUESTIONS)
def test_a_prediction_model_answers_as_it_did(release, task):
    questions, options = QUESTIONS[task]
    table = greedyq.load_model(release / f"{task}.safetensors").predict_table(questions, **options)
    for column, values in recorded(release, "predictions")[task].items():
        assert table[column].tolist() == pytest.approx(values, abs=1e-4)
