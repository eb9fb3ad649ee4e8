"""Times the first `greedyq solve` after an install, which compiles the kernels, against release 655d627.

Usage: python benchmarks/first_run.py [PROBLEM ...]

Each run starts with an empty cache of kernels, and solves one generated instance with the default solvers. Both trees
use this environment's libraries. Run it on an idle machine: the present code compiles on several cores.
"""

import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

RELEASE = "655d627"
ROOT = Path(__file__).resolve().parents[1]
ANSWER = re.compile(rb"the best is|\d after \d")
AS_IF_ON_A_TERMINAL = {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": "200"}


def instances() -> dict[str, object]:
    rng = np.random.default_rng(0)
    edges = {"edges": np.argwhere(np.triu(rng.random((200, 200)) < 0.04, 1)).tolist()}
    sets = {f"set {number}": rng.choice(100, 8, replace=False).tolist() for number in range(200)}
    points = {"points": rng.random((200, 2)).tolist()}
    return {"vertex_cover": edges, "max_cut": edges, "tsp": points, "set_cover": {"sets": sets}}


def cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def first_run(tree: Path, problem: str, file: Path) -> tuple[float, float, float]:
    """Return the seconds until the progress line shows an answer, those until the command ends, and its CPU seconds."""
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"PYTHONPATH": str(tree / "src"), "NUMBA_CACHE_DIR": cache, **AS_IF_ON_A_TERMINAL}
        command = [sys.executable, "-P", "-m", "greedyq", "solve", str(file), "--problem", problem]
        began, used, answered = time.perf_counter(), cpu_seconds(), None
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
            while shown := os.read(run.stderr.fileno(), 2**16):
                if answered is None and ANSWER.search(shown):
                    answered = time.perf_counter() - began
        if run.returncode:
            sys.exit(f"{problem} failed in {tree}")
        ended = time.perf_counter() - began
        return answered or ended, ended, cpu_seconds() - used


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, check=True, capture_output=True).stdout
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        print("| Problem | The first answer is shown | All solvers have ended | CPU time |\n| --- | --- | --- | --- |")
        for problem in sys.argv[1:] or instances():
            (file := Path(folder, "instance.json")).write_text(json.dumps(instances()[problem]))
            pairs = zip(*(first_run(tree, problem, file) for tree in (Path(folder), ROOT)), strict=True)
            cells = [f"{now:.0f} s against {before:.0f} s: {now / before:.2f}" for before, now in pairs]
            print("|", " | ".join([f"`{problem}`", *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
