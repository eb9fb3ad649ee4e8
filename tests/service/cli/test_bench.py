"""`greedyq bench`."""

import csv

from typer.testing import CliRunner

from greedyq.service.cli import app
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
