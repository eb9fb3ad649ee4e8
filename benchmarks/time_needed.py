"""Runs large random instances with the default time limit and solvers, and again with a tenth of that limit.

python benchmarks/time_needed.py [CASE ...]
"""

import io
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import greedyq
from greedyq.service.schemas.job import Job


def _csv(**columns: Any) -> bytes:
    pd.DataFrame(columns).to_csv(file := io.BytesIO(), index=False)
    return file.getvalue()


def _points(count: int, *axes: str) -> bytes:
    return _csv(**dict(zip(axes, np.random.default_rng(0).uniform(-60, 60, (len(axes), count)).round(5), strict=True)))


def _edges(count: int, signed: bool = False) -> bytes:
    """A graph of mean degree 8."""
    rng = np.random.default_rng(0)
    source, target = rng.integers(count // 4, size=(2, count))
    weights = {"weight": rng.choice([-1, 1], count)} if signed else {}
    return _csv(source=source, target=target, **weights)


def _sets(pairs: int) -> bytes:
    sets, elements = np.random.default_rng(0).integers(pairs // 10, size=(2, pairs))
    return _csv(set=sets, element=elements)


# By name: the problem, a function that makes the file, and the request's options.
_CASES: dict[str, tuple[str, Callable[[], Any], dict[str, Any]]] = {
    "cities": ("tsp", partial(_points, 1_000_000, "x", "y"), {}),
    "places": ("tsp", partial(_points, 200_000, "latitude", "longitude"), {}),
    "one_way": ("tsp", lambda: {"matrix": np.random.default_rng(0).integers(1, 10**6, (3000, 3000)).tolist()}, {}),
    "max_cut": ("max_cut", partial(_edges, 10_000_000), {}),
    **{
        name: (name, partial(_edges, 3_000_000), {})
        for name in ("vertex_cover", "independent_set", "dominating_set", "clique")
    },
    **{name: (name, partial(_edges, 3_000_000, signed=True), {}) for name in ("qubo", "ising")},
    "set_cover": ("set_cover", partial(_sets, 3_000_000), {}),
    "max_coverage": ("max_coverage", partial(_sets, 3_000_000), {"budget": 10_000}),
    "influence": ("influence", partial(_edges, 1_000_000), {"budget": 50}),
}


def _objective(job: Job, solver: str) -> float:
    return next(result.objective for result in job.results if result.solver == solver) or 0.0


def _row(name: str) -> str:
    problem, make, options = _CASES[name]
    solve = partial(greedyq.solve, make(), problem, threads=1, **options)
    began = time.perf_counter()
    job = solve()
    seconds = time.perf_counter() - began
    search = next(result for result in job.results if result.solver == "learned_search")
    limit = float(search.settings["time_limit"])
    short = solve(time_limit=limit / 10, solvers=["learned_search"])
    others = [result for result in job.results if result is not search and result.objective is not None]
    rival = min(others, key=lambda result: result.gap or 0.0)
    reference = _objective(job, rival.solver)
    cells = (
        name,
        f"{limit:g}",
        f"{seconds:.0f}",
        f"{_objective(job, search.solver) / reference:.4f} ({rival.solver})",
        f"{_objective(short, search.solver) / reference:.4f}",
        "yes" if f"time_limit of {limit:g} s would do" in str(short.summary) else "no",
    )
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    print("| Case | Default limit, s | Whole job, s | Search / best other | With a tenth | Which names the default |")
    for case in sys.argv[1:] or _CASES:
        print(_row(case), flush=True)
