"""The summary sentence, standings, CSV, and `greedyq bench`."""

import csv
import io

import pytest
from samples import files
from typer.testing import CliRunner

from greedyq.problems.registry import PROBLEMS
from greedyq.service.cli import app
from greedyq.solvers.bench.plots import early_standings
from greedyq.solvers.comparison.standings import as_csv, standings
from greedyq.solvers.comparison.summary import summary
from greedyq.solvers.results import Comparison, Result


def comparison(problem="tsp", **objectives):
    steps = {
        name: value if isinstance(value, Result) else Result(name, "ok", 1.0, value)
        for name, value in objectives.items()
    }
    return Comparison(PROBLEMS[problem], list(steps), steps)


@pytest.mark.parametrize(
    ("found", "sentence"),
    [
        (comparison(), None),
        (
            comparison(learned=90.0, greedy=120.0, two_opt=100.0),
            "The learned policy alone beat the best baseline (two_opt) by 10.00%.",
        ),
        (
            comparison("max_cut", learned=90.0, greedy=100.0),
            "The learned policy alone lost to the best baseline (greedy) by 10.00%.",
        ),
        (comparison(learned=2.0, greedy=0.0), "The learned policy alone lost to the best baseline (greedy) by 2."),
        (comparison(learned=1.0), "No baseline has an answer to compare the learned policy with."),
        (comparison(greedy=2.0, ortools=1.0), "The learned policy has no answer here, and ortools did best."),
        (
            comparison(
                learned=101.0, learned_search=100.0, ortools=Result("ortools", "optimal", 1, 100.0, bound=100.0)
            ),
            "The learned policy alone lost to the best baseline (ortools) by 1.00%, and with search it tied with that "
            "baseline; the best answer is proven optimal.",
        ),
        (
            comparison(
                learned_search=Result("learned_search", "optimal", 1, 50.0, bound=50.0),
                ortools=Result("ortools", "time_limit", 1, 100.0, settings={"stopped": "early"}),
            ),
            "The learned policy with search beat the best baseline (ortools) by 50.00%; the best answer is proven "
            "optimal, so ortools stopped early.",
        ),
    ],
)
def test_the_summary_tells_the_truth(found, sentence):
    assert summary(found) == sentence


def test_standings_count_wins_and_ties_and_give_an_interval():
    rows = standings([comparison(a=10.0, b=12.0, c=None), comparison(a=5.0, b=5.0, c=None), comparison(a=11.0, b=10.0)])
    assert [(row.solver, row.answered, row.wins, row.ties) for row in rows] == [
        ("a", 3, 1, 1),
        ("b", 3, 1, 1),
        ("c", 0, 0, 0),
    ]
    assert (rows[0].mean_ratio, rows[0].margin) == (pytest.approx(3.1 / 3), pytest.approx(0.14342, abs=1e-5))
    assert standings([comparison("max_cut", a=8.0, b=10.0)])[0].mean_ratio == 1.25


def test_the_last_of_ortools_solutions_stands_in_for_those_it_did_not_find():
    found = comparison(a=10.0, ortools=Result("ortools", "ok", 9.0, 11.0, trace=[(1.0, 20.0), (2.0, 11.0)]))
    assert [(row.mean_seconds, row.mean_ratio) for row in early_standings([found])] == [
        (1, 2),
        (2, 1.1),
        (9, 1.1),
        (9, 1.1),
    ]


def test_a_name_in_csv_is_never_a_formula():
    rows = list(csv.DictReader(io.StringIO(as_csv([('=1+1,"x"\n', comparison(a=-3.0))]))))
    assert [(row["instance"], row["objective"]) for row in rows] == [('\'=1+1,"x"\n', "-3.0")]


def test_bench_writes_a_table_a_csv_and_a_plot(tmp_path):
    flags = "--problem", "max_cut", "--nodes", "30", "--count", "3", "--time-limit", "0.05", "--out", str(tmp_path)
    ended = CliRunner().invoke(app, ["bench", *flags])
    rows = list(csv.DictReader((tmp_path / "max_cut.csv").open()))
    assert {"learned", "learned_search", "greedy_search", "ortools", "dwave"} <= {row["solver"] for row in rows}
    assert all(float(row["gap"]) < 0.2 for row in rows if row["solver"] == "dwave")
    assert (tmp_path / "max_cut.md").read_text() in ended.stdout
    assert (tmp_path / "max_cut.png").read_bytes().startswith(b"\x89PNG")


def test_bench_reads_a_folder_and_names_a_bad_file(tmp_path):
    (folder := tmp_path / "graphs").mkdir()
    for name in ("csv", "gset"):
        (folder / name).write_bytes(files()[name])
    command = ["bench", str(folder), "--problem", "max_cut", "--solvers", "learned,ortools", "--out", str(tmp_path)]
    assert "2 files" in CliRunner().invoke(app, command).stdout
    assert {row["objective"] for row in csv.DictReader((tmp_path / "max_cut.csv").open())} == {"13.25"}
    (folder / "broken").write_text("p edge 3 2\ne 1 2\n")
    ended = CliRunner().invoke(app, command)
    assert (ended.exit_code, "'broken'" in ended.stderr) == (2, True)
