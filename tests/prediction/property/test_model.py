import networkx as nx
import numpy as np
import pytest

import greedyq
from greedyq.problems.errors import InputError
from support.prediction import chains, coloured_rings, molecule_model, ring_model

QUICK = {"epochs": 1, "networks": 1, "rounds": 1, "width": 8}


@pytest.mark.parametrize("form", ["mean_field", "belief_propagation"])
def test_each_form_learns_a_number_and_is_shown_beside_the_baselines(form):
    model, test = molecule_model(form), chains(60, 1)
    evaluation = model.evaluate(test)
    ours, weisfeiler_lehman, mean = (score.figures["MAE"] for score in evaluation.scores)
    assert ours == pytest.approx(np.abs(model.predict(test[["smiles"]]) - test.score).mean())
    assert mean == pytest.approx(np.abs(chains(200, 0).score.mean() - test.score).mean())
    assert ours < mean / 3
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
        (chains(6, 0), {"width": 0}, "width: 0"),
    ],
)
def test_bad_training_input_names_the_cause(table, options, message):
    with pytest.raises(InputError, match=message):
        greedyq.fit(table, "property", **options)


def test_questions_of_another_kind_than_in_training_are_refused():
    with pytest.raises(InputError, match="trained on molecules"):
        molecule_model().predict([nx.path_graph(3)])
    with pytest.raises(InputError, match="node attribute 'colour'"):
        ring_model().predict([nx.path_graph(3)])
