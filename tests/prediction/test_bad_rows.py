import pandas as pd
import pytest

import greedyq
from greedyq.problems.errors import InputError
from support.prediction import digits


def refusal(table, task, **options):
    with pytest.raises(InputError) as raised:
        greedyq.fit(table, task, **options)
    return str(raised.value).splitlines()


@pytest.mark.parametrize("times", [list(range(12)), [f"2024-01-{day + 10}" for day in range(12)]])
def test_a_log_is_checked_in_all_its_columns(times):
    log = pd.DataFrame({"user": "ann", "item": "tea", "time": times}, dtype=object)
    log.loc[1, "time"] = "soon"
    log.loc[4, "item"] = None
    log.loc[7, "user"] = " "
    log.loc[9, "time"] = "2024-02-30"
    first, *lines = refusal(log, "events")
    assert first == "4 of the 12 rows are bad:"
    assert [line.partition(":")[0] for line in lines] == ["row 2", "row 5", "row 8", "row 10"]


def test_sums_are_checked_in_all_their_columns():
    lines = refusal(
        {"a": ["x", "1", "2", "3"], "b": [1, 9999, 2, 3], "sum": [1, 2, 19, 6]}, "addition", images=digits().images
    )
    assert [line.partition(":")[0] for line in lines[1:]] == ["row 1", "row 2", "row 3"]


def test_a_long_list_is_cut_short():
    lines = refusal(b"smiles,y\n" + b"X,1.5\n" * 1500, "property")
    assert len(lines) == 23
    assert lines[-2].startswith("and line 22, line 23, ")
    assert lines[-1] == "and 500 more"
