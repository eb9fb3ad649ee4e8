"""Summarizes many comparisons for each solver, or writes them as CSV."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from greedyq.problems.libraries import special
from greedyq.solvers.csv_text import csv_cell
from greedyq.solvers.results import Comparison, Verdict
from greedyq.solvers.types import Standing

_COLUMNS = (
    "instance",
    "problem",
    "solver",
    "status",
    "objective",
    "gap",
    "bound",
    "seconds",
    "device",
    "model",
    "reason",
)


def ratio(verdict: Verdict, objective: float) -> float | None:
    """The approximation ratio: the larger of `objective` and the best objective, divided by the smaller.

    If either is not positive, it is 1 plus the relative gap, or None if that gap is undefined.
    """
    low, high = sorted((objective, verdict.objective))
    if low > 0:
        return high / low
    return None if (gap := verdict.gap(objective)) is None else 1 + gap


def standings(comparisons: Iterable[Comparison]) -> list[Standing]:
    # For each answer: its ratio, its seconds, and the number of winners if it is one of them, or else 0.
    rows: dict[str, list[tuple[float | None, float, int]]] = defaultdict(list)
    for comparison in comparisons:
        verdict = comparison.verdict
        for result in comparison.results:
            solver_rows = rows[result.solver]
            if verdict and result.objective is not None:
                shared_by = len(verdict.winners) * (verdict.gap_of(result) == 0)
                comparable = result.shortfall == verdict.shortfall
                solver_rows.append(
                    (ratio(verdict, result.objective) if comparable else None, result.seconds, shared_by)
                )
    return [_standing(solver, solver_rows) for solver, solver_rows in rows.items()]


def _standing(solver: str, rows: list[tuple[float | None, float, int]]) -> Standing:
    ratios = np.array([row[0] for row in rows if row[0] is not None])
    count = len(ratios)
    return Standing(
        solver,
        len(rows),
        float(ratios.mean()) if count else None,
        float(special.stdtrit(count - 1, 0.975) * ratios.std(ddof=1) / count**0.5) if count > 1 else None,
        float(np.mean([row[1] for row in rows])) if rows else None,
        sum(row[2] == 1 for row in rows),
        sum(row[2] > 1 for row in rows),
    )


def as_csv(named: Iterable[tuple[str, Comparison]]) -> str:
    """A row for each solver on each instance."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_COLUMNS)
    for name, comparison in named:
        verdict = comparison.verdict
        for result in comparison.results:
            gap = verdict.gap_of(result) if verdict else None
            figures = result.objective, gap, verdict and verdict.bound, round(result.seconds, 6)
            row = name, comparison.problem.name, result.solver, result.status, *figures
            writer.writerow(map(csv_cell, (*row, result.device, result.model, result.reason)))
    return text.getvalue()
