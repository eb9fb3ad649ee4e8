"""Measures how many generated instances are proven optimal in 2 s, by `learned_search` with its proof and by `ortools`.

python benchmarks/proofs.py
"""

import statistics

import numpy as np

from greedyq.problems.graph import Graph
from greedyq.problems.kernels.clock import now
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.set_cover.generators import scattered
from greedyq.problems.set_cover.sets import Sets
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare

_SECONDS = 2.0
_INSTANCES = 5


def _random_graph(rng: np.random.Generator, size: int, density: float) -> Graph:
    edges = np.argwhere(np.triu(rng.random((size, size)) < density, 1))
    return Graph.of(size, edges, rng.integers(1, 10, len(edges)))


_CASES = (
    ("tsp", "50 uniform cities", lambda rng: PROBLEMS["tsp"].classic(rng, 50)),
    ("tsp", "150 uniform cities", lambda rng: PROBLEMS["tsp"].classic(rng, 150)),
    ("max_cut", "40 nodes, density 0.6", lambda rng: _random_graph(rng, 40, 0.6)),
    ("vertex_cover", "120 nodes, density 0.15", lambda rng: _random_graph(rng, 120, 0.15)),
    (
        "set_cover",
        "3,000 sets, 300 elements, density 0.02",
        lambda rng: Sets.of(scattered(rng, 3000, 300, 18_000), rng.integers(1, 101, 3000)),
    ),
)


def main() -> None:
    print("| Problem | Instances | `learned_search` | `ortools` |")
    for name, title, generate in _CASES:
        rng = np.random.default_rng(2026)
        instances = [generate(rng) for _ in range(_INSTANCES)]
        cells = []
        for solver in ("learned_search", "ortools"):
            times = []
            for instance in instances:
                started = now()
                verdict = compare(PROBLEMS[name], instance, [solver], Options(_SECONDS, stop_gap=0)).verdict
                if verdict and verdict.optimal:
                    times.append(now() - started)
            cells.append(f"{len(times)}, in {statistics.median(times):.2f} s" if times else "0")
        print(f"| {name} | {title} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
