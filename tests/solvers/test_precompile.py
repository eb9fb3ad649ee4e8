"""A first run, with an empty cache of kernels. It asks for two cheap solvers, so that it takes only seconds."""

import os
import subprocess
import sys

import pytest

from greedyq.service.sdk.local import LocalJob
from greedyq.service.sdk.request import Request
from support.servers import GREEDYQ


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


def test_greedy_answers_first_so_that_a_first_run_has_something_to_show():
    job = LocalJob(Request.of(b"a b\nb c\n", "vertex_cover", {"solvers": ["learned", "greedy"]}))
    first = next(update for update in job.stream() if getattr(update, "results", None))
    assert ([result.solver for result in first.results], first.solution) == (["greedy"], ["b"])
    job.wait()


@pytest.mark.slow
def test_a_small_command_imports_no_library_that_it_does_not_need():
    command = [sys.executable, "-X", "importtime", "-m", "greedyq", "solve", "--problem", "vertex_cover"]
    for _ in range(2):  # the first may compile
        run = subprocess.run([*command, "--solvers", "greedy"], input="a b\n", capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "numba" in imported
    assert not imported & {"httpx", "networkx", "ortools", "scipy.linalg", "scipy.sparse", "scipy.spatial", "torch"}
