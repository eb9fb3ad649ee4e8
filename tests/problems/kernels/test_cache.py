"""The cache of kernels. Each case is a new process, which as root may first give up its rights."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

MODULE = """
from greedyq.problems.kernels.jit import kernel

@kernel
def double(value):
    return 2 * value
"""
PROGRAM = """
import os, sys, filelock, numba
from greedyq.problems.kernels import jit
numba.njit(lambda value: value)(1)  # numba imports most of itself only now, perhaps from a folder of root's
if sys.argv[1] == "another user" and os.geteuid() == 0:
    os.setuid(54321)
import doubling
print(doubling.double(21), "loaded" if doubling.double.stats.cache_hits else "compiled")
"""


@pytest.fixture
def folder():
    with tempfile.TemporaryDirectory() as name:  # not pytest's, which only its owner may enter
        Path(name, "doubling.py").write_text(MODULE)
        Path(name).chmod(0o755)
        yield Path(name)


def run(folder, user, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"XDG_CACHE_HOME": str(folder / "home"), "HOME": str(folder / "home"), **variables}
    command = [sys.executable, "-c", PROGRAM, user]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    return done.stdout.strip(), done.stderr


def make_read_only(folder):
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o555)


@pytest.mark.parametrize("chosen", [False, True])
def test_kernels_are_loaded_from_a_read_only_folder(folder, chosen):
    variables = {"NUMBA_CACHE_DIR": str(folder / "cache")} if chosen else {}
    assert run(folder, "installer", **variables) == ("42 compiled", "")
    make_read_only(folder)
    assert run(folder, "another user", **variables) == ("42 loaded", "")


def test_of_processes_that_need_a_kernel_at_once_only_one_compiles_it(folder):
    with ThreadPoolExecutor() as threads:
        outputs = sorted(output for output, _ in threads.map(run, [folder] * 3, ["installer"] * 3))
    assert outputs == ["42 compiled", "42 loaded", "42 loaded"]


def test_with_nowhere_to_save_them_kernels_still_run_and_a_warning_says_what_to_set(folder):
    make_read_only(folder)
    output, warning = run(folder, "another user")
    assert output == "42 compiled"
    assert "set NUMBA_CACHE_DIR" in warning
