from dataclasses import replace

import numpy as np
import pytest
from rdkit import Chem
from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from greedyq.prediction.property.calibration import fit_weights
from greedyq.prediction.property.gaussian_process import GaussianProcess
from greedyq.prediction.property.inputs import read_graphs
from greedyq.prediction.property.splits import scaffold_splits
from greedyq.prediction.property.targets import Class, Number
from greedyq.prediction.property.trees import Trees
from greedyq.prediction.run import TrainingRun

INPUTS, UNSEEN = np.random.default_rng(0).normal(size=(2, 80, 4)).astype(np.float32)
TRUTH = np.sin(INPUTS[:, 0]) + INPUTS[:, 1].astype(np.float64)
NUMBER = Number("y", 0.0, 1.0)


def test_the_stored_trees_answer_as_those_of_scikit_learn():
    trees = Trees.fit(INPUTS, TRUTH, NUMBER, 20, TrainingRun())
    expected = ExtraTreesRegressor(20, random_state=0).fit(INPUTS, TRUTH).predict(UNSEEN)
    assert trees.estimates(UNSEEN, NUMBER)[:, 0] == pytest.approx(expected, abs=1e-5)

    target = Class("y", ["a", "b", "c"])
    classes = 2 * (TRUTH > 0)  # no row has the second class
    found = Trees.fit(INPUTS, classes, target, 20, TrainingRun()).estimates(UNSEEN, target)
    expected = ExtraTreesClassifier(20, random_state=0).fit(INPUTS, classes).predict_proba(UNSEEN)
    assert found[:, [0, 2]] == pytest.approx(expected)


def test_a_tree_with_a_cycle_is_refused():
    trees = Trees.fit(INPUTS, TRUTH, NUMBER, 5, TrainingRun())
    with pytest.raises(ValueError, match="after its parent"):
        replace(trees, right=np.zeros_like(trees.right))


def test_leaving_a_group_out_is_as_if_the_process_had_not_seen_it():
    bits = np.random.default_rng(0).integers(256, size=(80, 256), dtype=np.uint8)
    truth = TRUTH[:, None] + np.random.default_rng(1).normal(0, 0.3, (80, 1))
    process = GaussianProcess.fit(INPUTS, bits, truth)
    ((means, variances),) = process.left_out([np.arange(3)])
    # The rest have a slightly different mean and scale.
    expected = GaussianProcess(INPUTS[3:], bits[3:], truth[3:], process.weights).predict(INPUTS[:3], bits[:3])
    assert means == pytest.approx(expected[0], abs=0.03)
    assert variances == pytest.approx(expected[1], rel=0.05)


def test_weights_are_inverse_to_independent_errors_and_drop_a_useless_model():
    noise = np.random.default_rng(0).normal(size=(3, 5000, 1))
    weights = fit_weights({"good": noise[0], "fair": 2 * noise[1], "bad": 10 * noise[2]}, np.zeros((5000, 1)))
    assert weights == pytest.approx({"good": 0.8, "fair": 0.2}, abs=0.02)


def test_a_scaffold_is_never_on_both_sides_of_a_split():
    smiles = [f"C1{'C' * ring}C1{'O' * side}" for ring in range(1, 15) for side in range(1 + ring % 3)] + ["CCO"] * 12
    scaffolds = np.array([MurckoScaffoldSmiles(mol=Chem.MolFromSmiles(one)) for one in smiles])
    folds = scaffold_splits(read_graphs(smiles).graphs, 0)
    assert sorted(np.concatenate([fold.validation for fold in folds])) == list(range(len(smiles) - 12))
    for training, validation in folds:
        assert len(validation) > 0
        assert len(training) + len(validation) == len(smiles)
        assert not set(scaffolds[training]) & set(scaffolds[validation])
