"""Runs a suite through `compare`, and writes the results as a table, a CSV file and a plot."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from greedyq.problems.base import Problem
from greedyq.problems.errors import InputError, quoted
from greedyq.solvers.base import Options
from greedyq.solvers.bench.plots import plot
from greedyq.solvers.bench.suites import Suite
from greedyq.solvers.bench.tables import standings_table
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.comparison.standings import as_csv, standings
from greedyq.solvers.registry import solvers_for
from greedyq.solvers.warm import warm_up_problem


def select_solvers(problem: Problem[Any], asked: str | None) -> list[str]:
    """Parse the comma-separated value of `--solvers`. Without one, return all the problem's solvers."""
    known = solvers_for(problem.name)
    names = [name.strip() for name in asked.split(",")] if asked else list(known)
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"--solvers: {problem.name} has no {quoted(unknown[0])}; it has {', '.join(known)}")
    return list(dict.fromkeys(names))


def measure(suite: Suite, solvers: Sequence[str], options: Options, out: Path) -> str:
    """Write the results to the folder `out`, and return the table. An interrupted run reports what it finished."""
    problem, comparisons = suite.problem, {}
    for warning in suite.warnings:
        tqdm.write(warning)
    warm_up_problem(problem, solvers, options.device)
    try:
        for name, instance in tqdm(suite.instances.items(), problem.name, unit="instance"):
            comparisons[name] = compare(problem, instance, solvers, options)
    except KeyboardInterrupt:
        if not comparisons:
            raise
    done = "" if len(comparisons) == len(suite.instances) else f" (stopped after {len(comparisons)})"
    title = f"{problem.name}: {suite.title}{done}, {options.time_limit:g} s each"
    text = f"{title}\n\n{standings_table(standings(comparisons.values()))}\n"
    (out / f"{problem.name}.md").write_text(text, encoding="utf-8")
    (out / f"{problem.name}.csv").write_text(as_csv(comparisons.items()), "utf-8", "backslashreplace", newline="")
    plot(title, list(comparisons.values()), out / f"{problem.name}.png")
    if done:
        tqdm.write(text)
        raise KeyboardInterrupt
    return text
