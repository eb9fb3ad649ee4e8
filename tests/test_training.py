from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from typer.testing import CliRunner

from greedyq.models.architecture import Architecture
from greedyq.models.checkpoint import load
from greedyq.models.decoding import prior_scores
from greedyq.models.files import CheckpointError
from greedyq.models.scorer import Scores
from greedyq.models.training import loop
from greedyq.models.training.config import Config
from greedyq.models.training.experience import experience
from greedyq.models.training.learner import Learner
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.vertex_cover.features import TAKE
from greedyq.service.cli import app
from greedyq.solvers.training.teacher import teacher_for

SMALL = Config(
    "max_cut",
    steps=30,
    epoch=10,
    width=16,
    rounds=2,
    smallest=15,
    largest=25,
    warm_start=0.3,
    replay=80,
    batch=8,
    validation_sizes=(20,),
)


def keep(instance, solution, work, seed):
    """A teacher that has nothing to add."""
    return solution


def transitions(config, scorer, count, teacher=keep, trials=True):
    rng, problem = np.random.default_rng(0), PROBLEMS[config.problem]
    instances = iter(lambda: problem.classic(rng, 25), None)
    return list(islice(experience(config, instances, teacher, scorer, rng, trials), count))


def stopping_after(steps):
    real, calls = Learner.step, iter(range(steps))

    def step(*arguments):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return real(*arguments)

    return step


def interrupted(monkeypatch, config, out):
    """Stops in the middle of the third epoch."""
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Learner, "step", stopping_after(25))
        loop.train(config, keep, out, "")


def test_a_resumed_run_ends_as_an_unbroken_one_and_another_seed_does_not(tmp_path, monkeypatch):
    unbroken = loop.train(SMALL, keep, tmp_path / "a", "")
    interrupted(monkeypatch, SMALL, tmp_path / "b")
    assert [steps for steps, _ in load(tmp_path / "b", "max_cut").card["validation"]["curve"]] == [10, 20]
    loop.train(SMALL, keep, tmp_path / "b", "")
    loop.train(replace(SMALL, seed=1), keep, tmp_path / "c", "")
    a, b, c = (load(tmp_path / name, "max_cut").card for name in "abc")
    assert a["sha256"] == b["sha256"] != c["sha256"]
    assert a["validation"] == b["validation"]
    assert unbroken["validation"]["ratio_to_greedy"] == min(ratio for _, ratio in a["validation"]["curve"][1:])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b", "c"]


@pytest.mark.parametrize(("steps", "said", "resumed"), [(5, "no snapshot", False), (15, "same command resumes", True)])
def test_the_command_says_what_an_interruption_kept(tmp_path, monkeypatch, steps, said, resumed):
    small = {"epoch": 10, "largest": 45, "replay": 50, "validation_sizes": (20,)}
    monkeypatch.setattr(type(PROBLEMS["vertex_cover"]), "training", small)
    command = ["train", "--problem", "vertex_cover", "--steps", "20", "--out", str(tmp_path / "a")]
    with monkeypatch.context() as patch:
        patch.setattr(Learner, "step", stopping_after(steps))
        stopped = CliRunner().invoke(app, command)
    assert stopped.exit_code == 130
    assert said in stopped.stderr
    assert ("resuming from step 10" in CliRunner().invoke(app, command).output) == resumed


def test_a_snapshot_of_another_run_is_refused(tmp_path, monkeypatch):
    interrupted(monkeypatch, SMALL, tmp_path / "a")
    with pytest.raises(CheckpointError, match=r"a\.snapshot: from a run with other settings"):
        loop.train(replace(SMALL, seed=1), keep, tmp_path / "a", "")


@pytest.mark.parametrize("trials", [True, False])
def test_a_restored_learner_takes_the_same_next_step(trials):
    architecture = Architecture(PROBLEMS["max_cut"].environment.observation_specs[-1], 16, 2)
    first, second = Learner(SMALL, architecture, "cpu"), Learner(replace(SMALL, seed=1), architecture, "cpu")
    batch = transitions(SMALL, first.target, 8, trials=trials)
    first.step(batch, 0.01)
    second.restore(first.state())
    assert first.step(batch, 0.01) == second.step(batch, 0.01)
    np.testing.assert_equal(first.state(), second.state())


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize(("form", "imitation"), [("mean_field", 1e-3), ("belief_propagation", 1e3)])
def test_gradient_steps_fit_the_returns_and_the_demonstrations(problem, form, imitation):
    config = replace(SMALL, problem=problem, imitation=imitation)
    learner = Learner(config, Architecture(PROBLEMS[problem].environment.observation_specs[-1], 16, 2, form), "cpu")
    batch = transitions(config, learner.target, 16, teacher_for(PROBLEMS[problem]))
    losses = [learner.step(batch, 0.01) for _ in range(80)]
    assert losses[-1] < 0.8 * losses[0]


def test_an_n_step_return_spans_n_greedy_moves():
    def counting(states):
        """Its value is so large that a return shows how many nodes were left."""
        return [Scores(1e6 * len(state.node_scale), -state.action_error_logit) for state in states]

    for state, _, trial in transitions(replace(SMALL, n_step=3), counting, 60):
        assert round(trial.n_step_return / 1e6) == max(0, len(state.node_scale) - 3)
        assert np.round(trial.returns / 1e6).tolist() == [len(state.node_scale) - 1] * 2
        assert trial.actions[0] == state.action_error_logit.argmin()


def test_the_labels_come_from_the_teacher():
    def take_all(instance, *_):
        return np.arange(instance.size, dtype=np.int32)

    for state, agreeing, trial in transitions(
        replace(SMALL, problem="vertex_cover"), prior_scores, 20, take_all, False
    ):
        assert (agreeing.tolist(), trial) == ((state.moves[:, 1] == TAKE).tolist(), None)


def test_the_command_trains_for_a_time_and_records_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(type(PROBLEMS["vertex_cover"]), "training", {"replay": 100, "validation_sizes": (20,)})
    out = tmp_path / "cover.safetensors"
    result = CliRunner().invoke(
        app,
        ["train", "--problem", "vertex_cover", "--minutes", "0.01", "--form", "belief_propagation", "--out", str(out)],
    )
    assert "of greedy" in result.output
    command = (
        "greedyq train --problem vertex_cover --minutes 0.01 --form belief_propagation --seed 0 --out cover.safetensors"
    )
    assert load(out, "vertex_cover").card["command"] == command
    assert load(out, "vertex_cover").architecture.form == "belief_propagation"
