"""Times the whole wait for every problem, on a tiny, a usual and a tenfold input. Needs the `test` extra.

The first table splits a library call's wait, and gives the waits beyond the search through the command and HTTP. The
second has each default solver's worst overrun of its time limit, as a share of the allowance of 10% and 0.1 s.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import greedyq
from greedyq.problems.registry import PROBLEMS
from greedyq.service.sdk.local import LocalJob
from greedyq.service.sdk.request import Request
from greedyq.solvers.types import OWN_BOUNDS

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
from support.servers import Server

# A child's peak memory starts at its parent's, so a small process stands between.
_WITH_MEMORY = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
_TINY_ROWS = 30
_ROWS_PER_PLACE = 10  # a table of places has a tenth of the rows, since each place has many legs
_SEARCH = {"solvers": "learned_search", "time_limit": 1, "threads": 1}
_OWN_OPTIONS: dict[str, dict[str, Any]] = {
    "max_coverage": {"budget": 2},
    "influence": {"budget": 2},
    "max_k_cut": {"groups": 3},
    "partition": {"groups": 3},
    "vrp": {"capacity": 100},
}


def _table(problem: str, rows: int) -> pd.DataFrame:
    rng = np.random.default_rng()
    formats = PROBLEMS[problem].formats
    if formats.takes_places:
        places = pd.DataFrame(rng.random((max(rows // _ROWS_PER_PLACE, 8), 2)), columns=["x", "y"])
        return places.assign(demand=[0, *rng.integers(1, 10, len(places) - 1)]) if formats.takes_orders else places
    ends = rng.integers(rows // 4, size=(rows, 2))
    if formats.takes_sets and not formats.or_graph:
        return pd.DataFrame(ends, columns=["set", "element"])
    edges = pd.DataFrame(ends[ends[:, 0] != ends[:, 1]], columns=["source", "target"])
    return edges.assign(weight=rng.integers(-9, 10, len(edges))) if formats.takes_terms else edges


def _library(table: pd.DataFrame, problem: str, options: dict[str, Any]) -> dict[str, float]:
    """The seconds of each part of the wait. A search's set-up lasts until its first answer."""
    began = time.perf_counter()
    running = LocalJob(Request.of(table, problem, options))
    reading = time.perf_counter() - began
    (result,) = running.wait().results
    total = time.perf_counter() - began
    steps = running._state.outcomes
    setup = result.trace[0][0] if result.trace else 0.0
    bound = sum(steps[step].seconds for step in OWN_BOUNDS if step in steps)
    reply = total - reading - result.seconds - bound
    return {"Reading": reading, "Set-up": setup, "Search": result.seconds - setup, "Bound": bound, "Reply": reply}


def _command(file: Path, problem: str, options: dict[str, Any]) -> tuple[float, float]:
    """The wait beyond the search, and the peak memory in MB."""
    flags = [f"--option={name}={value}" for name, value in options.items()]
    command = [sys.executable, "-m", "greedyq", "solve", str(file), "--problem", problem, "--json", *flags]
    began = time.perf_counter()
    reply, kilobytes = subprocess.check_output([sys.executable, "-S", "-c", _WITH_MEMORY, *command]).splitlines()
    return time.perf_counter() - began - json.loads(reply)["results"][0]["seconds"], int(kilobytes) / 1024


def _beyond_search(solve: Callable[..., greedyq.Job], *arguments: Any, **options: Any) -> float:
    began = time.perf_counter()
    job = solve(*arguments, **options)
    return time.perf_counter() - began - job.results[0].seconds


def _print_row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def _print_head(*names: str) -> None:
    _print_row(*names)
    _print_row(*["---"] * len(names))


def waits(problems: list[str], usual_rows: int) -> None:
    parts = "Reading", "Set-up", "Search", "Bound", "Reply"
    _print_head("Problem", "Rows", *parts, "Beyond the search: command", "HTTP", "Command's MB")
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        server.ready()
        client = greedyq.Client(str(server.client.base_url))
        file = Path(folder, "input.csv")
        for problem in problems:
            options = _SEARCH | _OWN_OPTIONS.get(problem, {})
            greedyq.solve(_table(problem, 3000), problem, **options | {"time_limit": 0.1})  # loads the kernels
            for rows in (_TINY_ROWS, usual_rows, 10 * usual_rows):
                table = _table(problem, rows)
                table.to_csv(file, index=False)
                split = _library(table, problem, options)
                command, memory = _command(file, problem, options)
                http = _beyond_search(client.solve, file, problem, **options)
                _print_row(problem, f"{len(table):,}", *map(split.get, parts), command, http, round(memory))


def overruns(problems: list[str], usual_rows: int) -> None:
    _print_head("Problem", "Solver", "Worst share of the allowance", "Rows", "Limit, s")
    for problem in problems:
        worst: dict[str, tuple[float, int, float]] = {}
        for rows, limit in ((usual_rows, 0.1), (usual_rows, 1.0), (10 * usual_rows, 1.0)):
            table = _table(problem, rows)
            for result in greedyq.solve(table, problem, time_limit=limit, **_OWN_OPTIONS.get(problem, {})).results:
                assert result.status != "failed", result.reason
                overrun = (result.seconds - limit) / (0.1 * limit + 0.1), len(table), limit
                worst[result.solver] = max(worst.get(result.solver, overrun), overrun)
        for solver, (share, rows, limit) in worst.items():
            _print_row(problem, solver, share, f"{rows:,}", limit)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("problems", nargs="*", default=list(PROBLEMS))
    parser.add_argument("--rows", type=int, default=100_000, help="of the usual input")
    parser.add_argument("--only", choices=["waits", "overruns"])
    settings = parser.parse_args()
    warnings.simplefilter("ignore", greedyq.InputWarning)
    for measure in (waits, overruns):
        if settings.only in (None, measure.__name__):
            measure(settings.problems, settings.rows)


if __name__ == "__main__":
    main()
