import numpy as np
import pandas as pd
import pytest

from greedyq.prediction.library import fit, load_model
from greedyq.problems.errors import InputError
from support.logs import diplomacy, split

pytestmark = pytest.mark.xdist_group("facts")

TRAIN, TEST = split(diplomacy())
DAY = 86_400


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("facts") / "model.safetensors"
    fit(TRAIN, "facts", epochs=4).save(path)
    return path


@pytest.fixture
def model(path):
    return load_model(path)


def test_it_learns_a_rule_that_recurrence_cannot(model):
    result = model.evaluate(TEST)
    assert result["model"]["MRR"] > 0.6 > result["recurrence with partners"]["MRR"]
    assert result["recurrence"]["MRR"] > 0.3 > result["popularity"]["MRR"]
    model.observe([{"subject": "Land 3", "relation": "invites", "object": "Newland", "time": TEST.time.min()}])
    assert list(model.next_objects("Newland", "visits", k=1)) == ["Land 3"]
    assert "Newland" in model.next_subjects("visits", "Land 3", k=2)


def test_a_fact_that_recurs_every_five_days_is_expected_in_about_five(model):
    assert 3 * DAY < model.return_time("Land 3", "trades with", "Land 4") < 8 * DAY


def test_no_prediction_sees_its_own_day_or_later(path):
    blind, informed = load_model(path), load_model(path)
    future = pd.concat([TEST, TEST[::40].assign(relation="greets", object=lambda rows: rows.time.astype(str))])
    informed.observe(future)
    for day, rows in future.groupby("time"):
        for subject, relation, target, _ in rows.iloc[[0, -1]].itertuples(index=False):
            assert informed.next_objects(subject, relation, day, None) == blind.next_objects(
                subject, relation, day, None
            )
            assert informed.next_subjects(relation, target, day, None) == blind.next_subjects(
                relation, target, day, None
            )
        blind.observe(rows)


def test_evaluate_ranks_both_ways_with_the_days_other_answers_filtered(model):
    test, ranks = TEST[TEST.time <= TEST.time.iloc[50]], []
    figures = model.evaluate(test)["model"]
    for day, rows in test.groupby("time"):
        asked = [
            (model.next_objects(*key, day, None), true) for key, true in rows.groupby(["subject", "relation"]).object
        ]
        asked += [
            (model.next_subjects(*key, day, None), true) for key, true in rows.groupby(["relation", "object"]).subject
        ]
        for scores, true in asked:
            rivals = np.array([score for name, score in scores.items() if name not in set(true)])
            ranks += [1 + np.sum(rivals > scores[answer]) for answer in true]
        model.observe(rows)
    assert len(ranks) == 2 * len(test)
    assert figures["MRR"] == pytest.approx(np.mean(1 / np.array(ranks)), rel=1e-3)


def test_an_unknown_name_gets_an_answer(model):
    for scores in model.next_objects("Atlantis", "visits", k=None), model.next_subjects("greets", "Land 1", k=None):
        assert len(scores) == 30
        assert sum(scores.values()) == pytest.approx(1)
    assert 0 < model.return_time("Atlantis", "greets", "Mu") < 1000 * DAY


def test_predict_answers_for_the_missing_column(model):
    subjects = model.predict({"relation": "trades with", "object": "Land 4", "date": "1 March 2024"}, k=1)
    assert subjects.drop(columns="probability").to_dict("records") == [
        {"relation": "trades with", "object": "Land 4", "date": "1 March 2024", "rank": 1, "subject": "Land 3"}
    ]
    assert list(model.predict({"subject": "Land 4", "relation": "trades with"}, k=1).object) == ["Land 5"]
    with pytest.raises(InputError, match="neither a subject nor an object"):
        model.predict({"relation": "visits"})


def test_integer_names_and_times_give_integers_back():
    table = pd.DataFrame([(one, 7, (one + 1) % 5, year) for year in range(2000, 2012) for one in range(5)])
    model = fit(table.set_axis(["head", "rel", "tail", "t"], axis=1), "facts", epochs=8)
    assert list(model.next_objects(2, 7, 2012, k=1)) == [3]
    assert model.return_time(2, 7, 3) == 1
