"""A first run, with an empty cache of kernels. It asks for two cheap solvers, so that it takes only seconds."""

import os
import subprocess

import pytest

from greedyq.problems.registry import PROBLEMS
from greedyq.service.sdk import local
from greedyq.service.sdk.request import Request
from greedyq.solvers.warm import warm_up_problem
from support.servers import GREEDYQ, eventually


@pytest.mark.slow
def test_a_first_run_says_that_it_compiles_and_compiles_only_what_it_needs(tmp_path):
    def solve():
        command = [*GREEDYQ, "solve", "--problem", "vertex_cover", "--solvers", "edge_greedy,greedy"]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.run(command, input="a b\nb c\n", env=environment, capture_output=True, text=True, check=True)

    first = solve()
    assert "Solution: b" in first.stdout
    assert first.stderr.count("compiling") == 1
    compiled = {path.name.split(".")[0] for path in tmp_path.rglob("*.nbi")}
    assert {"classics", "environment"} <= compiled
    assert not compiled & {"embedding", "replicas", "cities"}
    assert solve().stderr == ""


def test_while_the_rest_compiles_greedy_gives_an_answer_that_a_cancellation_keeps(monkeypatch):
    def compile_until_cancelled(problem, steps, on_progress):
        warm_up_problem(PROBLEMS[problem], steps[:1], "cpu")
        on_progress(steps[0], 1, len(steps))
        eventually(lambda: jobs and jobs[0].flags[0])

    monkeypatch.setattr(local, "precompile", compile_until_cancelled)
    jobs = []  # the job's thread starts before its constructor returns
    jobs.append(job := local.LocalJob(Request.of(b"a b\nb c\n", "vertex_cover", {})))
    first = next(job.stream())
    assert (first.solver, first.solution) == ("greedy", ["b"])
    assert job.cancel().solution == ["b"]
