from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from typer.testing import CliRunner

from greedyq.models.checkpoint import CheckpointError, load
from greedyq.models.greedy import hand_made
from greedyq.models.training import run
from greedyq.models.training.config import Config
from greedyq.models.training.experience import experience
from greedyq.models.training.learner import Learner
from greedyq.models.weights import Architecture
from greedyq.problems.registry import PROBLEMS
from greedyq.service.cli import app

SMALL = Config(
    "max_cut", steps=30, epoch=10, width=16, rounds=2, largest=25, replay=80, batch=8, validation_sizes=(20,)
)


def interrupted(monkeypatch, config, out):
    """Stops in the middle of the third epoch."""
    real, calls = Learner.step, iter(range(25))

    def step(*arguments):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return real(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Learner, "step", step)
        run.train(config, out, "")


def test_a_resumed_run_ends_as_an_unbroken_one_and_another_seed_does_not(tmp_path, monkeypatch):
    unbroken = run.train(SMALL, tmp_path / "a", "")
    interrupted(monkeypatch, SMALL, tmp_path / "b")
    assert [steps for steps, _ in load(tmp_path / "b", "max_cut").card["validation"]["curve"]] == [10, 20]
    run.train(SMALL, tmp_path / "b", "")
    run.train(replace(SMALL, seed=1), tmp_path / "c", "")
    a, b, c = (load(tmp_path / name, "max_cut").card for name in "abc")
    assert a["sha256"] == b["sha256"] != c["sha256"]
    assert a["validation"] == b["validation"]
    assert unbroken["validation"]["ratio_to_greedy"] == min(ratio for _, ratio in a["validation"]["curve"])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b", "c"]


def test_a_snapshot_of_another_run_is_refused(tmp_path, monkeypatch):
    interrupted(monkeypatch, SMALL, tmp_path / "a")
    with pytest.raises(CheckpointError, match=r"a\.snapshot: from a run with other settings"):
        run.train(replace(SMALL, seed=1), tmp_path / "a", "")


def test_a_restored_learner_takes_the_same_next_step():
    architecture = Architecture(PROBLEMS["max_cut"].process.signature, 16, 2)
    first, second = Learner(SMALL, architecture, "cpu"), Learner(replace(SMALL, seed=1), architecture, "cpu")
    batch = list(islice(experience(SMALL, first.target, np.random.default_rng(0)), 8))
    first.step(batch, 0.01)
    second.restore(first.state())
    assert first.step(batch, 0.01) == second.step(batch, 0.01)
    np.testing.assert_equal(first.state(), second.state())


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize(("imitation", "left"), [(0, 0.5), (100, 0.9)])
def test_gradient_steps_fit_the_returns_and_the_best_attempt(problem, imitation, left):
    config = replace(SMALL, problem=problem, imitation=imitation, restraint=0)
    learner = Learner(config, Architecture(PROBLEMS[problem].process.signature, 16, 2), "cpu")
    batch = list(islice(experience(config, learner.target, np.random.default_rng(0)), 16))
    losses = [learner.step(batch, 0.01) for _ in range(80)]
    assert losses[-1] < left * losses[0]


def test_an_n_step_return_spans_n_greedy_moves():
    config = replace(SMALL, n_step=3)
    for transition in islice(experience(config, hand_made, np.random.default_rng(0)), 60):
        left = 0 if transition.successor is None else len(transition.successor.node_scale)
        assert left == max(0, len(transition.state.node_scale) - 3)
        assert transition.actions[0] == transition.state.action_doubt.argmin()


def test_the_command_trains_for_a_time_and_records_itself(tmp_path):
    out = tmp_path / "cover.safetensors"
    result = CliRunner().invoke(app, ["train", "--problem", "vertex_cover", "--minutes", "0.01", "--out", str(out)])
    assert "of greedy" in result.output
    command = "greedyq train --problem vertex_cover --minutes 0.01 --seed 0 --out cover.safetensors"
    assert load(out, "vertex_cover").card["command"] == command
