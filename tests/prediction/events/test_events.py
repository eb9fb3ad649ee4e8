import copy
import math

import numpy as np
import pandas as pd
import pytest

from greedyq.models.files import CheckpointError
from greedyq.prediction.files import ModelFile
from greedyq.prediction.library import fit, load_model
from greedyq.problems.errors import InputError
from support.logs import split, taste_log, viewing_log

pytestmark = pytest.mark.xdist_group("events")

TRAIN, TEST = split(viewing_log())
SMALL = viewing_log(rows=200, users=10, items=8)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("events") / "model.safetensors"
    fit(TRAIN, "events", epochs=3).save(path)
    return path


@pytest.fixture
def model(path):
    return load_model(path)


def answers(model, users=("user 1", "user 2"), at=None):
    return [(model.next_items(user, at, k=None), model.return_time(user)) for user in users]


def test_it_learns_the_order_of_episodes_and_each_users_pace(model):
    result = model.evaluate(TEST)
    rivals = "recency", "popularity", "alternating least squares"
    assert result["model"]["MRR"] > 0.7 > 3 * max(result[rival]["MRR"] for rival in rivals)
    assert result["model"]["user log error"] < 0.4 < result["median wait"]["user log error"]
    assert result["model"]["log error"] < result["median wait"]["log error"] < result["zero wait"]["log error"]
    assert "pure model" not in result.to_frame().index
    assert 500 < model.return_time("user 1") < 2000
    assert 5 < model.return_time("user 2") < 25


def test_the_pure_model_is_trained_and_stored_when_asked_for(tmp_path):
    train, test = split(SMALL)
    fit(train, "events", epochs=1, pure=True).save(tmp_path / "model")
    assert {"MRR", "log error"} <= load_model(tmp_path / "model").evaluate(test)["pure model"].keys()


def test_waits_follow_drift(model):
    """Every user's waits become about 50,000, where they were 10 or 1,000."""
    users, turns = np.divmod(np.arange(60 * 25), 25)
    times = 100_000 + 50_000 * turns + np.random.default_rng(0).integers(10_000, size=len(users))
    later = pd.DataFrame({"user": [f"user {user}" for user in users], "item": "item 0", "time": times})
    model.observe(later[turns < 22])
    assert 30_000 < np.median([model.return_time(user) for user in set(later.user)]) < 80_000
    result = model.evaluate(later[turns >= 22])
    assert result["model"]["user log error"] < 0.3
    assert result["recent median"]["user log error"] < 0.1 < 1 < result["median wait"]["user log error"]


def test_items_already_seen_can_be_left_out(model):
    at = TRAIN.time[TRAIN.user == "user 1"].iloc[5]
    seen = set(TRAIN["item"][(TRAIN.user == "user 1") & (TRAIN.time < at)])
    unseen = model.next_items("user 1", at, k=None, exclude_seen=True)
    assert list(unseen) == [item for item in model.next_items("user 1", at, k=None) if item not in seen]
    assert sum(unseen.values()) == pytest.approx(1)
    model.observe({"user": ["fan"] * 40, "item": [f"item {item}" for item in range(40)], "time": [10**6] * 40})
    assert model.next_items("fan", exclude_seen=True) == {}
    table = model.predict({"user": ["fan", "nobody"], "rank": ["gold", "none"]}, k=2, exclude_seen=True)
    assert table[["user", "rank (2)", "rank"]].values.tolist() == [["nobody", "none", 1], ["nobody", "none", 2]]


def test_it_learns_tastes_from_a_log_with_no_repeats():
    train, test = split(taste_log(rows=2400, users=120, items=160, groups=4))
    model = fit(train, "events", epochs=10)
    result = model.evaluate(test)
    assert result["model"]["mean rank"] < 0.6 * result["popularity, no repeats"]["mean rank"]
    assert result["alternating least squares, no repeats"]["MRR"] > 2 * result["popularity, no repeats"]["MRR"]
    assert model.return_time(0, 0) == pytest.approx(train.time.max() - train.time.min())


def test_no_prediction_sees_its_own_time_or_later(path):
    blind, informed = load_model(path), load_model(path)
    times = TEST.time.to_numpy()[[20, 90, 200]]
    strangers = pd.DataFrame({"user": "user 1", "item": [f"new at {time}" for time in times], "time": times})
    future = pd.concat([TEST, strangers])
    informed.observe(future)
    for start, time in zip([0, *times], times, strict=False):
        blind.observe(future[(future.time >= start) & (future.time < time)])
        for user in "user 1", "nobody", *TEST.user[TEST.time == time]:
            assert informed.next_items(user, time, k=None) == blind.next_items(user, time, k=None)
        assert f"new at {time}" not in informed.next_items("user 1", time, k=None)
        assert f"new at {time}" in informed.next_items("user 1", time + 0.5, k=None)


def test_noise_cannot_be_predicted():
    random = np.random.default_rng(0)
    noise = pd.DataFrame({"user": random.integers(20, size=1500), "item": random.integers(50, size=1500)})
    train, test = split(noise.assign(time=np.arange(1500) // 30))
    frame = fit(train, "events", epochs=2).evaluate(test).to_frame()
    assert frame["mean rank"].dropna().between(22, 29).all()


def test_evaluate_agrees_with_predicting_one_event_at_a_time(model):
    test, before = TEST[TEST.time <= TEST.time.iloc[120]], answers(model)
    figures = model.evaluate(test)["model"]
    assert answers(model) == before
    last = TRAIN.groupby(["user", "item"]).time.max().to_dict()
    ranks, errors = [], []
    for time, rows in test.groupby("time"):
        for pair in zip(rows.user, rows["item"], strict=True):
            ranks.append(1 + list(model.next_items(pair[0], time, k=None)).index(pair[1]))
            if pair in last:
                errors.append(abs(math.log10((1 + time - last[pair]) / (1 + model.return_time(*pair)))))
            last[pair] = time
        model.observe(rows)
    assert figures["mean rank"] == pytest.approx(np.mean(ranks), rel=1e-3)
    assert figures["log error"] == pytest.approx(np.mean(errors), rel=1e-3)
    assert model.evaluate(test)["model"] == pytest.approx(figures, rel=1e-3)  # rows already observed count once


def test_recency_and_popularity_are_what_they_say(model):
    test, log = TEST[:80], pd.concat([TRAIN, TEST])
    test = test[test.time < test.time.max()]
    ranks = {"recency": [], "popularity": []}
    for user, item, time in test.itertuples(index=False):
        past = log[log.time < time]
        last, own = past.groupby("item").time.max(), past[past.user == user].groupby("item").time.max()
        ranks["recency"].append((own + 1e9).combine_first(last).rank(ascending=False)[item])
        ranks["popularity"].append(past["item"].value_counts().rank(ascending=False)[item])
    result = model.evaluate(test)
    assert {name: result[name]["mean rank"] for name in ranks} == {name: np.mean(own) for name, own in ranks.items()}


def test_evaluating_on_training_rows_is_flagged(model):
    assert "50 of the rows are no later than the training table's last" in str(model.evaluate(TRAIN[-50:]))


def test_rows_may_arrive_late_and_in_any_order(path):
    at_once, shuffled = load_model(path), load_model(path)
    rows = TEST[:120].assign(time=TEST.time // 500 * 500)
    at_once.observe(rows)
    for part in np.array_split(np.random.default_rng(0).permutation(len(rows)), 6):
        shuffled.observe(rows.iloc[part])
    assert answers(shuffled, set(rows.user)) == answers(at_once, set(rows.user))


def test_a_saved_model_keeps_what_it_observed(model, tmp_path):
    model.observe([{"user": "Zoë", "item": "new, with a comma", "time": 10**6}])
    model.save(tmp_path / "later")
    users = "Zoë", "user 3"
    assert answers(load_model(tmp_path / "later"), users) == answers(model, users)


def test_next_items_are_probabilities_best_first(model):
    for user in "user 1", "nobody", None:
        scores = model.next_items(user, 10**12, k=None)
        assert len(scores) == 40
        assert sum(scores.values()) == pytest.approx(1)
        assert list(scores.values()) == sorted(scores.values(), reverse=True)
        assert list(model.next_items(user, 10**12, k=3).items()) == list(scores.items())[:3]
        assert 0 < model.return_time(user, "nothing") < math.inf
    with pytest.raises(InputError, match="k: 0"):
        model.next_items("user 1", k=0)


def test_predict_answers_for_the_missing_column(model):
    best = model.next_items("user 1", 70_000, k=2)
    table = model.predict(b"User;Time\nuser 1;70000\nnobody;70000\n", k=2)
    assert list(table.columns) == ["User", "Time", "rank", "item", "probability"]
    assert table.values.tolist()[:2] == [["user 1", 70_000, 1 + at, *one] for at, one in enumerate(best.items())]
    assert list(table.User[2:]) == ["nobody"] * 2
    waits = model.predict({"user": ["user 1", "user 2"], "item": ["item 3", "new"]}).return_time
    assert list(waits) == pytest.approx(
        [model.return_time("user 1", "item 3"), model.return_time("user 2", "new")], 1e-3
    )
    whole = model.predict({"user": ["user 1"] * 2, "item": [list(best)[1], "new"], "time": [70_000] * 2})
    assert whole[["rank", "probability"]].values.tolist() == [[2, list(best.values())[1]], [41, 0]]


def test_a_file_as_people_save_it_gives_the_same_model(tmp_path):
    dates = pd.Timestamp("2024-03-20") + pd.to_timedelta(SMALL.time, "s")
    messy = SMALL.assign(time=dates.dt.strftime("%d/%m/%Y %H:%M:%S")).sample(frac=1, random_state=0)
    messy.set_axis(["User ID", "ITEM", "Timestamp"], axis=1).to_csv(tmp_path / "log.csv", sep=";", index=False)
    assert answers(fit(tmp_path / "log.csv", "events", epochs=1)) == answers(fit(SMALL, "events", epochs=1))


def test_the_unit_of_time_makes_no_difference():
    seconds, longer = (fit(SMALL.assign(time=SMALL.time / unit), "events", epochs=1) for unit in (1, 1024))
    assert longer.next_items("user 1") == seconds.next_items("user 1")
    assert longer.return_time("user 1") == pytest.approx(seconds.return_time("user 1") / 1024)


@pytest.mark.parametrize("kind", [int, str])
def test_names_come_back_as_they_were_given(kind):
    log = {
        "user": [kind(at % 2) for at in range(12)],
        "item": [kind(at % 3) for at in range(12)],
        "time": [0] * 11 + [1],
    }
    model = fit(log, "events", epochs=1)
    model.observe(b"user,item,time\n0,7,2\n")
    assert set(model.next_items(kind(0))) == set(map(kind, (0, 1, 2, 7)))
    assert model.next_items(0) == model.next_items("0") == model.next_items(np.float64(0)) != model.next_items(5)


@pytest.mark.parametrize(
    ("log", "message"),
    [
        (SMALL[:3], "has 3 rows"),
        (SMALL.assign(time=5), "all rows have the same time"),
        (SMALL.drop(columns="item"), "no column named 'item'"),
        (SMALL.assign(user=SMALL.user.mask(SMALL.index == 6)), "row 7: a label is missing"),
        (SMALL.assign(time=SMALL.time.mask(SMALL.index == 6)), "row 7"),
    ],
)
def test_a_bad_table_is_refused(log, message):
    with pytest.raises(InputError, match=message):
        fit(log, "events")


def test_a_refused_table_changes_nothing(model):
    before = answers(model)
    with pytest.raises(InputError, match="row 2"):
        model.observe({"user": ["user 1", "user 1"], "item": ["new", ""], "time": [10**6] * 2})
    assert answers(model) == before


@pytest.mark.parametrize(("name", "value"), [("log.events", 10**6), ("log.times", np.nan), ("vector_rows", -1)])
def test_a_file_with_an_index_out_of_range_is_refused(path, tmp_path, name, value):
    file = copy.deepcopy(ModelFile.parse(path.read_bytes(), ""))
    file.arrays[name][3] = value
    file.write(tmp_path / "bad")
    with pytest.raises(CheckpointError, match="do not match the card"):
        load_model(tmp_path / "bad")
