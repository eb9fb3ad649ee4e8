"""A problem with options and details of its own needs only its folders and a line in the registry."""

import subprocess
import sys

from support.paths import ROOT

OUTSIDE = ROOT / "tests/support/outside"
INSTALL = f"""
import greedyq, greedyq.problems, greedyq.solvers
greedyq.problems.__path__.append({str(OUTSIDE / "problems")!r})
greedyq.solvers.__path__.append({str(OUTSIDE / "solvers")!r})
from greedyq.problems import formats, registry
registry.PROBLEMS["teams"] = formats.resolve("teams.problem:Teams")()
"""
LIBRARY = """
import pytest
from greedyq.service.api.openapi import request_or_file
from greedyq.service.schemas.requests import SolveOptions

a, b, c = (0, 0), (0, 1), (1, 1)
job = greedyq.solve([(a, b), (b, c)], "teams", team_count=2, captains=[b], initial_solution=[[a], {b, c}], keep=2)
assert (job.solution, job.objective, job.best.leaders) == ([[a, c], [b]], 0, [b])
assert job.alternatives[0].solution == job.solution
assert "team_count: For teams. How many teams there are." in greedyq.solve.__doc__
for problem, options, cause in (
    ("teams", {}, "team_count: teams needs one"),
    ("teams", {"team_count": 1}, "team_count: input should be greater than or equal to 2"),
    ("teams", {"team_count": 2, "initial_solution": [[a, b]]}, "is in no group"),
    ("max_cut", {"team_count": 2}, "`team_count` is an option of teams, not of max_cut"),
):
    with pytest.raises(greedyq.InputError, match=cause):
        greedyq.solve([(a, b), (b, c)], problem, **options)
parameters = {one["name"]: one["schema"] for one in request_or_file(SolveOptions, {})["parameters"]}
assert parameters["team_count"] == {"type": "integer", "minimum": 2}
"""


def run(code, *arguments, folder=None):
    command = [sys.executable, "-c", INSTALL + code, *arguments]
    ended = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


def test_the_library_and_openapi_follow_its_declarations():
    run(LIBRARY)


def test_the_command_has_its_flags_and_writes_its_answer(tmp_path):
    (tmp_path / "edges.txt").write_text("a b\nb c\n")
    flags = "--problem", "teams", "--team-count", "2", "--captains", "b", "--out", "teams.csv", "--plot", "teams.svg"
    printed = run("from greedyq.service.cli import main; main()", "solve", "edges.txt", *flags, folder=tmp_path)
    assert "Solution: [a, c], [b]\nLeaders: b\n" in printed
    assert (tmp_path / "teams.csv").read_text().split() == ["node,group", "a,1", "c,1", "b,2"]
    assert "#e69f00" in (tmp_path / "teams.svg").read_text()  # the second group's colour
