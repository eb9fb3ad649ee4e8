"""Files that a release wrote: a checkpoint, the snapshot of an interrupted training run, and pickled answers."""

import pickle
import shutil

from typer.testing import CliRunner

import greedyq
from greedyq.models.checkpoint import load
from greedyq.service.cli import app
from released import surface
from released.record import REQUESTS, TRAIN
from support.release import RELEASE, recorded


def test_a_checkpoint_loads_with_its_card_and_solves():
    path, (card,) = RELEASE / "mine.safetensors", recorded("responses")["/v1/models"]["models"]
    assert load(path, "vertex_cover").card | {"name": "mine"} == card
    job = greedyq.solve(
        REQUESTS["model"]["graph"], "vertex_cover", model=str(path), solvers=["learned"], time_limit=600
    )
    assert job.solution == ["b"]


def test_the_same_command_resumes_a_snapshot_and_finishes(tmp_path, monkeypatch):
    monkeypatch.setattr("greedyq.models.training.loop._RANGE_SAMPLE", 5)  # saves seconds, and affects only the card
    shutil.copy(RELEASE / "mine.safetensors.snapshot", tmp_path)
    ended = CliRunner().invoke(app, [*TRAIN, "--out", str(out := tmp_path / "mine.safetensors")])
    assert (ended.exit_code, "resuming from step 4000" in ended.output) == (0, True)
    (first,) = load(RELEASE / "mine.safetensors", "vertex_cover").card["validation"]["curve"]
    kept, (steps, ratio) = load(out, "vertex_cover").card["validation"]["curve"]
    assert (kept, steps) == (first, 4010)
    assert abs(ratio - first[1]) < 0.002


def test_a_pickled_job_and_batch_load():
    job, batch = pickle.loads((RELEASE / "job_and_batch.pickle").read_bytes())
    assert (type(job), type(batch)) == (greedyq.Job, greedyq.Batch)
    for path, answer in ((f"/v1/jobs/{job.id}", job), (f"/v1/batches/{batch.id}", batch)):
        assert surface.lacking(recorded("responses")[path], answer.model_dump(mode="json")) == []
    assert [result.solver for result in job.results if result.learned] == ["learned", "learned_search"]
    assert "Best: 3 by learned (proven optimal)" in str(job)
