from dataclasses import replace

import pytest

import greedyq
from greedyq.models.files import CheckpointError
from greedyq.prediction import library
from greedyq.prediction.files import ModelFile
from greedyq.problems.errors import InputError
from support.paths import ROOT
from support.prediction import chains, molecule_model


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("weather", {}, "task: 'weather' is not one of property, events, facts, addition"),
        ("property", {"minutes": 0}, "minutes: 0"),
        ("property", {"seed": -1}, "seed: -1"),
        ("property", {"epochs": 0}, "epochs: 0"),
        ("addition", {"form": "mean_field"}, "'form' is not an option of addition"),
    ],
)
def test_a_bad_option_is_refused(task, options, message):
    with pytest.raises(InputError, match=message):
        greedyq.fit(chains(6, 0), task, **options)


def test_a_missing_library_names_the_extra(monkeypatch):
    monkeypatch.setattr(library, "_EXTRA_MODULES", ("torch", "no_such_library"))
    with pytest.raises(ImportError, match=r"no_such_library is not installed.*pip install '.\[prediction\]'"):
        greedyq.fit(chains(6, 0), "property")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 3}, "version 3, but this release reads up to 2"),
        ({"task": "weather"}, "weather"),
        ({"arrays": {}}, "match"),
    ],
)
def test_a_file_from_another_release_is_refused(changes, message, tmp_path):
    molecule_model().save(path := tmp_path / "model")
    replace(ModelFile.parse(path.read_bytes(), "model"), **changes).write(path)
    with pytest.raises(CheckpointError, match=message):
        greedyq.load_model(path)


def test_a_policy_is_not_taken_for_a_prediction_model():
    with pytest.raises(CheckpointError, match="for solving"):
        greedyq.load_model(ROOT / "checkpoints/tsp.safetensors")
