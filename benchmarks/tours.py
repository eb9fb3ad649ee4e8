"""Measures the search for tours on uniform cities: its gain from a second thread, and its quality and memory at scale.

python benchmarks/tours.py threads
python benchmarks/tours.py scale
"""

import math
import resource
import sys

import numpy as np

from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.results import Result
from greedyq.solvers.warm import warm_up_problem

_TSP = PROBLEMS["tsp"]
_THREAD_CASES = (10_000, 1.0, 4), (30_000, 3.0, 2)  # cities, seconds and seeds
_SCALE_CASES = (100_000, 5.0), (1_000_000, 30.0)  # cities and seconds, in rising order of memory
_LENGTH_PER_ROOT = 0.7124  # the optimal tour of n uniform cities in the unit square tends to this times sqrt(n)


def _search(size: int, seconds: float, seed: int = 0, threads: int = 1) -> Result:
    cities, options = (
        _TSP.classic(np.random.default_rng(2026), size),
        Options(seconds, seed, prove=False, threads=threads),
    )
    return compare(_TSP, cities, ["learned_search"], options).results[0]


def threads() -> None:
    print("| Cities | Seconds | Work, two threads / one | Gap on one thread | On two | On one, with 1.6x the time |")
    for size, seconds, seeds in _THREAD_CASES:
        variants = (seconds, 1), (seconds, 2), (1.6 * seconds, 1)
        runs = [[_search(size, limit, seed, count) for limit, count in variants] for seed in range(seeds)]
        lengths = np.array([[result.objective for result in row] for row in runs], float)
        gaps = " | ".join(f"{gap:.3%}" for gap in (lengths / lengths.min() - 1).mean(axis=0))
        speed = np.mean([float(two.settings["work"]) / float(one.settings["work"]) for one, two, _ in runs])
        print(f"| {size:,} | {seconds:g} | {speed:.2f}x | {gaps} |", flush=True)


def scale() -> None:
    print("| Cities | Limit, s | Taken, s | Ratio to 0.7124 sqrt(n) | Peak memory, MB |")
    for size, seconds in _SCALE_CASES:
        result = _search(size, seconds)
        ratio = float(result.objective or math.nan) / (_LENGTH_PER_ROOT * math.sqrt(size))
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"| {size:,} | {seconds:g} | {result.seconds:.1f} | {ratio:.4f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    warm_up_problem(_TSP, ["learned_search"], "cpu")
    {"threads": threads, "scale": scale}[sys.argv[1]]()
