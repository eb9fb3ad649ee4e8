import networkx as nx
import numpy as np
import pytest

import greedyq
from greedyq.problems.errors import InputError, InputWarning
from support.prediction import chains, coloured_rings, molecule_model, ring_model

QUICK = {"epochs": 1, "networks": 1, "rounds": 1, "width": 8}


@pytest.mark.parametrize("form", ["mean_field", "belief_propagation"])
def test_each_form_learns_a_number_and_is_shown_beside_the_baselines(form):
    model, test = molecule_model(form), chains(60, 1)
    evaluation = model.evaluate(test)
    ours, network, process, trees, weisfeiler_lehman, mean = (score.figures["MAE"] for score in evaluation.scores)
    assert ours == pytest.approx(np.abs(model.predict(test[["smiles"]]) - test.score).mean())
    assert mean == pytest.approx(np.abs(chains(200, 0).score.mean() - test.score).mean())
    assert max(network, process, trees) < mean / 3
    assert ours < trees
    assert weisfeiler_lehman < mean / 10  # the target is linear in its counts


def test_edge_types_decide_a_class():
    test = coloured_rings(50, 1)
    assert np.mean(ring_model().predict(test) == [graph.graph["label"] for graph in test]) > 0.9
    accuracies = ring_model().evaluate(test).to_frame().accuracy
    assert list(accuracies > 0.85) == [True, True, False]


@pytest.mark.parametrize("form", ["mean_field", "belief_propagation"])
def test_an_embedding_ignores_the_order_of_atoms_and_the_rest_of_the_table(form):
    vectors = molecule_model(form).embed(["OCC(N)C=C", "C", "C=CC(N)CO", "[Na+].[Cl-]"])
    np.testing.assert_allclose(vectors[0], vectors[2], atol=1e-5)
    np.testing.assert_allclose(vectors[1], molecule_model(form).embed("C")[0], atol=1e-5)
    assert np.isfinite(vectors).all()
    assert not np.allclose(vectors[0], vectors[1])


@pytest.mark.parametrize(("model", "test"), [(molecule_model, chains(9, 2)), (ring_model, coloured_rings(9, 2))])
def test_a_saved_model_predicts_and_compares_as_before(model, test, tmp_path):
    model().save(tmp_path / "model")
    loaded = greedyq.load_model(tmp_path / "model")
    assert loaded.predict(test).tolist() == model().predict(test).tolist()
    assert loaded.predict_table(test).equals(model().predict_table(test))
    assert str(loaded.validation) == str(model().validation)
    assert str(loaded.evaluate(test)) == str(model().evaluate(test))


def test_the_seed_decides_the_model():
    table = chains(20, 0)
    first, again, other = (greedyq.fit(table, "property", seed=seed, **QUICK).predict(table) for seed in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()


def test_direction_and_weights_reach_the_embedding():
    def star(outwards, weight):
        return nx.DiGraph([(*(0, leaf)[:: 1 if outwards else -1], {"weight": weight}) for leaf in (1, 2, 3)])

    graphs = [star(outwards, weight) for outwards in (True, False) for weight in (1, 2, 3)]
    model = greedyq.fit(graphs, "property", target=np.linspace(0, 1, 6), **QUICK)
    assert len(np.unique(model.embed(graphs).round(5), axis=0)) == 6


@pytest.mark.parametrize(
    ("values", "kind", "classes"),
    [
        ([0, 1, 2] * 2, None, {0, 1, 2}),
        ([0.0, 1.0] * 3, None, {0, 1}),
        ([True, False] * 3, None, {True, False}),
        (["a", "b", "b", "b", "b", "c"], None, {"a", "b", "c"}),
        ([0, 1, 2] * 2, "regression", None),
        ([0.5, 1.5] * 3, None, None),
        ([3] * 6, None, None),
    ],
)
def test_the_target_is_a_number_or_a_class(values, kind, classes):
    found = greedyq.fit(chains(6, 0).assign(score=values), "property", kind=kind, **QUICK).predict(chains(6, 0))
    assert set(found.tolist()) <= classes if classes else found.dtype == float


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (chains(4, 0), {}, "at least 5 graphs"),
        (chains(6, 0), {"target": "pce"}, "no column named 'pce'"),
        (chains(6, 0), {"target": [1, 2]}, "6 values and not 2"),
        (chains(6, 0).assign(other=1), {}, "set target="),
        (chains(6, 0).assign(score=[1, 2, 3, "n/a", 5, 6]), {}, "row 4: 'n/a' is not a number"),
        (chains(6, 0).assign(score=[0, 1, None, 1, 0, 1]), {}, "row 3"),
        (chains(6, 0), {"form": "loopy"}, "form: 'loopy'"),
        (chains(6, 0), {"split": "time"}, "split: 'time'"),
        (chains(6, 0), {"split": "scaffold"}, "the same scaffold"),
        (coloured_rings(6, 0), {"split": "scaffold"}, "only molecules"),
        (chains(6, 0), {"width": 0}, "width: 0"),
    ],
)
def test_bad_training_input_names_the_cause(table, options, message):
    with pytest.raises(InputError, match=message):
        greedyq.fit(table, "property", **options)


def test_most_errors_are_within_the_uncertainty():
    def noisy(count, seed):
        table = chains(count, seed)
        return table.assign(score=table.score + np.random.default_rng(seed).normal(0, 0.3, count))

    test = noisy(200, 1)
    table = greedyq.fit(noisy(150, 0), "property", **QUICK | {"networks": 5}).predict_table(test)
    assert 0.8 < np.mean((table.prediction - table.score).abs() <= table.uncertainty) < 0.98


def test_a_molecule_unlike_the_training_set_is_flagged_and_less_certain():
    known = chains(200, 0).smiles[0]
    table = molecule_model().predict_table(
        [known, known + "[Pt]", "[Na+].[Cl-]", "N.N.Cl[Pt]Cl", "c1ccccc1", "C" * 500]
    )
    assert table.unfamiliar.tolist() == [False] + [True] * 5
    assert table.similarity[0] == 1
    assert np.isfinite(table.prediction).all()
    assert (table.uncertainty[2:] > 1.5 * table.uncertainty[0]).all()


def test_stereochemistry_is_ignored_with_a_warning():
    with pytest.warns(InputWarning, match="Stereochemistry is ignored, and is given for 3 "):
        found = molecule_model().predict(["CC(N)CO", "C[C@H](N)CO", "C[C@@H](N)CO", "CC=CC", "C/C=C/C"])
    assert found == pytest.approx(found[[0, 0, 0, 3, 3]], abs=1e-6)


def test_molecules_are_classified_with_a_probability():
    def labelled(count, seed):
        table = chains(count, seed)
        return table.assign(score=np.where(table.smiles.str.contains("N"), "amine", "other"))

    table = greedyq.fit(labelled(60, 0), "property", **QUICK).predict_table(labelled(30, 1))
    assert np.mean(table.prediction == table.score) > 0.9
    assert table.probability.between(0.5, 1).all()


def test_a_short_time_gives_the_trees_fewer_molecules_and_says_so():
    model = greedyq.fit(chains(150, 0), "property", minutes=1e-6)
    assert "given only 100 of the 150 molecules" in str(model.evaluate(chains(5, 1)))


def test_fit_names_the_columns_that_it_does_not_use():
    with pytest.warns(InputWarning, match="not used: 'name', 'pH'"):
        greedyq.fit(chains(6, 0).assign(name="x", pH=7.4), "property", target="score", **QUICK)


def test_questions_of_another_kind_than_in_training_are_refused():
    with pytest.raises(InputError, match="trained on molecules"):
        molecule_model().predict([nx.path_graph(3)])
    with pytest.raises(InputError, match="node attribute 'colour'"):
        ring_model().predict([nx.path_graph(3)])
