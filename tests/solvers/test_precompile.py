"""A first run, with an empty cache of kernels. It asks for two cheap solvers, so that it takes only seconds."""

import os
import subprocess

import pytest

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
