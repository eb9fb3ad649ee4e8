"""Measures the replica search on random graphs: its gain from a second thread, and its cost on large graphs.

python benchmarks/replicas.py threads
python benchmarks/replicas.py scale
"""

import math
import multiprocessing
import resource
import sys
import timeit
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from statistics import fmean, median

import numpy as np

from greedyq.models.backends.compiled.replicas import Replicas
from greedyq.models.rule_checkpoint import shipped_rule
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.rng import seeded_state
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.results import Result
from greedyq.solvers.training.search_rule import search_of
from greedyq.solvers.warm import warm_up_problem

_PROBLEMS = "vertex_cover", "max_cut"  # whose rules have two states
_THREAD_CASES = (10_000, 0.2, 20), (100_000, 0.5, 8), (1_000_000, 2.0, 3)  # edges, seconds and seeds


def _graph(edges: int) -> Graph:
    """A random graph of mean degree 8."""
    pairs = np.sort(np.random.default_rng(2026).integers(edges // 4, size=(edges, 2)))
    return Graph.of(edges // 4, np.unique(pairs[pairs[:, 0] < pairs[:, 1]], axis=0))


def _search(name: str, graph: Graph, seconds: float, seed: int = 0, threads: int = 1) -> Result:
    options = Options(seconds, seed, device="cpu", prove=False, threads=threads)
    return compare(PROBLEMS[name], replace(graph), ["learned_search"], options).results[0]


def threads() -> None:
    print("| Problem | Edges | Seconds | Work, two threads / one | Gap: one | Two | One, with 1.7x the time |")
    for name in _PROBLEMS:
        warm_up_problem(PROBLEMS[name], ["learned_search"], "cpu")
        for edges, seconds, seeds in _THREAD_CASES:
            graph, variants = _graph(edges), ((seconds, 1), (seconds, 2), (1.7 * seconds, 1))
            runs = [[_search(name, graph, limit, seed, count) for limit, count in variants] for seed in range(seeds)]
            objectives = np.array([[result.objective for result in row] for row in runs], float)
            best = PROBLEMS[name].sign * (PROBLEMS[name].sign * objectives).min()
            gaps = " | ".join(f"{gap:.3%}" for gap in np.abs(objectives / best - 1).mean(axis=0))
            speed = fmean(float(two.settings["work"]) / float(one.settings["work"]) for one, two, _ in runs)
            print(f"| {name} | {edges:,} | {seconds:g} | {speed:.2f}x | {gaps} |", flush=True)


def _costs(name: str, edges: int) -> tuple[float, float]:
    """The seconds from a new graph to the first sweep, and those of one replica's sweep."""
    graph = _graph(edges)
    began = now()
    environment = PROBLEMS[name].environment(graph)
    environment.complete(math.inf)
    replicas = Replicas(search_of(name).core_type(graph, math.inf).spin_system(), shipped_rule(name).rule, 1)
    replicas.begin(100)
    setup = now() - began
    return setup, median(timeit.repeat(partial(replicas.sweep, 0, 1, 10, seeded_state(0)), number=1, repeat=9)) / 10


def _scale_row(name: str) -> str:
    warm_up_problem(PROBLEMS[name], ["learned_search"], "cpu")
    (small_setup, small), (setup, large) = _costs(name, 100_000), _costs(name, 1_000_000)
    _search(name, _graph(1_000_000), 20)  # long enough to use sixteen replicas
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    times = f"{1e3 * small_setup:.0f} / {1e3 * setup:.0f} | {1e3 * small:.3f} / {1e3 * large:.2f}"
    return f"| {name} | {times} | {large / small:.1f}x | {megabytes:.0f} |"


def scale() -> None:
    print("| Problem | Set-up, ms | A sweep, ms | Ratio of the sweeps | Peak memory, MB |")
    for name in _PROBLEMS:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            print(fresh.submit(_scale_row, name).result(), flush=True)


if __name__ == "__main__":
    {"threads": threads, "scale": scale}[sys.argv[1]]()
