"""`greedyq solve`."""

import json
import os
import pty
import signal
import subprocess

import numpy as np
import pytest
from typer.testing import CliRunner

from greedyq.service.cli.commands import app
from support.samples import files, tsplib
from support.servers import GREEDYQ, free_port

QUICK = "--solvers", "learned,ortools", "--time-limit", "30"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.gr").write_text("p td 3 2\n1 2\n2 3\n")
    (tmp_path / "b.gr").write_text("p td 4 3\n1 4\n2 4\n3 4\n")
    (tmp_path / "three.tsp").write_text(tsplib("EUC_2D", "1 0 0\n2 3 0\n3 3 4"))
    (tmp_path / "named.csv").write_text("from,to\n=hub $x^,a\n=hub $x^,b\n")
    return tmp_path


def solve(*arguments, **options):
    ended = CliRunner().invoke(app, ["solve", *map(str, arguments)], **options)
    assert ended.exception is None or isinstance(ended.exception, SystemExit)
    return ended


def test_a_glob_gives_a_table_and_a_file_for_each(folder):
    ended = solve("*.gr", "--problem", "vertex_cover", *QUICK, "--out", "{name}.vc", "--plot", "{name}.svg")
    assert (ended.exit_code, ended.stdout.count("proven optimal)")) == (0, 2)
    assert [(folder / f"{name}.vc").read_text() for name in "ab"] == ["s vc 3 1\n2\n", "s vc 4 1\n4\n"]
    assert "<svg" in (folder / "b.svg").read_text()


def test_the_plot_is_drawn_even_if_the_solutions_format_cannot_hold_the_labels(folder):
    ended = solve("named.csv", "--problem", "vertex_cover", *QUICK, "--out", "named.vc", "--plot", "named.svg")
    assert (ended.exit_code, "the solution is in named.vc.csv" in ended.stderr) == (2, True)
    assert "<svg" in (folder / "named.svg").read_text()


@pytest.mark.slow
def test_a_closed_pipe_ends_the_command_without_blaming_a_file():
    command = [*GREEDYQ, "solve", "a.gr", "b.gr", "--problem", "vertex_cover", "--solvers", "greedy"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stdout.close()
        assert ".gr" not in process.stderr.read()
    assert process.returncode == 1


@pytest.mark.parametrize("name", ["start.csv", "start.txt"])
def test_an_earlier_answer_is_a_start(folder, name):
    (folder / "square.csv").write_text("name,x,y\n=a,0,0\nb,1,1\nc,0,1\nd,1,0\n")
    solve("square.csv", "--problem", "tsp", "--solvers", "greedy", "--out", name)
    ended = solve("square.csv", "--problem", "tsp", "--solvers", "greedy_search", "--initial-solution", f"@{name}")
    assert (ended.exit_code, ended.stderr) == (0, "")
    assert "initial_solution: " in solve("three.tsp", "--problem", "tsp", "--initial-solution", f"@{name}").stderr


def test_json_output_is_the_same_locally_and_on_a_server(api):
    def shape(job):
        return {name: value for name, value in job.items() if name not in ("id", "results")}, [
            list(r) for r in job["results"]
        ]

    theirs = api.post("/v1/solve?problem=max_cut&solvers=learned,ortools&time_limit=30", content=files()["gset"]).json()
    for where in ((), ("--url", api.base_url)):
        ended = solve("--problem", "max_cut", *QUICK, "--json", *where, input=files()["gset"])
        assert shape(json.loads(ended.stdout)) == shape(theirs)


def test_tours_and_tables_are_written_and_no_answer_is_lost(folder):
    assert (
        solve(
            "three.tsp", "--problem", "tsp", *QUICK, "--start", 3, "--end", 1, "--out", "t.tour", "--plot", "t.png"
        ).exit_code
        == 0
    )
    assert (folder / "t.tour").read_text().endswith("DIMENSION : 3\nTOUR_SECTION\n3\n2\n1\n-1\nEOF\n")
    assert solve("named.csv", "--problem", "vertex_cover", *QUICK, "--plot", "n.png").exit_code == 0
    ended = solve("named.csv", "--problem", "vertex_cover", *QUICK, "--out", "n.vc")
    assert (ended.exit_code, "n.vc.csv" in ended.stderr) == (2, True)
    assert (folder / "n.vc.csv").read_text() == "node\n'=hub $x^\n"


def test_a_tours_csv_has_each_stops_own_columns_its_leg_and_the_total(folder):
    (folder / "p.csv").write_text("name,x,y,total\nÅs,0,0,=1\nb,-3,0,\nc,0,4,x\nd,9,9,y\n", encoding="utf-8")
    (folder / "stops.txt").write_text("Ås\nb\nc\n", encoding="utf-8-sig")
    ends = "--start", "b", "--end", "c"
    assert solve("p.csv", "--problem", "tsp", *QUICK, *ends, "--visit", "@stops.txt", "--out", "t.csv").exit_code == 0
    assert (folder / "t.csv").read_text(encoding="utf-8").splitlines() == [
        "stop,node,x,y,total (input),leg,total",
        "1,b,-3,0,,3,3",
        "2,Ås,0,0,'=1,4,7",
        "3,c,0,4,x,,7",
    ]


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["nothing*"], 2, "no file matches"),
        (["."], 2, "directory"),
        (["a.gr", "--time-limit", "0"], 2, "time_limit"),
        (["a.gr", "--option", "colour=red"], 2, "colour: unknown"),
        (["a.gr", "--option", "problem=tsp"], 2, "problem: unknown"),
        (["a.gr", "--out", "a.tour"], 2, "is for tsp"),
        (["a.gr", "--out", "no/where.csv"], 2, "folder that exists"),
        (["*.gr", "--out", "one.csv"], 2, "{name}"),
        (["named.csv", "--out", "named.csv"], 2, "overwritten"),
        (["a.gr", "--url", "localhost"], 2, "http://"),
        (["three.tsp", "a.gr", *QUICK], 2, "three.tsp: "),
    ],
)
def test_a_mistake_gets_one_line_and_an_exit_code(arguments, code, cause):
    ended = solve(*arguments, "--problem", "vertex_cover")
    assert (ended.exit_code, ended.stderr.count("greedyq: "), cause in ended.stderr) == (code, 1, True)


def test_no_answer_and_no_server_have_their_own_exit_codes(monkeypatch):
    assert solve("three.tsp", "--problem", "tsp", "--open", "--solvers", "two_opt").exit_code == 1
    monkeypatch.setattr("greedyq.service.cli.solve._RETRY_SECONDS", 0.1)
    assert solve("a.gr", "--problem", "max_cut", "--url", f"http://127.0.0.1:{free_port()}").exit_code == 3


def test_ctrl_c_prints_the_best_so_far(folder):
    np.savetxt(folder / "many.csv", np.random.default_rng(0).random((500, 2)), delimiter=",", header="x,y", comments="")
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [*GREEDYQ, "solve", "many.csv", "--problem=tsp", "--solvers=greedy_search", "--time-limit=3000", "--json"],
        stdout=subprocess.PIPE,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm", "TTY_INTERACTIVE": "1"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell's background job ignores it
    ) as running:
        os.close(terminal)
        shown = b""
        while b"greedy_search: " not in shown:
            shown += os.read(screen, 4096)
        running.send_signal(signal.SIGINT)
        job = json.loads(running.stdout.read())
    os.close(screen)
    assert (running.returncode, job["status"], len(job["best"]["solution"])) == (130, "cancelled", 500)


def test_the_steering_flags_reach_the_job():
    flags = "--keep", 3, "--deadline", 30, "--stop-at", 1, "--stop-gap", 0.1, "--threads", 1
    lines = solve("a.gr", "--problem", "vertex_cover", *flags).stdout.strip().splitlines()
    assert [line.partition(":")[0] for line in lines[-3:]] == ["Solution", "Answer 2, at 2", "Answer 3, at 2"]
    assert any(line.startswith("ortools") and "an answer reached stop_at first" in line for line in lines)
    for flag in ("--keep", "--deadline", "--stop-gap", "--threads"):
        refused = solve("a.gr", "--problem", "vertex_cover", flag, -1)
        assert (refused.exit_code, f"{flag[2:].replace('-', '_')}: " in refused.stderr) == (2, True)


def test_a_budget_and_fixed_nodes_are_flags_and_the_table_has_the_gains(folder):
    (folder / "barred.txt").write_text("4\n")
    flags = "--budget", "2", "--include", "1", "--exclude", "@barred.txt", "--out", "picks.csv", "--plot", "picks.svg"
    assert solve("b.gr", "--problem", "max_coverage", "--solvers", "greedy", *flags).exit_code == 0
    assert (folder / "picks.csv").read_text().split() == ["node,gain", "1,1", "2,1"]
    assert "<svg" in (folder / "picks.svg").read_text()
