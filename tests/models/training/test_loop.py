from dataclasses import replace

import pytest

from greedyq.models.checkpoint import load
from greedyq.models.files import CheckpointError
from greedyq.models.training import loop
from greedyq.models.training.learner import Learner
from support.training import SMALL, identity_teacher, stopping_after


def interrupted(monkeypatch, config, out):
    """Trains, and interrupts the run in the middle of its third epoch."""
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Learner, "step", stopping_after(25))
        loop.train(config, identity_teacher, out, "")


def test_a_resumed_run_matches_an_uninterrupted_one_and_another_seed_does_not(tmp_path, monkeypatch):
    uninterrupted = loop.train(SMALL, identity_teacher, tmp_path / "a", "")
    interrupted(monkeypatch, SMALL, tmp_path / "b")
    assert [steps for steps, _ in load(tmp_path / "b", "max_cut").card["validation"]["curve"]] == [10, 20]
    loop.train(SMALL, identity_teacher, tmp_path / "b", "")
    loop.train(replace(SMALL, seed=1), identity_teacher, tmp_path / "c", "")
    a, b, c = (load(tmp_path / name, "max_cut").card for name in "abc")
    assert a["sha256"] == b["sha256"] != c["sha256"]
    assert a["validation"] == b["validation"]
    assert uninterrupted["validation"]["ratio_to_greedy"] == min(ratio for _, ratio in a["validation"]["curve"][1:])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b", "c"]


def test_a_snapshot_of_another_run_is_refused(tmp_path, monkeypatch):
    interrupted(monkeypatch, SMALL, tmp_path / "a")
    with pytest.raises(CheckpointError, match=r"a\.snapshot: from a run with other settings"):
        loop.train(replace(SMALL, seed=1), identity_teacher, tmp_path / "a", "")
