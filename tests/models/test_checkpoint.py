import pickle
from importlib.resources import files

import numpy as np
import pytest
from safetensors.numpy import save

from greedyq.models import files as model_files
from greedyq.models.checkpoint import load, shipped
from greedyq.models.files import CheckpointError, write_arrays
from greedyq.models.training.config import Config
from greedyq.problems.graph import Graph
from greedyq.problems.registry import TRAINED


@pytest.mark.parametrize("problem", TRAINED)
def test_a_shipped_checkpoint_is_small_and_says_how_it_was_made(problem):
    card = shipped(problem).card
    assert len((files("greedyq.checkpoints") / f"{problem}.safetensors").read_bytes()) < 2_000_000
    assert card["command"].startswith(f"greedyq train --problem {problem} --steps {card['config']['steps']}")
    recorded = card["config"] | {"validation_sizes": tuple(card["config"]["validation_sizes"])}
    assert Config(**recorded) == Config(problem, **TRAINED[problem].training)
    # Fine-tuning starts from this checkpoint, so it must use the latest features.
    assert shipped(problem).architecture.observation_spec == TRAINED[problem].environment.observation_specs[-1]
    assert card["training_seconds"] < 7200
    assert card["training_range"]["nodes"][0] < card["training_range"]["nodes"][1]
    assert card["validation"]["ratio_to_greedy"] < 1
    assert card["validation"]["steps"] > card["config"]["warm_start"] * card["config"]["steps"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (lambda card, weights: card.update(problem="tsp"), "trained for tsp, not max_cut"),
        (lambda card, weights: card.update(feature_version=99), "feature version 99"),
        (lambda card, weights: card.pop("command"), "no command"),
        (lambda card, weights: card["config"].update(rounds=2), "shapes"),
        (lambda card, weights: card["config"].update(width=7), "multiple of 16"),
        (lambda card, weights: card["config"].update(form="spectral"), "form must be"),
        (lambda card, weights: card["config"].update(sure=-1), "`sure` must be"),
        (lambda card, weights: weights.pop("embed"), "shapes"),
        (lambda card, weights: weights.update(embed=weights["embed"] * np.nan), "not finite"),
    ],
)
def test_a_mismatched_checkpoint_is_refused_by_name(tmp_path, changes, cause):
    good, path = shipped("max_cut"), tmp_path / "mine.safetensors"
    changes(good.card, good.weights)
    write_arrays(path, good.weights, good.card)
    with pytest.raises(CheckpointError, match=f"mine.safetensors.*{cause}"):
        load(path, "max_cut")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:-100], "not a readable"),
        (lambda data: b"", "not a readable"),
        (lambda data: pickle.dumps({"embed": 1}), "not a readable"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "checksum"),
        (lambda data: save({"embed": np.zeros(3)}), "no card"),
    ],
)
def test_a_corrupt_checkpoint_is_refused_by_name(tmp_path, damage, cause):
    path = tmp_path / "mine.safetensors"
    path.write_bytes(damage((files("greedyq.checkpoints") / "tsp.safetensors").read_bytes()))
    with pytest.raises(CheckpointError, match=f"mine.safetensors.*{cause}"):
        load(path, "tsp")


def test_a_later_format_is_refused(tmp_path, monkeypatch):
    good, path = shipped("tsp"), tmp_path / "later.safetensors"
    with monkeypatch.context() as later:
        later.setattr(model_files, "FORMAT_VERSION", 2)
        write_arrays(path, good.weights, good.card)
    with pytest.raises(CheckpointError, match=r"later.safetensors: format version 2"):
        load(path, "tsp")


def test_only_instances_far_outside_the_training_range_get_a_warning():
    model = shipped("max_cut")
    assert model.range_warnings(Graph.of(1000, [[0, 1]])) == []
    (size,) = model.range_warnings(Graph.of(200_000, [[0, 1]]))
    (density,) = model.range_warnings(Graph.of(800, np.column_stack(np.triu_indices(800, 1))))
    assert "nodes: 200,000" in size
    assert "mean degree: 799" in density
