"""Measures clique and influence on a million edges, and coverage and QUBO beside their baselines.

python benchmarks/questions.py clique|influence|coverage|qubo
"""

import sys
import time
from typing import Any

import numpy as np
from numpy.random import Generator

import greedyq

_EDGES = 1_000_000
_PLANTED = 25  # nodes in the clique that is hidden in the sparse graph
_COMMUNITY = 400, 0.8  # the nodes and density of a dense part, which branch and bound cannot settle
_SEEDS = 50
_INFLUENCE_SECONDS = 6  # for each solver


def _with_hubs(rng: Generator) -> np.ndarray:
    """About a million edges [edges, 2] on 250,000 nodes. Squaring both ends makes hubs."""
    ends = (rng.random((_EDGES, 2)) ** 2 * _EDGES / 4).astype(int)
    return np.unique(np.sort(ends[ends[:, 0] != ends[:, 1]]), axis=0)


def _pairs(rng: Generator, size: int, density: float) -> np.ndarray:
    return np.argwhere(np.triu(rng.random((size, size)) < density, 1))


def _edge_list(edges: np.ndarray) -> bytes:
    return "".join(f"{one} {other}\n" for one, other in edges.tolist()).encode()


def _row(name: str, graph: Any, problem: str, **options: Any) -> None:
    """Print each solver's answer. The seconds are those of the whole call, from the file's bytes to the response."""
    began, cpu = time.perf_counter(), time.process_time()
    job = greedyq.solve(graph, problem, threads=1, **options)
    cells = [f"{one.solver} {'skipped' if one.objective is None else f'{one.objective:,.0f}'}" for one in job.results]
    error = job.best and job.best.standard_error
    cells.append(f"standard error {error:,.0f}" if error else "proven" if job.optimal else f"bound {job.bound}")
    cells.append(f"{time.perf_counter() - began:.1f} s ({time.process_time() - cpu:.1f} s of CPU)")
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def clique(rng: Generator) -> None:
    greedyq.solve([(0, 1)], "clique")  # loads the kernels
    sparse = _with_hubs(rng)
    for name, (size, density) in (("A hidden clique", (_PLANTED, 1.0)), ("A dense community", _COMMUNITY)):
        members = rng.choice(_EDGES // 4, size, replace=False)
        _row(name, _edge_list(np.concatenate([sparse, members[_pairs(rng, size, density)]])), "clique", time_limit=3)


def influence(rng: Generator) -> None:
    greedyq.solve([(0, 1)], "influence", budget=1, time_limit=0.1)
    data = _edge_list(_with_hubs(rng))
    for name, rows in (("1 / in-degree", data), ("0.05", data.replace(b"\n", b" 0.05\n"))):
        _row(name, rows, "influence", budget=_SEEDS, directed=False, time_limit=_INFLUENCE_SECONDS)


def coverage(rng: Generator) -> None:
    sets = {name: np.flatnonzero(row).tolist() for name, row in enumerate(rng.random((1000, 1000)) < 0.01)}
    costs, values = (dict(enumerate(rng.integers(1, high, 1000).tolist())) for high in (20, 100))
    _row("50 of 1,000 sets", {"sets": sets}, "max_coverage", budget=50)
    _row("With costs and values", {"sets": sets, "costs": costs, "values": values}, "max_coverage", budget=300)


def qubo(rng: Generator) -> None:
    """The last two models hold penalties: against conflicting pairs, and for a quadratic assignment's permutation."""
    mixed = np.triu(rng.integers(-100, 101, (500, 500)) * (rng.random((500, 500)) < 0.1))
    conflicts = np.triu(rng.integers(2, 201, (125, 125)), 1) - np.diag(rng.integers(0, 64, 125))
    flows, distances = (part + part.T for part in np.triu(rng.integers(0, 20, (2, 15, 15)), 1))
    same, other, penalty = np.eye(15), 1 - np.eye(15), 1500
    assignment = np.kron(flows, distances) + penalty * (np.kron(same, other) + np.kron(other, same) - 2 * np.eye(225))
    models = (
        ("Mixed signs, 500", mixed, 0),
        ("Conflicts, 125", conflicts, 0),
        ("Assignment, 225", assignment, 30 * penalty),
    )
    for name, matrix, offset in models:
        _row(name, matrix, "qubo", offset=offset, solvers=["learned_search", "dwave", "tabu", "ortools"])


if __name__ == "__main__":
    {"clique": clique, "influence": influence, "coverage": coverage, "qubo": qubo}[sys.argv[1]](
        np.random.default_rng(0)
    )
