"""`greedyq train`."""

import pytest
from typer.testing import CliRunner

from greedyq.models.checkpoint import load
from greedyq.models.training.learner import Learner
from greedyq.problems.registry import PROBLEMS
from greedyq.service.cli.commands import app
from support.training import stopping_after


@pytest.mark.parametrize(
    ("steps", "message", "resumed"), [(5, "no snapshot", False), (15, "same command resumes", True)]
)
def test_the_command_says_what_an_interruption_kept(tmp_path, monkeypatch, steps, message, resumed):
    small = {"epoch": 10, "largest": 45, "replay": 50, "validation_sizes": (20,)}
    monkeypatch.setattr(type(PROBLEMS["vertex_cover"]), "training", small)
    command = ["train", "--problem", "vertex_cover", "--steps", "20", "--out", str(tmp_path / "a")]
    with monkeypatch.context() as patch:
        patch.setattr(Learner, "step", stopping_after(steps))
        stopped = CliRunner().invoke(app, command)
    assert stopped.exit_code == 130
    assert message in stopped.stderr
    assert ("resuming from step 10" in CliRunner().invoke(app, command).output) == resumed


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
