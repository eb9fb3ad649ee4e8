"""Measures each solver's worst overrun of its time limit, as a share of the allowance (10% of the limit plus 0.1 s).

python benchmarks/deadlines.py
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from greedyq.problems.base import Problem
from greedyq.problems.common.cities import Cities
from greedyq.problems.graph import Graph
from greedyq.problems.registry import TRAINED
from greedyq.problems.set_cover.generators import scattered
from greedyq.problems.set_cover.sets import Sets
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.registry import solvers_for
from greedyq.solvers.warm import warm_up_problem

_TIME_LIMITS = 0.01, 0.3, 1.5  # seconds


def _instances(problem: Problem[Any]) -> Iterator[Any]:
    rng = np.random.default_rng(2026)
    if problem.formats.takes_places:
        yield from (Cities("euclidean", rng.random((size, 2))) for size in (20, 900, 2000, 20_000, 100_000, 1_000_000))
        yield Cities("haversine", rng.uniform(-60, 60, (10_000, 2)))
        yield Cities("matrix", rng.random((2000, 2000)))
        return
    if problem.formats.takes_sets:
        for sets, elements, pairs in (
            (1000, 200, 4000),
            (10_000, 1000, 500_000),
            (10**5, 10**5, 10**6),
            (10**6, 5000, 5 * 10**6),
        ):
            yield Sets.of(scattered(rng, sets, elements, pairs), rng.integers(1, 101, sets))
        return
    for nodes, edges in ((2000, 8000), (10_000, 40_000), (2000, 150_000), (250_000, 1_000_000), (10**6, 5 * 10**6)):
        one, other = np.sort(rng.integers(nodes, size=(edges, 2))).T
        yield Graph.of(
            nodes, np.column_stack(np.divmod(rng.permutation(np.unique((one * nodes + other)[one < other])), nodes))
        )


def main() -> None:
    print("| Problem | Solver | Worst share of the allowance | Nodes | Limit, s |")
    for problem in TRAINED.values():
        names = [
            name for name, solver in solvers_for(problem.name).items() if solver.function != "common.prior_greedy:solve"
        ]
        warm_up_problem(problem, names, "cpu")
        worst: dict[str, tuple[float, int, float]] = {}
        for instance in _instances(problem):
            for name, limit in ((name, limit) for name in names for limit in _TIME_LIMITS):
                (result,) = compare(problem, replace(instance), [name], Options(limit, prove=False)).results
                assert result.status != "failed", result.reason
                overrun = (result.seconds - limit) / (0.1 * limit + 0.1), instance.size, limit
                worst[name] = max(worst.get(name, overrun), overrun)
        for name, (share, size, limit) in worst.items():
            print(f"| {problem.name} | {name} | {share:.2f} | {size:,} | {limit} |", flush=True)


if __name__ == "__main__":
    main()
