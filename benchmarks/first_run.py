"""Times the first `greedyq solve` after an install, which compiles the kernels, against release 8d37491.

Usage: python benchmarks/first_run.py [PROBLEM ...]

Each run starts with an empty cache of kernels, and solves one generated instance with the default solvers. Both trees
use this environment's libraries. Run it on an idle machine: the present code compiles on several cores.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

RELEASE = "8d37491"
ROOT = Path(__file__).resolve().parents[1]


def instances() -> dict[str, object]:
    rng = np.random.default_rng(0)
    edges = {"edges": np.argwhere(np.triu(rng.random((200, 200)) < 0.04, 1)).tolist()}
    sets = {f"set {number}": rng.choice(100, 8, replace=False).tolist() for number in range(200)}
    points = {"points": rng.random((200, 2)).tolist()}
    return {"vertex_cover": edges, "max_cut": edges, "tsp": points, "set_cover": {"sets": sets}}


def cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def first_run(tree: Path, problem: str, file: Path) -> tuple[float, float]:
    """Return the seconds until the command has printed its answer and ended, and the CPU seconds that it used."""
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"PYTHONPATH": str(tree / "src"), "NUMBA_CACHE_DIR": cache}
        began, used = time.perf_counter(), cpu_seconds()
        command = [sys.executable, "-P", "-m", "greedyq", "solve", str(file), "--problem", problem]
        subprocess.run(command, env=environment, check=True, capture_output=True)
        return time.perf_counter() - began, cpu_seconds() - used


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, check=True, capture_output=True).stdout
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        print(f"| Problem | {RELEASE} | Now | Ratio | Ratio of CPU time |\n| --- | --- | --- | --- | --- |")
        for problem in sys.argv[1:] or instances():
            (file := Path(folder, "instance.json")).write_text(json.dumps(instances()[problem]))
            (before, cpu_before), (after, cpu) = (first_run(tree, problem, file) for tree in (Path(folder), ROOT))
            print(f"| {problem} | {before:.0f} s | {after:.0f} s | {after / before:.2f} | {cpu / cpu_before:.2f} |")


if __name__ == "__main__":
    main()
