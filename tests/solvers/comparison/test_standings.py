import csv
import io

import pytest

from greedyq.solvers.comparison.standings import as_csv, standings
from support.solvers import comparison


def test_standings_count_wins_and_ties_and_give_an_interval():
    rows = standings([comparison(a=10.0, b=12.0, c=None), comparison(a=5.0, b=5.0, c=None), comparison(a=11.0, b=10.0)])
    assert [(row.solver, row.answered, row.wins, row.ties) for row in rows] == [
        ("a", 3, 1, 1),
        ("b", 3, 1, 1),
        ("c", 0, 0, 0),
    ]
    assert (rows[0].mean_ratio, rows[0].margin) == (pytest.approx(3.1 / 3), pytest.approx(0.14342, abs=1e-5))
    assert standings([comparison("max_cut", a=8.0, b=10.0)])[0].mean_ratio == 1.25


def test_a_name_in_csv_is_never_a_formula():
    rows = list(csv.DictReader(io.StringIO(as_csv([('=1+1,"x"\n', comparison(a=-3.0))]))))
    assert [(row["instance"], row["objective"]) for row in rows] == [('\'=1+1,"x"\n', "-3.0")]
