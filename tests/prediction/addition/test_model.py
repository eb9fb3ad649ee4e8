import numpy as np
import pandas as pd
import pytest

import greedyq
from greedyq.problems.errors import InputError
from support.prediction import addition_model, additions, digits

UNSEEN = range(1400, 1797)


def test_one_digit_sums_teach_it_to_add_longer_numbers(tmp_path):
    addition_model().save(tmp_path / "model")
    model, test = greedyq.load_model(tmp_path / "model"), pd.concat(additions(100, length, UNSEEN) for length in (1, 3))
    right = model.predict(test[["a", "b"]], images=digits().images) == test["sum"].to_numpy()
    evaluation = model.evaluate(test, images=digits().images)
    assert evaluation["model"] == {
        "accuracy": right.mean(),
        "1 digit": right[:100].mean(),
        "3 digits": right[100:].mean(),
    }
    assert evaluation["model"]["3 digits"] > 0.5
    assert evaluation["no program"]["3 digits"] == 0
    assert evaluation["no program"]["1 digit"] < evaluation["program, functions given"]["1 digit"]
    assert "program, functions learned" in str(evaluation)


def test_numbers_may_differ_in_length_and_exceed_64_bits():
    read = addition_model().predict({"a": list(range(10)), "b": [0] * 10}, digits().images)  # image 0 shows a 0
    nine, one = (read.tolist().index(digit) for digit in (9, 1))
    assert addition_model().predict([{"a": [nine] * 30, "b": one}], digits().images).tolist() == [10**30]


def test_every_spelling_of_numbers_and_images_gives_the_same_sums(tmp_path):
    table, images = additions(8, 2, UNSEEN), digits().images
    expected = addition_model().predict(table, images).tolist()
    spaced = table.assign(a=[f"{x} {y}" for x, y in table.a])
    for data in (table.to_csv().encode(), spaced.to_csv(sep=";").upper().encode(), table.to_dict("list")):
        assert addition_model().predict(data, images).tolist() == expected
    np.savez(tmp_path / "digits.npz", labels=digits().target, images=images)
    for other in (tmp_path / "digits.npz", digits().data, 1 - images / 16, images[..., None].repeat(3, 3)):
        assert addition_model().predict(table, other).tolist() == expected


@pytest.mark.parametrize(
    ("table", "images", "message"),
    [
        (b"a,b,sum\n1,2,3\n", None, "needs images="),
        (b"a,b,sum\n1,2,3\n", b"not an array", "not an array of images"),
        (b"a,b,sum\n1,2,3\n", np.zeros((3, 5)), "the shape must be"),
        (b"a,b,sum\n1,2,3\n1 9,2,3\n", np.zeros((9, 4, 4)), "line 3: there is no image 9"),
        (b"a,b,sum\n1,-2,3\n", np.zeros((9, 4, 4)), "line 2: '-2' is not a list"),
        (b"a,b,sum\n1,2,19\n", np.zeros((9, 4, 4)), "line 2: '19' is too large"),
        (b"a,b,sum\n1,2,3\n", np.zeros((9, 4, 4)), "at least 10 additions"),
    ],
)
def test_bad_input_names_the_cause(table, images, message):
    with pytest.raises(InputError, match=message):
        greedyq.fit(table, "addition", images=images)
