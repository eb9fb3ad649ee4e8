"""Measures quality against time for `learned_search`, `greedy_search` and the peers, each on one thread.

python benchmarks/race.py FOLDER --problem max_cut --set gset
python benchmarks/race.py --problem vertex_cover --family dense --nodes 1000

FOLDER holds `manifest.csv`, with a row for each file: its `path` from the folder, and its `best_known` objective. If
there are columns `problem` and `set`, they select the rows. Without a folder, the instances are generated.

The peers are dwave-samplers, CHILS for vertex cover, and LKH for tours: `pip install dwave-samplers chils elkai`. LKH
is not free for commercial use. Every time is the one measured, not the limit. That of CHILS leaves out passing the
graph to it, which its Python interface does edge by edge.
"""

import argparse
import csv
import os
import time
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from greedyq.problems.base import Problem
from greedyq.problems.common.cities import Cities
from greedyq.problems.errors import InputError
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import indices
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.bench import suites
from greedyq.solvers.bench.race import Entrant, entrant, parse_limits, race
from greedyq.solvers.registry import TOOLKITS
from greedyq.solvers.results import Result

_PEERS = {"max_cut": ("dwave",), "vertex_cover": ("dwave", "chils"), "tsp": ("lkh",)}
_PACKAGES = {"dwave": "dwave", "chils": "chils", "lkh": "elkai"}
_LKH_EXTENT = 10**6  # it takes whole costs, so fractional coordinates are scaled to this extent
# LKH's settings for a short run on points in the plane.
_LKH_SETTINGS = "CANDIDATE_SET_TYPE = DELAUNAY", "INITIAL_PERIOD = 100", "INITIAL_TOUR_ALGORITHM = GREEDY", "RUNS = 1"
_CHILS_MEAN_WEIGHT = 10**6  # it takes whole weights, so fractional ones are scaled to this mean


def listed(problem: Problem[Any], folder: Path, sets: Sequence[str]) -> tuple[suites.Suite, dict[str, float]]:
    """Read the files that the folder's manifest lists, and return them with their best known objectives."""
    with (folder / "manifest.csv").open(newline="", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row.get("problem", problem.name) == problem.name]
    if unknown := [name for name in sets if all(row.get("set") != name for row in rows)]:
        raise InputError(f"--set: the manifest has no set {unknown[0]!r} for {problem.name}")
    try:
        best_known = {row["path"]: float(row["best_known"]) for row in rows if not sets or row["set"] in sets}
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"each row of the manifest needs a `path` and a number as `best_known`: {error}") from error
    if not best_known:
        raise InputError(f"the manifest lists no file for {problem.name}")
    suite = suites.from_files(problem, {name: folder / name for name in best_known})
    return suite._replace(title=", ".join([*sets, suite.title])), best_known


def chils(graph: Graph, time_limit: float, seed: int) -> Result:
    """Find a heavy independent set with the iterated local search of CHILS. The cover is every other node."""
    from chils import CHILS

    weights, free = graph.node_weights, np.ones(graph.size, np.bool_)
    if (weights != np.rint(weights)).any():
        weights = np.rint(weights * (_CHILS_MEAN_WEIGHT / weights.mean()))
    free[graph.edges[graph.edges[:, 0] == graph.edges[:, 1], 0]] = False  # a loop forces its node into the cover
    solver, nodes = CHILS(), np.flatnonzero(free)
    for weight in weights[nodes].tolist():
        solver.add_vertex(max(int(weight), 1))
    for one, other in (np.cumsum(free) - 1)[graph.edges[free[graph.edges].all(axis=1)]].tolist():
        solver.add_edge(one, other)
    began = time.perf_counter()
    solver.run_local_search_only(time_limit, seed + 1)
    seconds = time.perf_counter() - began
    left_out = [node for number, node in enumerate(nodes) if solver.get_solution_vertex_configuration(number)]
    cover = indices(np.setdiff1d(np.arange(graph.size), left_out))
    return Result("chils", "ok", seconds, PROBLEMS["vertex_cover"].objective(graph, cover))


def lkh(cities: Cities, time_limit: float, seed: int) -> Result:
    """Find a tour with LKH 3. Its time limit does not count its set-up, which takes seconds on large instances."""
    from elkai._elkai import solve_problem

    if cities.metric not in ("euclidean", "euc", "ceil") or not cities.planar or not cities.closed:
        return Result("lkh", "skipped", 0.0, reason="these settings are for round trips in the Euclidean plane")
    points = cities.table * (_LKH_EXTENT / np.ptp(cities.table) if cities.metric == "euclidean" else 1)
    kind = "CEIL_2D" if cities.metric == "ceil" else "EUC_2D"
    lines = ["TYPE : TSP", f"DIMENSION : {cities.size}", f"EDGE_WEIGHT_TYPE : {kind}", "NODE_COORD_SECTION"]
    lines += [f"{number} {x} {y}" for number, (x, y) in enumerate(points.tolist(), 1)]
    settings = ["PROBLEM_FILE = :stdin:", "TRACE_LEVEL = 0", "MAX_TRIALS = 1000000", *_LKH_SETTINGS]
    settings += [f"TIME_LIMIT = {time_limit}", f"SEED = {seed + 1}"]
    began = time.perf_counter()
    tour = solve_problem("\n".join([*settings, ""]), "\n".join([*lines, "EOF", ""]))
    return Result("lkh", "ok", time.perf_counter() - began, PROBLEMS["tsp"].objective(cities, indices(tour) - 1))


def measure(arguments: argparse.Namespace) -> str:
    problem, limits = PROBLEMS[arguments.problem], parse_limits(arguments.time_limit, "--time-limit")
    longer = sorted({*limits, *(parse_limits(arguments.longer, "--longer") if arguments.longer else ())})
    if missing := [name for name in _PEERS[problem.name] if not find_spec(_PACKAGES[name])]:
        raise InputError(f"{missing[0]} is not installed: pip install dwave-samplers chils elkai")
    if arguments.folder:
        suite, best_known = listed(problem, arguments.folder, arguments.set)
    else:
        suite, best_known = suites.generated(problem, arguments.family, arguments.nodes, arguments.count, 0), {}
    arguments.out.mkdir(parents=True, exist_ok=True)
    entrants = [entrant(problem, "learned_search", limits)]
    outside = {"chils": chils, "lkh": lkh}
    for name in ("greedy_search",) * TOOLKITS[problem.name].takes_rule + _PEERS[problem.name]:
        entrants.append(Entrant(outside[name], longer) if name in outside else entrant(problem, name, longer))
    with threadpool_limits(1):
        return race(suite, entrants, range(arguments.seeds), arguments.out, best_known)


def main() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"  # CHILS reads this when it is imported
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--problem", choices=_PEERS, required=True)
    parser.add_argument("--set", action="append", default=[], help="a value of the manifest's `set`; may be repeated")
    parser.add_argument("--time-limit", default="0.01,0.03,0.1,0.3,1", help="comma-separated seconds")
    parser.add_argument("--longer", default="3", help="further limits, for every solver but learned_search")
    parser.add_argument("--seeds", type=int, default=1, help="the number of runs at each limit")
    parser.add_argument("--family", help="of the generated instances; default: as in the S2V-DQN paper")
    parser.add_argument("--nodes", type=int, default=1000, help="in each generated instance")
    parser.add_argument("--count", type=int, default=10, help="the number of instances to generate")
    parser.add_argument("--out", type=Path, default=Path("bench"), help="the folder for the results")
    arguments = parser.parse_args()
    try:
        print(measure(arguments))
    except (InputError, OSError) as error:
        parser.error(str(error))
    print(f"The tables, the CSV file and the plot are in {arguments.out}")


if __name__ == "__main__":
    main()
