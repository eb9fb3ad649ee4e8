"""`greedyq bench`."""

import csv
from itertools import product

import pytest
from typer.testing import CliRunner

from greedyq.service.cli.commands import app
from support.samples import files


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


def test_several_limits_give_quality_against_time(tmp_path):
    flags = "--problem", "max_cut", "--nodes", "60", "--count", "2", "--solvers", "learned_search,greedy,dwave"
    ended = CliRunner().invoke(app, ["bench", *flags, "--time-limit", "0.03,0.001,0.03", "--out", str(tmp_path)])
    rows = list(csv.DictReader((tmp_path / "max_cut_race.csv").open()))
    runs = product("12", ("learned_search", "greedy", "dwave"), ("0.001", "0.03"))
    assert [(row["instance"], row["solver"], row["time_limit"]) for row in rows] == list(runs)
    assert {row["instance"] for row in rows if row["gap"] == "0.0"} == {"1", "2"}
    assert (tmp_path / "max_cut_race.md").read_text() in ended.stdout
    lines = [[cell.strip() for cell in line.split("|")[1:-1]] for line in ended.stdout.splitlines() if "|" in line]
    assert [line[0] for line in lines if "-" not in line[0]] == [
        *("Solver", "learned_search", "greedy", "dwave"),
        *("Solver", "greedy", "dwave"),
    ]
    assert (lines[0][1:], lines[4][1], "%" in lines[4][2]) == (["0.001 s", "0.03 s"], "", True)  # dwave needs 3 ms
    assert (tmp_path / "max_cut_race.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("limits", ["0", "0.1,-1", "0.1,", "soon", "nan"])
def test_a_bad_time_limit_is_refused(tmp_path, limits):
    ended = CliRunner().invoke(app, ["bench", "--time-limit", limits, "--out", str(tmp_path)])
    assert (ended.exit_code, "--time-limit" in ended.stderr) == (2, True)
