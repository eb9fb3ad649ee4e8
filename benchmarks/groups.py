"""Measures the searches for groups on generated graphs of a million edges.

python benchmarks/groups.py communities    # or coloring, max_k_cut or partition
"""

import argparse
import resource
import time
from typing import Any

import numpy as np
from scipy.spatial import Delaunay

import greedyq
from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.warm import warm_up_problem

_EDGES = 1_000_000
_SECONDS = 1, 4
_BASELINE_SECONDS = 15
# Each problem's options, and the solver to compare with.
_REQUESTS: dict[str, tuple[dict[str, Any], str]] = {
    "communities": ({}, "leiden"),
    "coloring": ({}, "greedy"),
    "max_k_cut": ({"groups": 3}, "greedy"),
    "partition": ({"groups": 8}, "metis"),
}


def _simple(pairs: np.ndarray) -> Indices:
    return indices(np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]]), axis=0))


def mesh(rng: np.random.Generator, edges: int) -> Indices:
    """The Delaunay triangulation of random points."""
    triangles = Delaunay(rng.random((edges // 3, 2))).simplices
    return _simple(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2))


def network(rng: np.random.Generator, edges: int) -> Indices:
    """Nodes of mean degree 10, with hubs, in communities of 200 that hold 70% of the edges."""
    members = 200
    count = edges // (5 * members)
    communities = rng.integers(count, size=(edges, 2))
    inside = rng.random(edges) < 0.7
    communities[inside, 1] = communities[inside, 0]
    ends = communities * members + (members * rng.random((edges, 2)) ** [1, 2]).astype(int)
    return _simple(rng.permutation(count * members)[ends])


def _cell(edges: Indices, problem: str, solver: str, seconds: float) -> str:
    began = time.perf_counter()
    job = greedyq.solve(edges, problem, **_REQUESTS[problem][0], solvers=[solver], time_limit=seconds)
    return f"{job.objective:,.6g} ({job.results[0].seconds:.1f} s, {time.perf_counter() - began:.1f} s in all)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("problem", choices=list(_REQUESTS))
    problem = parser.parse_args().problem
    baseline = _REQUESTS[problem][1]
    warm_up_problem(PROBLEMS[problem], ["learned_search", baseline], "cpu")
    print(f"| Graph | {' | '.join(f'{seconds} s' for seconds in _SECONDS)} | {baseline} | Peak memory, MB |")
    for family in network, mesh:
        edges = family(np.random.default_rng(2026), _EDGES)
        cells = [_cell(edges, problem, "learned_search", seconds) for seconds in _SECONDS]
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        cells.append(_cell(edges, problem, baseline, _BASELINE_SECONDS))
        print(f"| {family.__name__} | {' | '.join(cells)} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
