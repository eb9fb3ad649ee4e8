"""Runs each solver afresh at several time limits, and writes quality against time as tables, a CSV file and a plot."""

import csv
import io
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from greedyq.problems.base import Problem
from greedyq.problems.errors import InputError, quoted
from greedyq.solvers.base import Options
from greedyq.solvers.bench.curves import Measurement, curves, gaps
from greedyq.solvers.bench.plots import plot_curves
from greedyq.solvers.bench.suites import Suite
from greedyq.solvers.bench.tables import curve_tables
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.csv_text import csv_cell
from greedyq.solvers.results import Result
from greedyq.solvers.warm import warm_up_problem

_MIN_TIME_LIMIT = 0.001
_COLUMNS = "instance", "problem", "solver", "time_limit", "seed", "status", "objective", "gap", "seconds", "reason"


class Entrant(NamedTuple):
    solve: Callable[[Any, float, int], Result]  # takes an instance, a time limit and a seed
    limits: Sequence[float]


def parse_limits(text: str, flag: str) -> list[float]:
    """Parse the comma-separated seconds given for `flag`, and return them in rising order without repeats."""
    try:
        limits = {float(part) for part in text.split(",")}
    except ValueError:
        limits = {math.nan}
    if not all(limit >= _MIN_TIME_LIMIT for limit in limits):
        raise InputError(f"{flag}: give comma-separated seconds, each at least {_MIN_TIME_LIMIT}, not {quoted(text)}")
    return sorted(limits)


def entrant(problem: Problem[Any], solver: str, limits: Sequence[float]) -> Entrant:
    """Warm up one of the problem's solvers, which will run alone on one thread."""
    warm_up_problem(problem, [solver], "cpu")
    return Entrant(partial(_solve, problem, solver), limits)


def _solve(problem: Problem[Any], solver: str, instance: Any, time_limit: float, seed: int) -> Result:
    # A copy lacks what earlier runs have cached on the instance, such as its adjacency lists.
    return compare(problem, replace(instance), [solver], Options(time_limit, seed, prove=False)).results[0]


def race(
    suite: Suite,
    entrants: Sequence[Entrant],
    seeds: Sequence[int],
    out: Path,
    best_known: Mapping[str, float] | None = None,
) -> str:
    """Write the results to the folder `out`, and return the tables. An interrupted run reports what it finished.

    `best_known` gives objectives by the instance's name. Gaps are to those, or to the best answer if that is better.
    """
    problem, finished = suite.problem, 0
    runs: list[Measurement] = []
    for warning in suite.warnings:
        tqdm.write(warning)
    plan = [(one.solve, limit, seed) for seed in seeds for one in entrants for limit in one.limits]
    try:
        for name, instance in tqdm(suite.instances.items(), problem.name, unit="instance"):
            runs += [Measurement(name, limit, seed, solve(instance, limit, seed)) for solve, limit, seed in plan]
            finished += 1
    except KeyboardInterrupt:
        if not finished:
            raise
    done = "" if finished == len(suite.instances) else f" (stopped after {finished})"
    title = f"{problem.name}: {suite.title}{done}" + (f", {len(seeds)} seeds each" if len(seeds) > 1 else "")
    run_gaps = gaps(problem.sign, runs, best_known or {})
    found = curves(runs, run_gaps)
    text = f"{title}\n\n{curve_tables(found, sorted({limit for _, limit, _ in plan}))}\n"
    (out / f"{problem.name}_race.md").write_text(text, encoding="utf-8")
    table = _as_csv(problem.name, runs, run_gaps)
    (out / f"{problem.name}_race.csv").write_text(table, "utf-8", "backslashreplace", newline="")
    plot_curves(title, found, out / f"{problem.name}_race.png")
    if done:
        tqdm.write(text)
        raise KeyboardInterrupt
    return text


def _as_csv(problem: str, runs: Sequence[Measurement], run_gaps: Sequence[float | None]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_COLUMNS)
    for (instance, limit, seed, result), gap in zip(runs, run_gaps, strict=True):
        outcome = result.status, result.objective, gap, round(result.seconds, 6), result.reason
        writer.writerow(map(csv_cell, (instance, problem, result.solver, limit, seed, *outcome)))
    return text.getvalue()
